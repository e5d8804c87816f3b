"""The pipeline's parameters, checked once before any input is read."""

from typing import Any, NamedTuple

import polars as pl

from gridtally.errors import UsageError

_SCHEMA = {
    "threshold": pl.Float64(),
    "labels": pl.List(pl.Float64),
    "spacing": pl.List(pl.Float64),
    "unit": pl.String(),
    "connectivity": pl.Int64(),
    "stack": pl.Boolean(),
}


class Settings(NamedTuple):
    threshold: float | None
    labels: list[float] | None
    spacing: list[float] | None  # x, y, z
    unit: str | None
    connectivity: int
    stack: bool

    @staticmethod
    def of(frame: pl.DataFrame) -> Settings:
        return Settings(**frame.row(0, named=True))


def settings(threshold: Any, labels: Any, spacing: Any, unit: Any, connectivity: Any, stack: Any) -> pl.DataFrame:
    """One row, with each parameter in its column."""
    if threshold is not None and labels is not None:
        raise UsageError("set either `threshold` or `labels`, not both")
    if threshold is not None and not _is_number(threshold):
        raise UsageError(f"`threshold` must be a number, not `{threshold}`")
    labels = [labels] if _is_number(labels) else labels
    if labels is not None and not _are_numbers(labels):
        raise UsageError(f"`labels` must be a list of numbers, such as [1, 2], not `{labels}`")
    sizes = [spacing] * 3 if _is_number(spacing) else spacing
    if sizes is not None and not (_are_numbers(sizes) and len(sizes) == 3 and min(sizes) > 0):
        raise UsageError(f"`spacing` must be one positive number, or three as [x, y, z], not `{spacing}`")
    if unit is not None and (spacing is None or not isinstance(unit, str)):
        raise UsageError("`unit` must be a text, and needs `spacing`, so that it cannot relabel a header's spacing")
    if connectivity not in (6, 26):
        raise UsageError(f"`connectivity` must be 6 or 26, not `{connectivity}`")
    values = (threshold, labels, sizes and [float(size) for size in sizes], unit, connectivity, stack)
    return pl.DataFrame(
        [
            pl.Series(name, [value], kind, strict=False)
            for (name, kind), value in zip(_SCHEMA.items(), values, strict=True)
        ]
    )


def _is_number(value: object) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) <= 2**53)  # a double holds it exactly


def _are_numbers(values: object) -> bool:
    return isinstance(values, list) and bool(values) and all(map(_is_number, values))
