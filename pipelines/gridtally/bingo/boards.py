"""Boards as they are stored: the numbers of many boards in one binary value.

A column with a row per cell would take longer to write than the whole game takes to play. sql/bingo/cells.sql reads
these values back as rows.
"""

from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array

SCHEMA = {"first_board": pl.Int64, "boards": pl.Int64, "bytes_per_number": pl.Int64, "numbers": pl.Binary}
_CELLS_PER_ROW = 1 << 16

type Row = tuple[int, int, int, bytes]


def packed(cells: Array) -> list[Row]:
    """Rows of `SCHEMA` for boards with their cells row by row, each number big-endian in as few bytes as all fit."""
    if cells.itemsize > 1:
        cells = cells.astype(np.min_scalar_type(cells.max()).newbyteorder(">"))
    count, size, step = len(cells), cells.itemsize, _CELLS_PER_ROW // cells.shape[1] or 1
    if count <= step:
        return [(1, count, size, cells.tobytes())]
    return [(at + 1, min(step, count - at), size, cells[at : at + step].tobytes()) for at in range(0, count, step)]


def unpacked(rows: pl.DataFrame, cells: int) -> Array:
    """The boards of these rows, in order."""
    by_size = groupby(zip(rows["bytes_per_number"].to_list(), rows["numbers"].to_list(), strict=True), itemgetter(0))
    pieces = [np.frombuffer(b"".join(map(itemgetter(1), values)), f">u{size}") for size, values in by_size]
    numbers = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return numbers.astype(numbers.dtype.newbyteorder("="), copy=False).reshape(-1, cells)
