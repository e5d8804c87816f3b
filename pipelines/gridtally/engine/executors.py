"""The boundary between planning batches and running them."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Protocol

from gridtally.engine import worker
from gridtally.engine.discovery import Input
from gridtally.engine.helpers import Helper
from gridtally.engine.means import Means
from gridtally.errors import UsageError, missing_extra
from gridtally.kit import cores

type Batch = list[Input]


class Executor(Protocol):
    batches_at_least: int

    def map[Shared, Result](
        self,
        function: Callable[[Shared, Batch], Result],
        shared: Shared,
        batches: list[Batch],
        done: Callable[[Batch], None],
    ) -> list[Result]:
        """`function(shared, batch)` for each batch, in order. Calls `done` as each one ends."""


class Local:
    """A thread per core, each of which hands its batch to a helper process if one is free."""

    def __init__(self, means: Means) -> None:
        self.batches_at_least = means.threads
        self._free = list(means.helpers)

    def map[Shared, Result](
        self,
        function: Callable[[Shared, Batch], Result],
        shared: Shared,
        batches: list[Batch],
        done: Callable[[Batch], None],
    ) -> list[Result]:
        order = pickle.dumps((function, shared)) if self._free and batches else b""  # before threads share its frames

        def run(batch: Batch) -> Result:
            # A large input stands alone in its batch. It stays here, where idle cores can take slabs of it.
            with self._borrowed() if len(batch) > 1 and len(batches) > 1 else nullcontext() as helper:
                result: Result = helper.work(order, worker.packed(batch)) if helper else function(shared, batch)
            done(batch)
            return result

        return cores.each(run, batches)

    @contextmanager
    def _borrowed(self) -> Iterator[Helper | None]:
        try:
            helper = self._free.pop()
        except IndexError:
            yield None
            return
        yield helper if helper.is_ready() else None
        self._free.append(helper)


@contextmanager
def start(means: Means, scratch: Path) -> Iterator[Executor]:
    """`scratch` is a folder in the store, by which a worker can tell that it sees the same file system."""
    with cores.limit(means.threads):
        if means.scheduler is None:
            try:
                yield Local(means)
            finally:
                for helper in means.helpers:
                    helper.stop()
            return
        try:
            from gridtally.engine import cluster
        except ModuleNotFoundError as error:
            raise UsageError(f"--scheduler {missing_extra(error, 'cluster')}") from None
        with cluster.connected(means.scheduler, scratch) as executor:
            yield executor
