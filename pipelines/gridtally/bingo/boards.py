"""Boards as they are stored: the numbers of many boards in one binary value.

A column with a row per cell would take longer to write than the whole game takes to play. sql/bingo/cells.sql reads
these values back as rows.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array

SCHEMA = {"first_board": pl.Int64, "boards": pl.Int64, "bytes_per_number": pl.Int64, "numbers": pl.Binary}
_CELLS_PER_ROW = 1 << 16

type Row = tuple[int, int, int, bytes]


def packed(cells: Array, first_board: int = 1) -> Iterator[Row]:
    """Rows of `SCHEMA` for boards with their cells row by row, each number big-endian in as few bytes as all fit."""
    size = 1 if cells.itemsize == 1 else np.min_scalar_type(cells.max()).itemsize
    step = max(1, _CELLS_PER_ROW // cells.shape[1])
    for start in range(0, len(cells), step):
        some = cells[start : start + step]
        yield first_board + start, len(some), size, some.astype(f">u{size}", copy=False).tobytes()


def unpacked(rows: pl.DataFrame, cells: int) -> Array:
    """The boards of these rows, in order."""
    sizes, values = rows["bytes_per_number"].to_list(), rows["numbers"].to_list()
    pieces = [np.frombuffer(value, f">u{size}") for size, value in zip(sizes, values, strict=True)]
    return np.concatenate(pieces, dtype=f"u{max(sizes)}").reshape(-1, cells)
