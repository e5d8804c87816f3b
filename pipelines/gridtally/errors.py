"""What can go wrong, by the exit status that it earns."""

from collections.abc import Iterable


class GridtallyError(Exception):
    """A fault with a message for the user, shown without a traceback."""

    exit_status = 1


class RunFailed(GridtallyError):
    """A stage, an expectation, a write or every input failed. Nothing was published."""


class ClusterFailed(RunFailed):
    """The Dask cluster cannot be reached, or cannot do the work."""


class UsageError(GridtallyError):
    """The call, query or configuration is wrong. Nothing ran."""

    exit_status = 2


class StoreBusy(GridtallyError):
    """Another process is writing to the store."""

    exit_status = 3


class BadInput(ValueError):
    """Why one input file cannot be used."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause if line is None else f"line {line}: {cause}")
        self.cause, self.line = cause, line


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def located(name: str, error: str) -> str:
    """`name: cause`, or `name, line 3: cause`."""
    return f"{name}{',' if error.startswith('line ') else ':'} {error}"


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Names a word that is not among the known ones, with the nearest of them."""
    from difflib import get_close_matches

    choices = sorted(known)
    if near := get_close_matches(str(name), choices, 1):
        return f"unknown {what} `{name}`; did you mean `{near[0]}`?"
    return f"unknown {what} `{name}`; " + (f"choose from {', '.join(choices)}" if choices else "there are none")


def replacing(names: Iterable[str]) -> str:
    """A hint for a fault in built-in stages that read a user's table, which may have taken its name by accident."""
    return "".join(
        f"\nThe stage `{name}` replaces a built-in table; if that is not meant, rename it." for name in names
    )


def missing_extra(error: ModuleNotFoundError, extra: str) -> str:
    return f"needs {error.name}, from the `{extra}` extra: run `pip install '.[{extra}]'` in gridtally's checkout"
