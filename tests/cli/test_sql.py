import io
import json
import os
from pathlib import Path

import polars as pl
import pytest

import gridtally
from desk import GAME, PAIR


@pytest.fixture(autouse=True)
def store(desk):
    desk.write({"=cmd.txt": PAIR, "game": GAME})
    gridtally.run("surface", ["=cmd.txt"])
    gridtally.run("bingo", ["game"])


def test_each_format_keeps_numbers_exact_and_text_as_text(desk):
    query = "select s.input, -voxels as less, sum(first_score * 10 ^ 0)::hugeint + 9007199254740992 + 1 as big "
    query += "from surface.results s, bingo.results group by all; -- done"
    row = {"input": "=cmd.txt", "less": -2, "big": 2**53 + 91}
    assert desk.call("sql", query, "--format", "csv").out == f"input,less,big\n'=cmd.txt,-2,{row['big']}\n"
    assert json.loads(desk.call("sql", query, "--format", "json").out) == [row]
    assert str(row["big"]) in desk.call("sql", query).out
    desk.call("sql", query, "--output", "rows.parquet")
    assert pl.read_parquet("rows.parquet").to_dicts() == [row]


def test_json_is_always_valid(desk):
    assert json.loads(desk.call("sql", "from surface.pockets", "--format", "json").out) == []
    printed = desk.call("sql", "select 1 / 0 as a, first_score from bingo.results", "--format", "json").out
    assert json.loads(printed) == [{"a": None, "first_score": 90}]
    nested = desk.call("sql", "select {'b': [[1 / 0, 2]], 'c': map {'d': 0 / 0}} as a", "--format", "json").out
    assert json.loads(nested) == [{"a": {"b": [[None, 2]], "c": {"d": None}}}]


def test_an_unknown_file_type_is_refused(desk):
    assert "cannot write .xlsx" in desk.call("sql", "select 1", "--output", "a.xlsx", status=2).err


@pytest.mark.parametrize(
    "query",
    [
        "copy (select 1) to 'made'",
        "select 1; copy (select 1) to 'made'",
        "with x as (copy (select 1) to 'made') select 1",
        "explain analyze copy (select 1) to 'made'",
        "select 1) to 'made' --",
        "attach 'made'",
        "export database 'made'",
        "create table t as select 1",
        "from query('copy (select 1) to ''made''')",
        "from enable_logging(storage = 'file', storage_path = 'made')",
        "from enable_profiling(format = 'json', save_location = 'made.json')",
        "install httpfs",
        "selec 1",
        "from nothing",
    ],
)
def test_only_queries_that_read_are_taken(desk, query):
    before = sorted(Path().rglob("*"))
    assert desk.call("sql", query, status=2).err.startswith("gridtally: ")
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    "query", ["describe surface.results", "summarize surface.results", "explain from surface.faces"]
)
def test_statements_that_describe_are_taken(desk, query):
    assert "input" in desk.call("sql", query).out


def test_output_never_goes_into_the_store_nor_half_replaces_a_file(desk):
    os.symlink("out", "link")
    assert "inside the store" in desk.call("sql", "select 1", "--output", "link/catalog.duckdb", status=2).err
    desk.write({"kept.csv": "old"})
    desk.call("sql", "select error('late')", "--output", "kept.csv", status=2)
    assert Path("kept.csv").read_text() == "old"


def test_the_prompt_answers_each_query_and_goes_on_after_a_mistake(desk, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("select 'é;'\n as a; select oops;\n-- note\nselect 2 as b"))
    printed = desk.call("sql", "--format", "csv", status=2)
    assert printed.out == "a\né;\nb\n2\n"
    assert "oops" in printed.err


def test_a_closed_pipe_ends_the_command_quietly(desk):
    with desk.spawn("sql", "from range(1000000)", "--format", "csv") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
