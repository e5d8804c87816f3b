"""Finding a pipeline's inputs."""

import glob
import os
import stat
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gridtally.engine import requests
from gridtally.engine.model import Pipeline
from gridtally.errors import UsageError
from gridtally.kit.files import InputFile
from gridtally.store.folder import MARKER


class Input(NamedTuple):
    name: str
    path: str
    size: int
    is_folder: bool = False
    fault: str | None = None

    def file(self, number: int = 0) -> InputFile:
        file = InputFile(self.name, self.path, self.size, number, is_folder=self.is_folder)
        file.error = self.fault
        return file


def find(pipeline: Pipeline) -> list[Input]:
    """Every input once, by name. Folders and patterns pass over stores and the files of the job itself."""
    patterns, base = requests.patterns(pipeline.name, pipeline.request), requests.inputs_folder(pipeline.request)
    if not patterns:
        raise UsageError(f"{pipeline.name}: has no inputs; name files, folders or patterns")
    own = {os.path.realpath(path) for path in _own_files(pipeline)}
    found: dict[str, Input] = {}
    for pattern in patterns:
        exact = bool(pattern) and os.path.lexists(base / pattern)
        _refuse_exports(pipeline, base, pattern)
        matched = False
        for name in [pattern] if exact else sorted(glob.glob(pattern, root_dir=base, recursive=True)):
            for identity, item in _matches(str(PurePosixPath(name)), base, pipeline.folders_are_inputs):
                if identity not in own or (exact and not os.path.isdir(base / pattern)):
                    matched = True
                    found.setdefault(identity, item)
        if not matched:
            raise UsageError(f"{pipeline.name}: `{pattern}` matches no file (looked from {base})")
    return sorted(found.values(), key=attrgetter("name"))


def describe(name: str, path: str) -> Input:
    """An input, with the fault that keeps it from being read, if it has one."""
    if not name.isascii() and name != (shown := os.fsencode(name).decode(errors="backslashreplace")):
        return Input(shown, path, 0, fault="has a name that is not UTF-8; rename it")
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode):
            return Input(name, path, status.st_size)
        if stat.S_ISDIR(status.st_mode):
            return Input(name, path, sum(file.size for file in InputFile(name, path, 0).members()), is_folder=True)
    except OSError as error:
        return Input(name, path, 0, fault=f"cannot be read: {error.strerror}")
    return Input(name, path, 0, fault="is a pipe, socket or device, which cannot be hashed and read again")


def _matches(name: str, base: Path, folders_are_inputs: bool) -> Iterator[tuple[str, Input]]:
    """The inputs that a path stands for, each with the place that tells whether it has been seen."""
    path = os.path.join(base, name)
    is_folder = os.path.isdir(path)
    folder = os.path.realpath(path if is_folder else os.path.dirname(path))
    if _within_store(folder):
        return
    if not is_folder:
        yield os.path.join(folder, os.path.basename(path)), describe(name, path)
    elif folders_are_inputs:
        yield folder, describe(name, path)
    else:
        yield from _walk("" if name == "." else os.path.join(name, ""), folder, ())


def _walk(prefix: str, folder: str, above: tuple[str, ...]) -> Iterator[tuple[str, Input]]:
    if folder in above or os.path.exists(os.path.join(folder, MARKER)):
        return
    try:
        with os.scandir(folder) as scan:
            entries = [entry for entry in scan if entry.name[0] != "."]
    except OSError as error:
        raise UsageError(f"{prefix or '.'}: cannot be listed: {error.strerror}") from None
    for entry in entries:
        if not entry.is_dir():
            yield entry.path, describe(prefix + entry.name, entry.path)
    # Links come last and in order, so a folder that two ways lead to always gets the same name.
    for _, name, path in sorted((entry.is_symlink(), entry.name, entry.path) for entry in entries if entry.is_dir()):
        yield from _walk(f"{prefix}{name}/", os.path.realpath(path), (*above, folder))


def _within_store(folder: str) -> bool:
    while not os.path.exists(os.path.join(folder, MARKER)):
        if folder == (folder := os.path.dirname(folder)):
            return False
    return True


def _own_files(pipeline: Pipeline) -> Iterator[Path]:
    yield Path(pipeline.request["call_folder"], pipeline.request["job"])
    for stage in pipeline.stages:
        if not stage.built_in:
            yield from (stage.code.folder / name for name in stage.code.sources)
        yield from (path for key, path in stage.files.items() if stage.kind == "table" or key in stage.params)


def _refuse_exports(pipeline: Pipeline, base: Path, pattern: str) -> None:
    """An export among the inputs would overwrite one, or be read as one by the next run."""
    literal = os.path.realpath(base / pattern)
    wild = os.path.normpath(os.path.join(glob.escape(os.path.realpath(base)), pattern))
    for table, export in pipeline.exports.items():
        path = export.resolve()
        if any(str(place) == literal or place.full_match(wild) for place in (path, *path.parents)):
            raise UsageError(f"{pipeline.name}: `{table}` is exported to {export}, among the inputs `{pattern}`")
        if path in {file.resolve() for file in _own_files(pipeline)}:
            raise UsageError(f"{pipeline.name}: `{table}` is exported to {export}, which the job reads")
