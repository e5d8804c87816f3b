"""Old runs, moved stores, and folders that are no store."""

import json
import os
import shutil
from pathlib import Path

import duckdb
import pytest

import gridtally
from desk import PAIR


@pytest.fixture
def three_runs(desk):
    desk.write({"in/kept": PAIR})
    for count in (1, 2, 3):
        desk.write({"in/grows": "".join(f"{x},0,0\n" for x in range(count))})
        gridtally.run("surface", ["in"])


def grown(desk, **where):
    return desk.value("select voxels from surface.results where input = 'in/grows'", **where)


def test_prune_keeps_the_last_runs_and_all_that_they_share(desk, three_runs):
    assert [grown(desk, run=run) for run in (1, 2, 3)] == [1, 2, 3]
    desk.call("prune", "--keep", "0", status=2)
    assert "Dropped 1 run " in desk.call("prune", "--keep", "2").out
    assert [grown(desk, run=run) for run in (2, 3)] == [2, 3]
    assert "run 1 is not in this store" in desk.call("sql", "select 1", "--run", "1", status=2).err
    desk.call("verify")
    assert gridtally.run("surface", ["in"]).run == 4


def test_a_run_records_what_went_into_it(desk, three_runs):
    assert desk.rows("select computed, reused, versions.duckdb from runs where run = 3") == [(1, 1, duckdb.__version__)]
    assert desk.value("select seconds > 0 from timings where run = 3 and stage = 'flooded'")
    stages = json.loads(Path("out/runs/000003.json").read_text())["pipelines"]["surface"]["stages"]
    assert "with recursive" in stages["flooded"]["code"]["flooded.sql"]


def test_a_moved_store_opens_and_its_catalog_is_rebuilt(desk, three_runs, monkeypatch):
    shutil.move("out", moved := desk.folder / "moved [1]")
    assert grown(desk, out=moved) == 3
    desk.call("tables", "--out", moved)
    monkeypatch.chdir("in")
    with duckdb.connect(moved / "catalog.duckdb", read_only=True) as client:
        assert client.sql("select count(*), (select count(*) from runs) from surface.voxels").fetchall() == [(5, 3)]


def test_a_folder_that_is_no_store_is_left_alone(desk):
    desk.write({"a": PAIR, "out/parts/thesis.txt": "mine"})
    assert "no gridtally store" in desk.call("run", "surface", "a", status=2).err
    assert "no store" in desk.call("prune", "--keep", "1", status=2).err
    assert [str(path) for path in Path("out").rglob("*")] == ["out/parts", "out/parts/thesis.txt"]


@pytest.mark.parametrize(
    "command", [["run", "surface", "in"], ["sql", "select 1"], ["prune", "--keep", "1"], ["verify"]]
)
def test_a_newer_format_is_refused(desk, three_runs, command):
    Path("out/runs/000004.json").write_text('{"format": 2}')
    assert "format 2" in desk.call(*command, status=2).err
    assert len(os.listdir("out/runs")) == 4
