"""Reading draws: a puzzle's first line, or a hall's file with one game a line."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from gridtally.bingo import words
from gridtally.bingo.rules import Rules
from gridtally.errors import BadInput
from gridtally.kit import integers
from gridtally.kit.arrays import Array
from gridtally.kit.text import quoted

_LETTERED = re.compile(r"([A-Za-z])[- ]?([0-9]+)")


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
    return Games(found.values.astype(np.uint32), np.diff(ends, prepend=-1))


def read_games(data: bytes, rules: Rules) -> Games:
    """A hall's games, checked against its rules."""
    games = strict([data if data.endswith(b"\n") else data + b"\n"])
    if games is None:
        games = strict(list(_tidy(data, rules)))
        assert games
    if not len(games.calls):
        raise BadInput("holds no game; each line is one, with its balls in the order of their draw")
    if rules.balls:
        game = np.arange(len(games.calls)).repeat(games.calls)
        if (outside := (games.numbers < 1) | (games.numbers > rules.balls)).any():
            at = outside.argmax()
            raise BadInput(f"ball {games.numbers[at]} is not from 1 to {rules.balls}", _line_of(data, int(game[at])))
        if repeat := _first_repeat(game * (rules.balls + 1) + games.numbers, rules.balls + 1):
            raise BadInput(f"ball {repeat[1]} is drawn twice", _line_of(data, repeat[0]))
    return games


def _first_repeat(keys: Array, span: int) -> tuple[int, int] | None:
    ordered = np.sort(keys.astype(np.min_scalar_type(keys.max())))
    repeated = ordered[1:].compress(ordered[1:] == ordered[:-1])
    return divmod(int(repeated[0]), span) if len(repeated) else None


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
