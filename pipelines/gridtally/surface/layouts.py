"""Lists as people save them: finding the columns of x, y and z, and reading lines that are not clean."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.errors import BadInput
from gridtally.kit import text as texts
from gridtally.kit.arrays import Array, collect

LEAST, MOST = -(2**31), 2**31 - 1
_HEADER_WITHIN = 200  # lines of the first that is neither blank nor a comment
_CLEAN_START = re.compile(rb"-?[0-9]+,-?[0-9]+,-?[0-9]+\n")
_AXIS = re.compile(r"([xyz])\s*(?:[(\[].*[)\]])?", re.IGNORECASE)  # `X`, or `x (px)`
_NUMBER = re.compile(r"[+-]?\.?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?")


class Layout(NamedTuple):
    separator: str
    width: int = 3
    columns: tuple[int, ...] = (0, 1, 2)  # those of x, y and z


_PLAIN = Layout(",")


def find(data: bytes) -> tuple[Layout, bytes, int]:
    """The layout of a list, its text below any header, and how many lines stand above that."""
    if _CLEAN_START.match(data):
        return _PLAIN, data, 0
    data = data.removeprefix(b"\xef\xbb\xbf")
    start, above, first, commented = 0, 0, None, None
    while (end := data.find(b"\n", start) + 1) and not (first and above > first[2] + _HEADER_WITHIN):
        line = texts.decode(data[start:end]).rstrip("\n")
        is_comment = texts.is_comment(line)
        if texts.has_comment(line):
            line = line.lstrip("# \t") if is_comment else line.partition(" #")[0]
        separator = texts.separator_of(line)
        fields = texts.fields_of(line, separator)
        header = _header(fields, separator, above + 1)
        if is_comment:  # numpy.savetxt writes its header as a comment
            commented = header or commented
        elif header:
            return header, data[end:], above + 1
        elif any(fields):
            first = first or (separator, start, above, len(fields))
            if sum(bool(_NUMBER.fullmatch(field)) for field in fields) >= 3:
                break
        start, above = end, above + 1
    separator, start, above, width = first or (",", start, above, 0)
    layout = commented._replace(separator=separator) if commented and commented.width == width else Layout(separator)
    return layout, data[start:], above


def _header(fields: list[str], separator: str, line: int) -> Layout | None:
    axes = [found[1].lower() if (found := _AXIS.fullmatch(field)) else "" for field in fields]
    if not set("xyz") <= set(axes):
        return None
    if separator == " " and len(fields) > 3 and any(not re.fullmatch(r"\w+", field) for field in fields):
        return None  # a title that speaks of x, y and z
    if twice := [axis for axis in "xyz" if axes.count(axis) > 1]:
        raise BadInput(f"the header has two columns `{twice[0]}`", line)
    width = max(place for place, field in enumerate(fields, 1) if field)
    return Layout(separator, width, tuple(axes.index(axis) for axis in "xyz"))


def tidy(data: bytes, layout: Layout, lines_above: int) -> Array:
    """The voxels of lines with spaces, quotes, decimals, comments or other columns, as three rows."""
    text, separator = texts.decode(data), layout.separator
    line = pl.col("text")
    if "#" in text:
        comment = r'^[ \t"]*#.*' + r"|\s#.*" * (layout.width == 3)  # among other columns, `#7` may be a name
        line = pl.when(line.str.contains(texts.SPREADSHEET_ERROR)).then(line).otherwise(line.str.replace(comment, ""))
    if '"' in text:  # a quoted field that holds the separator is no number
        line = line.str.replace_all(rf'"([^"{re.escape(separator)}]*)"|("[^"]*")', "${1}")
    if separator == " ":
        line = line.str.strip_chars().str.replace_all(r"\s\s+|\t", " ")
    fields, axes = pl.col("fields"), pl.col("x", "y", "z")
    rows = collect(
        pl.LazyFrame({"text": text.split("\n")}, {"text": pl.String})
        .with_row_index("line", lines_above + 1)
        .select("line", text=line, filled=line.str.strip_chars_end(f" \t{separator}"))
        .filter(pl.col("filled") != "")
        .select(
            "line",
            fields=pl.col("text").str.split(separator),
            filled=pl.col("filled").str.count_matches(separator, literal=True) + 1,
        )
        .select(
            "line",
            "filled",
            count=fields.list.len(),
            **{
                axis: fields.list.get(column, null_on_oob=True).str.strip_chars()
                for axis, column in zip("xyz", layout.columns, strict=True)
            },
        )
    )
    words = axes if separator == "," else axes.str.replace(r",(0{1,2})$", ".${1}")
    value = words.cast(pl.Float64, strict=False)
    exact = words.str.contains(texts.SHORT_DECIMAL) & (value == value.floor()) & value.is_between(LEAST, MOST)
    values = rows.select(pl.when(exact).then(value).cast(pl.Int32).name.keep())
    # Columns after z may be left off; where one before it is missing, the rest would slip.
    least_fields = 3 if max(layout.columns) == 2 else layout.width
    misfit = (rows["filled"] > layout.width) | (rows["count"] < least_fields)
    faulty = misfit | values.select(pl.any_horizontal(pl.all().is_null())).to_series()
    if faulty.any():
        at = faulty.arg_true()[0]
        row = rows.row(at, named=True)
        if misfit[at]:
            found = row["filled"] if row["filled"] > layout.width else row["count"]
            hint = "; a list has one `x,y,z` a line, and a header if it has other columns" * (layout.width == 3)
            raise BadInput(f"has {found} field{'s' * (found != 1)} where {layout.width} belong{hint}", row["line"])
        axis = next(axis for axis in "xyz" if values[axis][at] is None)
        raise BadInput(f"{axis} is {texts.quoted(row[axis])}, not a whole number of 32 bits", row["line"])
    return np.stack([series.to_numpy() for series in values])
