"""When each board wins. Nothing is replayed: a line is the latest turn of its cells, and a board its earliest line.

Each distinct number is joined to the draws once, which gives it a vector of turns, one per game. A cell is an index
into those vectors, so the work on cells is a gather and some maxima, in the narrowest integers that hold a turn.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from gridtally.bingo.prizes import Line
from gridtally.kit import cores
from gridtally.kit.arrays import Array, collect

_TILE = 1 << 20  # cells times games: a tile's turns stay in the processor's cache


@dataclass(frozen=True)
class Prize:
    name: str
    need: int
    lines: list[slice | Array]

    @staticmethod
    def all_of(lines: list[Line]) -> list[Prize]:
        by_prize = groupby(lines, lambda line: (line["prize"], line["need"]))
        return [Prize(*prize, [_index(line["cells"]) for line in own]) for prize, own in by_prize]

    def won_at(self, marks: Array) -> Array:
        """The turn at which the `need`-th line is complete. `marks` has the cells' turns along its first axis."""
        earliest: list[Array] = []
        for line in self.lines:
            turn = marks[line].max(axis=0)
            for place, kept in enumerate(earliest, 1):
                if place < self.need:
                    earliest[place - 1], turn = np.minimum(kept, turn), np.maximum(kept, turn)
                else:
                    np.minimum(kept, turn, out=kept)
            if len(earliest) < self.need:
                earliest.append(turn)
        return earliest[-1]


def _index(cells: list[int]) -> slice | Array:
    """Rows, columns and diagonals are evenly spaced, and a slice copies nothing."""
    step = cells[1] - cells[0] if len(cells) > 1 else 1
    return (
        slice(cells[0], cells[-1] + 1, step) if cells == list(range(cells[0], cells[-1] + 1, step)) else np.array(cells)
    )


class Boards:
    """Boards of one shape in consecutive sets. Each set plays its own games: a puzzle's boards, or a hall's deck."""

    def __init__(self, numbers: Array, counts: Array, *, zero_is_free: bool) -> None:
        self.numbers, self.counts, self.zero_is_free = numbers, counts, zero_is_free
        self.span = int(numbers.max()) + 1
        # A cell's key is its set and its number. `keys` lists those that can occur, and its slot is its place there.
        self._codes, self._shifts = numbers, (np.arange(len(counts)) * self.span).repeat(counts)
        if len(counts) * self.span <= max(2 * numbers.size, 1 << 8):
            self.keys = np.arange(len(counts) * self.span)
        else:
            self.keys, self._codes = np.unique(numbers + self._shifts[:, None], return_inverse=True)
            self._shifts = np.zeros_like(self._shifts)

    def slots(self, boards: slice | Array) -> Array:
        """Each cell's row in the table of turns, with the cells along the first axis."""
        return np.add(self._codes[boards].T, self._shifts[boards], order="C", dtype=np.intp)

    def turns(self, draws: pl.DataFrame, games: int, latest: int) -> Array:
        """The first turn of each slot's number in each game, or the type's greatest value if it is never drawn.

        `draws` has the columns set, game (from 0 within its set), turn and number.
        """
        slots = pl.LazyFrame({"key": self.keys}).with_row_index("slot")
        calls = draws.lazy().filter(pl.col("number") < self.span)
        keyed = calls.select("game", "turn", key=pl.col("set").cast(pl.Int64) * self.span + pl.col("number"))
        marks = collect(
            keyed.join(slots, "key").select("turn", place=pl.col("slot").cast(pl.Int64) * games + pl.col("game"))
        )
        kind = np.min_scalar_type(latest + 1)
        turns = np.full((len(self.keys), games), np.iinfo(kind).max, kind)
        np.minimum.at(turns.reshape(-1), marks["place"].to_numpy(), marks["turn"].to_numpy().astype(kind))
        if self.zero_is_free:
            turns[self.keys % self.span == 0] = 0
        return turns

    def wins(self, turns: Array, prizes: list[Prize]) -> Array:
        """The turn of each board's win, by prize, board and game."""
        count, cells = self.numbers.shape
        found = np.empty((len(prizes), count, turns.shape[1]), turns.dtype)
        step = max(1, _TILE // (cells * max(turns.shape[1], 4)))

        def play(start: int) -> None:
            tile = slice(start, start + step)
            marks = turns.take(self.slots(tile), axis=0)
            for won, prize in zip(found, prizes, strict=True):
                won[tile] = prize.won_at(marks)

        cores.each(play, range(0, count, step))
        return found

    def unmarked_sums(self, turns: Array, boards: Array, games: Array, at: Array) -> Array:
        """For some boards, each in one game, the sum of the numbers that are not yet drawn at a turn."""
        sums = np.empty(len(boards), np.int64)
        step = max(1, _TILE // self.numbers.shape[1])
        for start in range(0, len(boards), step):
            some = slice(start, start + step)
            unmarked = turns[self.slots(boards[some]), games[some]] > at[some]
            sums[some] = (self.numbers[boards[some]].T * unmarked).sum(axis=0, dtype=np.int64)
        return sums
