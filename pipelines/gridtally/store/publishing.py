"""Publishing a run. Renaming its manifest into `runs/` is the one step that does it."""

import json
from contextlib import suppress
from pathlib import Path

import duckdb

from gridtally.store import binding, disk
from gridtally.store.database import Connection, literal
from gridtally.store.folder import Store
from gridtally.store.manifest import Manifest

_NO_LOG = "recovery_mode 'no_wal_writes'"  # a draft that is cut short is never used


def publish(store: Store, manifest: Manifest, scratch: Path, connection: Connection) -> None:
    """Everything that can run out of space comes before the first rename. The parts are synced already."""
    disk.sync(store.parts)
    catalog = _draft_catalog(store, manifest, scratch, connection)
    _record(store, manifest, scratch)
    disk.rename(catalog, store.catalog)


def record_failure(store: Store, manifest: Manifest, scratch: Path, connection: Connection) -> None:
    """Lists a failed run in `runs`, as far as the disk allows."""
    with suppress(OSError, duckdb.Error):
        _record(store, manifest, scratch)
        rebuild_catalog(store, connection)


def rebuild_catalog(store: Store, connection: Connection) -> None:
    """Takes no lock, so it starts over if a run was recorded or pruned in the meantime."""
    seen = None
    with store.scratch() as scratch:
        while seen != (history := store.history()):
            seen = history
            disk.rename(_draft_catalog(store, store.latest(), scratch, connection), store.catalog)


def _record(store: Store, manifest: Manifest, scratch: Path) -> None:
    draft = scratch / f"{disk.token()}.json"
    disk.write(draft, json.dumps(manifest).encode())
    disk.rename(draft, store.manifest_path(manifest["run"], failed=manifest["status"] == "failed"))


def _draft_catalog(store: Store, manifest: Manifest | None, scratch: Path, connection: Connection) -> Path:
    draft, alias = scratch / f"{disk.token()}.duckdb", f"draft_{disk.token()}"
    with connection.cursor() as cursor:
        # The old storage version lets DuckDB 1 clients open the file too.
        cursor.execute(
            f"attach {literal(str(draft))} as {alias} (storage_version 'v1.2.0', block_size 16384, {_NO_LOG})"
        )
        try:
            with connection.cursor() as writer:
                writer.execute(f"use {alias}; begin; {binding.script(store, manifest)}; commit; checkpoint {alias}")
        finally:
            cursor.execute(f"detach {alias}")
    disk.sync(draft)
    return draft
