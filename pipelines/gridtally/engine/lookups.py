"""Reading the file of a `table:` stage."""

import re
from pathlib import Path

import duckdb
import polars as pl

from gridtally.errors import BadInput, UsageError
from gridtally.kit import text
from gridtally.store.database import Connection, literal, pattern

_HEAD_BYTES = 1 << 16


def read(path: Path, connection: Connection) -> pl.DataFrame:
    try:
        if path.suffix.lower() == ".parquet":
            return pl.read_parquet(path.read_bytes())
        with path.open("rb") as file:
            options = _csv_options(text.decode(file.read(_HEAD_BYTES)))
        source = f"read_csv({literal(pattern(path))}, {options})"
        return pl.DataFrame(connection.sql(f"from {source}")).filter(pl.any_horizontal(pl.all().is_not_null()))
    except (BadInput, duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).partition("\nPossible")[0].replace("CSV Error on Line:", "line").strip()
        raise UsageError(f"{path}: {cause}") from None


def _csv_options(head: str) -> str:
    """The header is the first line with several filled fields, so a title above it is passed over."""
    lines = head.splitlines()
    filled = [sum(map(bool, text.fields_of(line, text.separator_of(line + ",")))) for line in lines]
    if not any(filled):
        raise BadInput("is empty")
    header = next(number for number, count in enumerate(filled) if count >= min(max(filled), 2))
    separator = text.separator_of(lines[header] + ",")
    options = f"delim = {literal(separator)}, quote = '\"', escape = '\"', skip = {header}, header = true"
    if separator != "," and re.search(r"\d,\d", head) and not re.search(r"\d\.\d", head):
        options += ", decimal_separator = ','"
    types = "['bigint', 'double', 'date', 'timestamp', 'varchar']"
    return f"{options}, comment = '', sample_size = -1, hive_partitioning = false, auto_type_candidates = {types}"
