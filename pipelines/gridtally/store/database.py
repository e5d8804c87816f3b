"""DuckDB connections, and the quoting that keeps users' text from becoming SQL."""

import os
import re
import tempfile
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import duckdb

from gridtally.errors import UsageError
from gridtally.store import disk

type Connection = duckdb.DuckDBPyConnection

_connecting = threading.Lock()


def new_connection(threads: int | None = None) -> Connection:
    """An empty in-memory database that downloads nothing, and spills outside the current folder."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": os.path.join(tempfile.gettempdir(), f"gridtally-{disk.token()}"),
    }
    return duckdb.connect(config=config | ({"threads": threads} if threads else {}))


def without_files(connection: Connection, *folders: Path) -> Connection:
    """Keeps the connection's database from every file outside these folders, for good."""
    connection.execute(f"set allowed_directories = {literal([str(folder) for folder in folders])}")
    return connection.execute("set enable_external_access = false")


def shared_database() -> Connection:
    """The process's database for small jobs, used through cursors. A query runs on the thread that asks."""
    with _connecting:
        return _shared_database()


@cache
def _shared_database() -> Connection:
    return new_connection(threads=1)


@cache
def fileless_database() -> Connection:
    """Like the shared one, for queries whose rows are reused, and so must follow from their needs alone."""
    return without_files(new_connection(threads=1))


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return f"({duckdb.ConstantExpression(value)})"


def pattern(path: Path) -> str:
    """A glob pattern that matches just this path."""
    return re.sub(r"[*?[]", r"[\g<0>]", str(path))


def file_list(paths: Iterable[Path]) -> str:
    return "[" + ", ".join(literal(pattern(path)) for path in paths) + "]"


def subquery(text: str, values: dict[str, object] | None = None) -> str:
    """One statement, fit to stand in parentheses: without its semicolon, and with each `$name` as a literal."""
    if ";" not in text and "$" not in text:
        return text + "\n"
    data, pieces, done = text.encode(), [], 0
    for start, kind in duckdb.tokenize(text):
        word = re.match(rb";|\$(\w+)", data[start : start + 256])
        if kind != duckdb.token_type.operator or not word:
            continue
        key = (word[1] or b"").decode().lower()
        if not key or key in (values or {}):
            pieces += [data[done:start].decode(), literal(values[key]) if values and key else ""]
            done = start + word.end()
    return "".join(pieces) + data[done:].decode() + "\n"


def reading(connection: Connection, text: str, values: dict[str, object] | None = None) -> str:
    """The text as a query that can only read, or a `UsageError`.

    A statement's type is not enough: `with x as (copy ... to ...) select 1` is a SELECT. DuckDB refuses anything that
    writes below the top level, so the query is put there.
    """
    try:
        statements = connection.extract_statements(text)
    except duckdb.Error as error:
        raise UsageError(str(error)) from None
    if len(statements) != 1:
        raise UsageError(f"must be one query, not {len(statements)}")
    if statements[0].type not in (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI):  # MULTI is a PIVOT
        raise UsageError(f"only queries that read are allowed, not {statements[0].type.name}")
    if undeclared := sorted({key.lower() for key in statements[0].named_parameters} - set(values or {})):
        raise UsageError(f"${undeclared[0]} is not a declared parameter")
    return f"from ({subquery(text, values)})"
