"""A run, from the call to the published manifest."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from gridtally.engine import discovery, executors, jobs, reuse
from gridtally.engine.computing import Computation, Prepared
from gridtally.engine.means import Means
from gridtally.engine.model import Job
from gridtally.engine.requests import Call
from gridtally.errors import GridtallyError, RunFailed, UsageError
from gridtally.kit import cores
from gridtally.store import binding, disk, output, pruning, publishing
from gridtally.store.database import name, new_connection, shared_database
from gridtally.store.folder import Store
from gridtally.store.manifest import FORMAT, Manifest


@dataclass(frozen=True)
class Outcome:
    """What a run did with one pipeline's inputs."""

    computed: int
    reused: int
    rejected: dict[str, str]  # the cause, by input
    reasons: dict[str, int]  # why inputs were not reused, with their number
    dropped: int  # inputs of the pipeline's last run that this one lacks
    last_run: int | None  # the run that still has them


@dataclass(frozen=True)
class Run:
    run: int
    status: str  # "ok", or "partial" if inputs were rejected
    out: Path
    seconds: float
    pipelines: dict[str, Outcome]

    @property
    def rejected(self) -> dict[str, str]:
        """The cause of each rejection, by input, over all pipelines."""
        return {name: cause for outcome in self.pipelines.values() for name, cause in outcome.rejected.items()}


def run(call: Call, means: Means, *, force: bool) -> Run:
    started = time.time()
    job = jobs.of(call)
    store = Store.at(job.out)
    try:
        prepared = _prepare(job, store)
    except RunFailed:
        with _attempt(store, job, started):
            raise

    with _attempt(store, job, started) as (manifest, scratch), ExitStack() as drafts:
        outcomes = {}
        with executors.start(means, scratch) as executor:
            for one in prepared:
                last = manifest["pipelines"].get(one.pipeline.name)
                computation = Computation(one, store, scratch.name, executor, means)
                kept = computation.decide(last, force=force)
                computed = computation.run_batches(kept.pending, executor.batches_at_least)
                record, index = computation.finish(manifest["run"], computed, kept, last)
                manifest["pipelines"][one.pipeline.name] = record
                manifest["versions"] |= record["versions"]
                outcomes[one.pipeline.name] = Outcome(
                    computed=record["counts"]["computed"],
                    reused=record["counts"]["reused"],
                    rejected=dict(index.filter(pl.col("status") == "rejected").select("input", "error").iter_rows()),
                    reasons=dict(kept.reasons),
                    dropped=kept.dropped,
                    last_run=last["run"] if last else None,
                )
        exports = _draft_exports(job, store, manifest, drafts, means.threads)
        manifest["status"] = "partial" if any(outcome.rejected for outcome in outcomes.values()) else "ok"
        manifest["seconds"] = round(time.time() - started, 3)
        publishing.publish(store, manifest, scratch, shared_database())
        for draft, path in exports:
            disk.rename(draft, path)
    return Run(manifest["run"], manifest["status"], job.out, manifest["seconds"], outcomes)


def preview(job: Job, means: Means, *, force: bool) -> Iterator[tuple[Prepared, reuse.Reuse]]:
    """What a run would compute and reuse. It writes nothing."""
    store = Store.at(job.out)
    latest = store.latest()
    for one in _prepare(job, store):
        with cores.limit(means.threads):
            computation = Computation(one, store, "", executors.Local(means), means)
            kept = computation.decide(latest["pipelines"].get(one.pipeline.name) if latest else None, force=force)
        yield one, kept


def _prepare(job: Job, store: Store) -> list[Prepared]:
    latest = store.latest()
    held = {name.lower(): name for name in latest["pipelines"]} if latest else {}
    for pipeline in job.pipelines:
        if (other := held.get(pipeline.name.lower(), pipeline.name)) != pipeline.name:
            raise UsageError(f"the store has a pipeline `{other}`, which SQL cannot tell from `{pipeline.name}`")
        for path in pipeline.exports.values():
            store.refuse_inside(path)
            if path.is_dir():
                raise UsageError(f"{pipeline.name}: cannot export to {path}, which is a folder")
    found = [discovery.find(pipeline) for pipeline in job.pipelines]
    return [Prepared.of(pipeline, inputs) for pipeline, inputs in zip(job.pipelines, found, strict=True)]


@contextmanager
def _attempt(store: Store, job: Job, started: float) -> Iterator[tuple[Manifest, Path]]:
    """Holds the store for one run. Whatever happens, the run is either published or listed as failed."""
    try:
        with store.writing():
            pruning.sweep_scratch(store)
            latest = store.latest()
            manifest = Manifest(
                format=FORMAT,
                run=max(store.history(), default=0) + 1,
                started=datetime.fromtimestamp(started, UTC).isoformat(timespec="milliseconds"),
                seconds=0.0,
                status="failed",
                error=None,
                job=job.name,
                versions=reuse.versions(),
                pipelines=latest["pipelines"] if latest else {},
            )
            with store.scratch() as scratch:
                try:
                    yield manifest, scratch
                except BaseException as fault:
                    if manifest["run"] in store.history():
                        raise _after_publishing(manifest, fault) from fault
                    pruning.discard_attempts(store, scratch.name, None)
                    manifest |= {"status": "failed", "error": str(fault) or "interrupted", "pipelines": {}}
                    manifest["seconds"] = round(time.time() - started, 3)
                    publishing.record_failure(store, manifest, scratch, shared_database())
                    raise
                with suppress(OSError):
                    pruning.discard_attempts(store, scratch.name, manifest)
    except (OSError, duckdb.Error) as error:
        raise RunFailed(f"cannot write the run, so nothing was published: {error}") from error


def _after_publishing(manifest: Manifest, fault: BaseException) -> BaseException:
    if not isinstance(fault, OSError):
        return fault
    return GridtallyError(f"run {manifest['run']} is published, but its catalog or exports may be stale: {fault}")


def _draft_exports(
    job: Job, store: Store, manifest: Manifest, drafts: ExitStack, threads: int
) -> list[tuple[Path, Path]]:
    """Writes each export under a hidden name, so that a failure comes before publishing."""
    exports = [(pipeline.name, *export) for pipeline in job.pipelines for export in pipeline.exports.items()]
    if not exports:
        return []
    written = []
    with new_connection(threads) as connection:
        connection.execute(binding.script(store, manifest))
        for schema, table, path in exports:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts.enter_context(disk.draft_of(path))
            described = manifest["pipelines"][schema]["tables"].get(table)
            order = " order by all" if not described or described["per_input"] else ""  # batches end in any order
            output.write(connection, f"from {name(schema)}.{name(table)}{order}", path.suffix.lower()[1:], draft)
            disk.sync(draft)
            written.append((draft, path))
    return written
