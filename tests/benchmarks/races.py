"""gridtally beside the baseline, on one workload."""

import statistics
import sys
from pathlib import Path

import polars as pl

import gridtally
from timing import GRIDTALLY, cost, forget, in_turn, prepared
from workloads import HALL

BASELINE = [sys.executable, str(Path(__file__).with_name("baseline.py"))]


def race(workload, job):
    """The baseline's time over gridtally's. Their answers must agree."""
    pipeline, flags = ("bingo", HALL) if job == "hall" else (job, [])
    command = [*GRIDTALLY, "run", pipeline, "in", *flags]
    with prepared(workload):
        theirs, ours = in_turn([*BASELINE, job, "in", "theirs", "deck.csv"], command, before=forget)
        expected = pl.read_parquet("theirs/results.parquet")
        with gridtally.connect() as connection:
            found = connection.sql(f"select {', '.join(expected.columns)} from {pipeline}.results").fetchall()
        if sorted(found) != sorted(expected.rows()):
            sys.exit(f"{workload.__name__}: gridtally and the baseline disagree")
        verified = cost([*GRIDTALLY, "verify"])
    speed = theirs.seconds / ours.seconds
    print(
        f"{workload.__name__:14}speed {speed:5.2f}  {ours}   baseline {theirs}   verify {verified.seconds:5.2f} s"
        f"   {workload.__doc__}",
        flush=True,
    )
    return speed


def race_all(workloads):
    print(f"geometric mean {statistics.geometric_mean([race(*pair) for pair in workloads.items()]):.2f}")
