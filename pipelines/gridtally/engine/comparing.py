"""Comparing two records of one pipeline: what went into them, and their tables' rows."""

import difflib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import polars.selectors as cs

from gridtally.engine.reuse import changes
from gridtally.store import binding
from gridtally.store.database import Connection, literal, name, new_connection
from gridtally.store.folder import Store
from gridtally.store.manifest import Pipeline

# Relative, and far above what the order of a sum can change.
TOLERANCE: dict[pl.DataType, float] = {pl.Float64(): 1e-9, pl.Float32(): 1e-4}
_LISTED = 10


@dataclass(frozen=True)
class Difference:
    inputs: list[str]  # those whose rows differ; empty if the table has no `input` column
    columns_differ: bool = False


class Comparison:
    """The tables of two records, side by side in the schemas `old` and `new`."""

    def __init__(self, old_store: Store, old: Pipeline, new_store: Store, new: Pipeline, threads: int | None) -> None:
        self.old, self.new = old, new
        self.connection: Connection = new_connection(threads)
        self.connection.execute(binding.schema_script(old_store, "old", old))
        self.connection.execute(binding.schema_script(new_store, "new", new))

    def difference(self, table: str, *, noise: float = 0.0) -> Difference | None:
        """None if the rows are the same, in any order and up to the last bits of floats, or within `noise`."""
        digest = self.old["tables"][table]["digest"]
        if digest and digest == self.new["tables"][table]["digest"]:
            return None
        old, new = (self.connection.sql(f"from {side}.{name(table)}") for side in ("old", "new"))
        if (old.columns, old.types) != (new.columns, new.types):
            return Difference([], columns_differ=True)
        key = "input::varchar" if "input" in old.columns else "''"
        row = ", ".join(map(name, old.columns))
        sums = [
            f"(select {key}, count(*), sum(hash({row}, 0)) from {side}.{name(table)} group by 1)"
            for side in ("old", "new")
        ]
        query = "({0} except {1}) union ({1} except {0})".format(*sums)
        inputs = {found for found, *_ in self.connection.sql(query).fetchall()}
        if inputs and any(word in str(kind) for kind in old.types for word in ("DOUBLE", "FLOAT")):
            sides = [
                pl.DataFrame(self.connection.sql(f'select {key} as "#key", * from {self._rows(side, table, inputs)}'))
                for side in ("old", "new")
            ]
            inputs = _beyond_tolerance(*sides, noise=noise)
        return Difference(sorted(found for found in inputs if found)) if inputs else None

    def noise(self, sources: Iterable[str]) -> float:
        """How far from zero a sum of these tables' floats may be when it cancels, and so has no digits to compare.

        It follows the column with the smallest values, so that volumes in cubic metres are compared too.
        """
        scales = [1.0]
        for table in sources:
            kinds = self.new["tables"][table]["columns"]
            if floats := [f"max(abs({name(column)}))" for column, kind in kinds.items() if kind.startswith("Float")]:
                scales += self.connection.sql(f"select {', '.join(floats)} from new.{name(table)}").fetchall()[0]
        return TOLERANCE[pl.Float64()] * min(filter(None, scales))

    def rows_only_in(self, side: str, table: str, inputs: Sequence[str]) -> str:
        """A query for the rows of these inputs that the other side lacks."""
        other = "new" if side == "old" else "old"
        return f"from {self._rows(side, table, set(inputs))} except all from {self._rows(other, table, set(inputs))}"

    def _rows(self, side: str, table: str, inputs: set[str]) -> str:
        wanted = (
            f" where input::varchar in (select unnest({literal(sorted(inputs))}))" if inputs and all(inputs) else ""
        )
        return f"(from {side}.{name(table)}{wanted})"


def _beyond_tolerance(old: pl.DataFrame, new: pl.DataFrame, *, noise: float) -> set[str]:
    """The keys whose rows differ by more than rounding. Rows are paired by sorting on all but their last digits."""
    counts = old["#key"].value_counts().join(new["#key"].value_counts(), ["#key", "count"], nulls_equal=True)["#key"]
    keys = {*old["#key"].unique(), *new["#key"].unique()} - {*counts}
    nested = [column for column, kind in old.schema.items() if kind.is_nested()]
    order = [cs.exclude(cs.float(), *map(cs.by_name, nested)), cs.float().round_sig_figs(4), cs.float()]
    old, new = (
        frame.filter(pl.col("#key").is_in(counts.implode(), nulls_equal=True)).sort(
            *order, *(cs.by_name(column) for column in nested)
        )
        for frame in (old, new)
    )
    for left, right in zip(old, new, strict=True):
        same = left.eq_missing(right)
        if left.dtype.is_float():
            same |= left.is_close(right, rel_tol=TOLERANCE.get(left.dtype, 1e-2), abs_tol=noise).fill_null(False)
        elif left.name in nested:
            same |= pl.Series([_close(*pair, noise) for pair in zip(left.to_list(), right.to_list(), strict=True)])
        keys.update(old["#key"].filter(~same).unique())
    return keys


def _close(left: Any, right: Any, noise: float) -> bool:
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=TOLERANCE[pl.Float64()], abs_tol=noise)
    if isinstance(left, dict) and isinstance(right, dict):
        return _close(list(left.items()), list(right.items()), noise)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(_close(*pair, noise) for pair in zip(left, right, strict=True))
    return bool(left == right)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def changed_code(old: Pipeline, new: Pipeline) -> list[str]:
    before, after = ({key: stage["code_digest"] for key, stage in side["stages"].items()} for side in (old, new))
    return changes(before, after)


def code_lines(old: Pipeline, new: Pipeline, stage: str) -> Iterator[str]:
    """A unified diff of a stage's recorded files."""
    before, after = (side["stages"][stage]["code"] if stage in side["stages"] else {} for side in (old, new))
    for file in after | before:
        was, now = (side.get(file, "").splitlines() for side in (before, after))
        yield from difflib.unified_diff(was, now, file, file, n=1, lineterm="")


def changed_values(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """`name: old -> new` for each parameter or version that differs."""
    before, after = ({key: json.dumps(value) for key, value in side.items()} for side in (old, new))
    return [f"{key}: {before.get(key, 'none')} -> {after.get(key, 'none')}" for key in changes(before, after)]
