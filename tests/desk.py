"""An empty folder in which a test writes files, calls gridtally and asks for rows."""

import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import gridtally
from gridtally.cli import main

PROJECT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "gridtally"]
PAIR = "1,1,1\n2,1,1\n"  # 2 voxels, 10 faces
GAME = "5,6,1,2\n\n1 2\n3 4\n\n5 6\n7 8\n"  # board 2 scores 90, then board 1 scores 14
WAITS = """
import os, pathlib, time

def waits(results):
    here = pathlib.Path(__file__).parent
    (here / f"waiting-{os.getpid()}").touch()
    while (here / "hold").exists():
        time.sleep(0.01)
    return results
"""


def pids_waiting():
    return {int(path.name.partition("-")[2]) for path in Path().glob("waiting-*")}


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Process(subprocess.Popen):
    def __exit__(self, kind, *fault):
        if kind:  # else a failed test would wait for it for ever
            self.kill()
        super().__exit__(kind, *fault)


@dataclass
class Desk:
    folder: Path
    capture: Any

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, np.ndarray):
                np.save(path, content)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def job(self, stages="{}", more=""):
        """Writes job.yaml, with one pipeline `mine` over the folder `in`."""
        self.write({"job.yaml": f"pipelines:\n  mine: {{extends: surface, inputs: [in], stages: {stages}, {more}}}\n"})

    def waiting_job(self):
        """A job whose per-input stage leaves its process id, and waits for as long as the file `hold` exists."""
        self.write({"waits.py": WAITS})
        self.job("{waits: {python: waits.py:waits, needs: [results], scope: input}}")

    def afresh(self, target, files, **params):
        """Runs over just these files, in a new store."""
        for folder in ("in", "out"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        self.write({f"in/{name}": content for name, content in files.items()})
        return gridtally.run(target, ["in"], params=params)

    def call(self, *arguments, status=0):
        """Runs a command in this process, and gives what it printed as `out` and `err`."""
        self.capture.readouterr()
        found = main([str(argument) for argument in arguments])
        printed = self.capture.readouterr()
        assert found == status, printed
        return printed

    def spawn(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return Process([*COMMAND, *arguments], **{"cwd": self.folder} | pipes | options)

    def python(self, script, *arguments):
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)

    def rows(self, query, out="out", run=None):
        with gridtally.connect(self.folder / out, run) as connection:
            return connection.sql(query).fetchall()

    def value(self, query, **where):
        ((value,),) = self.rows(query, **where)
        return value

    def by_input(self, table, columns):
        """The rows of a table with one per input, under the input's file name."""
        rows = self.rows(f"select parse_filename(input), {columns} from {table}")
        found = {name: tuple(values) for name, *values in rows}
        assert len(found) == len(rows)
        return found

    def digests(self, out="out"):
        return self.rows("select pipeline, stage, digest from digests qualify run = max(run) over () order by all", out)
