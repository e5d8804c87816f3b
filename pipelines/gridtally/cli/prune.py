"""Drop all but the last runs, and free what no kept run needs."""

import argparse

from gridtally.cli.options import positive
from gridtally.cli.printing import querying, say
from gridtally.errors import counted

EXAMPLES = ("gridtally prune --keep 30",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keep", type=positive, required=True, metavar="N", help="how many published runs to keep")


def execute(options: argparse.Namespace) -> int:
    from gridtally.store.folder import Store
    from gridtally.store.pruning import prune

    with querying():
        pruned = prune(Store.existing(options.out), options.keep)
    say(f"Dropped {counted(pruned.runs, 'run')} and freed {pruned.freed_bytes / 1e6:,.1f} MB")
    return 0
