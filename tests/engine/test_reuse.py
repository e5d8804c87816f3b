"""An input is computed again exactly when something that decides its result has changed."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

import gridtally
import made_up
from desk import PAIR
from gridtally.engine import reuse

STAGE = (
    "from helper import FACTOR\nimport polars as pl\ndef s(results, table, k): return results.select('input', FACTOR)"
)
FILES = {
    "s.py": STAGE,
    "helper.py": "FACTOR = 2",
    "all.sql": "select 1",
    "t.csv": "a,b\n1,2\n",
    "in/a": PAIR,
    "in/b": PAIR,
}


@pytest.fixture
def ran(desk):
    desk.write(FILES)
    per_input = "s: {python: s.py:s, needs: [results, table], scope: input, params: {k: 1}}"
    desk.job(f"{{{per_input}, table: {{table: t.csv}}, whole: {{sql: all.sql, needs: [s], params: {{m: 1}}}}}}")
    gridtally.run("job.yaml")


def reasons(**options):
    return gridtally.run("job.yaml", **options).pipelines["mine"].reasons


@pytest.mark.parametrize(
    ("files", "params", "expected"),
    [
        ({}, {}, {}),
        ({"all.sql": "select 2"}, {"m": 2}, {}),
        ({"in/c": PAIR}, {}, {"new": 1}),
        ({"s.py": STAGE + "\n# a note"}, {}, {"stage s changed": 2}),
        ({"helper.py": "FACTOR = 3"}, {}, {"stage s changed": 2}),
        ({"t.csv": "a,b\n1,3\n"}, {}, {"the file of table: t.csv changed": 2}),
        ({}, {"k": 2}, {"parameter k changed": 2}),
        ({}, {"connectivity": 26}, {"parameter connectivity changed": 2}),
    ],
)
def test_each_change_has_its_reason(desk, ran, files, params, expected):
    desk.write(FILES | files)
    assert reasons(params=params) == expected
    assert desk.rows("select distinct literal from mine.s") == [(3 if "helper.py" in files else 2,)]


def test_size_and_time_stamps_are_not_trusted(desk, ran):
    before = os.stat("in/a")
    desk.write({"in/a": "1,1,1\n3,1,1\n"})
    os.utime("in/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reasons() == {"changed": 1}
    assert desk.by_input("mine.results", "total_faces") == {"a": (12,), "b": (10,)}


def test_force_and_a_new_engine_reuse_nothing(ran, monkeypatch):
    assert reasons(force=True) == {"forced": 2}
    monkeypatch.setattr(pl, "__version__", "99")
    assert reasons() == {"the version of polars changed": 2}


def test_a_new_reader_redoes_only_its_own_inputs(ran, monkeypatch):
    tifffile.imwrite("in/c.tif", made_up.hollow_cube(5))
    reasons()
    monkeypatch.setattr(reuse, "readers_text", lambda names: "tifffile==99" if names else None)
    assert reasons() == {"its reader's version changed": 1}


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[::-1])])
def test_a_lost_or_altered_part_is_computed_again(desk, ran, harm):
    harm(next(Path("out/parts").glob("*/results.parquet")))
    assert list(reasons()) == ["its stored tables are damaged"]
    desk.call("verify")


def test_a_dry_run_tells_and_writes_nothing(desk, ran):
    desk.write({"in/a": "0,0,0"})
    before = sorted(Path("out").rglob("*"))
    printed = desk.call("run", "job.yaml", "--dry-run").out
    assert "would compute 1 (changed: 1), reuse 1 and drop 0" in printed
    assert "s <- results, table" in printed
    assert sorted(Path("out").rglob("*")) == before


@settings(max_examples=6)
@given(st.lists(st.dictionaries(st.sampled_from("abcdefgh"), st.integers(0, 4), min_size=1), min_size=3, max_size=8))
def test_any_history_ends_like_a_fresh_run(desk, edits):
    for folder in ("in", "out", "fresh"):
        shutil.rmtree(folder, ignore_errors=True)
    desk.write({"in/kept": PAIR})
    for edit in edits:
        for name, side in edit.items():
            desk.write({f"in/{name}": made_up.list_text(made_up.hollow_cube(side)) if side > 1 else "broken"})
            if not side:
                os.remove(f"in/{name}")
        gridtally.run("surface", ["in"])
    gridtally.run("surface", ["in"], "fresh")
    assert desk.digests() == desk.digests("fresh")
    for table in ("results", "pockets", "faces", "pocket_voxels"):
        assert desk.rows(query := f"from surface.{table} order by all") == desk.rows(query, "fresh")


def test_many_small_runs_leave_few_parts(desk):
    for number in range(20):
        desk.write({f"in/{number}": PAIR})
        gridtally.run("surface", ["in"])
    desk.call("prune", "--keep", "1")
    assert len(os.listdir("out/parts")) <= 6
    assert desk.value("select count(*) from surface.voxels") == 40
