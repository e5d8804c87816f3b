"""What runs in another process. It imports no engine until their threads are fitted to a Dask worker's share."""

import os
import pickle
from functools import cache, lru_cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

from gridtally.errors import ClusterFailed, GridtallyError

if TYPE_CHECKING:
    from gridtally.engine.discovery import Input

DISTRIBUTIONS = ("gridtally", "polars", "duckdb", "numpy")


@cache
def installed() -> dict[str, str]:
    return {name: metadata.version(name) for name in DISTRIBUTIONS}


def work(order: bytes, batch: bytes, versions: dict[str, str], scratch: str) -> bytes:
    """Runs one batch. The order and the result travel pickled, so that the scheduler needs none of the engines."""
    from distributed import get_worker

    worker = get_worker()
    os.environ.setdefault("POLARS_MAX_THREADS", str(worker.state.nthreads))
    where = f"the worker {worker.address}"
    for name, version in versions.items():
        if installed()[name] != version:
            raise ClusterFailed(f"{where} has {name} {installed()[name]}, but this machine has {version}")
    if not os.path.isdir(scratch):
        raise ClusterFailed(f"{where} cannot see the store ({scratch}); it must be mounted at the same path there")

    inputs = unpacked(batch)
    unreadable = (item.path for item in inputs if not item.fault and not os.access(item.path, os.R_OK))
    if path := next(unreadable, None):
        return pickle.dumps(Unseen(where, path))
    return pickle.dumps(run_batch(order, inputs))


def run_batch(order: bytes, batch: list[Input]) -> Any:
    """`order` is a function with its first argument, and `batch` its second."""
    function, shared = _unpickled(order)
    try:
        return function(shared, batch)
    except GridtallyError as error:
        raise type(error)(str(error)) from None  # its cause may be of a class that only a user's stage knows


def packed(batch: list[Input]) -> bytes:
    return pickle.dumps(list(map(tuple, batch)))


def unpacked(batch: bytes) -> list[Input]:
    from gridtally.engine.discovery import Input

    return list(map(Input._make, pickle.loads(batch)))


class Unseen:
    """An input that a worker cannot read. The client decides whether the file or the worker is at fault."""

    def __init__(self, worker: str, path: str) -> None:
        self.worker, self.path = worker, path


@lru_cache(maxsize=1)
def _unpickled(order: bytes) -> Any:
    return pickle.loads(order)
