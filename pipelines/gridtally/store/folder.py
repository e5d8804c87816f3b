"""A store's folder: where things lie, who may write, and which runs it holds."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gridtally.errors import GridtallyError, StoreBusy, UsageError
from gridtally.store import disk
from gridtally.store.manifest import FORMAT, Manifest

MARKER = ".gridtally-store"  # marks the folder as a store, and carries the writer's lock
_HARMLESS = {".DS_Store", ".gitkeep", "lost+found"}
_MANIFEST = re.compile(r"(\d+)(\.failed)?\.json")


class Store(NamedTuple):
    root: Path

    @staticmethod
    def at(out: str | os.PathLike[str]) -> Store:
        """The store at a path that holds one, or nothing yet."""
        root = Path(out).expanduser().resolve()
        if root.exists():
            names = set(os.listdir(root)) if root.is_dir() else {root.name}
            if MARKER not in names and names - _HARMLESS:
                raise UsageError(f"{out} holds other things and is no gridtally store; choose a new folder with --out")
        return Store(root)

    @staticmethod
    def existing(out: str | os.PathLike[str]) -> Store:
        root = Path(out).expanduser().resolve()
        if not (root / MARKER).exists():
            raise UsageError(f"there is no store at {out}; make one with `gridtally run`, or name it with --out")
        store = Store(root)
        store.latest()  # refuses a newer format
        return store

    @property
    def catalog(self) -> Path:
        return self.root / "catalog.duckdb"

    @property
    def parts(self) -> Path:
        return self.root / "parts"

    @property
    def verifications(self) -> Path:
        return self.root / "verifications"

    def file(self, part: str, table: str) -> Path:
        return self.parts / part / f"{table}.parquet"

    def manifest_path(self, run: int, *, failed: bool = False) -> Path:
        return self.root / "runs" / f"{run:06}{'.failed' * failed}.json"

    def history(self) -> dict[int, bool]:
        """Whether each recorded run was published, oldest first."""
        folder = self.root / "runs"
        found = map(_MANIFEST.fullmatch, os.listdir(folder) if folder.is_dir() else [])
        return dict(sorted((int(match[1]), not match[2]) for match in found if match))

    def published(self) -> list[int]:
        return [run for run, published in self.history().items() if published]

    def latest(self) -> Manifest | None:
        published = self.published()
        return self._read(published[-1]) if published else None

    def manifest(self, run: int | None = None) -> Manifest:
        """A published run, by default the latest."""
        published = self.published()
        if not published:
            raise UsageError(f"{self.root} holds no published run")
        if run is not None and run not in published:
            why = "failed and published nothing" if run in self.history() else "is not in this store"
            raise UsageError(f"run {run} {why}; `gridtally runs` lists the runs")
        return self._read(published[-1] if run is None else run)

    def _read(self, run: int) -> Manifest:
        path = self.manifest_path(run)
        try:
            manifest: Manifest = json.loads(path.read_bytes())
            newer = manifest["format"] > FORMAT
        except ValueError, KeyError, TypeError:
            raise GridtallyError(f"{path} is damaged; restore it, or remove it to go back to the run before") from None
        if newer:
            raise UsageError(
                f"{self.root} is a store of format {manifest['format']}, and this gridtally reads only up to format "
                f"{FORMAT}; use a newer gridtally"
            )
        return manifest

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Makes the store if need be, and holds its lock. The kernel drops the lock when the process dies."""
        self.root.mkdir(parents=True, exist_ok=True)
        with open(os.open(self.root / MARKER, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as marker:
            if not try_lock(marker.fileno()):
                holder = marker.read().decode().strip() or "unknown"
                raise StoreBusy(f"{self.root} is held by another run, process {holder}; try again when it has ended")
            marker.write(f"{os.getpid():<10}\n".encode())
            if not (self.verifications / "none.json").exists():
                for folder in (self.parts, self.root / "runs", self.verifications):
                    folder.mkdir(exist_ok=True)
                (self.verifications / "none.json").touch()  # DuckDB refuses a pattern that matches no file
                disk.sync(self.root)
                disk.sync(self.root.parent)
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder, locked while it is in use, so that a sweep can tell it from one that a kill left."""
        folder = self.root / "scratch" / disk.token()
        folder.mkdir(parents=True)
        try:
            with (folder / MARKER).open("wb") as marker:
                fcntl.flock(marker, fcntl.LOCK_EX)
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def refuse_inside(self, path: Path) -> None:
        if path.resolve().is_relative_to(self.root):
            raise UsageError(f"{path} lies inside the store, which only runs write to; choose a path outside it")


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
