"""Reading puzzle files. Clean text goes through the strict parser; what that refuses is tidied, or rejected."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from gridtally.bingo import boards, draws, words
from gridtally.bingo.draws import Games
from gridtally.bingo.prizes import Shape
from gridtally.errors import BadInput
from gridtally.kit import cores, integers
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.kit.integers import PIECE

MOST_CELLS = 1 << 22  # on one board


class Puzzles(NamedTuple):
    """Some files with boards of one shape, and one game each."""

    files: list[InputFile]
    shape: Shape
    games: Games
    boards: list[list[boards.Row]]


class _Text(NamedTuple):
    file: InputFile
    draws: bytes  # with its newline
    boards: bytes  # each with its blank line
    shape: Shape


def read(files: list[InputFile]) -> list[Puzzles]:
    """Rejects the files that cannot be read, and gives the others in order."""
    if files[0].size > PIECE:
        with files[0] as file:
            with file.open() as stream:
                found = _strict_in_pieces(file, _pieces(stream))
            return [found or _tidied(file, file.read())]
        return []
    texts = {}
    for file in files:
        with file:
            data = file.read()
            texts[_split(file, data)] = data
    return [found for _, group in groupby(texts, lambda text: text.shape) for found in _parse(list(group), texts)]


def _parse(group: list[_Text], originals: dict[_Text, bytes]) -> Iterator[Puzzles]:
    """Parses files as one text. If that is refused, each goes alone, so a bad one spoils no other."""
    games = draws.strict([text.draws for text in group])
    parsed = games and len(games.calls) == len(group) and _strict([text.boards for text in group], group[0].shape)
    if games and parsed:
        cells, bounds = parsed
        rows = [list(boards.packed(cells[start:stop])) for start, stop in pairwise(bounds)]
        yield Puzzles([text.file for text in group], group[0].shape, games, rows)
    elif len(group) > 1:
        for text in group:
            yield from _parse([text], originals)
    else:
        with group[0].file as file:
            yield _tidied(file, originals[group[0]])


def _split(file: InputFile, data: bytes) -> _Text:
    """Takes the text for clean, and its first board's shape for that of all. The strict parser checks both."""
    head, _, body = _plain(data).partition(b"\n\n")
    body = body.rstrip(b"\n") + b"\n\n"
    shape = Shape(body.count(b"\n", 0, body.index(b"\n\n")) + 1, len(body[: body.index(b"\n")].split()))
    return _Text(file, head + b"\n", body, shape)


def _plain(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def _pieces(stream: BinaryIO) -> Iterator[bytes]:
    """Pieces that end with a blank line."""
    while piece := stream.read(PIECE):
        lines = [piece, stream.readline()]
        while (line := stream.readline()).strip():
            lines.append(line)
        yield b"".join([*lines, line])


def _strict_in_pieces(file: InputFile, pieces: Iterator[bytes]) -> Puzzles | None:
    first = _split(file, next(pieces))
    while not first.shape.columns and (piece := next(pieces, None)):  # the draws alone filled the piece
        first = _split(file, first.draws + b"\n" + piece)
    games = draws.strict([first.draws])
    refusals = [] if games and len(games.calls) == 1 else [True]

    def texts() -> Iterator[bytes]:
        yield first.boards
        while not refusals and (piece := next(pieces, None)):
            if text := _plain(piece).strip(b"\n"):
                yield text + b"\n\n"

    def parse(text: bytes) -> Array | None:
        if parsed := _strict([text], first.shape):
            return parsed[0]
        refusals.append(True)
        return None

    rows: list[boards.Row] = []
    for cells in cores.each(parse, texts()):
        if refusals or cells is None:
            return None
        rows += boards.packed(cells, rows[-1][0] + rows[-1][1] if rows else 1)
    assert games
    return Puzzles([file], first.shape, games, [rows])


def _strict(texts: list[bytes], shape: Shape) -> tuple[Array, list[int]] | None:
    """The boards, and where each text's start, if all are just numbers and spaces in this shape."""
    cells = shape.rows * shape.columns
    found = integers.scan(*texts) if 0 < cells <= MOST_CELLS else None
    if found is None or len(found.values) % cells or found.values.max(initial=0) > words.LARGEST:
        return None
    count = len(found.values) // cells
    # With a newline after each row's last number, another after each board's, and no more, the shape is certain.
    row_ends, board_ends = found.ends[shape.columns - 1 :: shape.columns], found.ends[cells - 1 :: cells]
    newlines = count * (shape.rows + 1)
    if not count or found.count("\n") != newlines or found.count(" ") != found.other_bytes - newlines:
        return None
    if (found.text.take(row_ends) != ord("\n")).any() or (
        found.text[1:].take(board_ends, mode="clip") != ord("\n")
    ).any():
        return None
    bounds = np.searchsorted(found.ends, np.cumsum([0, *map(len, texts)])) // cells
    return found.values.reshape(count, cells), bounds.tolist()


def _tidied(file: InputFile, data: bytes) -> Puzzles:
    found = _strict_in_pieces(file, _tidy(data))
    assert found
    return found


def _tidy(data: bytes) -> Iterator[bytes]:
    """The file as clean text, in pieces of whole boards."""
    blocks = (list(block) for filled, block in groupby(words.lines(data), lambda line: bool(line[1])) if filled)
    if not (head := next(blocks, None)):
        raise BadInput("is empty; a puzzle has its draws on the first line, then boards between blank lines")
    text, shape = [_clean(*head[0], b","), b"\n"], None
    if len(head) > 1:
        hint = "a blank line must follow the draws; for a file of games, set `cards` and `rules`"
        raise BadInput(hint, head[1][0])
    for board, block in enumerate(blocks, 1):
        shape = shape or Shape(len(block), len(block[0][1]))
        if shape.rows * shape.columns > MOST_CELLS:
            raise BadInput(f"board 1 has more than {MOST_CELLS:,} cells, which is the limit", block[0][0])
        for line, row in block:
            text.append(_clean(line, row, b" "))
            if len(row) != shape.columns:
                raise BadInput(
                    f"board {board} has a row of {len(row)}, but the first row has {shape.columns} numbers", line
                )
        if len(block) != shape.rows:
            raise BadInput(f"board {board} has {len(block)} rows, but board 1 has {shape.rows}", block[0][0])
        text.append(b"\n")
        if len(text) * shape.columns > PIECE // 4:
            yield b"".join(text)
            text = []
    if shape is None:
        raise BadInput("holds no board after its draws; for a file of games, set `cards` and `rules`")
    yield b"".join(text)


def _clean(line: int, row: list[str], separator: bytes) -> bytes:
    try:
        return separator.join([b"%d" % words.number(word) for word in row]) + b"\n"
    except BadInput as error:
        raise BadInput(error.cause, line) from None
