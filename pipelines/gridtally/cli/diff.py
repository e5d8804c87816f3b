"""Name what differs between two runs."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gridtally.cli.options import positive
from gridtally.cli.printing import querying, say, show

if TYPE_CHECKING:
    from gridtally.engine.comparing import Comparison

EXAMPLES = ("gridtally diff 1 2",)
_MOST_ROWS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=positive, metavar="A", help="a run's number")
    parser.add_argument("new", type=positive, metavar="B", help="another run's number")


def execute(options: argparse.Namespace) -> int:
    from gridtally.engine.comparing import Comparison
    from gridtally.store.folder import Store

    store = Store.existing(options.out)
    runs = {"old": options.old, "new": options.new}
    old, new = (store.manifest(run)["pipelines"] for run in runs.values())
    differs = False
    for name in new | old:
        if name not in old or name not in new:
            say(f"{name}: only in run {runs['old' if name in old else 'new']}")
            differs = True
            continue
        with querying():
            comparison = Comparison(store, old[name], store, new[name], None)
            for line in _causes(comparison):
                say(f"{name}: {line}")
                differs = True
            differs |= _show_rows(name, comparison, runs)
    if not differs:
        say(f"Runs {options.old} and {options.new} have the same inputs, parameters, code, versions and rows")
    return int(differs)


def _causes(comparison: Comparison) -> Iterator[str]:
    from gridtally.engine import comparing, reuse

    old, new = comparison.old, comparison.new
    before, after = (
        dict(comparison.connection.sql(f"select input, coalesce(sha256, '') from {side}.inputs order by 1").fetchall())
        for side in ("old", "new")
    )
    for name in reuse.changes(before, after):
        yield f"input {'added' if name not in before else 'changed' if name in after else 'removed'}: {name}"
    yield from (f"parameter {line}" for line in comparing.changed_values(old["params"], new["params"]))
    yield from (f"the file of {key} changed" for key in reuse.changes(old["named_files"], new["named_files"]))
    for stage in comparing.changed_code(old, new):
        yield "\n    ".join([f"the code of stage {stage} changed", *comparing.code_lines(old, new, stage)])
    yield from (f"version of {line}" for line in comparing.changed_values(old["versions"], new["versions"]))


def _show_rows(name: str, comparison: Comparison, runs: dict[str, int]) -> bool:
    """Prints the first rows that differ in each table with a digest. Returns whether there are any."""
    from gridtally.engine.comparing import listed

    differs = False
    for table, described in comparison.new["tables"].items():
        if not described["digest"] or table not in comparison.old["tables"]:
            continue
        if difference := comparison.difference(table):
            differs = True
            inputs = f" for {listed(difference.inputs)}" if difference.inputs else ""
            say(f"{name}: table {table} {'has other columns' if difference.columns_differ else 'differs' + inputs}")
            if not difference.columns_differ:
                sides = [
                    f'select {run} as "only in run", * from '
                    f"({comparison.rows_only_in(side, table, difference.inputs[:_MOST_ROWS])})"
                    for side, run in runs.items()
                ]
                show(
                    comparison.connection,
                    f'from ({" union all ".join(sides)}) order by columns(* exclude ("only in run")), 1',
                    rows=_MOST_ROWS,
                )
    return differs
