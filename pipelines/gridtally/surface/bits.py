"""Bit tricks on arrays of rods."""

from collections.abc import Iterator

import numpy as np

from gridtally.kit.arrays import Array, offsets

_ONE, _TOP = np.uint64(1), np.uint64(63)


def next_voxels(bits: Array, joined: Array) -> Array:
    """Bit `i` says whether the voxel after bit `i` is solid. `joined` is 1 where a rod continues the one before."""
    shifted: Array = bits >> _ONE
    shifted[:-1] |= (bits[1:] & joined) << _TOP
    return shifted


def previous_voxels(bits: Array, joined: Array) -> Array:
    shifted: Array = bits << _ONE
    shifted[1:] |= (bits[:-1] >> _TOP) & joined
    return shifted


class Peeler:
    """Visits every set bit of many words, the lowest remaining bit of each word per round.

    With the words sorted by their number of bits, those that still have one are a prefix, so a round needs no filter.
    """

    def __init__(self, words: Array) -> None:
        counts = np.bitwise_count(words)
        order = np.argsort(~counts, kind="stable")
        self.counts = counts
        self._sizes = np.searchsorted(~counts.take(order), ~np.arange(int(counts.max(initial=0)), dtype=np.uint8))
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


def past_each_bit(words: Array, x: Array) -> tuple[Array, Array]:
    """For all set bits in order, the coordinate after the bit's own; and where each word's bits start among them."""
    peeler = Peeler(words)
    starts = offsets(peeler.counts)
    places, lowest_x = starts.take(peeler.order), x.take(peeler.order).astype(np.int64)
    found = np.empty(peeler.total, np.int64)
    for some, _, masks in peeler.rounds():
        found[places[some]] = lowest_x[some] + np.bitwise_count(masks)
        places[some] += 1
    return found, starts
