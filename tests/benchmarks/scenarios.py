"""Timings that have no baseline script: starting up, reruns, queries, growth and clusters."""

import os
import shutil
from itertools import count
from pathlib import Path

import numpy as np

import gridtally
import made_up
import workloads
from dask_cluster import cluster as started_cluster
from timing import GRIDTALLY, IMPORTS, PYTHON, cost, forget, in_turn, prepared, report

SURFACE = [*GRIDTALLY, "run", "surface", "in"]
HASHING = [
    *PYTHON,
    "import hashlib, os, polars, duckdb\nfor entry in os.scandir('in'): hashlib.sha256(open(entry, 'rb').read())",
]


def start():
    for pipeline, workload in {"surface": workloads.voxel_files, "bingo": workloads.bingo_files}.items():
        with prepared(workload, 1):
            ours, imports = in_turn([*GRIDTALLY, "run", pipeline, "in"], IMPORTS, before=forget, rounds=15)
            report(f"one {pipeline} file", ours, imports, "imports")
    report("--help", *in_turn([*GRIDTALLY, "--help"], IMPORTS, rounds=15), "imports")


def python():
    call = [*PYTHON, "import gridtally; gridtally.run('surface', ['in'])"]
    for workload in (workloads.voxel_files, workloads.volume):
        with prepared(workload):
            report(f"gridtally.run, {workload.__name__}", *in_turn(call, SURFACE, before=forget), "the command")


def reruns():
    rng, numbers = np.random.default_rng(3), count(5000)

    def change(name="0"):
        Path(f"in/{name}.txt").write_text(made_up.droplet_text(rng))

    with prepared(workloads.voxel_files):
        cost(SURFACE)
        report("unchanged rerun", *in_turn(SURFACE, HASHING, rounds=9), "imports and hashing")
        report("rerun, one file changed", *in_turn(SURFACE, HASHING, before=change, rounds=9), "imports and hashing")
        for _ in range(200):
            change(next(numbers))
            gridtally.run("surface", ["in"])
        cost([*SURFACE, "--out", "fresh"])
        query = [*GRIDTALLY, "sql", "select count(*), sum(faces) from surface.pockets"]
        for name, command in {"rerun": SURFACE, "query": query}.items():
            report(f"{name} after 200 runs", *in_turn(command, [*command, "--out", "fresh"], rounds=9), "a fresh store")


def queries():
    one = "where input = 'in/2500.txt'"
    hall = [f"{table} where {key} = 2500" for table in ("wins", "lines", "marks") for key in ("game", "board")]
    asked = {
        workloads.voxel_files: (["surface"], ["results", f"voxels {one}", f"faces {one}", f"pocket_voxels {one}"]),
        workloads.volume: (["surface"], ["pockets", "voxels where z = 256"]),
        workloads.bingo_files: (["bingo"], [f"marks {one}", f"wins {one}"]),
        workloads.bingo_boards: (["bingo"], ["marks where board = 2500", "wins where board = 2500"]),
        workloads.hall: (["bingo", *workloads.HALL], hall),
    }
    for workload, ((pipeline, *flags), sources) in asked.items():
        with prepared(workload):
            print(f"{workload.__name__}:")
            cost([*GRIDTALLY, "run", pipeline, "in", *flags])
            for source in sources:
                command = [*GRIDTALLY, "sql", f"from {pipeline}.{source}", "--output", "rows.csv"]
                report(f"  {source}".replace(one, "of one input"), *in_turn(command, IMPORTS, rounds=3), "imports")
            (page,) = in_turn([*GRIDTALLY, "report", "--output", "page.html"], rounds=3)
            report(f"  report, {os.path.getsize('page.html') / 1e6:.2f} MB", page)


def growth():
    pairs = [
        ("surface", workloads.voxel_files, 5000, 50_000),
        ("bingo", workloads.bingo_files, 10_000, 100_000),
        ("surface", workloads.volume, 512, 1024),
    ]
    for pipeline, workload, usual, large in pairs:
        with prepared(workload, large):
            shutil.move("in", "large")
            os.mkdir("in")
            workload(np.random.default_rng(4), usual)
            os.sync()
            commands = ([*GRIDTALLY, "run", pipeline, folder] for folder in ("large", "in"))
            report(f"{workload.__name__}, {large:,}", *in_turn(*commands, before=forget, rounds=3), f"{usual:,}")


def cluster():
    with prepared(workloads.voxel_files, 20_000), started_cluster(1) as one, started_cluster(2) as two:
        alone, both = ([*SURFACE, "--scheduler", some.address] for some in (one, two))
        in_turn(alone, both, before=forget, rounds=1)  # the workers import their engines
        alone, both, local = in_turn(alone, both, SURFACE, before=forget)
        report("one worker", alone, both, "two workers")
        report("two workers", both, local, "the local run")


def client():
    """What a Dask run costs the client itself, in processor time and memory."""
    script = """import resource, sys, gridtally.engine.batches as batches
batches.BATCH_BYTES = int(sys.argv[3])
import gridtally
gridtally.run("surface", [sys.argv[1]], scheduler=sys.argv[2])
usage = resource.getrusage(resource.RUSAGE_SELF)
open("usage", "w").write(f"{usage.ru_utime + usage.ru_stime}")"""

    def spent(folder, batch_bytes):
        forget()
        mebibytes = cost([*PYTHON, script, folder, workers.address, str(batch_bytes)]).mebibytes
        return np.array([float(Path("usage").read_text()), mebibytes, len(os.listdir("out/parts"))])

    with prepared(lambda rng: workloads.write_all(["1,1,1\n"] * 200_000)), started_cluster(2) as workers:
        os.mkdir("few")
        for number in range(20_000):
            os.link(f"in/{number}.txt", f"few/{number}.txt")
        few, many, cut = spent("few", 1 << 22), spent("in", 10 << 22), spent("few", 1 << 17)
        seconds, mebibytes, _ = (many - few) / 180_000
        print(f"client, per file   {seconds * 1e6:6.1f} µs {mebibytes * 2**20:6.0f} bytes")
        seconds, mebibytes, _ = (cut - few) / (cut - few)[2]
        print(f"client, per batch  {seconds * 1e3:6.1f} ms {mebibytes * 2**20:6.0f} bytes")


ALL = (start, python, reruns, queries, growth, cluster, client)
