"""The surface pipeline's answers, against a walk through the air and against SciPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridtally
import made_up
import oracles
from desk import PROJECT
from gridtally.surface import surveying
from oracles import COUNTS

seeds = st.integers(0, 2**32).map(np.random.default_rng)
small_clouds = st.sets(st.tuples(*[st.integers(-2, 2)] * 3), min_size=1, max_size=110)


def random_solid(rng, most=(14, 14, 200)):
    shape = rng.integers(1, most)
    if rng.random() < 0.3:
        return made_up.rock(rng, shape + 3, rng.uniform(0.1, 0.6), size=1.5)
    solid = rng.random(shape) < rng.choice([0.05, 0.5, 0.7, 0.85, 0.97])
    solid.flat[0] = True
    return solid


@given(st.lists(small_clouds, min_size=1, max_size=6))
def test_lists_agree_with_a_walk_through_the_air(desk, clouds):
    desk.afresh("surface", {str(place): made_up.rows_text(list(cloud)) for place, cloud in enumerate(clouds)})
    assert desk.by_input("surface.results", COUNTS) == {
        str(place): oracles.walked_counts(cloud) for place, cloud in enumerate(clouds)
    }


@given(seeds, st.sampled_from([6, 26]), st.sampled_from([(1, 1), (40, 2), (1 << 15, 16)]))
def test_volumes_and_lists_agree_with_scipy_however_they_are_cut(desk, monkeypatch, rng, connectivity, slab):
    monkeypatch.setattr(surveying, "SLAB_RODS", slab[0])
    monkeypatch.setattr(surveying, "SLAB_PLANES", slab[1])
    solids = {name: random_solid(rng) for name in ("a.npy", "b.txt", "c.txt", "d.npy")}
    origin = rng.choice([0, -70, 2**31 - 300, -(2**31)], 3)
    files = {name: solid if "npy" in name else made_up.list_text(solid, origin) for name, solid in solids.items()}
    desk.afresh("surface", files, connectivity=connectivity)
    assert desk.by_input("surface.results", COUNTS) == {
        name: oracles.labelled_counts(solid, connectivity) for name, solid in solids.items()
    }


@given(seeds, st.sampled_from([6, 26]))
def test_every_measure_of_every_pocket(desk, monkeypatch, rng, connectivity):
    monkeypatch.setattr(surveying, "SLAB_RODS", 30)
    monkeypatch.setattr(surveying, "SLAB_PLANES", 2)
    solid = rng.random((9, 8, 70)) < (0.75 if connectivity == 6 else 0.92)
    desk.afresh("surface", {"a.npy": solid}, connectivity=connectivity, spacing=[2, 3, 5], unit="mm")
    numbers, areas = oracles.pocket_numbers(solid, connectivity), np.array([15, 10, 6])
    expected = []
    for pocket in range(1, numbers.max() + 1):
        cells, faces = made_up.coordinates(numbers == pocket), oracles.faces_by_axis(numbers == pocket)
        volume = 30 * len(cells)
        sizes = (pocket, len(cells), faces.sum(), volume, faces @ areas)
        places = (*cells.min(0), *cells.max(0), *cells.mean(0))
        expected.append(pytest.approx((*sizes, *places, (6 * volume / math.pi) ** (1 / 3))))
    assert desk.rows("select * exclude (input) from surface.pockets order by pocket") == expected
    assert desk.rows("select z, y, x, pocket from surface.pocket_voxels order by all") == [
        (*cell, numbers[tuple(cell)]) for cell in np.argwhere(numbers)
    ]

    total, inner = oracles.faces_by_axis(solid), oracles.faces_by_axis(numbers > 0)
    border = sum(solid.take([0, -1], axis).sum() for axis in range(3))
    measures = "solid_volume, pocket_volume, total_face_area, exterior_face_area, border_faces, porosity"
    sealed = np.count_nonzero(numbers)
    sizes = (30 * solid.sum(), 30 * sealed, total @ areas, (total - inner) @ areas, border)
    assert desk.rows(f"select {measures}, closed_porosity, unit from surface.results") == [
        pytest.approx((*sizes, 1 - solid.mean(), sealed / solid.size, "mm"))
    ]


@given(small_clouds)
def test_the_views_show_every_voxel_and_face(desk, cloud):
    desk.afresh("surface", {"a": made_up.rows_text([*cloud, *cloud])})
    assert desk.rows("select x, y, z from surface.voxels order by all") == sorted(cloud)
    faces = desk.rows("select x, y, z, axis, occurrences, corners from surface.faces")
    assert {face[:4]: face[4] for face in faces} == oracles.face_occurrences(cloud)
    for *corner, axis, _, corners in faces:
        spans = [[at] if name == axis else [at, at + 1] for name, at in zip("xyz", corner, strict=True)]
        assert corners == [[x, y, z] for x in spans[0] for y in spans[1] for z in spans[2]]
    shared = sum(face[4] == 2 for face in faces)
    assert desk.rows("select sum(exposed), sum(shared) from surface.face_counts") == [(len(faces) - shared, shared)]


def test_an_answer_does_not_depend_on_what_shares_the_batch(desk, rng):
    files = {
        f"{place:02}": made_up.list_text(random_solid(rng, (8, 8, 90)), rng.integers(-9, 9, 3)) for place in range(12)
    }
    files["05"], files["08"] = "1,2\n", "0,0,0\n2000000000,-2000000000,7\n"
    desk.afresh("surface", files)
    tables = [f"select * from surface.{table} where input = '{{}}' order by all" for table in ("results", "pockets")]
    together = {name: [desk.rows(query.format(f"in/{name}")) for query in tables] for name in files if name != "05"}
    for name, rows in together.items():
        desk.afresh("surface", {name: files[name]})
        assert [desk.rows(query.format(f"in/{name}")) for query in tables] == rows


def test_far_apart_voxels_cost_no_more_than_near_ones(desk, rng):
    origins = [*rng.integers(-(2**31), 2**31 - 4, (500, 3)), [-(2**31)] * 3, [2**31 - 4] * 3]
    desk.afresh("surface", {"far": "".join(made_up.list_text(made_up.hollow_cube(4), at) for at in origins)})
    assert desk.rows(f"select {COUNTS} from surface.results") == [tuple(502 * n for n in (56, 120, 96, 1, 8))]
    assert desk.value("select max(max_x) from surface.pockets") == 2**31 - 2


def test_a_pocket_as_long_as_the_coordinates_allow_is_open_at_its_sides(desk):
    desk.afresh("surface", {"a": "-2147483648,0,0\n2147483647,0,0\n"})
    assert desk.rows(f"select {COUNTS} from surface.results") == [(2, 12, 12, 0, 0)]
    assert desk.value("select length from surface.gaps") == 2**32 - 2


@pytest.mark.parametrize("is_open", [True, False])
def test_air_finds_its_way_through_a_maze(desk, is_open):
    solid = made_up.maze(41, is_open=is_open)
    desk.afresh("surface", {"maze.npy": solid})
    assert desk.rows(f"select {COUNTS} from surface.results") == [oracles.labelled_counts(solid)]
    assert desk.value("select pockets from surface.results") == (0 if is_open else 1)


def test_a_volume_of_air_is_valid(desk):
    desk.afresh("surface", {"air.npy": np.zeros((3, 4, 5), np.uint8)})
    assert desk.rows(f"select {COUNTS}, porosity from surface.results") == [(0, 0, 0, 0, 0, 1.0)]


def test_the_recursive_query_decides_what_is_outside(desk):
    query = (PROJECT / "sql/surface/flooded.sql").read_text()
    recursion = query[query.index("    union\n") : query.rindex(")")]
    text = (PROJECT / "data/droplets/generated1.txt").read_text()
    right = oracles.walked_counts({tuple(map(int, line.split(","))) for line in text.split()})[2]
    desk.job("{flooded: {sql: flood.sql, needs: [grids, passages]}}")
    desk.write({"in/a": text})
    exteriors = []
    for flood in (query, query.replace(recursion, "")):
        desk.write({"flood.sql": flood})
        gridtally.run("job.yaml")
        exteriors.append(desk.value("select exterior_faces from mine.results"))
    assert exteriors[0] == right
    assert exteriors[1] < right
