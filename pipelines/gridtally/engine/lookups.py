"""Reading the file of a `table:` stage."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from gridtally.errors import BadInput, UsageError, located
from gridtally.kit import text
from gridtally.kit.arrays import from_rows

_WHOLE = r"[+-]?(?:0|[1-9][0-9]*)"
_REAL = rf"(?:{_WHOLE}(?:[.,][0-9]*)?|[+-]?[.,][0-9]+)(?:[eE][+-]?[0-9]+)?|NaN|nan"
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_MOMENT = rf"{_DATE}[ T][0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}(?:\.[0-9]{{1,6}})?"


def read(path: Path) -> pl.DataFrame:
    try:
        if path.suffix.lower() == ".parquet":
            return pl.read_parquet(path.read_bytes())
        header, *rows = _rows(text.decode(path.read_bytes()))
        names = [name or f"column{place}" for place, name in enumerate(header, 1)]
        words = from_rows(rows, dict.fromkeys(map(str, range(len(names))), pl.String))
        return pl.DataFrame([_typed(one.replace("", None)).alias(name) for one, name in zip(words, names, strict=True)])
    except (BadInput, pl.exceptions.PolarsError, OSError) as error:
        raise UsageError(located(str(path), str(error))) from None


def _rows(content: str) -> Iterator[list[str]]:
    """The header is the first row that reaches as far as most do, so a title above it is passed over."""
    head = content[: 1 << 16].splitlines()[:20]
    separator = text.common_separator(line for line in head if text.separator_of(line) != " ")
    reader = csv.reader(io.StringIO(content, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        numbered = ((reader.line_num, [field.strip() for field in row]) for row in reader)
        rows = {line: fields for line, fields in numbered if any(fields)}
    except csv.Error as error:
        raise BadInput(f"has a quote out of place, or one that is never closed: {error}", reader.line_num) from None
    if not rows:
        raise BadInput("is empty")
    reach = {line: max(place for place, field in enumerate(fields, 1) if field) for line, fields in rows.items()}
    ((usual, _),) = Counter(reach.values()).most_common(1)
    header = next(line for line in rows if reach[line] >= usual)
    for line, fields in rows.items():
        if line >= header:
            if not reach[line] <= reach[header] <= len(fields):
                raise BadInput(f"has {len(fields)} fields, but the header in line {header} has {reach[header]}", line)
            text.require_legible("".join(fields), line)
            yield fields[: reach[header]]


def _typed(words: pl.Series) -> pl.Series:
    """Numbers or dates if every value can only be one. `007`, `1,234` and `01/02/2024` stay text."""

    def all_are(pattern: str, some: pl.Series = words) -> bool:
        return some.count() > 0 and some.str.contains(f"^(?:{pattern})$").all()

    typed, with_commas = words, words.filter(words.str.contains(","))
    if all_are(_WHOLE):
        typed = words.cast(pl.Int64, strict=False)
    elif all_are(_REAL) and not all_are(_THOUSANDS, with_commas):
        is_mixed = len(with_commas) and words.str.contains(".", literal=True).any()
        typed = words if is_mixed else words.str.replace(",", ".").cast(pl.Float64, strict=False)
    elif all_are(_DATE):
        typed = words.str.to_date("%Y-%m-%d", strict=False)
    elif all_are(_MOMENT):
        typed = words.str.replace("T", " ").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    return typed if typed.count() == words.count() else words
