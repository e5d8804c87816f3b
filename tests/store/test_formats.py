"""Stores that released versions wrote. They are never written again: a new format adds one beside them."""

import shutil
from pathlib import Path

import pytest

import gridtally


@pytest.fixture(params=["format1"])
def old(request, desk):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.tar.xz"), desk.folder)


def test_every_table_of_every_run_opens(desk, old):
    assert desk.rows("select run, status from runs order by run") == [(1, "ok"), (2, "failed"), (3, "partial")]
    assert desk.rows("select run, reproduced from verifications") == [(1, True)]
    assert desk.by_input("cubes.results", "total_faces, exterior_faces") == {"example.txt": (64, 58), "b.txt": (6, 6)}
    assert desk.value("select total_faces from cubes.results where input = 'cubes/b.txt'", run=1) == 10
    assert desk.rows("select input, x, y, z from cubes.pocket_voxels") == [("cubes/example.txt", 2, 2, 5)]
    assert desk.value("from cubes.total") == 14
    assert desk.rows("select score from games.wins order by turn") == [(4512,), (2192,), (1924,)]
    tables = desk.rows("select schema_name, view_name from duckdb_views() where not internal")
    assert len(tables) == 37
    assert all(desk.rows(f"select count(columns(*)) from {schema}.{table}") for schema, table in tables)


def test_every_command_works_on_it(desk, old):
    assert gridtally.verify().findings == []
    assert "input changed: cubes/b.txt" in desk.call("diff", 1, 3, status=1).out
    for command in (["tables"], ["runs"], ["report", "--output", "page.html"]):
        desk.call(*command)
    digests = desk.digests()
    assert gridtally.run("job.yaml", force=True).run == 4
    desk.call("prune", "--keep", "1")
    assert desk.digests() == digests
