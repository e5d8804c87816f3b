"""Which files a run takes, and what it calls them."""

import os

import pytest

import gridtally
from desk import PAIR


def taken(desk, *patterns, out="out"):
    gridtally.run("surface", patterns, out)
    return desk.value("select list(input order by input) from surface.results", out=out)


def test_a_folder_is_its_visible_files_without_the_store(desk):
    desk.write(dict.fromkeys(["in/a", "in/deep/b", "in/.hidden", "in/.git/c"], PAIR))
    os.symlink("..", "in/deep/loop")
    for _ in range(2):
        assert taken(desk, "in", "./in/a", "in/**/b", out="in/store") == ["in/a", "in/deep/b"]


def test_odd_names_stay_themselves(desk):
    names = ["a1", "a[1]", "k=7/*", "o'clock; drop", "zürich\n.txt"]
    desk.write(dict.fromkeys(names, PAIR))
    assert taken(desk, *names[1:], out="run[1]'s k=7") == sorted(names[1:])


def test_a_pattern_that_matches_nothing_stops_the_run(desk):
    desk.write({"a": PAIR})
    with pytest.raises(gridtally.UsageError, match=r"`\*.tif` matches no file"):
        gridtally.run("surface", ["a", "*.tif"])


def test_what_cannot_be_read_is_rejected_alone(desk):
    desk.write({"in/good": PAIR, os.fsdecode(b"in/latin\xe9"): PAIR})
    os.mkfifo("in/pipe")
    os.symlink("gone", "in/link")
    printed = desk.call("run", "surface", "in", status=4)
    assert [line.partition(":")[0] for line in printed.err.splitlines()] == [r"in/latin\xe9", "in/link", "in/pipe"]
    assert desk.rows("select input from surface.results") == [("in/good",)]
    desk.call("verify")


def test_when_every_input_is_bad_the_last_run_stays(desk):
    desk.write({"good": PAIR, "bad": "1,2\n"})
    desk.call("run", "surface", "good")
    assert "bad, line 1" in desk.call("run", "surface", "bad", status=1).err
    assert desk.rows("select input from surface.results") == [("good",)]
    assert desk.rows("select run, status from runs order by run") == [(1, "ok"), (2, "failed")]
