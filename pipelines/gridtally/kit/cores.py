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
from functools import partial
from typing import Any

type Task = Callable[[], Any]


class _Budget:
    """The idle cores, and the crews that would like one."""

    def __init__(self, idle: int) -> None:
        self.idle = idle
        self.wishes: dict[Crew, Task] = {}
        self.lock = threading.Lock()
        self.interrupted = False

    def add(self, cores: int) -> None:
        """Idle cores go to the latest wishes, as the earlier ones wait for those."""
        with self.lock:
            self.idle += cores
            while self.idle > 0 and self.wishes:
                crew, task = self.wishes.popitem()
                self.idle -= 1
                crew.start(task)


_budget: ContextVar[_Budget] = ContextVar("budget")


def available() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def limit(threads: int) -> Iterator[None]:
    """Lets the code within use this many cores. Outside it, everything runs on the calling thread."""
    with _budget.set(_Budget(threads - 1)):
        yield


class Crew:
    """Helper threads that end with the `with` block, which raises the first fault of any of them."""

    def __init__(self) -> None:
        self.faults: list[BaseException] = []
        self._budget, self._context = _budget.get(_Budget(0)), copy_context()
        self._threads: list[threading.Thread] = []
        self._busy = 0  # how many of them hold a core
        self._chores: deque[Task] = deque()
        self._ending = False

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, _kind: object, fault: BaseException | None, _trace: object) -> None:
        if fault:
            self.faults.append(fault)
        self._attempt(self._do_chores)
        with self._budget.lock:
            self._ending = True
            self._budget.wishes.pop(self, None)
            must_wait = self._busy > 0
        if isinstance(fault, KeyboardInterrupt):  # nobody waits, and every crew stops before its next item
            self._budget.interrupted = True
            return
        if must_wait:  # meanwhile its core is free for the helpers' own helpers
            self._budget.add(1)
        try:
            for helper in self._threads:
                helper.join()
        except KeyboardInterrupt:
            self._budget.interrupted = True
            raise
        if self.faults and not fault:
            raise self.faults[0]

    def goes_on(self) -> bool:
        if self._budget.interrupted:
            raise KeyboardInterrupt
        return not self.faults

    def offer(self, task: Task) -> None:
        """Starts the task as soon as a core is idle, unless another is offered or the block ends first."""
        with self._budget.lock:
            if not self._ending:
                self._budget.wishes[self] = task
        self._budget.add(0)

    def later(self, chore: Task) -> None:
        """Leaves work that nothing waits for to an idle core, or else to the end of the `with` block."""
        self._chores.append(chore)
        self.offer(self._do_chores)

    def aside(self, task: Task) -> None:
        """Starts a task that needs no core of its own, as it mostly waits."""
        self._spawn(lambda: self._attempt(task))

    def start(self, task: Task) -> None:
        """Runs the task on a core that the budget has granted. The budget's lock is held."""

        def work() -> None:
            self._attempt(task)
            with self._budget.lock:
                self._busy -= 1
                is_awaited = self._ending and not self._busy
            if not is_awaited:  # the last helper's core goes to the thread that waits for it
                self._budget.add(1)

        self._busy += 1
        self._spawn(work)

    def _spawn(self, target: Task) -> None:
        thread = threading.Thread(target=target, daemon=True, context=self._context.copy())
        thread.start()
        self._threads.append(thread)

    def _do_chores(self) -> None:
        while self.goes_on():
            try:
                chore = self._chores.popleft()
            except IndexError:
                return
            chore()

    def _attempt(self, task: Task) -> None:
        try:
            task()
        except BaseException as fault:
            self.faults.append(fault)


def each[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, on every idle core. Items are drawn one at a time, as they are needed."""
    numbered, drawing = enumerate(items), threading.Lock()
    results: dict[int, Result] = {}

    def work(itself: Callable[[Any], None]) -> None:  # by its name it would form a cycle, which keeps results alive
        while crew.goes_on():
            with drawing:
                drawn = next(numbered, None)
            if drawn is None:
                return
            crew.offer(partial(itself, itself))
            results[drawn[0]] = function(drawn[1])

    with Crew() as crew:
        work(work)
    return [results[number] for number in range(len(results))]
