"""`run` and `verify` as Python calls them. They start helper processes first, and only then import the engines."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from gridtally.engine import helpers, requests, warming
from gridtally.engine.means import Means, Progress, quietly, thread_count
from gridtally.engine.requests import Call, PathLike
from gridtally.store.folder import Store

if TYPE_CHECKING:
    from gridtally.engine.running import Run
    from gridtally.engine.verifying import Verification


def run(
    target: PathLike,
    inputs: Iterable[PathLike] = (),
    out: PathLike | None = None,
    params: Mapping[str, Any] | None = None,
    *,
    force: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Run:
    """Runs `surface`, `bingo` or a job file, and publishes its tables in the store `out`.

    Raises `RunFailed`, `UsageError` or `StoreBusy` where the command exits with 1, 2 or 3. Rejected inputs raise
    nothing: they are in the record that is returned.
    """
    call, threads = requests.read(target, inputs, params or {}, out), thread_count(threads)
    files = 0 if scheduler else sum(1 for _ in islice(_files(call), (threads - 1) * helpers.INPUTS_PER_HELPER))
    with helpers.started(files, threads) as processes:
        warming.import_engines()
        from gridtally.engine import running

        return running.run(call, Means(threads, processes, scheduler, progress), force=force)


def verify(
    out: PathLike = "out",
    run: int | None = None,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Verification:
    """Verifies the latest run of a store, or the given one, and records the result. It takes no lock."""
    store, threads = Store.existing(out), thread_count(threads)
    recorded = store.manifest(run)
    files = 0 if scheduler else sum(sum(pipeline["counts"].values()) for pipeline in recorded["pipelines"].values())
    with helpers.started(files, threads) as processes:
        warming.import_engines()
        from gridtally.engine import verifying

        return verifying.verify(store, recorded, Means(threads, processes, scheduler, progress))


def _files(call: Call) -> Iterator[str]:
    """Roughly the call's inputs, found lazily. It serves only to count helpers."""
    for name, request in call.requests.items():
        folder = requests.inputs_folder(request)
        for pattern in requests.patterns(name, request):
            for match in glob.iglob(pattern, root_dir=folder, recursive=True):
                yield from _below(path) if os.path.isdir(path := os.path.join(folder, match)) else [path]


def _below(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name[0] != ".":
                yield from _below(entry.path) if entry.is_dir(follow_symlinks=False) else [entry.path]
