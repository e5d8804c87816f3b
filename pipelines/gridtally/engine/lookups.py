"""Reading the file of a `table:` stage."""

import csv
import io
import re
from pathlib import Path
from tempfile import NamedTemporaryFile

import duckdb
import polars as pl

from gridtally.errors import BadInput, UsageError, located
from gridtally.kit import text
from gridtally.store.database import Connection, literal, pattern

_HEAD = 1 << 16  # characters from which the separator and the decimal mark are told
# Only ISO dates are dates: 01/02/2024 could be either of two days, so it stays text.
_TYPING = (
    "delim = '\t', quote = '\"', escape = '\"', comment = '', skip = 0, header = true, hive_partitioning = false, "
    "sample_size = -1, auto_type_candidates = ['bigint', 'double', 'date', 'timestamp', 'varchar'], "
    "dateformat = '%Y-%m-%d', timestampformat = 'auto'"
)


def read(path: Path, connection: Connection) -> pl.DataFrame:
    try:
        if path.suffix.lower() == ".parquet":
            return pl.read_parquet(path.read_bytes())
        return _read_csv(text.decode(path.read_bytes()), connection)
    except (BadInput, csv.Error, duckdb.Error, pl.exceptions.PolarsError, OSError) as error:
        raise UsageError(located(str(path), str(error))) from None


def _read_csv(content: str, connection: Connection) -> pl.DataFrame:
    """DuckDB finds the columns' types in a tidied copy."""
    head = content[:_HEAD]
    separator = text.common_separator(line for line in head.splitlines()[:20] if text.separator_of(line) != " ")
    has_decimal_commas = separator != "," and re.search(r"\d,\d", head) and not re.search(r"\d\.\d", head)
    with NamedTemporaryFile("w", encoding="utf-8", newline="") as copy:
        csv.writer(copy, delimiter="\t").writerows(_rows(content, separator))
        copy.flush()
        options = f"{_TYPING}, decimal_separator = '{',' if has_decimal_commas else '.'}'"
        return pl.DataFrame(connection.sql(f"from read_csv({literal(pattern(Path(copy.name)))}, {options})"))


def _rows(content: str, separator: str) -> list[list[str]]:
    """The header is the first row with several filled fields, so a title above it is passed over."""
    reader = csv.reader(io.StringIO(content, newline=None), delimiter=separator, skipinitialspace=True)
    numbered = ((reader.line_num, [field.strip() for field in row]) for row in reader)
    rows = {line: fields for line, fields in numbered if any(fields)}
    if not rows:
        raise BadInput("is empty")
    header = next((line for line, fields in rows.items() if sum(map(bool, fields)) > 1), min(rows))
    width = max(place for place, field in enumerate(rows[header], 1) if field)
    for line, fields in rows.items():
        if line > header and (len(fields) < width or any(fields[width:])):
            raise BadInput(f"has {len(fields)} fields, but the header in line {header} has {width}", line)
    return [fields[:width] for line, fields in rows.items() if line >= header]
