"""The load stage: from lists and volumes to rods."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import bundles, from_rows
from gridtally.kit.files import InputFile
from gridtally.kit.integers import PIECE
from gridtally.surface import lists, rods, volumes
from gridtally.surface.settings import Settings

MOST_RODS = 1 << 22  # in a batch; a few small compressed files can hold more, and the rest then wait
_GRIDS = {
    "input": pl.UInt16,
    **dict.fromkeys(("min_x", "min_y", "min_z", "max_x", "max_y", "max_z"), pl.Int64),
    **dict.fromkeys(("spacing_x", "spacing_y", "spacing_z"), pl.Float64),
    "unit": pl.String,
}


class _Loaded(NamedTuple):
    grids: list[tuple[object, ...]]
    rods: list[pl.DataFrame]


def load(files: list[InputFile], settings: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`grids` has a row per input. `rods` is in order of input, z, y and x, which the survey relies on."""
    chosen = Settings.of(settings)
    sizes: list[int] = []

    def read(bundle: list[InputFile]) -> _Loaded:
        if sum(sizes) > MOST_RODS:
            for file in bundle:
                file.defer()
            return _Loaded([], [])
        loaded = _volume(bundle[0], chosen) if volumes.is_volume(bundle[0]) else _lists(bundle, chosen)
        if count := sum(frame.height for frame in loaded.rods):
            sizes.append(count * (count > MOST_RODS >> 10))  # tiny inputs are bounded by the batch's size already
        return loaded

    loaded = cores.each(read, _bundles(files))
    return {
        "grids": from_rows([row for one in loaded for row in one.grids], _GRIDS),
        "rods": pl.concat([pl.DataFrame(schema=rods.SCHEMA), *(frame for one in loaded for frame in one.rods)]),
    }


def _bundles(files: list[InputFile]) -> Iterator[list[InputFile]]:
    """Small lists are parsed and packed together. A large list or a volume goes alone."""
    for is_volume, group in groupby(files, volumes.is_volume):
        yield from bundles(group, lambda file: file.size + 1, 0 if is_volume else PIECE)


def _lists(files: list[InputFile], settings: Settings) -> _Loaded:
    cloud = lists.read(files)
    if not cloud.inputs:
        return _Loaded([], [])
    packed, boxes = rods.from_lists(np.array(cloud.inputs, np.uint16), cloud.pieces)
    size = (*(settings.spacing or (1.0, 1.0, 1.0)), settings.unit)
    return _Loaded([(number, *box, *size) for number, box in zip(cloud.inputs, boxes.tolist(), strict=True)], [packed])


def _volume(file: InputFile, settings: Settings) -> _Loaded:
    with file, volumes.opened(file) as volume:
        segment = volumes.Segmenter(settings)
        packed = cores.each(lambda slab: rods.from_array(file.number, slab[0], segment(slab[1])), volume.numbered())
        spacing, unit = (settings.spacing, settings.unit) if settings.spacing else volume.spacing()
        depth, height, width = volume.shape
        return _Loaded([(file.number, 0, 0, 0, width - 1, height - 1, depth - 1, *spacing, unit)], packed)
    return _Loaded([], [])
