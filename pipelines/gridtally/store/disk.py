"""Writes that survive a crash: nothing is named before its bytes are synced."""

import os
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from pathlib import Path


def token() -> str:
    return os.urandom(6).hex()


def sync(path: Path) -> None:
    """Syncs a file, or the entries of a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write(path: Path, data: Buffer) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def rename(draft: Path, path: Path) -> None:
    os.replace(draft, path)
    sync(path.parent)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden name beside the path, which is removed unless it is renamed."""
    draft = path.with_name(f".gridtally-{token()}.draft")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to fill, which then replaces the path in one step."""
    with draft_of(path) as draft:
        yield draft
        sync(draft)
        rename(draft, path)
