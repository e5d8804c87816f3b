"""Prizes, and the lines of cells that they stand for on a board of some shape."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

import numpy as np
import polars as pl

from gridtally.errors import BadInput, UsageError
from gridtally.kit.plainyaml import flag, mapping, texts

GROUPS = ("rows", "columns", "diagonals", "all")
_MASK = re.compile(r"[Xx.]+(/[Xx.]+)*")


class Line(TypedDict):
    """As the `layouts` table holds it, for the play stage and the SQL views alike."""

    prize: str
    need: int
    line: str
    cells: list[int]  # counted row by row from 0


class Shape(NamedTuple):
    rows: int
    columns: int


class Prize(NamedTuple):
    prize: str
    patterns: list[str]
    rotate: bool
    need: int

    def lines(self, shape: Shape) -> list[Line]:
        """Its distinct lines. Of two that cover the same cells, the first gives the name."""
        names: dict[tuple[int, ...], str] = {}
        for number, pattern in enumerate(self.patterns, 1):
            for name, cells in self._expand(pattern, number, shape):
                names.setdefault(tuple(sorted(cells.tolist())), name)
        if self.need > len(names):
            raise BadInput(f"prize `{self.prize}` needs {self.need} lines, but has only {len(names)} distinct ones")
        return [Line(prize=self.prize, need=self.need, line=name, cells=list(cells)) for cells, name in names.items()]

    def _expand(self, pattern: str, number: int, shape: Shape) -> Iterator[tuple[str, Any]]:
        grid, size = np.arange(shape.rows * shape.columns).reshape(shape), f"{shape.rows} x {shape.columns}"
        if pattern in ("rows", "columns"):
            lines = grid if pattern == "rows" else grid.T
            yield from ((f"{pattern[:-1]} {place}", line) for place, line in enumerate(lines, 1))
        elif pattern == "all":
            yield "all", grid.ravel()
        elif pattern == "diagonals":
            if shape.rows != shape.columns:
                raise BadInput(f"prize `{self.prize}` has diagonals, but a board of {size} has none")
            yield from (("diagonal 1", grid.diagonal()), ("diagonal 2", grid[:, ::-1].diagonal()))
        else:
            rows = pattern.upper().split("/")
            if [len(row) for row in rows] != [shape.columns] * shape.rows:
                raise BadInput(f"prize `{self.prize}` has the mask {pattern}, which does not fit a board of {size}")
            mask = np.array([[mark == "X" for mark in row] for row in rows])
            for quarters in range(4 if self.rotate else 1):
                if (turned := np.rot90(mask, -quarters)).shape == shape:  # an oblong board has only the half turn
                    yield f"pattern {number}" + f" turned {90 * quarters}" * bool(quarters), grid[turned]


def parse(value: object, where: str) -> pl.DataFrame:
    """One row per prize."""
    rows = []
    for name, definition in mapping(value, where).items():
        here = f"{where}: prize `{name}`"
        keys = mapping(definition, here, ("patterns", "rotate", "need"))
        patterns = ["".join(pattern.split()).lower() for pattern in texts(keys.get("patterns"), f"{here}: patterns")]
        patterns = [pattern if pattern in GROUPS else pattern.upper() for pattern in patterns]
        wrong = [one for one in patterns if one not in GROUPS and not (_MASK.fullmatch(one) and "X" in one)]
        if wrong or not patterns:
            found = f", not `{wrong[0]}`" if wrong else ""
            raise UsageError(f"{here}: `patterns` lists masks such as X.X/.../X.X, or {', '.join(GROUPS)}{found}")
        if type(need := keys.get("need", 1)) is not int or not 0 < need < 2**31:
            raise UsageError(f"{here}: `need` must be a whole number from 1 up, not `{need}`")
        rows.append((name, patterns, flag(keys.get("rotate", False), f"{here}: rotate"), need))
    if not rows:
        raise UsageError(f"{where}: there must be at least one prize")
    schema = {"prize": pl.String(), "patterns": pl.List(pl.String), "rotate": pl.Boolean(), "need": pl.Int64()}
    return pl.DataFrame(rows, schema, orient="row")


def lines_text(prizes: pl.DataFrame, shape: Shape) -> str:
    """The lines of all prizes on a board of this shape, as JSON."""
    lines = [line for row in prizes.iter_rows(named=True) for line in Prize(**row).lines(shape)]
    return json.dumps(lines, separators=(",", ":"))
