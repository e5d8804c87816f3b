"""Reproducible batch pipelines for voxel surfaces and bingo games.

The engines are imported on first use, so that `gridtally --help` stays quick and thread limits can be set first.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridtally.errors import BadInput, GridtallyError, RunFailed, StoreBusy, UsageError

if TYPE_CHECKING:
    from gridtally.engine.launching import run, verify
    from gridtally.store.binding import connect

__version__ = "0.1.0"
__all__ = ["BadInput", "GridtallyError", "RunFailed", "StoreBusy", "UsageError", "connect", "run", "verify"]

_HOMES = {"run": "engine.launching", "verify": "engine.launching", "connect": "store.binding"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gridtally' has no attribute {name!r}")
    return getattr(import_module(f"gridtally.{_HOMES[name]}"), name)
