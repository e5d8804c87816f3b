"""Packing voxels into rods: 64 neighbours along x in one integer, so that one operation serves them all.

Bit `i` of the rod at (x, y, z) is the voxel (x + i, y, z). An input's rods start at its least x plus a multiple of 64,
and only those with a solid voxel exist, so their number follows the voxels and not the bounding box.
"""

import math
import threading
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import Array, collect, frame, offsets

WIDTH = 64
SCHEMA = {"input": pl.UInt16, "z": pl.Int32, "y": pl.Int32, "x": pl.Int32, "bits": pl.UInt64}
_CELLS_PER_VOXEL = 256  # up to here, scattering a list into an array beats grouping it


class Piece(NamedTuple):
    xyz: Array  # three rows
    counts: Array  # how many of its columns belong to each input in turn; never none


def from_array(number: int, first_z: int, solid: Array) -> pl.DataFrame:
    """The rods of a boolean slab with the axes (z, y, x)."""
    depth, height, width = solid.shape
    packed = np.packbits(solid, axis=2 if width % WIDTH else None, bitorder="little")
    if width % WIDTH:
        packed = np.pad(packed, [(0, 0), (0, 0), (0, -packed.shape[2] % 8)])
    plane, y, x, bits = _filled(packed.reshape(-1).view("<u8").reshape(depth, height, -1))
    return _frame(np.full(len(bits), number, np.uint16), plane + np.int32(first_z), y, x, bits)


def from_lists(numbers: Array, pieces: list[Piece]) -> tuple[pl.DataFrame, Array]:
    """The rods of these inputs, and each one's box as its least and then its greatest x, y and z."""
    starts = [offsets(piece.counts)[:-1] for piece in pieces]
    lows, highs = (
        extreme.reduce(
            [extreme.reduceat(piece.xyz, at, axis=1) for piece, at in zip(pieces, starts, strict=True)]
        ).astype(np.int64)
        for extreme in (np.minimum, np.maximum)
    )
    widths, heights, depths = highs - lows + 1
    shape = (int(depths.sum()), int(heights.max()), -(-int(widths.max()) // WIDTH) * WIDTH)
    voxels = sum(piece.xyz.shape[1] for piece in pieces)
    compact = math.prod(shape) < min(_CELLS_PER_VOXEL * voxels, 2**31)
    rods = _scattered(numbers, pieces, lows, depths, shape) if compact else _grouped(numbers, pieces, lows[0])
    return rods, np.vstack([lows, highs]).T


def _scattered(numbers: Array, pieces: list[Piece], lows: Array, depths: Array, shape: tuple[int, ...]) -> pl.DataFrame:
    """Through one array in which the inputs lie on top of each other."""
    first_planes = offsets(depths)[:-1]
    _, height, width = shape
    words, adding = np.zeros(math.prod(shape) // WIDTH, np.uint64), threading.Lock()
    # Every true index is below 2**31, so it comes out right even where the 32-bit steps towards it wrap.
    origins = (((first_planes - lows[2]) * height - lows[1]) * width - lows[0]).astype(np.int32)

    def scatter(combine: np.ufunc, piece: Piece) -> None:
        x, y, z = piece.xyz
        index = z.astype(np.int32)
        index *= height
        index += y
        index *= width
        index += x
        index += origins if len(origins) == 1 else origins.repeat(piece.counts)
        places, bits = (index >> 6).astype(np.intp), np.uint64(1) << (index & 63).astype(np.uint64)
        with adding:
            combine.at(words, places, bits)

    # NumPy adds at indices several times as fast as it ORs. That differs only if a voxel repeats, which loses a bit.
    cores.each(partial(scatter, np.add), pieces)
    if np.bitwise_count(words).sum() < sum(piece.xyz.shape[1] for piece in pieces):
        words[:] = 0
        cores.each(partial(scatter, np.bitwise_or), pieces)
    plane, y, x, bits = _filled(words.reshape(-1, height, width // WIDTH))
    counts = np.diff(np.searchsorted(plane, first_planes), append=len(plane))
    x_shift, y_shift, z_shift = np.vstack([lows[:2], lows[2] - first_planes]).astype(np.int32).repeat(counts, axis=1)
    return _frame(numbers.repeat(counts), plane + z_shift, y + y_shift, x + x_shift, bits)


def _grouped(numbers: Array, pieces: list[Piece], least_x: Array) -> pl.DataFrame:
    def one_voxel_rods(piece: Piece) -> pl.DataFrame:
        x, y, z = piece.xyz.astype(np.int32)
        bit = (x - least_x.repeat(piece.counts)) % WIDTH
        return _frame(
            numbers.repeat(piece.counts), z, y, (x - bit).astype(np.int32), np.uint64(1) << bit.view(np.uint64)
        )

    place = ["input", "z", "y", "x"]
    voxels = pl.concat(cores.each(one_voxel_rods, pieces)).lazy()
    return collect(voxels.group_by(place).agg(pl.col("bits").bitwise_or()).sort(place))


def _filled(words: Array) -> tuple[Array, Array, Array, Array]:
    """The plane, y, x and bits of each rod that has a solid voxel, among rods with the axes (z, y, x)."""
    _, height, across = words.shape
    filled = np.flatnonzero(words != 0)
    place = filled.astype(np.int32)
    row = place // across
    plane = row // height
    return plane, row - plane * height, (place - row * across) * WIDTH, words.take(filled)


def _frame(*columns: Array) -> pl.DataFrame:
    return frame(dict(zip(SCHEMA, columns, strict=True)))
