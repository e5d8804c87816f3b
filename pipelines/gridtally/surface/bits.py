"""Bit tricks on arrays of rods."""

from collections.abc import Iterator

import numpy as np

from gridtally.kit.arrays import Array

_ONE, _TOP = np.uint64(1), np.uint64(63)


def next_voxels(bits: Array, joined: Array) -> Array:
    """Bit `i` says whether the voxel after bit `i` is solid. `joined` is 1 where a rod continues the one before."""
    shifted: Array = bits >> _ONE
    shifted[:-1] |= (bits[1:] & joined) << _TOP
    return shifted


class Peeler:
    """Visits every set bit of many words, the lowest remaining bit of each word per round.

    With the words sorted by their number of bits, those that still have one are a prefix, so a round needs no filter.
    """

    def __init__(self, words: Array) -> None:
        counts = np.bitwise_count(words)
        order = np.argsort(~counts, kind="stable")
        self._sizes = np.searchsorted(~counts, ~np.arange(int(counts.max(initial=0)), dtype=np.uint8), sorter=order)
        self.order = order[: self._sizes[0] if len(self._sizes) else 0]  # the words that have any bit
        self.total = int(self._sizes.sum())
        self._words = words.take(self.order)

    def rounds(self) -> Iterator[tuple[slice, slice, Array]]:
        """The prefix of `order` that takes part, a stretch of `total` for its results, and masks up to each bit."""
        words, done = self._words, 0
        for size in self._sizes.tolist():
            words = words[:size]
            less = words - _ONE  # turns the lowest bit off, and all below it on
            yield slice(size), slice(done, done + size), words ^ less
            words &= less
            done += size


def air_runs(bits: Array, x: Array, joined: Array, wanted: Array) -> tuple[Array, Array]:
    """Some runs of air, by the number of solid runs before them: their first x and the x past them, and their rod.

    With an empty rod put after each that ends in solid and is not continued, all rods form one line, in which the
    places where a bit differs from the one before it start solid and air by turns.
    """
    needs_end = (bits >> _TOP).astype(bool)
    needs_end[:-1] &= joined == 0
    ends = np.flatnonzero(needs_end)
    rods, line = np.insert(np.arange(len(bits)), ends + 1, ends), np.insert(bits, ends + 1, 0)
    changes = line ^ (line << _ONE)
    changes[1:] ^= line[:-1] >> _TOP
    changes = changes.astype(np.min_scalar_type(changes.max()).newbyteorder("<"), copy=False)  # narrow inputs scan less
    width = 8 * changes.itemsize
    places = _set_bits(changes.view(np.uint8))
    spans = np.roll(places, 1).reshape(-1, 2).take(wanted, axis=0)
    words = spans >> (width.bit_length() - 1)
    # The sums may wrap on the way, but each end of a run within a row is a 32-bit coordinate.
    origins = np.insert(x, ends + 1, x.take(ends) + np.int32(64)) - np.arange(len(line), dtype=np.int32) * width
    return np.add(origins.take(words), spans, dtype=np.int32), rods.take(words[:, 0])


def _set_bits(octets: Array) -> Array:
    """The places of all set bits. Where most bytes have none, only the others are unpacked."""
    is_filled = octets != 0
    if 2 * np.count_nonzero(is_filled) >= len(octets):
        return np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))
    filled = np.flatnonzero(is_filled)
    places = _set_bits(octets.take(filled))
    filled -= np.arange(len(filled))
    filled <<= 3
    places += filled.take(places >> 3)
    return places
