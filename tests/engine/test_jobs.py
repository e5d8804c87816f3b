"""Job files that are wrong, and the calls that go with them."""

from pathlib import Path

import pytest

import gridtally
from desk import GAME, PAIR

FILES = {
    "in/a": PAIR,
    "q.sql": "select input from results",
    "p.sql": "select $least",
    "write.sql": "copy (select 1) to 'x.csv'",
    "code.py": "def stage(results): return results",
    "broken.py": "def stage(:",
}


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("{q: {sql: q.sql, need: [results]}}", "unknown key `need`; did you mean `needs`?"),
        ("{q: {sql: q.sql, needs: [result]}}", "unknown need `result`; did you mean `results`?"),
        ("{q: {sql: q.sql}, q: {sql: q.sql}}", "the key `q` is repeated"),
        ("{q: {sql: q.sql, needs: [r]}, r: {sql: q.sql, needs: [q]}}", "cycle"),
        ("{gaps: {sql: q.sql, needs: [results]}}", "`gaps` replaces a built-in table"),
        ("{q: {sql: q.sql, python: code.py:stage}}", "exactly one of"),
        ("{q: {sql: none.sql}}", "none.sql: No such file"),
        ("{q: {sql: p.sql}}", "$least is not a declared parameter"),
        ("{q: {sql: write.sql}}", "only queries that read"),
        ("{q: {python: code.py:stage, needs: [pockets]}}", "cannot be called with its needs"),
        ("{q: {python: code.py:other}}", "other"),
        ("{q: {python: broken.py:stage}}", "broken.py, line 1"),
        ("{q: {python: code.py:stage, view: true}}", "`view` does not apply"),
        ("{inputs: {sql: q.sql}}", "taken by the store"),
        ("{a b: {sql: q.sql}}", "cannot be a name"),
        ("{Results: {sql: q.sql}}", "both give a table"),
        ("{q: {sql: q.sql, needs: [results]}, r: {sql: q.sql, needs: [q], scope: input}}", "cannot need `q`"),
        ("{}, params: {treshold: 1}", "unknown parameter `treshold`; did you mean `threshold`?"),
        ("{}, export: {results: r.xlsx}", ".csv or .parquet"),
        ("{}, export: {results: in/r.csv}", "among the inputs"),
        ("{}, export: {results: out/r.csv}", "inside the store"),
    ],
)
def test_a_mistake_is_named_before_any_work(desk, stages, cause):
    desk.write(FILES)
    desk.job(stages)
    assert cause in desk.call("run", "job.yaml", status=2).err
    assert not Path("out").exists()


@pytest.fixture
def two(desk):
    job = "out: store\npipelines:\n  a: {extends: surface, inputs: [a]}\n  b: {extends: bingo, inputs: [b]}\n"
    desk.write({"study/job.yaml": job, "study/a": PAIR, "study/b": GAME})


def test_paths_in_a_job_are_relative_to_it(desk, two):
    desk.call("run", "study/job.yaml", "--set", "a.spacing=2")
    found = desk.rows("select a.input, solid_volume, b.input, first_score from a.results a, b.results b", "study/store")
    assert found == [("a", 16, "b", 90)]


def test_a_call_on_several_pipelines_must_say_which_it_means(desk, two):
    assert "as in a.spacing" in desk.call("run", "study/job.yaml", "--set", "spacing=2", status=2).err
    assert "several pipelines" in desk.call("run", "study/job.yaml", "study/a", status=2).err


def test_a_run_leaves_the_pipelines_that_it_does_not_name(desk):
    desk.write({"a": PAIR, "b": GAME, "c": "1,1,1"})
    for target, name in (("surface", "a"), ("bingo", "b")):
        gridtally.run(target, [name])
    assert "1 dropped, which run 1 still has" in desk.call("run", "surface", "c").out
    assert desk.rows("select input from surface.results union all select input from bingo.results") == [("c",), ("b",)]
