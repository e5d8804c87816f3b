"""Write a run's report as one self-contained HTML page."""

import argparse
from pathlib import Path

from gridtally.cli.options import add_run_number
from gridtally.cli.printing import querying, say
from gridtally.errors import UsageError, missing_extra

EXAMPLES = ("gridtally report --output report.html", "gridtally report --output core7.html --input scans/core7.tif")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="the page to write")
    parser.add_argument(
        "--input", action="append", default=[], metavar="PATH", help="picture this input (default: a few telling ones)"
    )
    add_run_number(parser)


def execute(options: argparse.Namespace) -> int:
    from gridtally.store import disk
    from gridtally.store.folder import Store

    store = Store.existing(options.out)
    store.refuse_inside(options.output)
    if not options.output.parent.is_dir() or (options.output.exists() and not options.output.is_file()):
        raise UsageError("--output needs the name of a file in a folder that exists")
    try:
        from gridtally.report.page import render
    except ModuleNotFoundError as error:
        raise UsageError(f"the report {missing_extra(error, 'report')}") from None
    with querying():
        page = render(store, store.manifest(options.run), options.input)
    with disk.replacing(options.output.resolve()) as draft:
        draft.write_text(page, "utf-8", errors="replace")
    say(f"Wrote {options.output}")
    return 0
