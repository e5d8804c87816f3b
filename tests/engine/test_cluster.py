"""Runs on a real Dask scheduler and workers."""

import os
import signal
import socket
from pathlib import Path

import pytest

import gridtally
import made_up
from dask_cluster import cluster
from desk import pids_waiting, wait_until


@pytest.fixture(scope="module")
def running():
    with cluster(2) as started:
        yield started


@pytest.fixture
def local(desk, rng):
    """The digests of a local run, which is also the last good run in `out`."""
    desk.write({f"in/{number}": made_up.droplet_text(rng, 12) for number in range(24)} | {"in/bad": "1,2"})
    desk.waiting_job()
    gridtally.run("job.yaml")
    for path in Path().glob("waiting-*"):
        path.unlink()
    return desk.digests()


def test_every_worker_takes_part_and_the_digests_are_a_local_run_s(desk, local, running):
    run = gridtally.run("job.yaml", force=True, scheduler=running.address)
    assert list(run.rejected) == ["in/bad"]
    assert desk.digests() == local
    assert pids_waiting() == {worker.pid for worker in running.workers if worker.poll() is None}
    assert gridtally.run("job.yaml", scheduler=running.address).pipelines["mine"].reused == 24
    desk.call("verify", "--scheduler", running.address)
    with running.client() as client:
        assert set(client.run(eval, "__import__('polars').thread_pool_size()").values()) == {1}


def test_a_worker_killed_in_mid_batch_costs_only_a_retry(desk, local, running):
    Path("hold").touch()
    with desk.spawn("run", "job.yaml", "--force", "--scheduler", running.address) as process:
        wait_until(pids_waiting)
        os.kill(min(pids_waiting()), signal.SIGKILL)
        os.remove("hold")
        assert process.wait(120) == 4
    running.add_workers(1)
    assert desk.digests() == local
    assert desk.rows("select count(*), count(distinct input) from mine.results") == [(24, 24)]


def test_ctrl_c_cancels_the_remaining_work(desk, local, running):
    Path("hold").touch()
    with desk.spawn("run", "job.yaml", "--force", "--scheduler", running.address) as process:
        wait_until(pids_waiting)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "gridtally: interrupted\n"
    with running.client() as client:
        wait_until(lambda: not any(client.processing().values()))
    os.remove("hold")
    assert desk.rows("select status from runs order by run") == [("partial",), ("failed",)]


@pytest.mark.parametrize(
    ("target", "stand_in", "cause"),
    [
        ("os.path.isdir", "lambda path: 'scratch' not in str(path) and real(path)", "cannot see the store"),
        ("os.access", "lambda path, mode: '/in/' not in str(path) and real(path, mode)", "inputs must be mounted"),
        ("worker.installed", "lambda: real() | {'polars': '0.1'}", "has polars 0.1, but this machine has"),
        ("worker.installed", "lambda: real() | {'gridtally': '0.0'}", "has gridtally 0.0"),
    ],
)
def test_an_unfit_worker_is_named(desk, local, running, target, stand_in, cause):
    imports = "import os; from gridtally.engine import worker"
    with running.client() as client:
        client.run(exec, f"{imports}; real = worker.real = {target}; {target} = {stand_in}", {})
        try:
            printed = desk.call("run", "job.yaml", "--force", "--scheduler", running.address, status=1)
        finally:
            client.run(exec, f"{imports}; {target} = worker.real", {})
    assert "the worker tcp://127.0.0.1" in printed.err
    assert cause in printed.err
    assert desk.digests() == local


def test_a_scheduler_that_dies_ends_the_run(desk, local):
    Path("hold").touch()
    with cluster(1) as doomed, desk.spawn("run", "job.yaml", "--force", "--scheduler", doomed.address) as process:
        wait_until(pids_waiting)
        doomed.scheduler.kill()
        assert "gridtally: the cluster failed" in process.communicate(timeout=60)[1]
    assert desk.digests() == local


def test_an_unreachable_scheduler_is_named(desk, local, monkeypatch):
    monkeypatch.setattr("gridtally.engine.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert (
            f"cannot reach the Dask scheduler at {address}"
            in desk.call("run", "job.yaml", "--scheduler", address, status=1).err
        )
    assert desk.digests() == local
