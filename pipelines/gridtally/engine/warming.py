"""Starting a process quickly. On a small job, importing the engines is most of the time."""

import gc
import os
import signal
import threading
from importlib import import_module

USER_CODE = "stages_"  # how the names of the modules made from users' files start
_SELDOM = 1_000_000


def tune_process() -> None:
    """For gridtally's own processes, before any engine is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices
    gc.set_threshold(_SELDOM)  # importing the engines makes many objects and no garbage


def import_engines() -> None:
    """Opening a database needs no GIL, so another core does that while polars is imported."""
    from gridtally.store.database import shared_database

    threading.Thread(target=shared_database).start()
    import_module("gridtally.engine.batches")
    signal.siginterrupt(signal.SIGINT, True)  # Python's default, which polars undoes: Ctrl-C would not end a wait
    if gc.get_threshold()[0] == _SELDOM:
        gc.freeze()  # so the collection after each batch has little to look at
