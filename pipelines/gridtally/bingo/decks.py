"""Reading a deck of cards from CSV or JSON, as people save them."""

import json
import math
import re
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from gridtally.bingo.prizes import Shape
from gridtally.bingo.words import LARGEST
from gridtally.errors import BadInput
from gridtally.kit import text
from gridtally.kit.arrays import Array

type Deck = tuple[list[str | None], Array]  # the serials, and the grids with 0 for a free cell or a blank

_BLANKS = ("", "free", "free space", "null")
_CELL = re.compile(r"([A-Z])[ _-]?([0-9]+)")
_SERIAL = re.compile(r"serial|card|ticket|\bid\b|\bno\b|number|^#$", re.IGNORECASE)
_UNREADABLE = -1


class _Cells(dict[Any, int]):
    """The number in each distinct cell, worked out once."""

    def __missing__(self, cell: Any) -> int:
        word = "" if cell is None else str(cell).strip()
        number = 0 if word.lower() in _BLANKS else text.whole_number(word)
        self[cell] = number if number is not None and 0 <= number <= LARGEST else _UNREADABLE
        return self[cell]


def read(path: Path, shape: Shape | None, letters: str | None) -> Deck:
    """`shape` and `letters` are those of the rules, where they have any."""
    content = text.decode(path.read_bytes())
    is_json = path.suffix.lower() == ".json"
    serials, cards, shape = _from_json(content, shape) if is_json else _from_csv(content, shape, letters)
    cells = shape.rows * shape.columns
    grids = np.fromiter(map(_Cells().__getitem__, chain.from_iterable(cards)), np.int32, len(cards) * cells)
    if grids.min() == _UNREADABLE:
        card, cell = divmod(int(grids.argmin()), cells)
        word = text.quoted(str(cards[card][cell]))
        raise BadInput(f"card {serials[card] or card + 1} has {word}, which is neither a number nor FREE")
    if twice := [serial for serial, count in Counter(serials).items() if count > 1 and serial is not None]:
        raise BadInput(f"two cards have the serial {twice[0]}")
    return serials, grids.reshape(-1, *shape)


def _from_json(content: str, shape: Shape | None) -> tuple[list[str | None], list[list[Any]], Shape]:
    try:
        listed = json.loads(content)
    except json.JSONDecodeError as error:
        raise BadInput(f"is not JSON: {error.msg}", error.lineno) from None
    if not isinstance(listed, list) or not listed:
        raise BadInput('must be a list of grids, or of {"serial": ..., "grid": ...}')
    serials, cards = [], []
    for place, card in enumerate(listed, 1):
        keys = {key.lower(): value for key, value in card.items()} if isinstance(card, dict) else {"grid": card}
        serial, grid = keys.get("serial"), keys.get("grid")
        serials.append(None if serial is None else str(serial))
        if not (isinstance(grid, list) and grid and all(isinstance(row, list) and row for row in grid)):
            raise BadInput(f"card {serial or place} has no grid, which is a list of rows of numbers")
        shape = shape or Shape(len(grid), len(grid[0]))
        cells = [cell if type(cell) in (int, str) or cell is None else json.dumps(cell) for row in grid for cell in row]
        if [len(row) for row in grid] != [shape.columns] * shape.rows:
            raise BadInput(f"card {serial or place} must have {shape.rows} rows of {shape.columns} cells")
        cards.append(cells)
    assert shape
    return serials, cards, shape


def _from_csv(
    content: str, shape: Shape | None, letters: str | None
) -> tuple[list[str | None], list[list[str]], Shape]:
    lines = [(number, line) for number, line in text.numbered_lines(content, comments=False) if line.strip(' \t,;|"')]
    if not lines:
        raise BadInput("holds no card")
    separator = text.separator_of(max((line for _, line in lines[:20]), key=len))
    rows = [(number, text.fields_of(line, separator, stripped=False)) for number, line in lines]
    # A title is a line with few filled fields. The header or the first card comes next.
    filled = [sum(bool(field.strip()) for field in fields) for _, fields in rows[:20]]
    start = next(place for place, count in enumerate(filled) if 3 * count > max(filled))
    first = [field.strip() for field in rows[start][1]]
    has_header = (
        sum(bool(re.match(r"[^\W\d]", field)) and field.lower() not in _BLANKS for field in first) > len(first) // 3
    )
    numbered = len(first) > 3 and first[1:4] in (["1", "2", "3"], ["2", "3", "4"], ["0", "1", "2"])
    has_header |= numbered and (not first[0] or bool(_SERIAL.search(first[0])))
    rows = [row for row in rows[start + has_header :] if not row[1][0].lstrip().startswith("# ")]
    if not rows:
        raise BadInput("holds no card")

    columns = _headed_columns(first, shape, letters) if has_header else None
    if columns:
        serial_column, cell_columns, shape = columns
        width = len(first)
    else:
        width = len(first) - _trailing_blanks(first) if has_header else _width(rows, shape)
        side = math.isqrt(width)
        shape = shape or Shape(side, side)
        if width - shape.rows * shape.columns not in (0, 1):
            wanted = f"{shape.rows * shape.columns} cells, with or without a serial before them"
            raise BadInput(f"has {width} columns, but a card has {wanted}", rows[0][0])
        serial_last = has_header and bool(_SERIAL.search(first[width - 1])) and not _SERIAL.search(first[0])
        serial_column = None if width == shape.rows * shape.columns else (width - 1) * serial_last
        cell_columns = [column for column in range(width) if column != serial_column]

    least = max(*cell_columns, serial_column or 0) + 1
    for number, fields in rows:
        if len(fields) < least or (len(fields) > width and "".join(fields[width:]).strip()):
            serial = fields[serial_column] if serial_column is not None and serial_column < len(fields) else ""
            card = f"card {serial.strip()} " if serial.strip() else ""
            raise BadInput(f"{card}has {len(fields)} fields, but must have {width}", number)
    serials = [None if serial_column is None else fields[serial_column].strip() or None for _, fields in rows]
    pick = slice(cell_columns[0], cell_columns[-1] + 1)
    in_order = cell_columns == list(range(width)[pick])
    return serials, [fields[pick] if in_order else [fields[at] for at in cell_columns] for _, fields in rows], shape


def _trailing_blanks(fields: list[str]) -> int:
    return next((count for count, field in enumerate(reversed(fields)) if field.strip()), len(fields))


def _width(rows: list[tuple[int, list[str]]], shape: Shape | None) -> int:
    """The columns of a deck with no header: those in use, though a card's last cells may all be blank."""
    used = Counter(len(fields) - _trailing_blanks(fields) for _, fields in rows[:1000])
    common = Counter(len(fields) for _, fields in rows[:1000]).most_common(1)[0][0]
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
