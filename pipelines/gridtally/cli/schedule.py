"""Print a crontab line that runs a job and verifies it."""

import argparse
import os
import re
import shlex
import sys

from gridtally.cli.run import SOME_REJECTED
from gridtally.errors import UsageError

EXAMPLES = (
    "gridtally schedule job.yaml --cron '0 3 * * *'",
    "(crontab -l; gridtally schedule job.yaml --cron @daily) | crontab -",
)
_NICKNAMES = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually", "@reboot")
_FIELDS = {
    "minute": (range(60), ""),
    "hour": (range(24), ""),
    "day": (range(1, 32), ""),
    "month": (range(1, 13), "jan feb mar apr may jun jul aug sep oct nov dec"),
    "weekday": (range(8), "sun mon tue wed thu fri sat"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB", help="a job file")
    parser.add_argument("--cron", required=True, metavar="EXPR", help="minute hour day month weekday, or say @daily")


def execute(options: argparse.Namespace) -> int:
    from gridtally.engine import jobs, requests
    from gridtally.store.folder import Store

    when = _checked(options.cron)
    if not os.path.isfile(options.job):
        raise UsageError(f"{options.job}: no such job file; a schedule needs one, as it holds the inputs")
    path = os.path.abspath(options.job)
    out = ["--out", str(Store.at(jobs.of(requests.read(path, [], {}, options.out)).out).root)]
    program = [sys.executable, "-P", "-m", "gridtally"]  # cron's PATH holds no virtual environment
    run, verify = shlex.join([*program, "run", path, *out]), shlex.join([*program, "verify", *out])
    command = f"cd {shlex.quote(os.getcwd())} && {{ {run} || [ $? -eq {SOME_REJECTED} ]; }} && {verify}"
    if "\n" in command or "\\" in command:
        raise UsageError("a crontab line cannot hold a path with a line break or a backslash")
    print(when, command.replace("%", r"\%"))  # cron would read a bare % as a line break
    return 0


def _checked(expression: str) -> str:
    fields = expression.split()
    if len(fields) == 1 and fields[0] in _NICKNAMES:
        return fields[0]
    if len(fields) != len(_FIELDS):
        raise UsageError(f"--cron needs five fields ({' '.join(_FIELDS)}) or one of {', '.join(_NICKNAMES)}")
    for field, (meaning, (numbers, names)) in zip(fields, _FIELDS.items(), strict=True):
        value = f"(?:0?(?:{'|'.join([*map(str, numbers), *names.split()])}))"
        item = rf"(?:(?:\*|{value}-{value})(?:/[1-9][0-9]*)?|{value})"
        if not re.fullmatch(f"{item}(?:,{item})*", field, re.IGNORECASE):
            raise UsageError(f"--cron: `{field}` is no {meaning}, which runs from {numbers[0]} to {numbers[-1]}")
    return " ".join(fields)
