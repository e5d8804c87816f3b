"""The load stage. A puzzle is a hall with one game, whose file brings its own boards."""

from functools import cache

import numpy as np
import polars as pl

from gridtally.bingo import boards, draws, puzzles
from gridtally.bingo.draws import Games
from gridtally.bingo.prizes import Shape, lines_text
from gridtally.bingo.rules import Rules
from gridtally.errors import BadInput
from gridtally.kit import cores
from gridtally.kit.arrays import bundles, frame, from_rows, places
from gridtally.kit.files import InputFile
from gridtally.kit.integers import PIECE

_LAYOUTS = {"input": pl.UInt16, "boards": pl.Int64, "rows": pl.Int64, "columns": pl.Int64, "lines": pl.String}


def load(
    files: list[InputFile], rules: pl.DataFrame, prize_rules: pl.DataFrame, deck: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """The tables `layouts`, `boards`, `games` and `draws`, all in order of input."""
    lines = cache(lambda shape: lines_text(prize_rules, shape))
    layouts: list[tuple[object, ...]] = []
    board_rows: list[tuple[object, ...]] = []
    games: list[Games] = []
    games_per_input: list[int] = []
    if deck.height:
        shape, cards, chosen = Shape(deck["rows"][0], deck["columns"][0]), deck["boards"].sum(), Rules.of(rules)
        for file in files:
            with file:
                games.append(draws.read_games(file.read(), chosen))
                games_per_input.append(len(games[-1].calls))
                layouts.append((file.number, cards, *shape, lines(shape)))
    else:
        for groups in cores.each(puzzles.read, bundles(files, lambda file: file.size, PIECE)):
            for group in groups:
                try:
                    text = lines(group.shape)
                except BadInput as error:
                    for file in group.files:
                        file.reject(str(error))
                    continue
                games.append(group.games)
                games_per_input += [1] * len(group.files)
                for file, rows in zip(group.files, group.boards, strict=True):
                    layouts.append((file.number, rows[-1][0] + rows[-1][1] - 1, *group.shape, text))
                    board_rows += [(file.number, *row) for row in rows]
    if not games:
        return {}

    layout_frame = from_rows(layouts, _LAYOUTS)
    calls = np.concatenate([one.calls for one in games])
    inputs, game = layout_frame["input"].to_numpy().repeat(games_per_input), places(np.array(games_per_input))
    return {
        "layouts": layout_frame,
        "boards": from_rows(board_rows, {"input": pl.UInt16} | boards.SCHEMA),
        "games": frame({"input": inputs, "game": game, "calls": calls}),
        "draws": frame(
            {
                "input": inputs.repeat(calls),
                "game": game.repeat(calls),
                "turn": places(calls),
                "number": np.concatenate([one.numbers for one in games], dtype=np.uint32),
            }
        ),
    }
