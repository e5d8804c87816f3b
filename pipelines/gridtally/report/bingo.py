"""What the report shows of a bingo pipeline: results, the calls to the first win, and the winning boards."""

from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from gridtally.report import plots
from gridtally.report.reader import Reader, Row

MOST_PRIZES = 3
MOST_CELLS = 900  # of a board that is drawn
_MOST_BARS = 100
_TELLING = {
    "the quickest win": "results where first_winners > 0 order by first_turn",
    "the largest tie": "results where first_winners > 1 order by first_winners desc",
}


class Cell(NamedTuple):
    number: int | None
    state: str  # open, marked, line or ball


def section(reader: Reader, chosen: list[str] | None) -> dict[str, Any]:
    prizes = reader.rows(
        "select prize, count(*) as games, count(first_turn) as won, count_if(first_winners > 1) as shared, "
        "min(first_turn) as least, quantile_disc(first_turn, 0.5) as median, max(first_turn) as most "
        "from results group by prize order by median, prize"
    )
    pictured = reader.telling(_TELLING) if chosen is None else {name: [] for name in chosen}
    (rules,) = reader.rows("from rules")
    return {
        "prizes": prizes,
        "rules": rules,
        "results": reader.excerpt("results"),
        "histograms": {row.prize: _histogram(reader, row) for row in prizes[:MOST_PRIZES] if row.won > 1},
        "pictures": [_picture(reader, name) | {"reasons": reasons} for name, reasons in pictured.items()],
        "legend": plots.GAMES,
        "most_prizes": MOST_PRIZES,
        "most_cells": MOST_CELLS,
    }


def _histogram(reader: Reader, prize: Row) -> str:
    width = (prize.most - prize.least) // _MOST_BARS + 1
    bars = reader.rows(
        "select first_turn // $width * $width as start, count_if(first_winners = 1)::bigint as alone, "
        "count_if(first_winners > 1)::bigint as shared from results where prize = $prize and first_winners > 0 "
        "group by 1 order by 1",
        width=width,
        prize=prize.prize,
    )
    starts, alone, shared = ([getattr(bar, key) for bar in bars] for key in ("start", "alone", "shared"))
    return plots.calls_to_win(starts, width, alone, shared)


def _picture(reader: Reader, name: str) -> dict[str, Any]:
    """Of an input's games, the one with the largest tie is pictured."""
    (layout,) = reader.rows('select "rows" * columns as cells from layouts where input = $input', input=name)
    (game,) = reader.rows(
        "select game, max(game) over () as games from results where input = $input "
        "order by first_winners desc, first_turn, game limit 1",
        input=name,
    )
    where = {"input": name, "game": game.game}
    results = reader.rows(
        f"from results where input = $input and game = $game order by first_turn, prize limit {MOST_PRIZES}", **where
    )
    wins = {
        (row.prize, end): {key: getattr(row, f"{end}_{key}") for key in ("board", "turn", "score", "winners")}
        for row in results
        for end in ("first", "last")
        if row.first_winners
    }
    if wins and layout.cells <= MOST_CELLS:
        own = f"input = $input and game = $game and board in ({', '.join(str(win['board']) for win in wins.values())})"
        marks = reader.rows(f'from marks where {own} order by "row", col', **where)
        lines = reader.rows(f"from lines inner join patterns using (input, prize, line) where {own}", **where)
        for (prize, _), win in wins.items():
            cells = [mark for mark in marks if mark.board == win["board"]]
            win |= _board(cells, [row for row in lines if (row.prize, row.board) == (prize, win["board"])], win["turn"])
    for win in wins.values():
        cards = reader.rows("select serial from cards where board = $board", board=win["board"])
        win["serial"] = cards[0].serial if cards else None
    return {"input": name, "game": game, "wins": wins, "unwon": [row.prize for row in results if not row.first_winners]}


def _board(marks: list[Row], lines: list[Row], turn: int) -> dict[str, Any]:
    """A board as it stands at a turn."""
    complete = [row for row in lines if row.turn is not None and row.turn <= turn]
    in_line = {(row.row, row.col) for row in complete}

    def state(mark: Row) -> str:
        if mark.turn is None or mark.turn > turn:
            return "open"
        if mark.turn == turn and mark.number is not None:
            return "ball"
        return "line" if (mark.row, mark.col) in in_line else "marked"

    grid = [[Cell(mark.number, state(mark)) for mark in row] for _, row in groupby(marks, attrgetter("row"))]
    ball = next((cell.number for row in grid for cell in row if cell.state == "ball"), None)
    return {"grid": grid, "ball": ball, "lines": sorted({row.line for row in complete})}
