"""Helper processes for jobs of many small files, where opening each file would keep threads waiting for the GIL.

A helper is a fresh interpreter, since polars does not survive a fork. This module imports no engine, so helpers can
be started first and import theirs on other cores while the caller does. They end when the caller does, by any means.
"""

import os
import pickle
import queue
import select
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from gridtally.errors import GridtallyError, RunFailed

INPUTS_PER_HELPER = 1000  # fewer are done before a helper has earned its start
_PATIENCE_MS = 100
_START = "import sys; sys.path[:] = sys.argv[3:]; from gridtally.engine.helpers import serve; serve(*sys.argv[1:3])"


class Helper:
    def __init__(self) -> None:
        (their_orders, orders), (answers, their_answers) = os.pipe(), os.pipe()
        self._orders, self._answers = os.fdopen(orders, "wb"), os.fdopen(answers, "rb")
        self._ready = False
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(their_orders), str(their_answers), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=(their_orders, their_answers),
                env=os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the caller to handle
            )
        finally:
            os.close(their_orders)
            os.close(their_answers)

    def is_ready(self) -> bool:
        """Waits a moment for a helper that is still importing."""
        if not self._ready:
            poll = select.poll()
            poll.register(self._answers, select.POLLIN)
            self._ready = bool(poll.poll(_PATIENCE_MS) and self._answers.read(1))
        return self._ready

    def work(self, order: bytes, batch: bytes) -> Any:
        try:
            _send(self._orders, (order, batch))
            result = pickle.load(self._answers)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            raise RunFailed("a helper process died; if memory is short, use fewer `--threads`") from None
        if isinstance(result, BaseException):
            raise result
        return result

    def stop(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.stop()
        self._process.wait()
        for pipe in (self._orders, self._answers):
            with suppress(BrokenPipeError):
                pipe.close()


@contextmanager
def started(inputs: int, threads: int) -> Iterator[list[Helper]]:
    """As many helpers as so many inputs call for. The caller keeps one core."""
    helpers = []
    with ExitStack() as stack:
        for _ in range(min(inputs // INPUTS_PER_HELPER, threads - 1)):
            helpers.append(Helper())
            stack.callback(helpers[-1].close)
        yield helpers


def serve(orders: str, answers: str) -> None:
    """A helper's whole life."""
    from gridtally.engine import warming

    waiting: queue.SimpleQueue[tuple[bytes, bytes]] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError), os.fdopen(int(orders), "rb") as pipe:
            while True:
                waiting.put(pickle.load(pipe))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    warming.tune_process()
    warming.import_engines()
    from gridtally.engine.worker import run_batch, unpacked

    with suppress(BrokenPipeError), os.fdopen(int(answers), "wb") as pipe:
        pipe.write(b"!")
        pipe.flush()
        while True:
            order, batch = waiting.get()
            try:
                result = run_batch(order, unpacked(batch))
            except (GridtallyError, OSError, MemoryError) as fault:
                result = fault
            sys.stdout.flush()
            _send(pipe, result)


def _send(pipe: BinaryIO, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
