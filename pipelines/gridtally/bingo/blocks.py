"""Cutting a batch's boards and games into blocks that are played at once."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.bingo import boards as stored
from gridtally.bingo.turns import Boards, Calls, Prize
from gridtally.kit.arrays import Array, offsets

_BLOCK = 1 << 23  # boards times games that are held at once
_MOST_GAMES = 1 << 11  # in a block, so that its calls stay in the processor's cache


class Block(NamedTuple):
    """Sets of boards, and as many games for each."""

    boards: Boards
    prizes: list[Prize]
    games: Array  # rows of the `games` table, by set and game
    calls: Calls


def of_hall(deck: pl.DataFrame, layouts: pl.DataFrame, games: pl.DataFrame, draws: pl.DataFrame) -> Iterator[Block]:
    """The deck is one set, which plays the games of all inputs side by side."""
    numbers = stored.unpacked(deck, deck["rows"][0] * deck["columns"][0])
    boards = Boards(numbers, np.array([len(numbers)]), zero_is_free=True)
    prizes, counts = Prize.all_of(json.loads(layouts["lines"][0])), games["calls"].to_numpy()
    bounds = offsets(counts)
    step = min(max(_BLOCK // max(len(numbers), len(boards.keys)), 1), _MOST_GAMES)
    for start in range(0, games.height, step):
        stop = min(start + step, games.height)
        calls = _calls(draws[int(bounds[start]) : int(bounds[stop])], counts[start:stop])
        yield Block(boards, prizes, np.arange(start, stop)[None], calls)


def of_puzzles(
    layouts: pl.DataFrame, boards: pl.DataFrame, games: pl.DataFrame, draws: pl.DataFrame
) -> Iterator[Block]:
    """Each input is a set with one game, and those of one shape go together."""
    for layout in layouts.with_row_index("row").partition_by("rows", "columns"):
        own_boards, own_draws = boards, draws
        if layout.height < layouts.height:
            own_boards, own_draws = (
                frame.join(layout, "input", "semi", maintain_order="left") for frame in (boards, draws)
            )
        numbers = stored.unpacked(own_boards, layout["rows"][0] * layout["columns"][0])
        rows = layout["row"].to_numpy()
        yield Block(
            Boards(numbers, layout["boards"].to_numpy(), zero_is_free=False),
            Prize.all_of(json.loads(layout["lines"][0])),
            rows[:, None],
            _calls(own_draws, games["calls"].to_numpy()[rows]),
        )


def _calls(draws: pl.DataFrame, counts: Array) -> Calls:
    return Calls(draws["number"].to_numpy(), draws["turn"].to_numpy(), counts)
