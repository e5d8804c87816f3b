"""What the commands print in common: tables, messages and the progress bar."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gridtally.errors import GridtallyError, UsageError

if TYPE_CHECKING:
    from gridtally.engine.means import Progress
    from gridtally.store.database import Connection

_QUIET_SECONDS = 1.0  # shorter work shows no bar
_UNBOUNDED = 10**9


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a file's name cannot steer the terminal."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(connection: Connection, query: str, *, rows: int = _UNBOUNDED) -> None:
    """Prints a query's result as a table, with all its columns."""
    connection.sql(query).show(max_rows=rows, max_width=_UNBOUNDED, max_col_width=_UNBOUNDED)


@contextmanager
def querying() -> Iterator[None]:
    """Turns DuckDB's errors into messages: a failure to read or write is 1, and a wrong query 2."""
    import duckdb

    try:
        yield
    except (duckdb.Error, RuntimeError) as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        kind = GridtallyError if isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException) else UsageError
        raise kind(str(error)) from None


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on stderr, if that is a terminal and the work lasts."""
    latest = "starting", 0, 0
    ended = threading.Event()

    def note(what: str, done: int, total: int) -> None:
        nonlocal latest
        latest = what, done, total

    def draw() -> None:
        if ended.wait(_QUIET_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(unit=" inputs", leave=False, dynamic_ncols=True) as bar:
            while not ended.is_set():
                what, done, total = latest
                if bar.desc != what:
                    bar.set_description_str(what, refresh=False)
                    bar.reset(total)
                bar.n = done
                bar.refresh()
                ended.wait(0.2)

    drawer = threading.Thread(target=draw if sys.stderr.isatty() else None, daemon=True)
    drawer.start()
    try:
        yield note
    finally:
        ended.set()
        drawer.join()
