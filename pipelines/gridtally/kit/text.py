"""Text as people save it: lines, separators and spellings of whole numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from gridtally.errors import BadInput

SEPARATORS = ("\t", ";", ",", "|")

# At most ten significant digits, so that reading the number as a double can never round it to a whole one.
SHORT_DECIMAL = r"^[+-]?[0.]*(?:[0-9]\.?){0,10}[0.]*(?:[eE][+-]?[0-9]{1,2})?$"
# A line whose first `#` starts a spreadsheet's error, such as `#N/A` or `#DIV/0!`, has a bad value and no comment.
SPREADSHEET_ERROR = r"^[^#]*#(?:[A-ZÀ-Ý¡¿/0]+[!?]|(?:N/A|N/D|N/B|NV)\b)"
_LINE_END = re.compile(r"\r\n?|\n")


def decode(data: bytes) -> str:
    if b"\0" in data:
        raise BadInput("is not UTF-8 text; if it is UTF-16 (Excel's Unicode text), save it as CSV UTF-8")
    return data.decode("utf-8-sig", errors="replace")


def require_legible(kept: str, line: int | None = None) -> None:
    """Bytes that are not UTF-8 do no harm in a title or a comment, but must not end up in a table."""
    if "\ufffd" in kept:
        raise BadInput("is not UTF-8 text; save it as CSV UTF-8", line)


def lines_of(text: str) -> list[str]:
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Every line that is more than a comment, without its comment, with its number from 1."""
    for number, line in enumerate(lines_of(text), 1):
        if not has_comment(line):
            yield number, line
        elif not is_comment(line):
            yield number, re.split(r"[\s,;]#", line)[0]


def has_comment(line: str) -> bool:
    return "#" in line and not re.match(SPREADSHEET_ERROR, line)


def is_comment(line: str) -> bool:
    return has_comment(line) and line.lstrip(' \t"').startswith("#")


def separator_of(line: str) -> str:
    """What parts a line's fields: the first of the usual separators that it holds, or else a space."""
    bare = re.sub(r"(?<=[,;])\t", "", re.sub(r'"[^"]*"', "x", line.strip()))  # a tab after a comma only aligns
    return next((separator for separator in SEPARATORS if separator in bare), " ")


def common_separator(lines: Iterable[str]) -> str:
    """The separator that parts the most fields, so that neither a title nor one odd field decides."""
    fields: Counter[str] = Counter()
    for line in lines:
        separator = separator_of(line)
        fields[separator] += len(fields_of(line, separator))
    return max(fields, key=lambda separator: fields[separator], default=",")


def fields_of(line: str, separator: str) -> list[str]:
    """A line's fields, without their quotes or the spaces around them."""
    if '"' in line:
        try:
            fields = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise BadInput(str(error)) from None
    else:
        fields = line.split(None if separator == " " else separator)
    return [field.strip() for field in fields]


def split_fields(lines: pl.Series, separator: str) -> pl.Series:
    """The fields of many lines, as lists. Spaces may be left around them."""
    if separator == " " or lines.str.contains('"', literal=True).any():
        return pl.Series([fields_of(line, separator) for line in lines], dtype=pl.List(pl.String))
    return lines.str.split(separator)


def whole_number(word: str) -> int | None:
    """The value of `3`, `3.0`, `3,0` or `3e+00`. None for anything that is not exactly a whole number."""
    word = re.sub(r",(0{1,2})$", r".\1", word)
    if len(word) > 64 or not re.match(SHORT_DECIMAL, word):
        return None
    try:
        value = float(word)
    except ValueError:
        return None
    return int(value) if value.is_integer() else None


def quoted(word: str) -> str:
    """A piece of a user's file, fit to show in a message."""
    shown = repr(word[:40])[1:-1] + "..." * (len(word) > 40)
    return f"`{shown}`" if word else "an empty field"
