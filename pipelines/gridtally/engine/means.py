"""What a run or a verification may use to get its work done."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gridtally.engine.helpers import Helper
from gridtally.errors import UsageError
from gridtally.kit import cores

type Progress = Callable[[str, int, int], None]  # what is being done, and how many of how many inputs are through


def quietly(_what: str, _done: int, _total: int) -> None:
    """Shows no progress."""


class Means(NamedTuple):
    threads: int
    helpers: Sequence[Helper] = ()
    scheduler: str | None = None
    progress: Progress = quietly


def thread_count(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise UsageError("threads must be at least 1")
    return threads or cores.available()
