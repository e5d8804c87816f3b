"""The pockets stage: measuring each pocket. Integers are summed first and scaled last, so no float depends on order."""

import math
import operator
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import Array, frame, places
from gridtally.surface.sealing import Places

_GAPS_AT_ONCE = 1 << 18
_COLUMNS = (
    *("input", "pocket", "voxels", "faces", "volume", "face_area"),
    *(f"{measure}_{axis}" for measure in ("min", "max", "centroid") for axis in "xyz"),
    "equivalent_diameter",
)


class _SealedGaps(NamedTuple):
    pocket: Array  # counted from 0 over all inputs
    length: Array
    x: Array
    y: Array
    z: Array


def pockets(
    grids: pl.DataFrame, gaps: pl.DataFrame, chambers: pl.DataFrame, dry_chambers: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """`pockets`, and their totals for each input."""
    chamber_places = Places.of(chambers, grids)
    counts = np.zeros(len(chamber_places.bounds) - 1, np.uint32)
    np.maximum.at(counts, dry_chambers["input"].to_numpy(), dry_chambers["pocket"].to_numpy())
    pocket_places = Places(counts)
    count = int(pocket_places.bounds[-1])
    dry_rows, their_pockets = chamber_places(dry_chambers, "chamber"), pocket_places(dry_chambers, "pocket")
    pocket_of = np.full(chambers.height, -1)
    pocket_of[dry_rows] = their_pockets

    def sealed_among(some: pl.DataFrame) -> _SealedGaps:
        pocket = pocket_of.take(chamber_places(some, "chamber"))
        dry = np.flatnonzero(pocket >= 0)
        length, x, y, z = (some[column].to_numpy().take(dry) for column in ("length", "x", "y", "z"))
        return _SealedGaps(pocket.take(dry), length.astype(np.int64), x, y, z)

    def measure(what: str) -> dict[str, Array]:
        if what != "size":
            return _extent(pieces, count, what)
        # A gap has two faces across x. Across y and z each cell has two, less those where air meets air.
        voxels, x_pairs = np.zeros((2, count), np.int64)
        for piece in pieces:
            np.add.at(voxels, piece.pocket, piece.length)
            np.add.at(x_pairs, piece.pocket, 1)
        pairs = {"x": x_pairs, "y": voxels.copy(), "z": voxels.copy()}
        for axis in "yz":
            np.subtract.at(pairs[axis], their_pockets, chambers[f"{axis}_contacts"].to_numpy().take(dry_rows))
        return {"voxels": voxels} | {f"{axis}_faces": 2 * values for axis, values in pairs.items()}

    pieces = cores.each(sealed_among, gaps.iter_slices(_GAPS_AT_ONCE))
    columns: dict[str, Array] = {"input": np.arange(len(counts), dtype=np.uint16).repeat(counts)}
    columns["pocket"] = places(counts)
    for found in cores.each(measure, ("x", "size", "y", "z")):
        columns |= found
    pieces.clear()

    having = np.flatnonzero(counts)
    totals = {
        column: np.add.reduceat(columns[column], pocket_places.bounds.take(having))
        for column in ("voxels", "x_faces", "y_faces", "z_faces")
    }
    columns |= _scaled(columns, grids, counts)
    return {
        "pockets": frame({column: columns[column] for column in _COLUMNS}),
        "pocket_totals": frame({"input": having, "pockets": counts.take(having), **totals}),
    }


def face_area[Number: (Array, pl.Expr)](spacing: dict[str, Number], counts: dict[str, Number]) -> Number:
    """The area of faces that are counted by their normal."""
    x, y, z = (spacing[axis] for axis in "xyz")
    area: Number = counts["x"] * (y * z) + counts["y"] * (x * z) + counts["z"] * (x * y)
    return area


def _extent(pieces: list[_SealedGaps], count: int, axis: str) -> dict[str, Array]:
    """Each pocket's bounds along an axis, and the sum of its cells' coordinates."""
    least, most = np.full(count, 2**31 - 1, np.int32), np.full(count, -(2**31), np.int32)
    moment = np.zeros(count, np.int64)
    for piece in pieces:
        first = getattr(piece, axis)
        last = (first + piece.length - 1).astype(np.int32) if axis == "x" else first
        np.minimum.at(least, piece.pocket, first)
        np.maximum.at(most, piece.pocket, last)
        sums = piece.length * np.add(first, last, dtype=np.int64) >> 1 if axis == "x" else piece.length * first
        np.add.at(moment, piece.pocket, sums)
    return {f"min_{axis}": least, f"max_{axis}": most, f"moment_{axis}": moment}


def _scaled(sums: dict[str, Array], grids: pl.DataFrame, counts: Array) -> dict[str, Array]:
    repeats = counts.take(grids["input"].to_numpy()) if grids.height > 1 else 1
    spacing = {axis: grids[f"spacing_{axis}"].to_numpy().repeat(repeats) for axis in "xyz"}
    faces = {axis: sums[f"{axis}_faces"] for axis in "xyz"}
    volume = sums["voxels"] * (spacing["x"] * spacing["y"] * spacing["z"])
    measures = {
        "equivalent_diameter": lambda: np.cbrt(volume * (6 / math.pi)),
        "face_area": lambda: face_area(spacing, faces),
        "faces": lambda: faces["x"] + faces["y"] + faces["z"],
        "centroid_x": lambda: sums["moment_x"] / sums["voxels"],
        "centroid_y": lambda: sums["moment_y"] / sums["voxels"],
        "centroid_z": lambda: sums["moment_z"] / sums["voxels"],
    }
    return dict(zip(measures, cores.each(operator.call, measures.values()), strict=True), volume=volume)
