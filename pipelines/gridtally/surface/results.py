"""The results stage: one row per input."""

import polars as pl

from gridtally.kit.arrays import collect
from gridtally.surface.pockets import face_area


def results(grids: pl.DataFrame, face_counts: pl.DataFrame, pocket_totals: pl.DataFrame) -> pl.DataFrame:
    """An exposed face is exterior unless it is a pocket's."""

    def across(axis: str, column: str) -> pl.Expr:
        return (pl.col(column) * (pl.col("axis") == axis)).sum()

    faces = (
        face_counts.lazy()
        .group_by("input")
        .agg(
            *(across(axis, "exposed").alias(f"{axis}_exposed") for axis in "xyz"),
            border_faces=pl.sum("border"),
            solid=across("x", "shared") + across("x", "exposed") // 2,
        )
    )
    counts = grids.lazy().join(faces, "input").join(pocket_totals.lazy(), "input", "left")
    spacing = {axis: pl.col(f"spacing_{axis}") for axis in "xyz"}
    exposed = {axis: pl.col(f"{axis}_exposed") for axis in "xyz"}
    exterior = {axis: exposed[axis] - pl.col(f"{axis}_faces").fill_null(0) for axis in "xyz"}
    solid, sealed = pl.col("solid"), pl.col("voxels").fill_null(0)
    cell = spacing["x"] * spacing["y"] * spacing["z"]
    width, height, depth = ((pl.col(f"max_{axis}") - pl.col(f"min_{axis}") + 1).cast(pl.Float64) for axis in "xyz")
    box = width * height * depth
    return collect(
        counts.select(
            "input",
            voxels=solid,
            total_faces=pl.sum_horizontal(exposed.values()),
            exterior_faces=pl.sum_horizontal(exterior.values()),
            pockets=pl.col("pockets").fill_null(0),
            pocket_voxels=sealed,
            solid_volume=solid * cell,
            pocket_volume=sealed * cell,
            total_face_area=face_area(spacing, exposed),
            exterior_face_area=face_area(spacing, exterior),
            unit="unit",
            border_faces="border_faces",
            porosity=(box - solid) / box,
            closed_porosity=sealed / box,
        ).sort("input")
    )
