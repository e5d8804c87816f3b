"""When each board wins. Nothing is replayed: a line is the latest turn of its cells, and a board its earliest line.

Each distinct number is joined to the draws once, which gives it a vector of turns, one per game. A cell is an index
into those vectors, so the work on cells is a gather and some maxima, in the narrowest integers that hold a turn.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from gridtally.bingo.prizes import Line
from gridtally.kit import cores
from gridtally.kit.arrays import Array, collect, frame

_TILE = 1 << 22  # cells times games: large enough that threads seldom wait for the GIL, small enough for the cache


class Calls(NamedTuple):
    """The calls of consecutive games."""

    numbers: Array
    turns: Array
    counts: Array  # by game


class Prize(NamedTuple):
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


def _narrow(values: Array) -> Array:
    return values.astype(np.min_scalar_type(values.max()), copy=False)


class Boards:
    """Boards of one shape in consecutive sets. Each set plays its own games: a puzzle's boards, or a hall's deck."""

    def __init__(self, numbers: Array, counts: Array, *, zero_is_free: bool) -> None:
        self.numbers, self.counts, self.zero_is_free = numbers, counts, zero_is_free
        self.span = int(numbers.max()) + 1
        # A cell's key is its set and its number. `keys` lists those that can occur, and its slot is its place there.
        self._codes = numbers
        self._shifts = (np.arange(len(counts)) * self.span).repeat(counts) if len(counts) > 1 else None
        if len(counts) * self.span <= max(2 * numbers.size, 1 << 8):
            self.keys = np.arange(len(counts) * self.span)
        else:
            keys = numbers.astype(np.int64) if self._shifts is None else numbers + self._shifts[:, None]
            (self.keys, self._codes), self._shifts = np.unique(keys, return_inverse=True), None

    def slots(self, boards: slice | Array) -> Array:
        """Each cell's row in the table of turns, with the cells along the first axis."""
        slots = self._codes[boards].T.astype(np.intp, order="C")
        if self._shifts is not None:
            slots += self._shifts[boards]
        return slots

    def turns(self, calls: Calls, games: int) -> Array:
        """The first turn of each slot's number in each game, or the type's greatest value if it is never drawn.

        Each set has so many `games`. Both sides are sorted by key, which makes the join eight times as fast.
        """
        sets, game = (_narrow(index.ravel()).repeat(calls.counts) for index in np.indices((len(self.counts), games)))
        numbers = _narrow(calls.numbers)
        order = np.lexsort((numbers, sets)[: len(self.counts)])  # on narrow integers this is a radix sort
        if numbers.max() >= self.span:
            order = order.compress(numbers.take(order) < self.span)
        keys = sets.take(order) * np.int64(self.span) + numbers.take(order)
        drawn = frame({"key": keys, "call": order}).lazy().set_sorted("key")
        slots = frame({"key": self.keys, "slot": np.arange(len(self.keys))}).lazy().set_sorted("key")
        slot, call = (column.to_numpy() for column in collect(drawn.join(slots, "key").select("slot", "call")))
        kind = np.min_scalar_type(int(calls.counts.max()) + 1)
        turns = np.full((len(self.keys), games), np.iinfo(kind).max, kind)
        np.minimum.at(turns.reshape(-1), slot * games + game.take(call), calls.turns.take(call).astype(kind))
        if self.zero_is_free:
            turns[self.keys % self.span == 0] = 0
        return turns

    def wins(self, turns: Array, prizes: list[Prize]) -> Array:
        """The turn of each board's win, by prize, board and game."""
        count, cells = self.numbers.shape
        found = np.empty((len(prizes), count, turns.shape[1]), turns.dtype)
        step = max(1, _TILE // (cells * max(turns.shape[1], 16)))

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
        step = max(1, _TILE // (16 * self.numbers.shape[1]))
        for start in range(0, len(boards), step):
            some = slice(start, start + step)
            unmarked = turns.take(self.slots(boards[some]) * turns.shape[1] + games[some]) > at[some]
            sums[some] = (self.numbers[boards[some]].T * unmarked).sum(axis=0, dtype=np.int64)
        return sums
