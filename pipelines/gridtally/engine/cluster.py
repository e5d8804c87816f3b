"""Running batches on a Dask cluster. Nothing imports this module unless a scheduler is named."""

import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from gridtally.engine import discovery, worker
from gridtally.engine.executors import Batch
from gridtally.errors import ClusterFailed, GridtallyError, UsageError

CONNECT_SECONDS = 5
WORKER_SECONDS = 60  # how long a cluster may stay without workers, as while a lost one restarts
_BATCHES_PER_THREAD = 3


@contextmanager
def connected(address: str, scratch: Path) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, NotImplementedError) as error:
        raise UsageError(f"--scheduler {address}: {error}") from None
    except (OSError, RuntimeError, TypeError) as error:
        raise ClusterFailed(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:  # closing it cancels whatever is still to do
        yield Cluster(client, scratch)


class Cluster:
    def __init__(self, client: Any, scratch: Path) -> None:
        self._client, self._scratch = client, str(scratch)
        with self._asking():
            try:
                client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            except TimeoutError:
                raise ClusterFailed("the Dask scheduler has no workers; start some with `dask worker`") from None
            self.batches_at_least = _BATCHES_PER_THREAD * sum(client.nthreads().values())
            for address, version in client.run(metadata.version, "gridtally", on_error="return").items():
                if isinstance(version, metadata.PackageNotFoundError):
                    raise ClusterFailed(f"the worker {address} has no gridtally; install the same version there")

    def map[Shared, Result](
        self,
        function: Callable[[Shared, Batch], Result],
        shared: Shared,
        batches: list[Batch],
        done: Callable[[Batch], None],
    ) -> list[Result]:
        results: dict[int, Result] = {}
        finished: SimpleQueue[tuple[int, Any]] = SimpleQueue()
        with self._asking():
            # As a task, the order is sent once, and the scheduler can give it out again if its worker is lost.
            order = self._client.submit(bytes, pickle.dumps((function, shared)), pure=False)

            def submit(number: int) -> None:
                arguments = (order, worker.packed(batches[number]), worker.installed(), self._scratch)
                future = self._client.submit(worker.work, *arguments, pure=False, priority=-number)
                future.add_done_callback(lambda future: finished.put((number, future)))

            for number in range(len(batches)):
                submit(number)
            while len(results) < len(batches):
                number, future = self._next(finished)
                result = pickle.loads(future.result())
                if isinstance(result, worker.Unseen):
                    batches[number] = _without_unreadable(batches[number], result)
                    submit(number)
                else:
                    results[number] = result
                    done(batches[number])
        return [results[number] for number in range(len(batches))]

    def _next(self, finished: SimpleQueue[tuple[int, Any]]) -> tuple[int, Any]:
        manned = time.monotonic()
        while True:
            try:
                return finished.get(timeout=2)
            except Empty:
                if self._client.nthreads():
                    manned = time.monotonic()
                elif time.monotonic() > manned + WORKER_SECONDS:
                    raise ClusterFailed(f"the cluster has had no workers for {WORKER_SECONDS} seconds") from None

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            with self._client.as_current():
                yield
        except GridtallyError:
            raise
        except distributed.KilledWorker:
            raise ClusterFailed("one batch killed several workers in a row; they may need more memory") from None
        except Exception as error:
            raise ClusterFailed(f"the cluster failed: {type(error).__name__}: {error}") from error


def _without_unreadable(batch: Batch, unseen: worker.Unseen) -> Batch:
    """The batch with those inputs marked that nobody can read. One that only the worker cannot read is an error."""
    if os.access(unseen.path, os.R_OK):
        raise ClusterFailed(f"{unseen.worker} cannot read {unseen.path}; inputs must be mounted at the same path there")
    return [
        item
        if item.fault or os.access(item.path, os.R_OK)
        else item._replace(fault=discovery.describe(item.name, item.path).fault or "cannot be read: Permission denied")
        for item in batch
    ]
