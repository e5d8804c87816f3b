"""Check a run's files, compute it again from nothing, and compare."""

import argparse

from gridtally.cli.options import add_compute_flags, add_run_number, prepare_engines
from gridtally.cli.printing import progress_bar, say
from gridtally.errors import counted

EXAMPLES = ("gridtally verify", "gridtally verify --out /data/nightly --run 3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_number(parser)
    add_compute_flags(parser)


def execute(options: argparse.Namespace) -> int:
    prepare_engines(options)
    from gridtally.engine.launching import verify

    with progress_bar() as progress:
        found = verify(
            options.out, options.run, threads=options.threads, scheduler=options.scheduler, progress=progress
        )
    for line in (*found.notes, *found.findings):
        say(line)
    if not found.reproduced:
        say(f"Run {found.run} does not reproduce")
        return 1
    tables, inputs = counted(found.tables, "table"), counted(found.inputs, "input")
    say(f"Run {found.run} reproduces: its files are intact, and {inputs} gave the same {tables} again")
    return 0
