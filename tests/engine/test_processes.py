"""Runs as real processes: locks, signals and helper processes."""

import os
import signal
from pathlib import Path

import pytest

import gridtally
import made_up
from desk import PAIR, is_alive, pids_waiting, wait_until
from gridtally.engine import helpers


@pytest.fixture
def held(desk):
    """A second run that waits inside a stage, both in the caller and in a helper, until the file `hold` goes."""
    desk.write({f"in/{number}": PAIR for number in range(helpers.INPUTS_PER_HELPER)})
    desk.waiting_job()
    gridtally.run("job.yaml", ["in/0"])
    Path("hold").touch()
    with desk.spawn("run", "job.yaml", "--threads", "2") as process:
        wait_until(lambda: process.pid in pids_waiting())
        yield process
        process.kill()


def test_a_second_writer_is_refused_and_readers_see_the_last_run(desk, held):
    assert f"process {held.pid}" in desk.call("run", "job.yaml", status=3).err
    desk.call("prune", "--keep", "1", status=3)
    with gridtally.connect() as reader:
        os.remove("hold")
        assert held.wait() == 0
        assert reader.sql("select count(*) from mine.results").fetchall() == [(1,)]
    assert desk.value("select count(*) from mine.results") == helpers.INPUTS_PER_HELPER


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_run_that_is_ended_leaves_no_process_and_needs_no_clean_up(desk, held, ending):
    held.send_signal(ending)
    assert "Traceback" not in held.communicate(timeout=60)[1]
    wait_until(lambda: not any(map(is_alive, pids_waiting() - {os.getpid()})))
    assert desk.value("select count(*) from mine.results") == 1
    os.remove("hold")
    assert gridtally.run("job.yaml").pipelines["mine"].reused == 1
    desk.call("prune", "--keep", "1")
    assert os.listdir("out/scratch") == []


@pytest.fixture
def eager_helpers(monkeypatch):
    monkeypatch.setattr(helpers, "INPUTS_PER_HELPER", 2)
    monkeypatch.setattr(helpers, "_PATIENCE_MS", 60_000)


def test_helpers_give_the_digests_of_one_thread(desk, rng, eager_helpers):
    desk.write({f"in/{number}": made_up.droplet_text(rng, 12) for number in range(12)} | {"in/bad": "1,2"})
    desk.waiting_job()
    assert list(gridtally.run("job.yaml", threads=3).rejected) == ["in/bad"]
    assert pids_waiting() - {os.getpid()}
    gridtally.run("job.yaml", out="alone", threads=1)
    assert desk.digests() == desk.digests("alone")


@pytest.mark.parametrize(("deed", "cause"), [("os._exit(9)", "a helper process died"), ("1 / 0", "ZeroDivisionError")])
def test_a_fault_in_a_helper_fails_the_run(desk, eager_helpers, deed, cause):
    desk.write({f"in/{number}": PAIR for number in range(8)})
    desk.write({"s.py": f"import os\ndef s(results):\n    os.getpid() == {os.getpid()} or {deed}\n    return results"})
    desk.job("{s: {python: s.py:s, needs: [results], scope: input}}")
    with pytest.raises(gridtally.RunFailed, match=cause):
        gridtally.run("job.yaml", threads=2)
    assert os.listdir("out/parts") == []
