"""NumPy's `.npy` and `.npz`, with the axes (z, y, x). Only headers and raw bytes are read: never a pickle."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO

import numpy as np
from numpy.lib import format as npy

from gridtally.errors import BadInput
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.surface.formats import DEFLATE_RATIO, Volume


@contextmanager
def array(file: InputFile) -> Iterator[Volume]:
    with file.open() as stream, _volume(stream, file.size) as volume:
        yield volume


@contextmanager
def archive(file: InputFile) -> Iterator[Volume]:
    with file.open() as stream, zipfile.ZipFile(stream) as zipped:
        members = zipped.infolist()
        if len(members) != 1:
            names = ", ".join(member.filename.removesuffix(".npy") for member in members[:5])
            raise BadInput(f"holds {len(members)} arrays ({names}); save just the volume")
        size = min(members[0].file_size, file.size * DEFLATE_RATIO)
        with zipped.open(members[0]) as member, _volume(member, size) as volume:
            yield volume


@contextmanager
def _volume(stream: IO[bytes], size: int) -> Iterator[Volume]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(stream)

    def read(*extents: int) -> Array:
        values = np.empty(extents, dtype)
        if stream.readinto(values.reshape(-1).view(np.uint8)) != values.nbytes:  # type: ignore[attr-defined]
            raise BadInput("is cut short")
        return values

    @cache
    def whole() -> Array:  # in Fortran order, no plane of one z lies together
        return read(*shape[::-1]).T

    def planes(start: int, stop: int) -> Array:
        return whole()[start:stop] if fortran_order else read(stop - start, *shape[1:])

    volume = Volume(shape, dtype, planes)
    volume.require_bytes(size - stream.tell())
    yield volume
    if stream.read(1):  # reaching the end also makes zipfile check its checksum
        raise BadInput("holds more after its first array; save just the volume")
