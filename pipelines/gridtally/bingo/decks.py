"""Reading a deck of cards from CSV or JSON, as people save them."""

import json
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from gridtally.bingo.prizes import Shape
from gridtally.bingo.words import LARGEST
from gridtally.errors import BadInput
from gridtally.kit import text
from gridtally.kit.arrays import Array, offsets

type Fields = tuple[pl.Series, pl.Series, Shape]  # the serials, and all cells as text, card by card and row by row
type Deck = tuple[pl.Series, Array]  # the serials, and the grids with 0 for a free cell or a blank

_BLANKS = ("", "free", "free space", "null")
_CELL = re.compile(r"([A-Z])[ _-]?([0-9]+)")
_SERIAL = re.compile(r"serial|card|ticket|\bid\b|\bno\b|number|^#$", re.IGNORECASE)


def read(path: Path, shape: Shape | None, letters: str | None) -> Deck:
    """`shape` and `letters` are those of the rules, where they have any."""
    content = text.decode(path.read_bytes())
    is_json = path.suffix.lower() == ".json"
    serials, words, shape = _from_json(content, shape) if is_json else _from_csv(content, shape, letters)
    text.require_legible(serials.str.join().item())
    numbers = _numbers(words)
    if numbers.min() < 0:
        place = int((numbers < 0).argmax())
        card = place // (shape.rows * shape.columns)
        word = text.quoted(words[place])
        raise BadInput(f"card {serials[card] or card + 1} has {word}, which is neither a number nor FREE")
    if len(twice := serials.filter(serials.is_duplicated()).drop_nulls()):
        raise BadInput(f"two cards have the serial {twice[0]}")
    return serials, numbers.reshape(-1, *shape)


def _numbers(words: pl.Series) -> Array:
    """Negative where a word is no number of a card. One that is not plain digits is worked out once."""

    def number(word: str) -> int:
        value = 0 if word.strip().lower() in _BLANKS else text.whole_number(word.strip())
        return value if value is not None and 0 <= value <= LARGEST else -1

    numbers = words.cast(pl.Int32, strict=False)
    others = words.filter(numbers.is_null())
    spelt = others.replace_strict({word: number(word) for word in others.unique()}, return_dtype=pl.Int32)
    return (numbers.scatter(numbers.is_null().arg_true(), spelt) if len(others) else numbers).to_numpy()


def _from_json(content: str, shape: Shape | None) -> Fields:
    try:
        listed = json.loads(content)
    except json.JSONDecodeError as error:
        raise BadInput(f"is not JSON: {error.msg}", error.lineno) from None
    if not isinstance(listed, list) or not listed:
        raise BadInput('must be a list of grids, or of {"serial": ..., "grid": ...}')
    serials, words = [], []
    for place, card in enumerate(listed, 1):
        keys = {key.lower(): value for key, value in card.items()} if isinstance(card, dict) else {"grid": card}
        serial, grid = keys.get("serial"), keys.get("grid")
        serials.append(None if serial is None else str(serial))
        if not (isinstance(grid, list) and grid and all(isinstance(row, list) and row for row in grid)):
            raise BadInput(f"card {serial or place} has no grid, which is a list of rows of numbers")
        shape = shape or Shape(len(grid), len(grid[0]))
        if [len(row) for row in grid] != [shape.columns] * shape.rows:
            raise BadInput(f"card {serial or place} must have {shape.rows} rows of {shape.columns} cells")
        words += [str(cell) if type(cell) in (int, str) else json.dumps(cell) for row in grid for cell in row]
    assert shape
    return pl.Series(serials, dtype=pl.String), pl.Series(words), shape


def _from_csv(content: str, shape: Shape | None, letters: str | None) -> Fields:
    line = pl.col("line")
    lines = pl.DataFrame([pl.Series("line", text.lines_of(content))]).with_row_index("number", 1)
    lines = lines.filter(line.str.contains(r'[^ \t,;|"]'))
    if not lines.height:
        raise BadInput("holds no card")
    separator = text.common_separator(lines["line"].head(20))
    above, header = _heading([text.fields_of(one, separator) for one in lines["line"].head(20)])
    lines = _without_comments(lines[above:], separator)
    if not lines.height:
        raise BadInput("holds no card")
    fields = text.split_fields(lines["line"], separator)

    columns = _headed_columns(header, shape, letters) if header else None
    width = len(header) if columns else len(header) - _trailing_blanks(header) or _width(fields[:1000].to_list(), shape)
    serial_column, cell_columns, shape = columns or _plain_columns(header, width, shape, lines["number"][0])
    serials = pl.Series([None] * lines.height, dtype=pl.String)
    if serial_column is not None:
        serials = fields.list.get(serial_column, null_on_oob=True).str.strip_chars().replace("", None)
    counts = fields.list.len().to_numpy()
    misfit = counts <= max(*cell_columns, serial_column or 0)
    if counts.max() > width:
        misfit |= (fields.list.slice(width).list.join("").str.strip_chars() != "").to_numpy()
    if misfit.any():
        at = int(misfit.argmax())
        card = f"card {serials[at]} " if serials[at] else ""
        raise BadInput(f"{card}has {counts[at]} fields, but must have {width}", lines["number"][at])
    places = (offsets(counts)[:-1, None] + cell_columns).ravel().astype(np.uint32)
    return serials, fields.explode().gather(places), shape


def _without_comments(lines: pl.DataFrame, separator: str) -> pl.DataFrame:
    """A line that starts with `#` is a comment, unless it has a card's fields: serials may be written as `#7`."""
    has_hash = pl.col("line").str.contains(r'^[ "]*#')
    if not lines.select(has_hash.any()).item():
        return lines
    separators = pl.col("line").str.count_matches(separator, literal=True)
    cards = lines.filter(~has_hash | (2 * separators > separators.max()))
    if 0 < (marked := cards.filter(has_hash)).height < cards.height:
        raise BadInput(
            "has a card that starts with `#`, unlike others; remove the card or its `#`", marked["number"][0]
        )
    return cards


def _heading(rows: list[list[str]]) -> tuple[int, list[str]]:
    """How many of the first rows stand above the cards, and the header, if there is one."""
    filled = [sum(map(bool, fields)) for fields in rows]
    start = next((place for place, count in enumerate(filled) if 3 * count > max(filled)), 0)  # a title has few fields
    first = rows[start]
    words = sum(bool(re.match(r"[^\W\d]", field)) and field.lower() not in _BLANKS for field in first)
    numbered = first[1:4] in (["1", "2", "3"], ["2", "3", "4"], ["0", "1", "2"])
    is_header = words > len(first) // 3 or (numbered and (not first[0] or bool(_SERIAL.search(first[0]))))
    return (start + 1, first) if is_header else (start, [])


def _plain_columns(
    header: list[str], width: int, shape: Shape | None, line: int
) -> tuple[int | None, list[int], Shape]:
    """The serial's column and the cells' columns, for cells that go row by row."""
    shape = shape or Shape(math.isqrt(width), math.isqrt(width))
    cells = shape.rows * shape.columns
    if width - cells not in (0, 1):
        raise BadInput(f"has {width} columns, but a card has {cells} cells, with or without a serial before them", line)
    serial_last = bool(header and _SERIAL.search(header[width - 1]) and not _SERIAL.search(header[0]))
    serial_column = None if width == cells else (width - 1) * serial_last
    return serial_column, [column for column in range(width) if column != serial_column], shape


def _trailing_blanks(fields: list[str]) -> int:
    return next((count for count, field in enumerate(reversed(fields)) if field.strip()), len(fields))


def _width(rows: list[list[str]], shape: Shape | None) -> int:
    """The columns of a deck with no header: those in use, though a card's last cells may all be blank."""
    used = Counter(len(fields) - _trailing_blanks(fields) for fields in rows)
    common = Counter(len(fields) for fields in rows).most_common(1)[0][0]
    cells = shape.rows * shape.columns if shape else 0
    return min(common, max(*used, cells))


def _headed_columns(
    header: list[str], shape: Shape | None, letters: str | None
) -> tuple[int | None, list[int], Shape] | None:
    """The serial's column and the cells' columns row by row, if the header names cells as in `B1`."""
    named = {
        place: (found[1], int(found[2]))
        for place, field in enumerate(header)
        if (found := _CELL.fullmatch(field.upper()))
    }
    seen = "".join(dict.fromkeys(letter for letter, _ in named.values()))
    if len(seen) < 2:
        return None
    order = (letters or "").upper() or ("BINGO" if set(seen) == set("BINGO") else "".join(sorted(seen)))
    shape = shape or Shape(max(row for _, row in named.values()), len(order))
    wanted = [(letter, row) for row in range(1, shape.rows + 1) for letter in order]
    counts = Counter(named.values())
    if len(order) != shape.columns:
        raise BadInput(f"its header names the columns {order}, but a card has {shape.columns} columns")
    if all(row > shape.rows for letter, row in counts if letter == order[-1]) and order[-1] in seen:
        raise BadInput("has cells such as `O61`; write a card's cells as plain numbers")
    if wrong := [cell for cell in (*wanted, *counts) if counts[cell] != (cell in wanted)]:
        cell = wrong[0]
        raise BadInput(f"its header has {counts[cell]} columns {cell[0]}{cell[1]}, but must have {int(cell in wanted)}")
    places = {cell: place for place, cell in named.items()}
    others = [place for place, field in enumerate(header) if place not in named and field]
    serials = [place for place in others if "serial" in header[place].lower()]
    serials = serials or [place for place in others if _SERIAL.search(header[place])] or others
    if len(serials) > 1:
        raise BadInput(f"any of {', '.join(header[place] for place in serials)} could be the serial; name one `serial`")
    unnamed_first = 0 if not header[0] else None
    return next(iter(serials), unnamed_first), [places[cell] for cell in wanted], shape
