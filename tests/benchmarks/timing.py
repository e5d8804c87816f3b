"""Timing whole processes. Rivals take turns, and only ratios within one call mean anything."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

GRIDTALLY = [str(Path(sys.executable).with_name("gridtally"))]
PYTHON = [sys.executable, "-c"]
IMPORTS = [*PYTHON, "import polars, duckdb"]
# A child inherits its parent's peak memory, so a small process starts it. The peak is that of the largest process.
_STOPWATCH = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))"""
_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:6.2f} s {self.mebibytes:5.0f} MiB"


def cost(command):
    done = subprocess.run([*PYTHON, _STOPWATCH, *command], capture_output=True, text=True, env=_ENVIRONMENT, check=True)
    seconds, mebibytes, status = done.stdout.split()
    if status not in ("0", "4"):
        sys.exit(f"{' '.join(command)} failed: {done.stderr}")
    return Cost(float(seconds), float(mebibytes))


def in_turn(*commands, before=lambda: None, rounds=5):
    """Each command's median time and greatest memory. `before` is called ahead of every process."""
    costs = [[] for _ in commands]
    for _ in range(rounds):
        for command, found in zip(commands, costs, strict=True):
            before()
            found.append(cost(command))
    return [Cost(statistics.median(one.seconds for one in found), max(one[1] for one in found)) for found in costs]


def forget():
    shutil.rmtree("out", ignore_errors=True)


@contextmanager
def prepared(workload, *sizes):
    """Works in a temporary folder that holds the workload's inputs."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.mkdir("in")
        workload(np.random.default_rng(18), *sizes)
        os.sync()
        yield


def report(name, measured, against=None, what=""):
    ratio = f"   {measured.seconds / against.seconds:5.2f} x {what} ({against.seconds:.2f} s)" if against else ""
    print(f"{name:36}{measured}{ratio}", flush=True)
