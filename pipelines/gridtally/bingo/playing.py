"""The play stage: the first and last winners of every prize in every game."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from gridtally.bingo import boards as stored
from gridtally.bingo.turns import Boards, Prize
from gridtally.kit import cores
from gridtally.kit.arrays import Array, offsets

_BLOCK = 1 << 23  # boards times games that are held at once
_MOST_GAMES = 1 << 13  # in a block


@dataclass(frozen=True)
class _Block:
    """Sets of boards, and some games for each."""

    boards: Boards
    prizes: list[Prize]
    games: Array  # rows of the `games` table, by set and game
    draws: pl.DataFrame  # set, game, turn, number; in that order


def play(
    deck: pl.DataFrame,
    cards: pl.DataFrame,
    layouts: pl.DataFrame,
    boards: pl.DataFrame,
    games: pl.DataFrame,
    draws: pl.DataFrame,
) -> dict[str, pl.DataFrame]:
    """The tables `results` and `winners`."""
    blocks = _hall_blocks(deck, layouts, games, draws) if deck.height else _puzzle_blocks(layouts, boards, games, draws)
    played = [tables for some in cores.each(lambda block: list(_play(block, games)), blocks) for tables in some]
    results, winners = (pl.concat(frames) for frames in zip(*played, strict=True))
    serial = cards["serial"].gather(winners["board"] - 1) if cards.height else pl.lit(None, pl.String)
    return {"results": results, "winners": winners.with_columns(serial=serial).select(_WINNERS)}


_WINNERS = ("input", "game", "prize", "board", "serial", "turn", "number", "score")


def _hall_blocks(
    deck: pl.DataFrame, layouts: pl.DataFrame, games: pl.DataFrame, draws: pl.DataFrame
) -> Iterator[_Block]:
    """The deck is one set, which plays the games of all inputs side by side."""
    numbers = stored.unpacked(deck, deck["rows"][0] * deck["columns"][0])
    boards = Boards(numbers, np.array([len(numbers)]), zero_is_free=True)
    prizes, calls = Prize.all_of(json.loads(layouts["lines"][0])), games["calls"].to_numpy()
    bounds = offsets(calls)
    step = min(max(_BLOCK // max(len(numbers), len(boards.keys)), 1), _MOST_GAMES)
    for start in range(0, games.height, step):
        stop = min(start + step, games.height)
        own = draws[int(bounds[start]) : int(bounds[stop])]
        game = np.arange(stop - start).repeat(calls[start:stop])
        yield _Block(boards, prizes, np.arange(start, stop)[None], own.select("turn", "number", set=0, game=game))


def _puzzle_blocks(
    layouts: pl.DataFrame, boards: pl.DataFrame, games: pl.DataFrame, draws: pl.DataFrame
) -> Iterator[_Block]:
    """Each input is a set with one game, and those of one shape go together."""
    for layout in layouts.with_row_index("row").partition_by("rows", "columns"):
        own_boards, own_draws = boards, draws
        if layout.height < layouts.height:
            own_boards, own_draws = (
                frame.join(layout, "input", "semi", maintain_order="left") for frame in (boards, draws)
            )
        numbers = stored.unpacked(own_boards, layout["rows"][0] * layout["columns"][0])
        rows = layout["row"].to_numpy()
        sets = np.arange(layout.height).repeat(games["calls"].to_numpy()[rows])
        yield _Block(
            Boards(numbers, layout["boards"].to_numpy(), zero_is_free=False),
            Prize.all_of(json.loads(layout["lines"][0])),
            rows[:, None],
            own_draws.select("turn", "number", set=sets, game=0),
        )


def _play(block: _Block, games: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The results and the winners of each prize."""
    boards, rows = block.boards, block.games.ravel()
    width, played = block.games.shape[1], games[rows]
    calls = played["calls"].to_numpy()
    turns = boards.turns(block.draws, width, int(calls.max()))
    never, board_bounds, call_bounds = np.iinfo(turns.dtype).max, offsets(boards.counts), offsets(calls)

    def described(board: Array, game: Array, turn: Array) -> pl.DataFrame:
        """Some wins, given by their place among all boards and in `played`."""
        # A line of free cells alone is complete at turn 0, before any number.
        call = pl.Series(call_bounds.take(game) + turn - 1).set(pl.Series(turn == 0), None)
        number = block.draws["number"].gather(call)
        unmarked = pl.Series(boards.unmarked_sums(turns, board, game % width, turn))
        score = (unmarked.cast(pl.Int128) * number.cast(pl.Int128)).cast(pl.Decimal(38, 0))
        first_of_set = board_bounds.take(game // width)
        return pl.DataFrame(
            {"board": board - first_of_set + 1, "turn": turn.astype(np.int64), "number": number, "score": score}
        )

    for prize, wins in zip(block.prizes, boards.wins(turns, block.prizes), strict=True):
        first, last = (_by_set(extreme, wins, board_bounds) for extreme in (np.minimum, np.maximum))
        never_won = np.zeros(first.shape, np.int64)
        if (last == never).any():
            never_won = _by_set(np.add, wins == never, board_bounds, np.int64)
            last = _by_set(np.maximum, wins + turns.dtype.type(1), board_bounds) - turns.dtype.type(
                1
            )  # never wraps to 0
        columns = {"boards": pl.Series(boards.counts.repeat(width)), "never_won": pl.Series(never_won.ravel())}
        won = np.flatnonzero(first.ravel() != never)
        places = pl.Series(np.cumsum(first.ravel() != never) - 1).set(pl.Series(first.ravel() == never), None)
        for end, turn in (("first", first), ("last", last)):
            board, game = _ties(wins, np.where(turn == never, 0, turn), board_bounds, boards.counts)
            earliest = np.full(len(rows), len(wins))
            np.minimum.at(earliest, game, board)
            chosen = described(earliest.take(won), won, turn.ravel().take(won))
            columns |= {f"{end}_{column}": chosen[column].gather(places) for column in ("board", "turn", "score")}
            columns[f"{end}_winners"] = pl.Series(np.bincount(game, minlength=len(rows)))
            if end == "first":
                order = np.argsort(game, kind="stable")
                board, game = board.take(order), game.take(order)
                winners = played[game].select("input", "game", prize=pl.lit(prize.name))
                winners = winners.hstack(described(board, game, turn.ravel().take(game)))
        yield played.select("input", "game", prize=pl.lit(prize.name), **columns), winners


def _by_set(reduction: np.ufunc, values: Array, bounds: Array, kind: type | None = None) -> Array:
    """Reduces each set's boards. NumPy's `reduceat` goes game by game, which is slow for one set over many."""
    found: Array = (
        reduction.reduce(values, axis=0, keepdims=True, dtype=kind)
        if len(bounds) == 2
        else reduction.reduceat(values, bounds[:-1], axis=0, dtype=kind)
    )
    return found


def _ties(wins: Array, turn: Array, bounds: Array, counts: Array) -> tuple[Array, Array]:
    """The boards that win at their game's given turn, and for each that game's place among all sets' games."""
    width = wins.shape[1]
    board, game = np.divmod(np.flatnonzero(wins == (turn if len(counts) == 1 else turn.repeat(counts, axis=0))), width)
    return board, (np.searchsorted(bounds, board, side="right") - 1) * width + game
