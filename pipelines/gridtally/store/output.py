"""Writing a query's rows as CSV, JSON or Parquet."""

from pathlib import Path

from gridtally.store.database import Connection, literal, name

_OPTIONS = {"csv": "format csv, header", "json": "format json, array true", "parquet": "format parquet"}
FORMATS = tuple(_OPTIONS)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(connection: Connection, query: str, form: str, path: Path) -> None:
    relation = connection.sql(query)
    columns = [_column(column, kind.id, form) for column, kind in zip(relation.columns, relation.types, strict=True)]
    options = f"{_OPTIONS[form]}, compression {'zstd' if form == 'parquet' else 'uncompressed'}, use_tmp_file false"
    connection.execute(f"copy (select {', '.join(columns)} from ({query})) to {literal(str(path))} ({options})")


def _column(column: str, kind: str, form: str) -> str:
    value = name(column)
    if form == "csv":  # a spreadsheet would run text that starts like a formula
        if kind in ("varchar", "enum", "blob", "variant", "union"):
            starts = ", ".join(map(literal, _FORMULA_STARTS))
            value = f"if(left({value}::varchar, 1) in ({starts}), '''', '') || {value}::varchar"
        column = "'" * column.startswith(_FORMULA_STARTS) + column
    elif form == "json" and kind in ("float", "double"):  # JSON has no NaN or infinity
        value = f"if(isfinite({value}), {value}, null)"
    elif form == "parquet" and kind in ("hugeint", "uhugeint"):  # DuckDB would round an integer sum to a double
        value = f"{value}::decimal(38, 0)"
    return f"{value} as {name(column)}"
