"""`verify` and `diff`."""

import os
from pathlib import Path

import polars as pl
import pytest

import gridtally
import made_up
from desk import GAME, PAIR

QUERY = "select input, voxels * 2 as doubled from results"


@pytest.fixture
def ran(desk):
    desk.write({"in/a": PAIR, "in/b": "1,1,1", "in/bad": "x", "q.sql": QUERY})
    desk.job("{q: {sql: q.sql, needs: [results], scope: input}}")
    gridtally.run("job.yaml")


def test_a_run_reproduces_from_any_folder_and_is_recorded(desk, ran, monkeypatch):
    monkeypatch.chdir("in")
    assert "Run 1 reproduces" in desk.call("verify", "--out", "../out", "--threads", "1").out
    assert desk.rows("select run, reproduced from verifications") == [(1, True)]
    assert "reproduced" in desk.call("runs", "--out", "../out").out
    assert os.listdir("../out/scratch") == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: Path("in/a").write_text("5,5,5"), ["inputs changed: in/a", "Likely cause: changed or missing inputs"]),
        (lambda: os.remove("in/b"), ["inputs missing or unreadable: in/b"]),
        (lambda: Path("q.sql").write_text(QUERY.replace("2", "3")), ["`q`", "in/a, in/b", "changed code in q"]),
        (lambda: os.remove("q.sql"), ["cannot be computed again"]),
        (lambda: next(Path("out/parts").glob("*/rods.parquet")).write_text("x"), ["rods.parquet is damaged"]),
        (lambda: next(Path("out/parts").glob("*/inputs.parquet")).unlink(), ["inputs.parquet is missing"]),
    ],
)
def test_a_difference_is_traced_to_its_cause(desk, ran, change, words):
    change()
    printed = desk.call("verify", status=1).out
    assert [word for word in words if word not in printed] == []
    assert desk.rows("select reproduced from verifications") == [(False,)]


def test_changes_that_change_no_table_are_only_noted(desk, ran, monkeypatch):
    desk.write({"q.sql": f"{QUERY} -- a note", "in/new": PAIR})
    monkeypatch.setattr(pl, "__version__", "99")
    found = gridtally.verify()
    assert found.reproduced
    assert [note.split(":")[1] for note in found.notes] == [" changed code", " changed versions"]


def test_chance_is_found_out(desk):
    desk.write({"in/a": PAIR, "q.sql": "select random() from results"})
    desk.job("{q: {sql: q.sql, needs: [results]}}")
    gridtally.run("job.yaml")
    assert "not deterministic" in desk.call("verify", status=1).out


def test_row_order_and_the_last_bits_of_floats_raise_no_alarm(desk, rng):
    desk.write({f"in/{number}": made_up.droplet_text(rng) for number in range(8)})
    desk.write({"q.sql": "select input, centroid_x * (1 + random() * 1e-14) as x from pockets order by random()"})
    desk.job("{q: {sql: q.sql, needs: [pockets]}}")
    gridtally.run("job.yaml", threads=1)
    assert gridtally.verify(threads=3).findings == []


@pytest.mark.parametrize(
    ("value", "reproduces"),
    [("volume * (1 + random())", False), ("volume * random() * 1e-15", True)],
    ids=["a small value by chance", "what a sum that cancels leaves"],
)
def test_small_floats_are_judged_by_the_scale_of_their_sources(desk, value, reproduces):
    desk.write({"in/a": made_up.list_text(made_up.hollow_cube(4)), "q.sql": f"select {value} as v from pockets"})
    desk.job("{q: {sql: q.sql, needs: [pockets]}}")
    gridtally.run("job.yaml", params={"spacing": 2.5e-6})
    assert gridtally.verify().reproduced == reproduces


def test_changed_code_must_give_even_the_smallest_values_again(desk):
    desk.write({"in/a": PAIR, "q.sql": "select voxels * 1e-18 as v from results"})
    desk.job("{q: {sql: q.sql, needs: [results]}}")
    gridtally.run("job.yaml")
    desk.write({"q.sql": "select voxels * 1e-15 as v from results"})
    assert not gridtally.verify().reproduced


def test_a_stage_may_count_the_reused_inputs(desk):
    desk.write({"in/a": PAIR, "q.sql": "from inputs"})
    desk.job("{q: {sql: q.sql, needs: [inputs]}}")
    gridtally.run("job.yaml")
    desk.write({"in/b": PAIR})
    gridtally.run("job.yaml")
    assert gridtally.verify().findings == []


def test_a_project_that_moved_with_its_store_still_verifies(desk):
    desk.write({"here/in/a": GAME, "here/job.yaml": "{out: out, pipelines: {mine: {extends: bingo, inputs: [in]}}}"})
    gridtally.run("here/job.yaml")
    os.rename("here", "there")
    assert gridtally.verify("there/out").findings == []
    assert gridtally.run("there/job.yaml").pipelines["mine"].reused == 1


def test_diff_names_inputs_parameters_code_and_rows(desk, ran):
    gridtally.run("job.yaml", force=True)
    assert "the same inputs" in desk.call("diff", 1, 2).out
    os.remove("in/b")
    desk.write({"in/a": "1,1,1\n3,1,1", "in/c": PAIR, "q.sql": QUERY.replace("2", "777")})
    gridtally.run("job.yaml", params={"connectivity": 26})
    printed = desk.call("diff", 2, 3, status=1).out
    words = ["input changed: in/a", "input removed: in/b", "input added: in/c", "parameter connectivity: 6 -> 26"]
    words += ["+select input, voxels * 777", "table results differs for in/a, in/b, in/c", "1554"]
    assert [word for word in words if word not in printed] == []
    assert "run 9 is not in this store" in desk.call("diff", 1, 9, status=2).err
