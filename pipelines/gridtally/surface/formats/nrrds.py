"""NRRD, with the axes (x, y, z) as stored. pynrrd reads a file's data in one piece."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import nrrd
import numpy as np

from gridtally.errors import BadInput
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.surface.formats import DEFLATE_RATIO, NO_SPACING, Spacing, Volume, header_spacing

_SPATIAL_KINDS = {"domain", "space", "none", "???"}
_MOST_PER_BYTE = {"gzip": DEFLATE_RATIO, "gz": DEFLATE_RATIO, "bzip2": 2**21, "bz2": 2**21}


@contextmanager
def image(file: InputFile) -> Iterator[Volume]:
    stream = io.BytesIO(file.read())
    header = nrrd.read_header(stream)
    if header.keys() & {"data file", "datafile"}:
        raise BadInput("is a header whose data lies in another file; save it as one .nrrd")
    if other := [kind for kind in header.get("kinds", []) if kind.lower() not in _SPATIAL_KINDS]:
        raise BadInput(f"has an axis of {other[0]} (colour, time or layers), but a volume has just 3 of space")

    @cache
    def whole() -> Array:
        values: Array = nrrd.read_data(header, stream, index_order="C")
        return values

    # The type is known only once the data is read, and a voxel takes at least a byte.
    shape = tuple(map(int, header["sizes"][::-1]))
    volume = Volume(shape, np.dtype(np.uint8), lambda start, stop: whole()[start:stop], lambda: _spacing(header))
    volume.require_bytes(file.size * _MOST_PER_BYTE.get(header["encoding"], 1))
    yield volume


def _spacing(header: dict[str, Any]) -> Spacing:
    if "space directions" in header:
        steps = np.array(header["space directions"], float)
        sizes = np.linalg.norm(steps, axis=1)
        spacing = header_spacing(sizes.tolist(), header.get("space units", [None] * 3))
        if not np.allclose(steps @ steps.T / np.outer(sizes, sizes), np.eye(3), atol=1e-3):
            raise BadInput("its axes are not at right angles, so its voxels are no boxes; set `spacing` to go on")
        return spacing
    if "spacings" in header and not np.isnan(header["spacings"]).all():
        return header_spacing(np.abs(header["spacings"]).tolist(), header.get("units", [None] * 3))
    return NO_SPACING
