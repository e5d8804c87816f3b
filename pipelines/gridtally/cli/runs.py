"""List the runs and their verifications."""

import argparse

from gridtally.cli.printing import querying, show

EXAMPLES = ("gridtally runs", "gridtally runs --out /data/nightly")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no flags of its own."""


def execute(options: argparse.Namespace) -> int:
    from gridtally.packaged import SQL
    from gridtally.store.binding import connect

    with querying():
        show(connect(options.out), (SQL / "store" / "history.sql").read_text())
    return 0
