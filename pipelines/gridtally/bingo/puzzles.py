"""Reading puzzle files. Clean text goes through the strict parser; what that refuses is tidied, or rejected."""

from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import numpy as np

from gridtally.bingo import boards, draws, words
from gridtally.bingo.draws import Games
from gridtally.bingo.prizes import Shape
from gridtally.errors import BadInput
from gridtally.kit import cores, integers
from gridtally.kit.arrays import Array, offsets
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
    shape: tuple[int, int]
    draws: bytes  # with its newline
    boards: bytes  # with a blank line between them, and a newline after the last
    original: bytes


def read(files: list[InputFile]) -> list[Puzzles]:
    """Rejects the files that cannot be read, and gives the others in order."""
    if files[0].size > PIECE:
        with files[0] as file:
            with file.open() as stream:
                found = _strict_in_pieces(file, _pieces(stream))
            return [found or _tidied(file, file.read())]
        return []
    texts = []
    for file in files:
        with file:
            texts.append(_split(file, file.read()))
    return [found for _, group in groupby(texts, attrgetter("shape")) for found in _parse(list(group))]


def _parse(group: list[_Text]) -> Iterator[Puzzles]:
    """Parses files as one text. If that is refused, each half goes alone, so a bad file spoils no other."""
    games, shape = draws.strict([text.draws for text in group]), Shape(*group[0].shape)
    parsed = games and len(games.calls) == len(group) and _strict([text.boards for text in group], shape)
    if games and parsed:
        cells, bounds = parsed
        rows = [boards.packed(cells[start:stop]) for start, stop in pairwise(bounds)]
        yield Puzzles([text.file for text in group], shape, games, rows)
    elif len(group) > 1:
        yield from _parse(group[: len(group) // 2])
        yield from _parse(group[len(group) // 2 :])
    else:
        with group[0].file as file:
            yield _tidied(file, group[0].original)


def _split(file: InputFile, original: bytes) -> _Text:
    """Takes the text for clean, and its first board's shape for that of all. The strict parser checks both."""
    data = _plain(original)
    start = data.find(b"\n") + 2
    if data[start - 1 : start] != b"\n":
        return _Text(file, (0, 0), b"\n", b"", original)
    body = data[start:]
    if body[-1:] != b"\n" or body[-2:] == b"\n\n":
        body = body.rstrip(b"\n") + b"\n"
    rows = body.count(b"\n", 0, body.find(b"\n\n")) + 1
    return _Text(file, (rows, len(body[: body.find(b"\n")].split())), data[: start - 1], body, original)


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
    while not first.shape[1] and (piece := next(pieces, None)):  # the draws alone filled the piece
        first = _split(file, first.original + piece)
    games, shape = draws.strict([first.draws]), Shape(*first.shape)
    refusals = [] if games and len(games.calls) == 1 else [True]

    def texts() -> Iterator[bytes]:
        yield first.boards
        while not refusals and (piece := next(pieces, None)):
            if text := _plain(piece).strip(b"\n"):
                yield text + b"\n"

    def parse(text: bytes) -> list[boards.Row]:
        if parsed := _strict([text], shape):
            return boards.packed(parsed[0])
        refusals.append(True)
        return []

    rows, board = [], 1
    for _, count, size, numbers in chain.from_iterable(cores.each(parse, texts())):
        rows.append((board, count, size, numbers))
        board += count
    return Puzzles([file], shape, games, [rows]) if games and not refusals else None


def _strict(texts: list[bytes], shape: Shape) -> tuple[Array, list[int]] | None:
    """The boards, and where each text's start, if all are just numbers and spaces in this shape."""
    cells = shape.rows * shape.columns
    found = integers.scan(*texts, end=b"\n") if 0 < cells <= MOST_CELLS else None
    if found is None or len(found.values) % cells or found.values.max(initial=0) > words.LARGEST:
        return None
    count = len(found.values) // cells
    # With a newline after each row's last number, another after each board's, and no more, the shape is certain.
    row_ends, board_ends = found.ends[shape.columns - 1 :: shape.columns], found.ends[cells - 1 :: cells]
    newlines = count * (shape.rows + 1)
    if not count or found.occurrences("\n") != newlines or found.occurrences(" ") != found.other_bytes - newlines:
        return None
    if (found.text[row_ends] != ord("\n")).any() or (found.text.take(board_ends + 1, mode="clip") != ord("\n")).any():
        return None
    bounds = np.searchsorted(found.ends, offsets([len(text) + 1 for text in texts])) // cells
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
