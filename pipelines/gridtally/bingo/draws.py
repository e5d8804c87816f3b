"""Reading draws: a puzzle's first line, or a hall's file with one game a line."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from gridtally.bingo import words
from gridtally.bingo.rules import Rules
from gridtally.errors import BadInput
from gridtally.kit import cores, integers
from gridtally.kit.arrays import Array, offsets
from gridtally.kit.text import quoted

_LETTERED = re.compile(r"([A-Za-z])[- ]?([0-9]+)")
_SEEN_AT_ONCE = 1 << 18  # games times balls


class Games(NamedTuple):
    numbers: Array  # all calls of all games, in order
    calls: Array  # how many each game has


def strict(texts: list[bytes]) -> Games | None:
    """The games in clean lines of numbers between commas."""
    found = integers.scan(*texts)
    if found is None or found.other_bytes != len(found.values) or found.values.max(initial=0) > words.LARGEST:
        return None
    terminators = found.terminators()
    ends = np.flatnonzero(terminators != ord(","))
    if (terminators.take(ends) != ord("\n")).any():
        return None
    return Games(found.values.view(f"u{found.values.itemsize}"), np.diff(ends, prepend=-1))


def read_games(data: bytes, rules: Rules) -> Games:
    """A hall's games, checked against its rules."""
    pieces = cores.each(lambda piece: strict([piece]), _whole_lines(data))
    if None in pieces:
        pieces = [strict(list(_tidy(data, rules)))]
    games = Games(*map(np.concatenate, zip(*filter(None, pieces), strict=True)))
    if not len(games.calls):
        raise BadInput("holds no game; each line is one, with its balls in the order of their draw")
    if rules.balls and (fault := _first_fault(games, rules.balls)):
        raise BadInput(fault[1], _line_of(data, fault[0]))
    return games


def _whole_lines(data: bytes) -> Iterator[bytes]:
    start = 0
    while stop := data.find(b"\n", start + integers.PIECE) + 1:
        yield data[start:stop]
        start = stop
    yield data[start:].removesuffix(b"\n") + b"\n" * (start < len(data))


def _first_fault(games: Games, balls: int) -> tuple[int, str] | None:
    """The first game that has a ball out of range or twice, and the cause."""
    bounds, step = offsets(games.calls), _SEEN_AT_ONCE // balls

    def check(first: int) -> tuple[int, str] | None:
        calls = games.calls[first : first + step]
        numbers = games.numbers[bounds[first] : bounds[first + len(calls)]]
        if numbers.min() >= 1 and numbers.max() <= balls:
            seen = np.zeros(len(calls) * balls + 1, bool)
            seen[np.arange(0, len(calls) * balls, balls).repeat(calls) + numbers.astype(np.intp)] = True
            if np.count_nonzero(seen) == len(numbers):
                return None
        for game, own in enumerate(np.split(numbers, np.cumsum(calls)), first):
            for ball, times in Counter(own.tolist()).items():
                if times > 1 or not 1 <= ball <= balls:
                    return game, f"ball {ball} " + (f"is not from 1 to {balls}" if times == 1 else "is drawn twice")
        return None

    return next(filter(None, cores.each(check, range(0, len(games.calls), step))), None)


def _line_of(data: bytes, game: int) -> int:
    return [number for number, found in words.lines(data) if found][game]


def _tidy(data: bytes, rules: Rules) -> Iterator[bytes]:
    @cache
    def ball(word: str) -> bytes:
        if not (lettered := _LETTERED.fullmatch(word)):
            return b"%d" % words.number(word)
        value, letters = words.number(lettered[2]), (rules.letters or "").upper()
        if not letters:
            raise BadInput(f"{quoted(word)} has a letter, but the rules {rules.name} have none")
        fitting = [
            letter for letter, (low, high) in zip(letters, rules.columns or [], strict=True) if low <= value <= high
        ]
        if fitting and lettered[1].upper() not in fitting:
            raise BadInput(f"{quoted(word)} has the wrong letter: {value} is under {fitting[0]}")
        return b"%d" % value

    for number, found in words.lines(data):
        try:
            if found:
                yield b",".join(map(ball, found)) + b"\n"
        except BadInput as error:
            raise BadInput(error.cause, number) from None
