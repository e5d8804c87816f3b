"""Reading lists of voxels. Clean text goes through the strict parser; what that refuses is tidied, or rejected."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import BinaryIO, NamedTuple

import numpy as np

from gridtally.errors import BadInput
from gridtally.kit import cores, integers
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.kit.integers import PIECE
from gridtally.surface import layouts
from gridtally.surface.layouts import Layout
from gridtally.surface.rods import Piece

_NO_VOXEL = "holds no voxel; a list has one `x,y,z` a line"
_LONGEST_LINE = 1 << 20


@dataclass
class Cloud:
    """The voxels of several small inputs in one piece, or of one large input in several."""

    inputs: list[int] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)


class _Body(NamedTuple):
    """A file's lines of voxels."""

    file: InputFile
    layout: Layout
    text: bytes
    lines_above: int


def read(files: list[InputFile]) -> Cloud:
    """Rejects the files that cannot be read, and gives the voxels of the others."""
    if files[0].size <= PIECE:
        return _read_together(files)
    with files[0] as file, file.open() as stream:
        return Cloud([file.number], _read_in_pieces(stream))
    return Cloud()


def _read_together(files: list[InputFile]) -> Cloud:
    bodies = []
    for file in files:
        with file:
            layout, text, lines_above = layouts.find(_with_plain_newlines(file.read()))
            if text[-2:] == b"\n\n":
                text = text.rstrip(b"\n") + b"\n"
            bodies.append(_Body(file, layout, text, lines_above))
    inputs, counts, parsed = [], [], []
    for _, group in groupby(bodies, lambda body: body.layout):
        for some, xyz, sizes in _parse_bodies(list(group)):
            parsed.append(xyz)
            for body, size in zip(some, sizes, strict=True):
                if size:
                    inputs.append(body.file.number)
                    counts.append(size)
                else:
                    body.file.reject(_NO_VOXEL)
    return Cloud(inputs, [Piece(np.hstack(parsed), np.array(counts))]) if inputs else Cloud()


def _parse_bodies(bodies: list[_Body]) -> Iterator[tuple[list[_Body], Array, list[int]]]:
    """Parses files of one layout as one text. If that is refused, each goes alone, so a bad one spoils no other."""
    if clean := _strict([body.text for body in bodies], bodies[0].layout):
        yield bodies, *clean
    elif len(bodies) > 1:
        for body in bodies:
            yield from _parse_bodies([body])
    else:
        with bodies[0].file:
            xyz = layouts.tidy(bodies[0].text, bodies[0].layout, bodies[0].lines_above)
            yield bodies, xyz, [xyz.shape[1]]


def _read_in_pieces(stream: BinaryIO) -> list[Piece]:
    layout, first, lines_above = layouts.find(_next_piece(stream))
    faults: list[BadInput] = []

    def texts() -> Iterator[bytes]:
        yield first
        while not faults and (text := _next_piece(stream)):
            yield text

    def parse(text: bytes) -> tuple[Array | BadInput, int]:
        if clean := _strict([text], layout):
            return clean[0], clean[1][0]
        try:
            return layouts.tidy(text, layout, 0), text.count(b"\n")
        except BadInput as fault:  # its line's number is known only once all the pieces before it are counted
            faults.append(fault)
            return fault, 0

    pieces = []
    for xyz, lines in cores.each(parse, texts()):
        if isinstance(xyz, BadInput):
            raise BadInput(xyz.cause, xyz.line and xyz.line + lines_above)
        lines_above += lines
        if xyz.shape[1]:
            pieces.append(Piece(xyz, np.array([xyz.shape[1]])))
    if not pieces:
        raise BadInput(_NO_VOXEL)
    return pieces


def _next_piece(stream: BinaryIO) -> bytes:
    text = stream.read(PIECE) + (rest := stream.readline(_LONGEST_LINE))
    if len(rest) == _LONGEST_LINE:
        if b"\r" not in rest:
            raise BadInput("has a line of over a million characters, so it is no list of voxels")
        text += stream.read()  # its lines end in a carriage return alone
    return _with_plain_newlines(text)


def _with_plain_newlines(text: bytes) -> bytes:
    if b"\r" in text:
        octets = np.frombuffer(text, np.uint8)
        has_bare_return = ((octets[:-1] == ord("\r")) & (octets[1:] != ord("\n"))).any()
        text = re.sub(rb"\r\n?", b"\n", text) if has_bare_return else text.translate(None, b"\r")
    return text if text[-1:] in (b"\n", b"") else text + b"\n"


def _strict(texts: list[bytes], layout: Layout) -> tuple[Array, list[int]] | None:
    """The voxels, and how many each text holds, if every line is just integers with one separator between them."""
    found = integers.scan(*texts, signed=True)
    if found is None or found.other_bytes != len(found.values):
        return None
    # Each number has just one byte after it. If each line's last has a newline, the count says what the others have.
    lines, spare = divmod(len(found.values), layout.width)
    if spare or found.occurrences(layout.separator) != lines * (layout.width - 1):
        return None
    if (found.text[found.ends[layout.width - 1 :: layout.width]] != ord("\n")).any():
        return None
    xyz = np.stack([found.values[column :: layout.width] for column in layout.columns])
    if xyz.dtype == np.int64:
        if xyz.size and not layouts.LEAST <= xyz.min() <= xyz.max() <= layouts.MOST:
            return None
        xyz = xyz.astype(np.int32)
    bounds = np.searchsorted(found.ends, np.cumsum([0, *map(len, texts)]))
    return xyz, (np.diff(bounds) // layout.width).tolist()
