"""List the tables, what one row is, and their columns."""

import argparse
import shutil
import textwrap
from contextlib import suppress

from gridtally.cli.options import add_run_number
from gridtally.cli.printing import querying, say

EXAMPLES = ("gridtally tables", "gridtally tables --out /data/nightly --run 3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_number(parser)


def execute(options: argparse.Namespace) -> int:
    import duckdb

    from gridtally.store import binding, publishing
    from gridtally.store.database import name
    from gridtally.store.folder import Store
    from gridtally.store.manifest import INDEX

    store = Store.existing(options.out)
    manifest = store.latest() if options.run is None else store.manifest(options.run)
    abouts: dict[tuple[str, ...], str] = {}
    for schema, pipeline in (manifest["pipelines"] if manifest else {}).items():
        abouts[schema, INDEX] = "an input, with its hash and what became of it"
        abouts |= {(schema, table): described["about"] for table, described in pipeline["tables"].items()}
    abouts |= {(table,): about for table, about in binding.BOOKKEEPING.items()}

    connection = binding.connect(options.out, manifest["run"] if manifest else None)
    with suppress(OSError, duckdb.IOException):  # a store may be read-only
        publishing.rebuild_catalog(store, connection)
    for path, about in abouts.items():
        with querying():
            relation = connection.sql(f"from {'.'.join(map(name, path))}")
        columns = (
            f"{column}\0{str(kind).lower()}" for column, kind in zip(relation.columns, relation.types, strict=True)
        )
        say(".".join(path) + (f": one row is {about}" if about else ""))
        lines = textwrap.wrap(", ".join(columns), shutil.get_terminal_size((120, 0)).columns - 4)
        say(textwrap.indent("\n".join(lines).replace("\0", " "), "    "))
    return 0
