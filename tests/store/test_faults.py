"""A fault at every step of publishing and of pruning."""

import errno
import os
import resource
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

import gridtally
import made_up
from desk import PAIR
from gridtally.cli import main

STEPS = ("mkdir", "fsync", "replace", "unlink", "rmdir")  # all that changes the store, or follows a write
OLD, NEW = [("in/a", 2)], [("in/a", 2), ("in/b", 1)]
RESULTS = "select input, count(*) from surface.voxels join surface.results using (input) group by 1 order by 1"
RUN, PRUNE = ["run", "surface", "in", "--threads", "1"], ["prune", "--keep", "1"]


@contextmanager
def before_each_step(deed):
    """Calls `deed(step, *arguments)` ahead of each step, one at a time."""
    lock, within = threading.RLock(), []

    def watched(name, real):
        def step(*arguments, **options):
            with lock:
                if not within:
                    within.append(name)
                    try:
                        deed(name, *arguments)
                    finally:
                        within.clear()
                return real(*arguments, **options)

        return step

    with pytest.MonkeyPatch.context() as patch:
        for name in STEPS:
            patch.setattr(os, name, watched(name, getattr(os, name)))
        yield


@pytest.fixture
def store(desk):
    """Runs 1 and 2 hold in/a, and in/b is new."""
    desk.write({"in/a": PAIR})
    for _ in range(2):
        gridtally.run("surface", ["in"], force=True)
    desk.write({"in/b": "0,0,0"})


def require_whole(desk, out):
    """Every listed run opens, and the next run and prune need no help. Gives what the store showed."""
    shown = desk.rows(RESULTS, out)
    for (run,) in desk.rows("select run from runs where status = 'ok'", out):
        assert desk.rows(RESULTS, out, run) == (OLD if run < 3 else NEW)
    desk.call(*RUN, "--out", out)
    desk.call(*PRUNE, "--out", out)
    assert desk.rows(RESULTS, out) == NEW
    assert len(os.listdir(f"{out}/parts")) == 3
    assert os.listdir(f"{out}/scratch") == []
    return shown


@pytest.mark.parametrize("command", [RUN, PRUNE], ids=["run", "prune"])
def test_a_kill_at_any_step_leaves_a_whole_run(desk, store, command):
    """A kill leaves what is on the disk at that moment, so each moment's copy stands for one."""
    copies = []
    with before_each_step(lambda *_: copies.append(shutil.copytree("out", f"killed/{len(copies)}"))):
        desk.call(*command)
    shown = [require_whole(desk, copy) for copy in copies]
    assert len(copies) > 20
    assert shown == sorted(shown)
    assert (shown[0], shown[-1]) == (OLD, NEW if command is RUN else OLD)


@pytest.mark.parametrize("command", [RUN, PRUNE], ids=["run", "prune"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=["full", "ctrl-c"])
def test_an_error_at_any_step_leaves_a_whole_run(desk, store, command, fault):
    shutil.copytree("out", "before")
    for failing in range(1, 1000):
        steps = []

        def fail(step, *_, steps=steps, failing=failing):
            steps.append(step)
            if len(steps) == failing:
                raise fault

        with before_each_step(fail):
            status = main(command)
        if len(steps) < failing:
            break
        message, shown = desk.capture.readouterr().err, require_whole(desk, "out")
        if command is RUN and status != 130:
            assert (shown == NEW) == (status == 0 or "is published" in message)
        shutil.rmtree("out")
        shutil.copytree("before", "out")
    assert failing > 20


def test_all_that_a_run_needs_is_synced_before_it_is_published(store):
    synced, unsynced = set(), []

    def note(step, first, *others):
        if step == "fsync":
            synced.add(os.fstat(first).st_ino)
        elif step == "replace" and Path(others[0]).parent.name == "runs":
            unsynced.append(
                [path for path in (first, *set(parts.glob("**")) - old) if path.stat().st_ino not in synced]
            )
            unsynced.append(parts.stat().st_ino not in synced)

    old = set((parts := Path("out/parts")).glob("**"))
    with before_each_step(note):
        gridtally.run("surface", ["in"])
    assert unsynced == [[], False]
    assert os.stat("out/runs").st_ino in synced


@pytest.mark.parametrize("most_bytes", [500, 8000, 40_000])
def test_a_write_that_the_system_refuses_gives_a_message(desk, rng, store, most_bytes):
    desk.write({"big": made_up.droplet_text(rng)})
    limit = (resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    script = f"import resource; resource.setrlimit(*{limit}); from gridtally.cli import command; command()"
    done = desk.python(script, "run", "surface", "big")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "nothing was published" in done.stderr
    assert require_whole(desk, "out") == OLD


def test_an_open_catalog_blocks_no_run(desk, store):
    with duckdb.connect("out/catalog.duckdb", read_only=True) as reader:
        assert desk.spawn(*RUN).communicate()[1] == ""
        assert reader.sql(RESULTS).fetchall() == OLD
    assert desk.rows(RESULTS) == NEW
