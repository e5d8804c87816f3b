"""Query a run's tables."""

import argparse
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gridtally.cli.options import add_run_number
from gridtally.cli.printing import complain, querying, say, show
from gridtally.errors import GridtallyError, UsageError

if TYPE_CHECKING:
    from gridtally.store.database import Connection

EXAMPLES = (
    "gridtally sql 'select input, total_faces, exterior_faces from surface.results'",
    "gridtally sql 'from bingo.winners' --format csv --output winners.csv",
    "gridtally sql --run 3",
)
_FILE_FORMATS = ("csv", "json", "parquet")
_ROWS_AT_A_TERMINAL = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="?", metavar="QUERY", help="one query that reads; without it, a prompt")
    add_run_number(parser)
    parser.add_argument(
        "--format", choices=("table", *_FILE_FORMATS), help="default: as the output's name ends, else table"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write to this file instead of stdout")


def execute(options: argparse.Namespace) -> int:
    from gridtally.store.binding import connect
    from gridtally.store.folder import Store

    suffix = options.output.suffix.lower()[1:] if options.output else ""
    form = options.format or (suffix if suffix in _FILE_FORMATS else "table")
    if options.output:
        Store.existing(options.out).refuse_inside(options.output)
        if options.query is None or not options.output.parent.is_dir() or options.output.is_dir():
            raise UsageError("--output needs a query, and the name of a file in a folder that exists")
        if form == "table" and not options.format and suffix not in ("", "txt"):
            raise UsageError(f"cannot write .{suffix}; name a .csv, .json, .parquet or .txt file, or give --format")
    elif form == "parquet" and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal; name a file with --output")
    connection = connect(options.out, options.run)
    connection.execute("set lock_configuration = true")
    if options.query is None:
        return _prompt(connection, form)
    _answer(connection, options.query, form, options.output)
    return 0


def _answer(connection: Connection, text: str, form: str, path: Path | None = None) -> None:
    from contextlib import redirect_stdout
    from tempfile import TemporaryDirectory

    from gridtally.store import disk, output
    from gridtally.store.database import reading

    def write(target: Path) -> None:
        if form != "table":
            output.write(connection, query, form, target)
            return
        with target.open("w") as file, redirect_stdout(file):
            show(connection, query)

    with querying():
        explain = re.match(r"\s*explain(\s+analy[sz]e)?\s", text, re.IGNORECASE)
        query = reading(connection, text[explain.end() :] if explain else text)
        if explain:
            say(connection.execute(explain[0] + query).fetchall()[0][1])
        elif path and (path.is_file() or not path.exists()):
            with disk.replacing(path.resolve()) as draft:
                write(draft)
        elif form == "table" and not path:
            show(connection, query, **({"rows": _ROWS_AT_A_TERMINAL} if sys.stdout.isatty() else {}))
        else:  # stdout, a pipe or a device
            with TemporaryDirectory() as folder:
                write(Path(folder, "rows"))
                sys.stdout.flush()
                with Path(folder, "rows").open("rb") as rows:
                    if path:
                        with path.open("wb") as device:
                            shutil.copyfileobj(rows, device)
                    else:
                        shutil.copyfileobj(rows, sys.stdout.buffer)


def _prompt(connection: Connection, form: str) -> int:
    """Answers each query as its semicolon arrives. A script on stdin exits with the status of its last mistake."""
    interactive = sys.stdin.isatty()
    if interactive:
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` editing and history)
        complain("End a query with ; and leave with Ctrl-D. `gridtally tables` lists the tables.")
    text, status, ended = "", 0, False
    while not ended:
        try:
            try:
                text += input(("   ...> " if text.strip() else "gridtally> ") * interactive) + "\n"
            except EOFError:
                ended = True
            if text.strip().rstrip(";").lower() in ("exit", "quit", ".exit", ".quit"):
                break
            queries, text = _complete_queries(text + "\n;" * ended)
            for query in queries:
                try:
                    _answer(connection, query, form)
                except GridtallyError as error:
                    complain(str(error))
                    status = error.exit_status
            if ended and text.strip():
                raise UsageError("the last query has a quote or comment that is never closed")
        except KeyboardInterrupt:
            if not interactive:
                raise
            complain("")
            text = ""
    return 0 if interactive else status


def _complete_queries(text: str) -> tuple[list[str], str]:
    """The queries that end in a semicolon, and what is left."""
    import duckdb

    data, queries, start, filled = text.encode(), [], 0, False
    for position, kind in duckdb.tokenize(text):
        if kind == duckdb.token_type.operator and data[position : position + 1] == b";":
            queries += [data[start:position].decode()] * filled
            start, filled = position + 1, False
        elif kind != duckdb.token_type.comment:
            filled = True
    return queries, data[start:].decode().lstrip()
