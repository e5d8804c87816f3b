"""One budget of cores for batches and for the slabs or tiles within a batch.

The calling thread always works itself, and is joined by a helper whenever a core is idle. So calls can nest without
deadlock or oversubscription: many small inputs run a batch per core, and one large input a slab per core.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

_idle: ContextVar[threading.Semaphore] = ContextVar("idle")
_NONE_IDLE = threading.Semaphore(0)


def available() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def limit(threads: int) -> Iterator[None]:
    """Lets the code within use this many cores. Outside it, everything runs on the calling thread."""
    token = _idle.set(threading.Semaphore(threads - 1))
    try:
        yield
    finally:
        _idle.reset(token)


class Crew:
    """Helper threads that end with the `with` block, which raises the first fault of any of them."""

    def __init__(self) -> None:
        self.faults: list[BaseException] = []
        self._idle = _idle.get(_NONE_IDLE)
        self._helpers: list[threading.Thread] = []
        self._chores: deque[Callable[[], Any]] = deque()

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, _kind: object, fault: BaseException | None, _trace: object) -> None:
        if fault:
            self.faults.append(fault)
        self._attempt(self._do_chores)
        while busy := [helper for helper in self._helpers if helper.is_alive()]:
            self._idle.release()  # while this thread waits, its core is free for the helpers' own helpers
            for helper in busy:
                helper.join()
            self._idle.acquire()
        if self.faults and not fault:
            raise self.faults[0]

    def offer(self, task: Callable[[], Any]) -> bool:
        """Starts the task if a core is idle."""
        if not self._idle.acquire(blocking=False):
            return False
        self.aside(lambda: self._help(task))
        return True

    def aside(self, task: Callable[[], Any]) -> None:
        """Starts a task that needs no core of its own, as it mostly waits."""
        helper = threading.Thread(target=self._attempt, args=[task], daemon=True, context=copy_context())
        helper.start()
        self._helpers.append(helper)

    def later(self, chore: Callable[[], Any]) -> None:
        """Leaves work that nothing waits for to an idle core, or else to the end of the `with` block."""
        self._chores.append(chore)
        self.offer(self._do_chores)

    def _do_chores(self) -> None:
        while not self.faults:
            try:
                chore = self._chores.popleft()
            except IndexError:
                return
            chore()

    def _attempt(self, task: Callable[[], Any]) -> None:
        try:
            task()
        except BaseException as fault:
            self.faults.append(fault)

    def _help(self, task: Callable[[], Any]) -> None:
        self._attempt(task)
        self._idle.release()


def each[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on every idle core. Items are drawn one at a time, as they are needed."""
    numbered, drawing = enumerate(items), threading.Lock()
    results: dict[int, Result] = {}

    def work() -> None:
        while not crew.faults:
            with drawing:
                drawn = next(numbered, None)
            if drawn is None:
                return
            crew.offer(work)
            results[drawn[0]] = function(drawn[1])

    with Crew() as crew:
        work()
    return [results[number] for number in range(len(results))]
