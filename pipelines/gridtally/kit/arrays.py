"""Small NumPy and polars idioms that both pipelines use."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]


def offsets(counts: ArrayLike) -> NDArray[np.intp]:
    """Where each of several consecutive stretches starts, and at last where they all end."""
    sizes = np.asarray(counts)
    bounds = np.zeros(len(sizes) + 1, np.intp)
    bounds[1:] = sizes
    return np.cumsum(bounds, out=bounds)


def places(counts: Array) -> NDArray[np.uint32]:
    """1, 2, 3, ... anew for each stretch."""
    bounds = offsets(counts)
    numbers = np.arange(1, bounds[-1] + 1, dtype=np.uint32)
    if len(counts) > 1:
        numbers -= bounds[:-1].astype(np.uint32).repeat(counts)
    return numbers


def bundles[Item](items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Consecutive items, gathered up to a total size. A larger item stands alone."""
    bundle: list[Item] = []
    total = 0
    for item in items:
        weight = size(item)
        if bundle and total + weight > most:
            yield bundle
            bundle, total = [], 0
        bundle.append(item)
        total += weight
    if bundle:
        yield bundle


def frame(columns: Mapping[str, Array]) -> pl.DataFrame:
    """A frame that shares the arrays' memory. Given the dict itself, polars would start a thread pool each time."""
    return pl.DataFrame([pl.Series(name, values) for name, values in columns.items()])


def from_rows(rows: Sequence[Sequence[Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    """A frame that is built column by column, which is several times as fast as polars' own way with rows."""
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    named = zip(schema.items(), columns, strict=True)
    return pl.DataFrame([pl.Series(name, values, kind) for (name, kind), values in named])


def keep_freed_memory() -> None:
    """Stops glibc from handing each large temporary array back to the kernel, which costs a fault per page to undo.

    Freeing one block, here never touched, raises its threshold for doing so to that block's size, up to 32 MiB.
    """
    np.empty((32 << 20) - (1 << 17), np.uint8)


def collect(query: pl.LazyFrame) -> pl.DataFrame:
    """Runs a query on the in-memory engine, which starts fastest on frames the size of a batch."""
    return query.collect(engine="in-memory")
