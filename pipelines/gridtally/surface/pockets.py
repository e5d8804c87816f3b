"""The stages after the flood: joining the chambers that stayed dry into pockets, and measuring those."""

import math

import numpy as np
import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import Array, offsets
from gridtally.surface.merging import merge_round

_GAPS_AT_ONCE = 1 << 17


class _Places:
    """Rows in a table that is sorted by input and numbered from 1 within each."""

    def __init__(self, counts: Array) -> None:
        self.bounds = offsets(counts)

    @staticmethod
    def of(table: pl.DataFrame, grids: pl.DataFrame) -> _Places:
        numbers = pl.Series(range(grids["input"][-1] + 2), dtype=pl.UInt16)
        return _Places(np.diff(table["input"].search_sorted(numbers).to_numpy()))

    def __call__(self, frame: pl.DataFrame, column: str) -> Array:
        starts = self.bounds - 1
        found: Array = frame[column].to_numpy() + (starts[:1] if len(starts) == 2 else starts.take(frame["input"]))
        return found


def seal(
    grids: pl.DataFrame, chambers: pl.DataFrame, passages: pl.DataFrame, flooded: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Chambers are in the order of their lowest cells and merging keeps that order, so pockets get it too."""
    places = _Places.of(chambers, grids)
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
    pocket_of[firsts] = np.arange(1, len(firsts) + 1) - pocket_bounds[:-1].repeat(np.diff(pocket_bounds))
    pocket_of[linked] = pocket_of.take(lowest.take(group_of))
    return {"sealed": chambers.select("input", "chamber", pocket=pocket_of).filter(is_dry)}


def pockets(
    grids: pl.DataFrame, gaps: pl.DataFrame, chambers: pl.DataFrame, sealed: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """`pockets`, and their totals for each input."""
    chamber_places = _Places.of(chambers, grids)
    per_input = sealed.set_sorted("input").group_by("input").agg(pl.max("pocket"))
    counts = np.zeros(len(chamber_places.bounds) - 1, np.intp)
    counts[per_input["input"].to_numpy()] = per_input["pocket"].to_numpy()
    pocket_places = _Places(counts)
    count = int(pocket_places.bounds[-1])
    pocket_of = np.full(chambers.height, count)  # flooded air is summed in a spare place at the end
    pocket_of[chamber_places(sealed, "chamber")] = pocket_places(sealed, "pocket")

    def along(axis: str) -> dict[str, Array]:
        least, most = np.full(count + 1, 2**31 - 1, np.int32), np.full(count + 1, -(2**31), np.int32)
        moment, size, contacts = np.zeros((3, count + 1), np.int64)
        for some in gaps.select("input", "chamber", "length", axis).iter_slices(_GAPS_AT_ONCE):
            pocket, first = pocket_of.take(chamber_places(some, "chamber")), some[axis].to_numpy()
            length = some["length"].to_numpy().astype(np.int64)
            last = (first + length - 1).astype(np.int32) if axis == "x" else first
            np.minimum.at(least, pocket, first)
            np.maximum.at(most, pocket, last)
            np.add.at(moment, pocket, length * np.add(first, last, dtype=np.int64))
            if axis != "x":
                np.add.at(size, pocket, length if axis == "y" else np.ones_like(length))
        found: dict[str, Array] = {f"min_{axis}": least, f"max_{axis}": most, f"moment_{axis}": moment}
        if axis != "x":  # the passes share the other sums between them
            np.add.at(contacts, pocket_of, chambers[f"{axis}_contacts"].to_numpy())
            found |= {"voxels" if axis == "y" else "gaps": size, f"{axis}_contacts": contacts}
        return {column: values[:-1] for column, values in found.items()}

    owners = np.arange(len(counts), dtype=np.uint16).repeat(counts)
    numbers = np.arange(1, count + 1) - pocket_places.bounds[:-1].repeat(counts)
    columns = {column: values for found in cores.each(along, "xyz") for column, values in found.items()}
    # A gap has two faces across x. Across y and z each cell has two, less those where air meets air.
    sums = pl.DataFrame({"input": owners, "pocket": numbers} | columns).with_columns(
        x_faces=2 * pl.col("gaps"),
        **{f"{axis}_faces": 2 * (pl.col("voxels") - pl.col(f"{axis}_contacts")) for axis in "yz"},
    )
    totals = (
        sums.set_sorted("input")
        .group_by("input", maintain_order=True)
        .agg(pl.last("pocket").alias("pockets"), pl.sum("voxels", "x_faces", "y_faces", "z_faces"))
    )
    return {"pockets": _measured(sums, grids), "pocket_totals": totals}


def face_area(spacing: dict[str, pl.Expr], counts: dict[str, pl.Expr]) -> pl.Expr:
    """The area of faces that are counted by their normal."""
    x, y, z = (spacing[axis] for axis in "xyz")
    return counts["x"] * (y * z) + counts["y"] * (x * z) + counts["z"] * (x * y)


def _measured(sums: pl.DataFrame, grids: pl.DataFrame) -> pl.DataFrame:
    """Integers are summed first and scaled last, so the floats do not depend on any order."""
    rows = grids["input"].search_sorted(sums["input"]) if grids.height > 1 else 0
    spacing = {axis: pl.lit(grids[f"spacing_{axis}"][rows]) for axis in "xyz"}
    faces = {axis: pl.col(f"{axis}_faces") for axis in "xyz"}
    volume = pl.col("voxels") * (spacing["x"] * spacing["y"] * spacing["z"])
    return sums.select(
        "input",
        "pocket",
        "voxels",
        (faces["x"] + faces["y"] + faces["z"]).alias("faces"),
        volume.alias("volume"),
        face_area(spacing, faces).alias("face_area"),
        *(f"{end}_{axis}" for end in ("min", "max") for axis in "xyz"),
        *((pl.col(f"moment_{axis}") / (2 * pl.col("voxels"))).alias(f"centroid_{axis}") for axis in "xyz"),
        equivalent_diameter=(volume * (6 / math.pi)).cbrt(),
    )
