"""The survey stage: cutting a batch into slabs, surveying them on every core, and stitching them together."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import bundles, collect, frame
from gridtally.surface import slabs
from gridtally.surface.merging import distinct_links
from gridtally.surface.settings import Settings
from gridtally.surface.slabs import Slab, Survey

SLAB_RODS = 1 << 16  # for rods with a few runs of solid each; busier ones make smaller slabs
SLAB_PLANES = 16  # at least, so that the halo and the seams stay a small share

_SCHEMAS: dict[str, dict[str, type[pl.DataType]]] = {
    "face_counts": {"input": pl.UInt16, **dict.fromkeys(("axis", "voxels", "exposed", "border"), pl.Int64)},
    "gaps": {"input": pl.UInt16, **dict.fromkeys("zyx", pl.Int32), "length": pl.UInt32, "chamber": pl.UInt32},
    "chambers": {"input": pl.UInt16, "chamber": pl.UInt32, "y_contacts": pl.Int64, "z_contacts": pl.Int64},
    "passages": {"input": pl.UInt16, "source": pl.UInt32, "target": pl.UInt32},
}


def survey(settings: pl.DataFrame, grids: pl.DataFrame, rods: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The face counts of each input, and the graph of its air. `gaps` and `chambers` are in order."""
    connectivity, numbers = Settings.of(settings).connectivity, grids["input"].to_numpy()
    boxes = np.zeros((6, int(numbers.max()) + 1), np.int32)
    boxes[:, numbers] = grids.select(f"{end}_{axis}" for end in ("min", "max") for axis in "xyz").to_numpy().T
    cut = list(_slabs(rods, boxes.shape[1]))
    surveys = cores.each(lambda slab: slabs.survey(slab, boxes, connectivity), cut)
    for slab, (before, after) in zip(cut[1:], pairwise(surveys), strict=True):
        if slab.from_z is not None:
            _stitch(before, after, slab.rods["input"][0])
    tables = {
        table: pl.concat([pl.DataFrame(schema=schema), *(frame(getattr(one, table)) for one in surveys)])
        for table, schema in _SCHEMAS.items()
    }
    return tables | {"face_counts": _face_counts(tables["face_counts"], grids)}


def _slabs(rods: pl.DataFrame, inputs: int) -> Iterator[Slab]:
    """Where an input is cut depends on that input alone, so its chambers do not depend on its batch."""
    bounds = rods["input"].search_sorted(pl.Series(range(inputs + 1), dtype=pl.UInt16)).to_list()
    spans = [(start, stop) for start, stop in pairwise(bounds) if stop > start]
    for bundle in bundles(spans, lambda span: span[1] - span[0], SLAB_RODS):
        some = rods[bundle[0][0] : bundle[-1][1]]
        yield from [Slab(some)] if len(bundle) > 1 else _cut(some)


def _cut(rods: pl.DataFrame) -> Iterator[Slab]:
    z, sample = rods["z"], rods["bits"].gather_every(61).to_numpy()
    size = int(SLAB_RODS * 8 / (2 + np.bitwise_count(sample & ~(sample >> 1)).mean()))

    def first_at(plane: int) -> int:
        return rods.height if plane > z[-1] else int(z.search_sorted(plane))

    start = 0
    while start < rods.height:
        stop = first_at(max(z[min(start + size, rods.height - 1)] + 1, z[start] + SLAB_PLANES))
        halo = start - first_at(z[start] - 1) if start else 0
        yield Slab(
            rods[start - halo : stop], halo, z[start] if start else None, z[stop] if stop < rods.height else None
        )
        start = stop


def _stitch(before: Survey, after: Survey, number: int) -> None:
    """Numbers a slab's chambers on from those of the slab before, and turns its seams into passages."""
    after.earlier_chambers = shift = before.earlier_chambers + len(before.chambers["chamber"])
    halo_gaps, own = after.seams
    for chambers in (after.gaps["chamber"], after.chambers["chamber"], after.passages["target"]):
        chambers += shift
    for chambers in (after.passages["source"], own):
        chambers[chambers > 0] += shift
    ends = before.gaps["chamber"].take(halo_gaps).astype(np.int64), own.astype(np.int64)
    low, high = distinct_links(np.minimum(*ends), np.maximum(*ends))
    for column, seams in {"input": np.full(len(low), number), "source": low, "target": high}.items():
        after.passages[column] = np.concatenate([after.passages[column], seams.astype(after.passages[column].dtype)])


def _face_counts(by_slab: pl.DataFrame, grids: pl.DataFrame) -> pl.DataFrame:
    """Each voxel has two faces across an axis, and those that are not exposed come in pairs."""
    axes = pl.LazyFrame({"axis": [0, 1, 2], "name": ["x", "y", "z"]})
    sums = by_slab.lazy().group_by("input", "axis").sum()
    counts = grids.lazy().select("input").join(axes, how="cross").join(sums, ["input", "axis"], "left").fill_null(0)
    return collect(
        counts.select(
            "input", pl.col("name").alias("axis"), "exposed", "border", shared=pl.col("voxels") - pl.col("exposed") // 2
        ).sort("input", "axis")
    )
