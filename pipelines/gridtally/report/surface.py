"""What the report shows of a surface pipeline: results, pocket sizes, and slices through the largest pocket."""

from typing import Any

import numpy as np

from gridtally.report import plots
from gridtally.report.reader import Reader, Row

MOST_ACROSS = 1026  # cells in a slice's side: 1024, and the air around them
_RESULTS = "input, voxels, total_faces, exterior_faces, pockets, pocket_voxels, porosity, closed_porosity"
_PLANES = {"z": ("x", "y"), "y": ("x", "z"), "x": ("y", "z")}  # what runs across and down in each slice
_TELLING = {
    "the largest pocket": "pockets order by voxels desc",
    "the highest closed porosity": "results where pockets > 0 order by closed_porosity desc",
    "the most pockets": "results where pockets > 0 order by pockets desc",
}
_WITHOUT_POCKETS = {"the most voxels": "results order by voxels desc"}

type Cell = dict[str, int]


def section(reader: Reader, chosen: list[str] | None) -> dict[str, Any]:
    (totals,) = reader.rows(
        "select sum(total_faces) as faces, sum(exterior_faces) as exterior, sum(pockets) as pockets, "
        "count_if(pockets > 0) as with_pockets, count(unit) > 0 as has_units from results"
    )
    sizes = reader.rows("select floor(log2(voxels))::int as power, count(*) as count from pockets group by 1")
    pictured = (
        (reader.telling(_TELLING) or reader.telling(_WITHOUT_POCKETS))
        if chosen is None
        else {name: [] for name in chosen}
    )
    return {
        "totals": totals,
        "results": reader.excerpt(
            "results", _RESULTS + ", pocket_volume, unit" * totals.has_units, "closed_porosity desc, input"
        ),
        "histogram": plots.pocket_sizes(dict(sorted((row.power, row.count) for row in sizes))) if sizes else None,
        "pictures": [_picture(reader, name) | {"reasons": reasons} for name, reasons in pictured.items()],
        "legend": plots.CELLS,
    }


def _picture(reader: Reader, name: str) -> dict[str, Any]:
    (grid,) = reader.rows("from grids where input = $input", input=name)
    largest = reader.rows("from pockets where input = $input order by voxels desc, pocket limit 1", input=name)
    pocket = largest[0] if largest else None
    low, high = ({axis: getattr(grid, f"{end}_{axis}") for axis in "xyz"} for end in ("min", "max"))
    point = _point(reader, name, pocket, {axis: (low[axis] + high[axis]) // 2 for axis in "xyz"})
    first = {
        axis: max(low[axis] - 1, min(point[axis] - MOST_ACROSS // 2, high[axis] + 2 - MOST_ACROSS)) for axis in "xyz"
    }
    last = {axis: min(high[axis] + 1, first[axis] + MOST_ACROSS - 1) for axis in "xyz"}
    slices = {}
    for normal, (across, down) in _PLANES.items():
        plane = {normal: point[normal]}
        slices[normal] = plots.slice_through(
            _cells_between(reader, name, first | plane, last | plane).squeeze("zyx".index(normal)),
            (across, down),
            (first[across], first[down]),
            (point[across], point[down]),
            getattr(grid, f"spacing_{down}") / getattr(grid, f"spacing_{across}"),
        )
    cropped = any(first[axis] > low[axis] or last[axis] < high[axis] for axis in "xyz")
    return {"input": name, "unit": grid.unit, "pocket": pocket, "point": point, "slices": slices, "cropped": cropped}


def _point(reader: Reader, name: str, pocket: Row | None, middle: Cell) -> Cell:
    """The pocket's cell nearest to its centroid, which may itself be solid. With no pocket, one near the solid."""
    wanted = {axis: round(getattr(pocket, f"centroid_{axis}")) for axis in "xyz"} if pocket else middle
    found = reader.run_file("nearest.sql", input=name, pocket=pocket and pocket.pocket, **wanted).fetchone()
    return dict(zip("xyz", found, strict=True)) if found else middle


def _cells_between(reader: Reader, name: str, first: Cell, last: Cell) -> np.ndarray[Any, np.dtype[np.uint8]]:
    """Each cell's place in `plots.CELLS`, with the axes (z, y, x)."""
    bounds = {f"{end}_{axis}": cell[axis] for end, cell in (("first", first), ("last", last)) for axis in "xyz"}
    found = reader.run_file("window.sql", input=name, **bounds).fetchnumpy()
    cells = np.zeros([last[axis] - first[axis] + 1 for axis in "zyx"], np.uint8)
    cells[*(np.asarray(found[axis]) - first[axis] for axis in "zyx")] = found["kind"]
    return cells
