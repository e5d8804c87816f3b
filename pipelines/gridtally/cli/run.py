"""Run a pipeline or a job file, and publish its tables."""

import argparse
import shlex
from typing import TYPE_CHECKING, Any

from gridtally.cli.options import add_compute_flags, prepare_engines
from gridtally.cli.printing import complain, progress_bar, querying, say, show
from gridtally.errors import UsageError, counted, located

if TYPE_CHECKING:
    from gridtally.engine.running import Outcome, Run
    from gridtally.store.database import Connection
    from gridtally.store.manifest import Pipeline

EXAMPLES = (
    "gridtally run surface scans/ --set threshold=90",
    "gridtally run bingo games.txt --set cards=deck.csv --set rules=us75",
    "gridtally run job.yaml --dry-run",
)
SOME_REJECTED = 4
_MOST_ROWS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="surface, bingo or a job file")
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="files, folders or patterns")
    parser.add_argument(
        "--set", action="append", default=[], metavar="[PIPELINE.]KEY=VALUE", help="set a parameter to a YAML value"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the stages, the inputs and what would be reused")
    parser.add_argument("--force", action="store_true", help="reuse nothing")
    add_compute_flags(parser)


def execute(options: argparse.Namespace) -> int:
    prepare_engines(options)
    if options.dry_run:
        return _preview(options)
    from gridtally.engine.launching import run

    with progress_bar() as progress:
        record = run(
            options.target,
            options.inputs,
            options.out,
            _params(options.set),
            force=options.force,
            threads=options.threads,
            scheduler=options.scheduler,
            progress=progress,
        )
    for outcome in record.pipelines.values():
        for name, cause in outcome.rejected.items():
            complain(located(name, cause))
    _summarise(record)
    return SOME_REJECTED if record.status == "partial" else 0


def _params(settings: list[str]) -> dict[str, Any]:
    from gridtally.kit import plainyaml

    params = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or key in params:
            raise UsageError(f"--set {setting}: " + (f"`{key}` is set twice" if equals else "must be KEY=VALUE"))
        params[key] = plainyaml.parse(value, f"--set {key}")
    return params


def _preview(options: argparse.Namespace) -> int:
    from gridtally.engine import jobs, requests, running
    from gridtally.engine.means import Means, thread_count

    job = jobs.of(requests.read(options.target, options.inputs, _params(options.set), options.out))
    for prepared, kept in running.preview(job, Means(thread_count(options.threads)), force=options.force):
        say(f"{prepared.pipeline.name}: stages")
        for stage in prepared.pipeline.stages:
            when = (
                "view" if stage.view else {"lookup": "lookup", "input": "per input", "all": "all inputs"}[stage.phase]
            )
            needs = f" <- {', '.join(stage.needs)}" if stage.needs else ""
            say(f"  {stage.kind:7}{when:11}{', '.join(stage.tables)}{needs}")
        inputs, pending = prepared.inputs, {item.name for item in kept.pending}
        say(
            f"{prepared.pipeline.name}: {counted(len(inputs), 'input')}; would compute {len(pending):,}"
            f"{_reasons(kept.reasons)}, reuse {len(inputs) - len(pending):,} and drop {kept.dropped:,}"
        )
        for item in sorted(inputs, key=lambda item: item.name not in pending)[:_MOST_ROWS]:
            say(f"  {'compute' if item.name in pending else 'reuse':8}{item.name}")
        if len(inputs) > _MOST_ROWS:
            say(f"  and {len(inputs) - _MOST_ROWS:,} more")
    return 0


def _summarise(record: Run) -> None:
    from gridtally.store import binding
    from gridtally.store.database import shared_database
    from gridtally.store.folder import Store

    store = Store.at(record.out)
    pipelines = store.manifest(record.run)["pipelines"]
    out = "" if str(record.out) == "out" else f" --out {shlex.quote(str(record.out))}"
    for name, outcome in record.pipelines.items():
        say(f"{name}: {_counts(outcome)}")
        for table, columns in pipelines[name]["show"].items():
            with querying(), shared_database().cursor() as cursor:
                binding.bind_bare(cursor, store, pipelines[name], table)
                if _show(cursor, pipelines[name], table, columns):
                    say(f"All rows: gridtally sql{out} 'from {name}.{table}'")
    say(f"Published run {record.run} in {record.out} ({record.seconds:.2f} s)")


def _counts(outcome: Outcome) -> str:
    total = outcome.computed + outcome.reused + len(outcome.rejected)
    text = f"{counted(total, 'input')}: {outcome.computed:,} computed, {outcome.reused:,} reused"
    if outcome.rejected:
        text += f", {len(outcome.rejected):,} rejected"
    if outcome.last_run and outcome.reasons:
        text += f"; not reused{_reasons(outcome.reasons)}"
    if outcome.dropped:
        text += f"; {outcome.dropped:,} dropped, which run {outcome.last_run} still has"
    return text


def _reasons(reasons: dict[str, int]) -> str:
    return f" ({'; '.join(f'{reason}: {count:,}' for reason, count in reasons.items())})" if reasons else ""


def _show(connection: Connection, pipeline: Pipeline, table: str, wanted: list[str]) -> bool:
    """Prints the table or, if it is long, the range of its numbers. Returns whether it was long."""
    from gridtally.store.database import name

    relation = connection.sql(f"from {name(table)}")
    kinds = dict(zip(relation.columns, relation.types, strict=True))
    columns = [column for column in wanted if column in kinds] or list(kinds)
    described = pipeline["tables"].get(table)
    rows = described["rows"] if described else None
    if rows is None:
        rows = relation.shape[0]
    if rows <= _MOST_ROWS:
        order = "" if described and not described["per_input"] else " order by all"
        show(connection, f"select {', '.join(map(name, columns))} from {name(table)}{order}")
        return False
    numbers = [name(column) for column in columns if kinds[column].id in ("bigint", "double", "decimal")]
    ranges = "".join(f", unnest(quantile_disc({number}, [0, 0.5, 1])) as {number}" for number in numbers)
    show(connection, f"""select unnest(['least', 'median', 'most']) as "{rows:,} rows"{ranges} from {name(table)}""")
    return True
