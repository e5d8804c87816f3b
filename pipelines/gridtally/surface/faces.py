"""Grouping the rods' faces by their place, which tells the exposed from the shared."""

from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array, collect, frame
from gridtally.surface.rods import WIDTH


class Grid(NamedTuple):
    """Rods under one sorted key, in which a step along an axis is a constant.

    The key leaves room for an empty rod after each row, an empty row after each plane and an empty plane after each
    input, so no step leads from one of them into the next. Far-apart voxels only make it a wider integer.
    """

    keys: Array
    bits: Array
    row: int
    plane: int
    input: int
    first_z: int

    @staticmethod
    def of(rods: dict[str, Array]) -> Grid:
        places = [rods["input"], rods["z"], rods["y"], rods["x"] // WIDTH]
        lows = [int(place.min()) for place in places]
        extents = [int(place.max()) - low + 2 for place, low in zip(places, lows, strict=True)]
        row, plane, whole = extents[3], extents[3] * extents[2], extents[3] * extents[2] * extents[1]
        span = whole * (extents[0] + 1)
        keys = np.zeros(len(places[0]), np.int32 if span < 2**30 else np.int64 if span < 2**62 else object)
        for place, low, extent in zip(places, lows, extents, strict=True):
            keys *= extent
            keys += place  # if this wraps, the next line wraps it back
            keys -= low
        if (keys[1:] <= keys[:-1]).any():
            raise ValueError("the rods must be in order of input, z, y and x")
        return Grid(keys, rods["bits"], row, plane, whole, lows[1])

    def faces(self, step: int) -> tuple[Array, Array, Array]:
        """For each 64 faces across this step: their key, the voxels below them and those above.

        Each rod gives its upper faces and its lower ones. A bit that is set on one side only is a face that occurs
        once. The keys are sorted and a group has at most two rows, which is the fastest group-by that polars has.
        """
        count, is_wide = len(self.keys), self.keys.dtype == object
        keys = np.concatenate([self.keys + step, self.keys])
        order = keys.argsort(kind="stable")  # it finds the two sorted halves, and only merges them
        sides = np.zeros(3 * count, np.uint64)
        sides[:count] = sides[2 * count :] = self.bits
        keys = keys.take(order)
        both = frame({"below": sides[: 2 * count].take(order), "above": sides[count:].take(order)}).lazy()
        both = both.with_columns(key=pl.Series(keys.tolist(), dtype=pl.Int128) if is_wide else pl.Series(keys))
        key, below, above = collect(both.set_sorted("key").group_by("key", maintain_order=True).agg(_SIDES))
        return np.array(key.to_list(), object) if is_wide else key.to_numpy(), below.to_numpy(), above.to_numpy()


_SIDES = (pl.first("below"), pl.last("above"))


def positions(keys: Array, wanted: list[int]) -> Array:
    """Where these keys are, or would be."""
    return np.asarray(keys.searchsorted(np.array(wanted, keys.dtype)))


def joined(keys: Array) -> Array:
    """1 for each key but the first that continues the one before it along x, else 0."""
    continues: Array = keys[1:] - keys[:-1] == 1
    return continues.astype(np.uint64)
