"""Digests of a table's content, which ignore row order, batching and the width of stored integers.

Each row is encoded as little-endian 64-bit words. The rows of one input are sorted by those words and hashed with
SHA-256, and a table's digest combines its inputs' digests in the order of their names. docs/store.md has the encoding.
"""

import hashlib
import json
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import polars as pl

from gridtally.kit.arrays import Array

_MINUS_ZERO = -(2**63)
_ROWS_AT_ONCE = 2000  # that many rows are laid side by side within the processor's cache


def of_text(*texts: str | bytes) -> str:
    digest = hashlib.sha256()
    for text in texts:
        data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()


def by_input(frame: pl.DataFrame, numbers: Array, inputs: int) -> tuple[list[bytes | None], list[int]]:
    """The digest (None without rows) and the row count of each input. `numbers` gives each row's input, from 0."""
    words = [column for series in frame for column in _encode(series)]
    words += _null_flags(frame)
    if not _is_sorted([numbers, *words]):
        keys = pl.DataFrame({str(place): column for place, column in enumerate([numbers, *words])})
        numbers, *words = (series.to_numpy() for series in keys.sort(keys.columns))
    bounds = np.searchsorted(numbers, np.arange(inputs, dtype=numbers.dtype)).tolist() + [len(numbers)]  # noqa: RUF005
    width = 8 * len(words)
    digests: list[bytes | None] = []
    block, first, last = memoryview(b""), 0, 0
    for start, stop in pairwise(bounds):
        digest, row = hashlib.sha256(), start
        while stop > last:
            digest.update(block[(row - first) * width :])
            row, first, last = last, last, last + _ROWS_AT_ONCE
            block = memoryview(np.stack([column[first:last] for column in words], dtype="<i8").T.tobytes())
        digest.update(block[(row - first) * width : (stop - first) * width])
        digests.append(digest.digest() if stop > start else None)
    return digests, np.diff(bounds).tolist()


def of_table(columns: Iterable[str], names: pl.Series, digests: pl.Series) -> str:
    """Combines per-input digests. Inputs without rows play no part."""
    listed = pl.DataFrame({"name": names, "digest": digests}).drop_nulls().sort("name")
    lines = listed.select((pl.col("digest").bin.encode("hex") + pl.col("name")).str.join("\0")).item()
    return of_text(json.dumps(list(columns)), lines)


def of_frame(frame: pl.DataFrame) -> str:
    """The digest of a table that is not kept per input."""
    (digest,), _ = by_input(frame, np.zeros(frame.height, np.uint8), 1)
    return of_text(json.dumps(frame.columns), digest or b"")


def _encode(series: pl.Series) -> list[Array]:
    """One or two columns of integers, which are equal exactly where the values are. A null gives zeros."""
    kind = series.dtype
    if kind.is_float():
        values = _zero_for_null(series.cast(pl.Float64)).to_numpy()
        if (np.isnan(values) | (values.view(np.int64) == _MINUS_ZERO)).any():
            values = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and one zero
        return [values.view(np.int64)]
    if kind.is_decimal():
        wide = _zero_for_null(series.to_physical())
        low = wide.cast(pl.UInt64, wrap_numerical=True)
        return [((wide - low) // (1 << 64)).cast(pl.Int64).to_numpy(), low.to_numpy().view(np.int64)]
    if kind.is_integer() or kind.is_temporal() or kind == pl.Boolean:
        values = _zero_for_null(series.cast(pl.UInt8) if kind == pl.Boolean else series.to_physical()).to_numpy()
        return [values.view(np.int64) if kind == pl.UInt64 else values]
    if kind.is_nested():
        texts = [None if value is None else json.dumps(value, default=str) for value in series.to_list()]
        series = pl.Series(texts, dtype=pl.String)
    data = series if kind == pl.Binary else series.cast(pl.String).cast(pl.Binary)
    distinct = data.unique().sort().to_list()
    hashes = b"".join([bytes(16) if value is None else hashlib.sha256(value).digest()[:16] for value in distinct])
    places = np.zeros(len(data), np.intp)
    if len(distinct) > 1:  # a null sorts first, and has no rank
        places += _zero_for_null(data.rank("dense")).to_numpy() - (distinct[0] is not None)
    return [half.take(places) for half in np.frombuffer(hashes, "<i8").reshape(-1, 2).T]


def _zero_for_null(series: pl.Series) -> pl.Series:
    return series.fill_null(0) if series.null_count() else series


def _null_flags(frame: pl.DataFrame) -> list[Array]:
    """A bit per column, 64 to a word, that is set where the column is null."""
    flags = np.zeros((frame.width // 64 + 1, frame.height), np.int64)
    for place, series in enumerate(frame):
        if series.null_count():
            flags[place // 64] |= series.is_null().to_numpy().astype(np.int64) << place % 64
    return list(flags)


def _is_sorted(columns: list[Array]) -> bool:
    tied: Array = np.ones(max(len(columns[0]) - 1, 0), bool)
    for column in columns:
        if (tied & (column[1:] < column[:-1])).any():
            return False
        tied &= column[1:] == column[:-1]
        if not tied.any():
            break
    return True
