"""The seal stage: joining the chambers that stayed dry into pockets."""

import numpy as np
import polars as pl

from gridtally.kit import arrays
from gridtally.kit.arrays import Array, offsets
from gridtally.surface.merging import merge_round


class Places:
    """Rows in a table that is sorted by input and numbered from 1 within each."""

    def __init__(self, counts: Array) -> None:
        self.bounds = offsets(counts)

    @staticmethod
    def of(table: pl.DataFrame, grids: pl.DataFrame) -> Places:
        numbers = pl.Series(range(grids["input"][-1] + 2), dtype=pl.UInt16)
        return Places(np.diff(table["input"].search_sorted(numbers).to_numpy()))

    def __call__(self, frame: pl.DataFrame, column: str) -> Array:
        starts = self.bounds - 1
        found: Array = frame[column].to_numpy() + (
            starts[:1] if len(starts) == 2 else starts.take(frame["input"].to_numpy())
        )
        return found


def seal(
    grids: pl.DataFrame, chambers: pl.DataFrame, passages: pl.DataFrame, flooded: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Chambers are in the order of their lowest cells and merging keeps that order, so pockets get it too."""
    places = Places.of(chambers, grids)
    is_dry = np.ones(chambers.height, bool)
    is_dry[places(flooded.filter(pl.col("chamber") > 0), "chamber")] = False
    inner = passages.filter(pl.col("source") > 0)
    low, high = places(inner, "source"), places(inner, "target")
    both_dry = is_dry.take(low) & is_dry.take(high)

    # Most pockets are one chamber. Only those that have a passage take part in the rounds.
    low, high = low.compress(both_dry), high.compress(both_dry)
    has_passage = np.zeros(chambers.height, bool)
    has_passage[low] = has_passage[high] = True
    linked = lowest = np.flatnonzero(has_passage)
    lowest_of = np.empty(chambers.height, np.intp)
    lowest_of[linked] = group_of = np.arange(len(linked))
    low, high = lowest_of.take(low), lowest_of.take(high)
    while len(low):
        groups, roots, low, high = merge_round(len(lowest), low, high)
        group_of, lowest = groups.take(group_of), lowest.take(roots)

    is_lowest = is_dry & ~has_passage
    is_lowest[lowest] = True
    firsts = np.flatnonzero(is_lowest)
    pocket_bounds = np.searchsorted(firsts, places.bounds)
    pocket_of = np.zeros(chambers.height, np.uint32)
    pocket_of[firsts] = arrays.places(np.diff(pocket_bounds))
    pocket_of[linked] = pocket_of.take(lowest.take(group_of))
    return {"dry_chambers": chambers.select("input", "chamber", pocket=pocket_of).filter(is_dry)}
