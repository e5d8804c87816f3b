"""Turns a manifest into SQL views: the one way to a run's tables for `sql`, `connect`, the catalog and stages."""

import os
from pathlib import Path

from gridtally.packaged import SQL
from gridtally.store.database import Connection, file_list, literal, name, new_connection, pattern
from gridtally.store.folder import Store
from gridtally.store.manifest import INDEX, Manifest, Part, Pipeline

NARROW_INTEGERS = {"Int8", "Int16", "Int32", "UInt8", "UInt16", "UInt32"}
BOOKKEEPING = {
    "runs": "a run, failed ones too",
    "digests": "a table of a run, with the digest of its content",
    "timings": "a stage of a run, with its seconds summed over all batches",
    "verifications": "a call of `gridtally verify`",
}


def connect(out: str | os.PathLike[str] = "out", run: int | None = None) -> Connection:
    """A DuckDB connection to the tables of the latest run, or of the given one. It holds no lock on the store."""
    store = Store.existing(out)
    connection = new_connection()
    connection.execute(script(store, store.latest() if run is None else store.manifest(run)))
    return connection


def script(store: Store, manifest: Manifest | None) -> str:
    """The statements that create every view. Binding is deferred, so no file is opened before a query needs it."""
    schemas = [schema_script(store, *pair) for pair in manifest["pipelines"].items()] if manifest else []
    return ";\n".join([*schemas, *(_view(*pair) for pair in _bookkeeping(store, manifest).items())])


def schema_script(store: Store, schema: str, pipeline: Pipeline) -> str:
    views = [_view(f"{name(schema)}.{name(table)}", query(store, pipeline, table)) for table in tables_of(pipeline)]
    return ";\n".join([f"create schema {name(schema)}", *views])


def bind_bare(connection: Connection, store: Store, pipeline: Pipeline, table: str) -> None:
    """Shows one table under its bare name, for as long as the connection lasts."""
    connection.execute(
        f"create or replace temp view {name(table)} with (defer_binding) as {query(store, pipeline, table)}"
    )
    if table != INDEX and pipeline["tables"][table]["view"] is not None:
        for need in pipeline["tables"][table]["needs"]:
            bind_bare(connection, store, pipeline, need)


def _view(view: str, text: str) -> str:
    return f"create view {view} with (defer_binding) as {text}"


def tables_of(pipeline: Pipeline) -> list[str]:
    return [INDEX, *pipeline["tables"]]


def query(store: Store, pipeline: Pipeline, table: str) -> str:
    """The query that gives a table's rows. That of a view names its needs by their bare names."""
    index = scan([store.file(pipeline["shared"]["name"], INDEX)])
    if table == INDEX:
        return f"select input, sha256, status, error from {index}"
    described = pipeline["tables"][table]
    if described["view"] is not None:
        return described["view"]

    def files(parts: list[Part]) -> str:
        return scan([store.file(part["name"], table) for part in parts])

    # Stored integers are as narrow as they can be. Published ones are 64-bit, so that users' arithmetic cannot wrap.
    columns = ", ".join(
        f"{name(column)}::bigint as {name(column)}" if kind in NARROW_INTEGERS else name(column)
        for column, kind in described["columns"].items()
    )
    if not described["per_input"]:
        return f"select {columns} from {files([pipeline['shared']])}"
    filled = [part for part in pipeline["parts"] if part["files"][table]["rows"]]
    if not filled:
        return f"select {columns} from {files(pipeline['parts'][:1])}"
    branches = []
    if whole := [part for part in filled if part["live"] == part["inputs"]]:
        branches.append(f"select {columns} from {files(whole)}")
    if outlived := [part for part in filled if part["live"] < part["inputs"]]:
        marked = scan([store.file(part["name"], table) for part in outlived], "filename = '#file'")
        branches.append(
            f"select {columns} from {marked} as stored semi join {index} as listed"
            """ on listed.input = stored.input and listed.part = parse_filename(parse_dirpath("#file"))"""
        )
    return " union all ".join(branches)


def scan(paths: list[Path], *options: str) -> str:
    return f"read_parquet({', '.join([file_list(paths), 'hive_partitioning = false', *options])})"


def _bookkeeping(store: Store, manifest: Manifest | None) -> dict[str, str]:
    history = store.history()
    if manifest and manifest["run"] not in history:  # it is about to be published
        history[manifest["run"]] = True
    manifests = [store.manifest_path(run, failed=not published) for run, published in history.items()]
    sources = {
        "$manifests": file_list(manifests or [store.verifications / "none.json"]),
        "$verifications": literal(pattern(store.verifications) + "/*.json"),
    }
    views = {}
    for table in BOOKKEEPING:
        text = (SQL / "store" / f"{table}.sql").read_text()
        source = next(source for source in sources if source in text)
        views[table] = text.replace(source, sources[source])
    return views
