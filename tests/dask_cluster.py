"""A real Dask scheduler and one-thread workers, as processes on loopback with no dashboard."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import distributed

from desk import wait_until

_DASK = [sys.executable, "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, stack):
        self._stack, self._folder = stack, stack.enter_context(tempfile.TemporaryDirectory())
        self.workers = []
        file = Path(self._folder, "scheduler.json")
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count):
        for _ in range(count):
            flags = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
            self.workers.append(self._start("worker", self.address, *flags))
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == sum(worker.poll() is None for worker in self.workers))

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def _start(self, *arguments):
        inherited = {key: value for key, value in os.environ.items() if key != "POLARS_MAX_THREADS"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([*_DASK, *arguments, *_LOOPBACK], cwd=self._folder, env=inherited, **quiet)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@contextmanager
def cluster(workers):
    with ExitStack() as stack:
        started = Cluster(stack)
        started.add_workers(workers)
        yield started
