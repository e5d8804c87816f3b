"""The play stage: the first and last winners of every prize in every game."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.bingo import blocks
from gridtally.bingo.blocks import Block
from gridtally.kit import cores
from gridtally.kit.arrays import Array, collect, frame, offsets

type Columns = dict[str, Array]

_NONE = -1  # stands for null until the arrays become a frame
_ENDS = ("first", "last")


class _Played(NamedTuple):
    """One prize in one block. In both tables, `row` is the game's row in `games`."""

    prize: str
    results: Columns
    winners: Columns


def play(
    deck: pl.DataFrame,
    cards: pl.DataFrame,
    layouts: pl.DataFrame,
    boards: pl.DataFrame,
    games: pl.DataFrame,
    draws: pl.DataFrame,
) -> dict[str, pl.DataFrame]:
    """The tables `results` and `winners`."""
    cut = (
        blocks.of_hall(deck, layouts, games, draws) if deck.height else blocks.of_puzzles(layouts, boards, games, draws)
    )
    played = [one for some in cores.each(lambda block: list(_play(block)), cut) for one in some]
    prizes = [one.prize for one in played]
    ends = [(f"{end}_board", f"{end}_turn", _score(f"{end}_"), f"{end}_winners") for end in _ENDS]
    results = _table(games, prizes, [one.results for one in played]).select(
        "input", "game", "prize", "boards", "never_won", *ends[0], *ends[1]
    )
    serial = pl.lit(cards["serial"]).gather(pl.col("board") - 1) if cards.height else pl.lit(None, pl.String)
    winners = _table(games, prizes, [one.winners for one in played]).select(
        "input", "game", "prize", "board", serial.alias("serial"), "turn", "number", _score("")
    )
    return {"results": collect(results), "winners": collect(winners)}


def _table(games: pl.DataFrame, prizes: list[str], pieces: list[Columns]) -> pl.LazyFrame:
    columns = {name: np.concatenate([piece[name] for piece in pieces], dtype=np.int64) for name in pieces[0]}
    prize = pl.Series("prize", prizes).gather(np.arange(len(prizes)).repeat([len(piece["row"]) for piece in pieces]))
    table = games.select("input", "game")[columns.pop("row")].hstack([prize, *frame(columns)]).lazy()
    return table.with_columns(pl.col(name).replace(_NONE, None) for name in columns if _NONE in columns[name])


def _score(prefix: str) -> pl.Expr:
    product = pl.col(f"{prefix}unmarked").cast(pl.Int128) * pl.col(f"{prefix}number").cast(pl.Int128)
    return product.cast(pl.Decimal(38, 0)).alias(f"{prefix}score")


def _play(block: Block) -> Iterator[_Played]:
    boards, rows, width = block.boards, block.games.ravel(), block.games.shape[1]
    turns = boards.turns(block.calls, width)
    never, board_bounds, call_bounds = np.iinfo(turns.dtype).max, offsets(boards.counts), offsets(block.calls.counts)

    def described(board: Array, game: Array, turn: Array) -> Columns:
        """Some wins, given by their place among all the block's boards and among its games."""
        number = block.calls.numbers.take(call_bounds.take(game) + turn - 1).astype(np.int64)
        number[turn == 0] = _NONE  # a line of free cells alone is complete before any number
        unmarked = boards.unmarked_sums(turns, board, game % width, turn)
        return {
            "board": board - board_bounds.take(game // width) + 1,
            "turn": turn,
            "number": number,
            "unmarked": unmarked,
        }

    for prize, wins in zip(block.prizes, boards.wins(turns, block.prizes), strict=True):
        first, last, never_won = _extremes(wins, board_bounds)
        won = np.flatnonzero(first.ravel() != never)
        results = {"row": rows, "boards": boards.counts.repeat(width), "never_won": never_won.ravel()}
        for end, turn in zip(_ENDS, (first, last), strict=True):
            board, game = _ties(wins, np.where(turn == never, 0, turn), board_bounds)
            earliest = np.full(len(rows), len(wins))
            np.minimum.at(earliest, game, board)
            for name, values in described(earliest.take(won), won, turn.take(won)).items():
                results[f"{end}_{name}"] = np.full(len(rows), _NONE)
                results[f"{end}_{name}"][won] = values
            results[f"{end}_winners"] = np.bincount(game, minlength=len(rows))
            if end == "first":
                order = game.argsort(kind="stable")
                board, game = board.take(order), game.take(order)
                winners = {"row": rows.take(game)} | described(board, game, turn.take(game))
        yield _Played(prize.name, results, winners)


def _extremes(wins: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """By set and game: the turns of the first and of the last win, and how many boards never win."""
    never, one = np.iinfo(wins.dtype).max, wins.dtype.type(1)
    first, last = (_by_set(extreme, wins, bounds) for extreme in (np.minimum, np.maximum))
    if (last < never).all():
        return first, last, np.zeros(first.shape, np.int64)
    # Adding one wraps never round to zero, below every real turn.
    return first, _by_set(np.maximum, wins + one, bounds) - one, _by_set(np.add, wins == never, bounds, np.uint32)


def _by_set(reduction: np.ufunc, values: Array, bounds: Array, kind: type | None = None) -> Array:
    """Reduces each set's boards. NumPy's `reduceat` goes game by game, which is slow for one set over many."""
    found: Array = (
        reduction.reduce(values, axis=0, keepdims=True, dtype=kind)
        if len(bounds) == 2
        else reduction.reduceat(values, bounds[:-1], axis=0, dtype=kind)
    )
    return found


def _ties(wins: Array, turn: Array, bounds: Array) -> tuple[Array, Array]:
    """The boards that win at their game's given turn, and for each that game's place among all sets' games."""
    width = wins.shape[1]
    places = np.flatnonzero(wins == (turn if len(turn) == 1 else turn.repeat(np.diff(bounds), axis=0)))
    board = places // width
    game = places - board * width
    return board, game if len(turn) == 1 else game + (bounds.searchsorted(board, side="right") - 1) * width
