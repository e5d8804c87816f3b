"""Grouping the rods' faces by their place, which tells the exposed from the shared."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array, collect
from gridtally.surface.rods import WIDTH


@dataclass(frozen=True)
class Grid:
    """Rods under one sorted key, in which a step along an axis is a constant.

    The key leaves room for an empty rod after each row, an empty row after each plane and an empty plane after each
    input, so no step leads from one of them into the next. Far-apart voxels only make it a wider integer.
    """

    rods: pl.DataFrame  # key, bits
    row: int
    plane: int
    input: int
    first_z: int

    @staticmethod
    def of(rods: pl.DataFrame) -> Grid:
        places = [rods[axis].to_numpy() for axis in ("input", "z", "y")] + [rods["x"].to_numpy() // WIDTH]
        lows = [int(place.min()) for place in places]
        extents = [int(place.max()) - low + 2 for place, low in zip(places, lows, strict=True)]
        row, plane, whole = extents[3], extents[3] * extents[2], extents[3] * extents[2] * extents[1]
        kind = next(kind for kind, bits in _KEYS if whole * (extents[0] + 1) < 2**bits)
        key = pl.lit(0, kind)
        for place, low, extent in zip(places, lows, extents, strict=True):
            key = key * pl.lit(extent, kind) + (pl.lit(pl.Series(place)).cast(kind) - pl.lit(low, kind))
        keyed = rods.select(key=key, bits="bits")
        if not keyed["key"].is_sorted():
            raise ValueError("the rods must be in order of input, z, y and x")
        return Grid(keyed, row, plane, whole, lows[1])

    def faces(self, step: int) -> pl.DataFrame:
        """One row per 64 faces across this step, with the voxels `below` them and those `above`.

        Each rod gives its upper faces and its lower ones. A bit that is set on one side only is a face that occurs
        once. The keys are sorted and a group has at most two rows, which is the fastest group-by that polars has.
        """
        rods, none = self.rods.lazy(), pl.lit(0, pl.UInt64)
        upper = rods.select(pl.col("key") + pl.lit(step, self.rods["key"].dtype), below="bits", above=none)
        lower = rods.select("key", below=none, above="bits")
        both = upper.merge_sorted(lower, "key", maintain_order=True).set_sorted("key")
        return collect(both.group_by("key", maintain_order=True).agg(pl.first("below"), pl.last("above")))

    def positions(self, frame: pl.DataFrame, keys: list[int]) -> Array:
        """Where these keys are, or would be, among a frame's."""
        return frame["key"].search_sorted(pl.Series(keys, dtype=frame["key"].dtype)).to_numpy().astype(np.intp)


_KEYS = ((pl.Int32(), 30), (pl.Int64(), 62), (pl.Int128(), 126))


def joined(frame: pl.DataFrame) -> Array:
    """1 for each row but the first that continues the row before it along x, else 0."""
    keys = frame["key"]
    return (keys[1:] - keys[:-1] == 1).cast(pl.UInt64).to_numpy()
