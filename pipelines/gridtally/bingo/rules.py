"""The hall stage: the rules, the prizes and the deck, all checked before any game is read."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gridtally.bingo import boards, decks
from gridtally.bingo import prizes as prize_lists
from gridtally.bingo.prizes import Shape
from gridtally.errors import BadInput, UsageError, located
from gridtally.kit import plainyaml
from gridtally.kit.arrays import Array, from_rows
from gridtally.packaged import CONFIG

MOST_BALLS = 100_000
_DEFAULT = CONFIG / "rules" / "puzzle.yaml"
_SCHEMA = {
    "name": pl.String(),
    "balls": pl.Int64(),
    "letters": pl.String(),
    "rows": pl.Int64(),
    "columns": pl.List(pl.List(pl.Int64)),
    "free": pl.List(pl.List(pl.Int64)),
    "numbers_per_row": pl.Int64(),
}


class Rules(NamedTuple):
    """What a rules file says. With no `balls`, any numbers may be drawn, and drawn again."""

    name: str
    balls: int | None = None
    letters: str | None = None  # one for each column
    rows: int | None = None
    columns: list[list[int]] | None = None  # the least and the greatest number of each
    free: list[list[int]] | None = None  # the row and column of each free cell
    numbers_per_row: int | None = None  # the other cells are blank

    @staticmethod
    def of(frame: pl.DataFrame) -> Rules:
        return Rules(**frame.row(0, named=True))

    @property
    def shape(self) -> Shape | None:
        return Shape(self.rows, len(self.columns)) if self.rows and self.columns else None


def hall(cards: str | None, rules: str | None, prizes: Any) -> dict[str, pl.DataFrame]:
    """The tables `rules`, `prize_rules`, `cards` and `deck`. Without a deck, the last two are empty."""
    if cards and not rules:
        raise UsageError("`cards` needs `rules`: us75, uk90, puzzle, or a rules file of your own")
    rules = rules or str(_DEFAULT)
    chosen, own_prizes = _read_rules(Path(rules))
    prize_list = prize_lists.parse(own_prizes, rules) if prizes is None else prize_lists.parse(prizes, "prizes")
    serials = pl.Series(dtype=pl.String)
    deck = pl.DataFrame(schema={"rows": pl.Int64, "columns": pl.Int64} | boards.SCHEMA)
    if cards:
        try:
            serials, grids = decks.read(Path(cards), chosen.shape, chosen.letters)
            _check_cards(grids, serials, chosen)
        except BadInput as error:
            raise UsageError(located(cards, str(error))) from None
        try:
            prize_lists.lines_text(prize_list, shape := Shape(*grids.shape[1:]))
        except BadInput as error:
            raise UsageError(str(error)) from None
        rows = [(*shape, *row) for row in boards.packed(grids.reshape(len(grids), -1))]
        deck = from_rows(rows, deck.schema)
    elif chosen.balls or chosen.shape:
        raise UsageError(f"the rules {chosen.name} are for a hall, so they need a deck in `cards`")
    return {
        "rules": pl.DataFrame([chosen._asdict()], _SCHEMA),
        "prize_rules": prize_list,
        "cards": serials.to_frame("serial").with_row_index("board", 1),
        "deck": deck,
    }


def _read_rules(path: Path) -> tuple[Rules, object]:
    keys = plainyaml.mapping(plainyaml.read(path), str(path), [*list(_SCHEMA)[1:], "prizes"])
    prizes = keys.pop("prizes", None)
    rules = Rules(path.stem, **keys)

    def require(holds: object, key: str, what: str) -> None:
        if keys.get(key) is not None and not holds:
            raise UsageError(f"{path}: `{key}` must be {what}")

    def is_count(value: object, most: object = 2**31 - 1) -> bool:
        return type(value) is int and type(most) is int and 0 < value <= most

    def are_pairs(value: object, most_first: object, most_second: object) -> bool:
        pairs = value if isinstance(value, list) else [None]
        return all(
            isinstance(pair, list)
            and len(pair) == 2
            and is_count(pair[0], most_first)
            and is_count(pair[1], most_second)
            for pair in pairs
        )

    require(is_count(rules.balls, MOST_BALLS), "balls", f"a whole number from 1 to {MOST_BALLS:,}")
    require(is_count(rules.rows) and rules.columns, "rows", "a whole number from 1 up, and come with `columns`")
    ranges = rules.rows and are_pairs(rules.columns, rules.balls, rules.balls)
    require(
        ranges and all(low <= high for low, high in rules.columns or []),
        "columns",
        "a list of ranges such as [1, 15], within `balls`, and come with `rows`",
    )
    width = len(rules.columns or [])
    letters = rules.letters if isinstance(rules.letters, str) and rules.letters.isalpha() else ""
    require(len(set(letters.upper())) == len(letters) == width > 0, "letters", "a different letter for each column")
    require(are_pairs(rules.free, rules.rows, width), "free", "a list of cells on the card, each as [row, column]")
    require(is_count(rules.numbers_per_row, width), "numbers_per_row", "a whole number up to the number of columns")
    return rules, prizes


def _check_cards(grids: Array, serials: pl.Series, rules: Rules) -> None:
    """Names the first card that the rules make impossible. A blank or free cell is 0."""

    def refuse(faults: Array, cause: str) -> None:
        """The cause may speak of the first fault's `row`, `column` and `number`."""
        if faults.any():
            card, row, column = map(int, np.unravel_index(faults.argmax(), faults.shape))
            low, high = rules.columns[column] if rules.columns else (1, rules.balls)
            words = cause.format(row=row + 1, column=column + 1, number=grids[card, row, column], low=low, high=high)
            raise BadInput(f"card {serials[card] or card + 1} {words}")

    def outside_columns(cards: Array) -> Array:
        low, high = np.array(rules.columns).T if rules.columns else (1, rules.balls)
        found: Array = (cards != 0) & ((cards < low) | (cards > high))
        return found

    if not rules.balls:
        return
    misplaced = outside_columns(grids)
    if misplaced.any() and grids.shape[1] == grids.shape[2]:
        transposed = ~outside_columns(grids.transpose(0, 2, 1)).any(axis=(1, 2), keepdims=True)
        refuse(misplaced & transposed, "is transposed: its cells go column by column, but must go row by row")
    refuse(misplaced, "has {number} in column {column}, which takes {low} to {high}")
    ordered = np.sort(grids.reshape(len(grids), -1), axis=1)
    repeats = (ordered[:, 1:] == ordered[:, :-1]) * ordered[:, 1:]
    refuse((grids == repeats.max(axis=1, initial=0)[:, None, None]) & (grids != 0), "has {number} twice")
    free = np.zeros(grids.shape[1:], bool)
    for row, column in rules.free or []:
        free[row - 1, column - 1] = True
    refuse((grids != 0) & free, "has {number} in row {row}, column {column}, which must be free")
    if rules.numbers_per_row:
        miscounted = np.count_nonzero(grids, axis=2, keepdims=True) != rules.numbers_per_row
        refuse(miscounted, f"must have {rules.numbers_per_row} numbers in row {{row}}")
    else:
        refuse((grids == 0) & ~free, "has a blank in row {row}, column {column}, where a number must be")
