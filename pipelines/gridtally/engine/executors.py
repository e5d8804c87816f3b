"""The boundary between planning batches and running them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from gridtally.engine.discovery import Input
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
    def __init__(self, threads: int) -> None:
        self.batches_at_least = threads

    def map[Shared, Result](
        self,
        function: Callable[[Shared, Batch], Result],
        shared: Shared,
        batches: list[Batch],
        done: Callable[[Batch], None],
    ) -> list[Result]:
        def run(batch: Batch) -> Result:
            result = function(shared, batch)
            done(batch)
            return result

        return cores.each(run, batches)


@contextmanager
def start(threads: int, scheduler: str | None, scratch: Path) -> Iterator[Executor]:
    """`scratch` is a folder in the store, by which a worker can tell that it sees the same file system."""
    with cores.limit(threads):
        if scheduler is None:
            yield Local(threads)
            return
        try:
            from gridtally.engine import cluster
        except ModuleNotFoundError as error:
            raise UsageError(f"--scheduler {missing_extra(error, 'cluster')}") from None
        with cluster.connected(scheduler, scratch) as executor:
            yield executor


def thread_count(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise UsageError("threads must be at least 1")
    return threads or cores.available()
