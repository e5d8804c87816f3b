"""What runs on a Dask worker. It imports no engine until it has fitted their threads to the worker's share."""

import os
import pickle
from functools import cache, lru_cache
from importlib import metadata
from typing import Any

from gridtally.errors import ClusterFailed, GridtallyError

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

    from gridtally.engine.discovery import Input

    inputs = [Input(*item) for item in pickle.loads(batch)]
    function, shared = _unpickled(order)
    if unseen := next((item for item in inputs if not item.fault and not os.access(item.path, os.R_OK)), None):
        return pickle.dumps(Unseen(where, unseen.path))
    try:
        return pickle.dumps(function(shared, inputs))
    except GridtallyError as error:
        raise type(error)(str(error)) from None  # its cause may be of a class that only a user's stage knows


class Unseen:
    """An input that a worker cannot read. The client decides whether the file or the worker is at fault."""

    def __init__(self, worker: str, path: str) -> None:
        self.worker, self.path = worker, path


@lru_cache(maxsize=1)
def _unpickled(order: bytes) -> Any:
    return pickle.loads(order)
