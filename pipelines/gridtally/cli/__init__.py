"""The `gridtally` command. Each command's module imports its engine only when it runs."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from gridtally import __version__
from gridtally.cli import diff, prune, report, run, runs, schedule, sql, tables, verify
from gridtally.cli.printing import complain
from gridtally.engine import warming
from gridtally.errors import GridtallyError

COMMANDS = (run, sql, tables, runs, verify, diff, prune, schedule, report)
_INTERRUPTED, _PIPE_CLOSED = 128 + signal.SIGINT, 128 + signal.SIGPIPE


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="gridtally",
        description="Batch pipelines for voxel surfaces and bingo games, with tables that you can query and reproduce.",
        epilog="example: gridtally run surface scans/ && gridtally sql 'from surface.results'",
    )
    top.add_argument("--version", action="version", version=f"gridtally {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        one = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=module.__doc__,
            description=module.__doc__,
            epilog="examples:\n" + "\n".join(f"  {example}" for example in module.EXAMPLES),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        own_default = module in (run, schedule)
        one.add_argument(
            "--out",
            metavar="DIR",
            default=None if own_default else "out",
            help=f"the store (default: {"the job's `out:`, else " * own_default}out)",
        )
        module.add_arguments(one)
        one.set_defaults(execute=module.execute)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    try:
        try:
            options = parser().parse_args(arguments)
            status: int = options.execute(options)
        finally:
            sys.stdout.flush()
    except SystemExit as end:  # from argparse
        return int(end.code or 0)
    except GridtallyError as error:
        complain(f"gridtally: {error}")
        return error.exit_status
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (OSError, MemoryError) as error:
        complain(f"gridtally: {str(error) or 'out of memory'}")
        return 1
    except KeyboardInterrupt:
        complain("gridtally: interrupted")
        return _INTERRUPTED
    return status


def command() -> NoReturn:
    """The process's entry point. It sets what must be set before the engines are imported."""
    warming.tune_process()
    status = 1

    @atexit.register  # the first to be registered is the last to run
    def leave() -> None:
        """Taking the engines apart would take longer than many a query. But a user's stage may have files open."""
        if not any(module.startswith(warming.USER_CODE) for module in sys.modules):
            os._exit(status)

    status = main()
    if status in (_INTERRUPTED, _PIPE_CLOSED):
        os._exit(status)  # helpers may still be inside an engine, or stdout may be gone
    gc.freeze()
    sys.exit(status)
