"""Writing a query's rows as CSV, JSON or Parquet."""

from pathlib import Path
from typing import Any

from duckdb.sqltypes import DuckDBPyType

from gridtally.store.database import Connection, literal, name

_OPTIONS = {"csv": "format csv, header", "json": "format json, array true", "parquet": "format parquet"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(connection: Connection, query: str, form: str, path: Path) -> None:
    relation = connection.sql(query)
    columns = [_column(column, kind, form) for column, kind in zip(relation.columns, relation.types, strict=True)]
    options = f"{_OPTIONS[form]}, compression {'zstd' if form == 'parquet' else 'uncompressed'}, use_tmp_file false"
    connection.execute(f"copy (select {', '.join(columns)} from ({query})) to {literal(str(path))} ({options})")


def _column(column: str, kind: DuckDBPyType, form: str) -> str:
    value = name(column)
    if form == "csv":  # a spreadsheet would run text that starts like a formula
        if kind.id in ("varchar", "enum", "blob", "variant", "union"):
            starts = ", ".join(map(literal, _FORMULA_STARTS))
            value = f"if(left({value}::varchar, 1) in ({starts}), '''', '') || {value}::varchar"
        column = "'" * column.startswith(_FORMULA_STARTS) + column
    elif form == "json":
        value = _finite(value, kind)
    elif form == "parquet" and kind.id in ("hugeint", "uhugeint"):  # DuckDB would round an integer sum to a double
        value = f"{value}::decimal(38, 0)"
    return f"{value} as {name(column)}"


def _finite(value: str, kind: Any) -> str:
    """JSON has no NaN or infinity, so they become null at any depth."""
    if not any(word in str(kind) for word in ("FLOAT", "DOUBLE")):
        return value
    item = f"item{len(str(kind))}"  # an inner type's name is shorter, so no two lambdas share a parameter
    match kind.id:
        case "float" | "double":
            return f"if(isfinite({value}), {value}, null)"
        case "list" | "array":
            return f"list_transform({value}, lambda {item}: {_finite(item, kind.children[0][1])})"
        case "map":
            values = f"list_transform(map_values({value}), lambda {item}: {_finite(item, kind.children[1][1])})"
            return f"map(map_keys({value}), {values})"
        case "struct" if kind.children[0][0]:
            fields = (f"{literal(key)}: {_finite(f'({value}).{name(key)}', inner)}" for key, inner in kind.children)
            return f"if({value} is null, null, {{{', '.join(fields)}}})"
    return value
