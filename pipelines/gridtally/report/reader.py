"""Small answers from one pipeline's tables."""

import os
from types import SimpleNamespace
from typing import NamedTuple

from gridtally.packaged import SQL
from gridtally.store.database import Connection, name
from gridtally.store.manifest import INDEX, Pipeline

type Row = SimpleNamespace

_MOST_ROWS = 20


class Excerpt(NamedTuple):
    columns: dict[str, bool]  # whether each holds numbers
    rows: list[tuple[object, ...]]
    total: int


class Reader:
    """Its queries name the pipeline's tables by their bare names."""

    def __init__(self, connection: Connection, schema: str, pipeline: Pipeline) -> None:
        self.name, self.pipeline, self._cursor = schema, pipeline, connection.cursor()
        self._cursor.execute(f"use {name(schema)}")

    @staticmethod
    def rows_of(connection: Connection, query: str, **values: object) -> list[Row]:
        answer = connection.execute(query, values)
        columns = [column for column, *_ in answer.description]
        return [SimpleNamespace(zip(columns, row, strict=True)) for row in answer.fetchall()]

    def rows(self, query: str, **values: object) -> list[Row]:
        return self.rows_of(self._cursor, query, **values)

    def run_file(self, file: str, **values: object) -> Connection:
        """Runs a query in sql/report, and leaves its rows to be fetched."""
        return self._cursor.execute((SQL / "report" / file).read_text(), values)

    def count(self, table: str) -> int:
        described = self.pipeline["tables"].get(table)
        if described and described["rows"] is not None:
            return described["rows"]
        return int(self.rows(f"select count(*) as count from {name(table)}")[0].count)

    def excerpt(self, table: str, columns: str = "*", order: str = "") -> Excerpt:
        """A table's first rows."""
        per_input = table == INDEX or self.pipeline["tables"][table]["per_input"]
        order = order or "all" * per_input
        rows = self._cursor.sql(f"select {columns} from {name(table)} {'order by ' * bool(order)}{order}")
        numeric = [kind.id.endswith(("int", "integer", "float", "double", "decimal")) for kind in rows.types]
        kept = [
            name(column) + "::varchar" * (not is_number)
            for column, is_number in zip(rows.columns, numeric, strict=True)
        ]
        return Excerpt(
            dict(zip(rows.columns, numeric, strict=True)),
            rows.limit(_MOST_ROWS).select(", ".join(kept)).fetchall(),
            self.count(table),
        )

    def places_of(self, input_name: str) -> set[str]:
        """Where the input of this name may lie."""
        request = self.pipeline["request"]
        return {os.path.realpath(os.path.join(request[key], input_name)) for key in ("job_folder", "call_folder")}

    def telling(self, rankings: dict[str, str]) -> dict[str, list[str]]:
        """The input that comes first in each ranking (a table, a filter and an order), with all its reasons."""
        reasons: dict[str, list[str]] = {}
        for reason, ranking in rankings.items():
            for row in self.rows(f"select input from {ranking}, input limit 1"):
                reasons.setdefault(row.input, []).append(reason)
        return reasons
