"""Deleting old runs, and whatever no run refers to."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from gridtally.errors import UsageError
from gridtally.store import disk, publishing
from gridtally.store.database import new_connection
from gridtally.store.folder import MARKER, Store, try_lock
from gridtally.store.manifest import Manifest


class Pruned(NamedTuple):
    runs: int
    freed_bytes: int


def prune(store: Store, keep: int) -> Pruned:
    """Manifests go first and parts last, so at every moment each run that is listed is whole."""
    if keep < 1:
        raise UsageError("--keep must be at least 1")
    with store.writing(), new_connection(1) as connection:
        kept = store.published()[-keep:]
        needed = {part for run in kept for part in parts_of(store.manifest(run))}
        dropped = {run: published for run, published in store.history().items() if kept and run < kept[0]}
        for run, published in dropped.items():
            store.manifest_path(run, failed=not published).unlink()
        disk.sync(store.root / "runs")
        publishing.rebuild_catalog(store, connection)
        for record in store.verifications.glob("*-*.json"):
            if kept and int(record.name.partition("-")[0]) < kept[0]:
                record.unlink()
        freed = sum(_remove(part) for part in store.parts.iterdir() if part.name not in needed)
        return Pruned(len(dropped), freed + sweep_scratch(store))


def parts_of(manifest: Manifest) -> set[str]:
    pipelines = manifest["pipelines"].values()
    return {part["name"] for pipeline in pipelines for part in (*pipeline["parts"], pipeline["shared"])}


def discard_attempts(store: Store, prefix: str, manifest: Manifest | None) -> None:
    """Removes the parts that a run wrote and did not publish."""
    needed = parts_of(manifest) if manifest else set()
    for part in os.listdir(store.parts):
        if part.startswith(prefix) and part not in needed:
            shutil.rmtree(store.parts / part, ignore_errors=True)


def sweep_scratch(store: Store) -> int:
    """Removes the scratch folders of processes that have died."""
    freed = 0
    for folder in (store.root / "scratch").glob("*/"):
        try:
            with (folder / MARKER).open("ab") as marker:
                abandoned = try_lock(marker.fileno())
        except FileNotFoundError:  # its owner has just removed it
            continue
        if abandoned:
            freed += _remove(folder)
    return freed


def _remove(folder: Path) -> int:
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    if folder.is_dir():
        shutil.rmtree(folder)
    return size
