"""Computing one pipeline into a store, for a run or for a verification. Nothing is published here."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from gridtally.engine import batches, reuse
from gridtally.engine.discovery import Input
from gridtally.engine.executors import Executor
from gridtally.engine.means import Means
from gridtally.engine.model import Pipeline
from gridtally.engine.workspace import Frames, Workspace, query_of
from gridtally.errors import RunFailed, located
from gridtally.store import binding, digests, manifest, parts
from gridtally.store.database import new_connection, without_files
from gridtally.store.folder import Store
from gridtally.store.manifest import INDEX

_MOST_CAUSES = 100


@dataclass
class Prepared:
    """A pipeline with its inputs found and its lookups computed: all that can be checked before any work."""

    pipeline: Pipeline
    inputs: list[Input]
    lookups: Frames
    named_files: dict[str, str]
    recipe: dict[str, str]
    seconds: dict[str, float]

    @staticmethod
    def of(pipeline: Pipeline, inputs: list[Input]) -> Prepared:
        files = reuse.named_files(pipeline)
        workspace = Workspace(pipeline, {})
        for stage in pipeline.during("lookup"):
            workspace.run(stage)
        recipe = reuse.recipe(pipeline, files, workspace.frames)
        return Prepared(pipeline, inputs, workspace.frames, files, recipe, workspace.seconds)


@dataclass
class Computation:
    prepared: Prepared
    store: Store
    prefix: str
    executor: Executor
    means: Means

    def decide(self, last: manifest.Pipeline | None, *, force: bool) -> reuse.Reuse:
        def hashes(inputs: list[Input]) -> list[str | None]:
            plan = batches.plan(inputs, self.executor.batches_at_least)
            found = self.executor.map(batches.hash_batch, None, plan, self._counter("hashing", inputs))
            names = (item.name for batch in plan for item in batch)
            by_name = dict(zip(names, (sha256 for batch in found for sha256 in batch), strict=True))
            return [by_name[item.name] for item in inputs]

        return reuse.decide(self.store, last, self.prepared.inputs, self.prepared.recipe, hashes, force=force)

    def run_batches(self, inputs: list[Input], at_least: int) -> list[batches.Computed]:
        order = batches.Order(self.prepared.pipeline, self.prepared.lookups, self.store, self.prefix)
        plan = batches.plan(inputs, at_least)
        found = self.executor.map(batches.compute, order, plan, self._counter("computing", inputs))
        return [record for records in found for record in records]

    def finish(
        self, run: int, computed: list[batches.Computed], kept: reuse.Reuse, last: manifest.Pipeline | None
    ) -> tuple[manifest.Pipeline, pl.DataFrame]:
        """Joins new parts to reused ones, runs the stages that see all inputs, and gives the record and the index."""
        pipeline = self.prepared.pipeline
        index = index_of(computed, kept)
        self._require_a_good_input(index)
        new_parts = [record.part for record in computed if record.part]
        columns = self._columns(computed, kept, last)
        older, index = parts.compact(self.store, self.prefix, kept.parts, index)
        shared = parts.new_part(self.store, self.prefix)
        parts.write_table(self.store, shared, INDEX, index)
        seconds = [*self.prepared.seconds.items(), *(spent for record in computed for spent in record.seconds)]
        record = manifest.Pipeline(
            run=run,
            request=pipeline.request,
            store_folder=str(self.store.root),
            params=pipeline.params,
            recipe=self.prepared.recipe,
            named_files=self.prepared.named_files,
            versions=reuse.versions() | reuse.reader_versions(index["readers"].unique()),
            stages={},
            tables=_describe_tables(pipeline, columns, index),
            show=pipeline.show,
            parts=older + new_parts,
            shared=shared,
            counts=dict.fromkeys(("computed", "reused", "rejected"), 0) | dict(index["status"].value_counts().rows()),
        )
        seconds += self._run_overall(record).items()
        parts.seal(self.store, shared)
        record["stages"] = _describe_stages(pipeline, seconds)
        if changed := reuse.changes(self.prepared.named_files, reuse.named_files(pipeline)):
            raise RunFailed(f"{pipeline.name}: the file of {changed[0]} changed during the run; run again")
        return record, index

    def _counter(self, what: str, inputs: list[Input]) -> Callable[[list[Input]], None]:
        label, sizes = f"{self.prepared.pipeline.name}: {what}", []

        def done(batch: list[Input]) -> None:
            sizes.append(len(batch))
            self.means.progress(label, sum(sizes), len(inputs))

        done([])
        return done

    def _require_a_good_input(self, index: pl.DataFrame) -> None:
        if index["part"].null_count() == index.height:
            causes = [located(*row) for row in index.select("input", "error").head(_MOST_CAUSES).iter_rows()]
            if index.height > _MOST_CAUSES:
                causes.append(f"and {index.height - _MOST_CAUSES:,} more")
            raise RunFailed(os.linesep.join([f"{self.prepared.pipeline.name}: every input was rejected:", *causes]))

    def _columns(
        self, computed: list[batches.Computed], kept: reuse.Reuse, last: manifest.Pipeline | None
    ) -> dict[str, dict[str, str]]:
        """Each per-input table's one schema. A part without rows has no say, as its types may be guesses."""
        described = [(record.part, record.columns) for record in computed if record.part]
        if last:
            stored = {name: table["columns"] for name, table in last["tables"].items()}
            described = [(part, stored) for part in kept.parts] + described
        columns = {}
        for table in described[0][0]["files"]:
            schemas = [schemas[table] for part, schemas in described if part["files"][table]["rows"]]
            columns[table] = next(iter(schemas), described[0][1][table])
            if other := next((one for one in schemas if list(one.items()) != list(columns[table].items())), None):
                raise RunFailed(
                    f"{self.prepared.pipeline.name}: `{table}` has the columns {columns[table]} for some inputs and "
                    f"{other} for others; make its stage give the same columns and types for all"
                )
        return columns

    def _run_overall(self, record: manifest.Pipeline) -> dict[str, float]:
        """Stores the lookups, then computes and stores the stages that see all inputs."""
        pipeline = self.prepared.pipeline

        def note(table: str, frame: pl.DataFrame, *, digest: bool) -> None:
            record["tables"][table]["columns"] = {column: str(kind) for column, kind in frame.schema.items()}
            if digest:
                record["tables"][table] |= {"rows": frame.height, "digest": digests.of_frame(frame)}

        def keep(frames: Frames, *, digest: bool) -> None:
            for table, frame in frames.items():
                parts.write_table(self.store, record["shared"], table, frame)
                note(table, frame, digest=digest)

        for stage in pipeline.during("lookup"):
            keep({table: self.prepared.lookups[table] for table in stage.tables}, digest=stage.digest)
        if all(stage.built_in and stage.phase != "all" for stage in pipeline.stages):
            return {}
        tables = [INDEX, *(table for stage in pipeline.during("input") for table in stage.tables)]
        stored = {table: binding.query(self.store, record, table) for table in tables}
        with new_connection(self.means.threads) as database, new_connection(1) as for_views:
            without_files(for_views, self.store.parts)  # a view of another file would change after it is published
            workspace = Workspace(pipeline, self.prepared.lookups, stored=stored, database=database)
            for stage in pipeline.stages:
                if stage.view:
                    workspace.check_view(stage, for_views)
                    if stage.digest:
                        note(stage.name, workspace.whole_view(stage), digest=True)
                elif stage.phase == "all":
                    keep(workspace.run(stage), digest=stage.digest)
        return workspace.seconds


def index_of(computed: list[batches.Computed], kept: reuse.Reuse | None = None) -> pl.DataFrame:
    frames = [record.index for record in computed]
    if kept and kept.index is not None:
        frames.append(kept.index)
    return pl.concat(frames, how="diagonal").sort("input")


def _describe_tables(
    pipeline: Pipeline, columns: dict[str, dict[str, str]], index: pl.DataFrame
) -> dict[str, manifest.Table]:
    tables = {}
    for stage in pipeline.stages:
        for table, about in stage.tables.items():
            digested = f"digest:{table}" in index.columns
            tables[table] = manifest.Table(
                stage=stage.name,
                about=about,
                per_input=stage.phase == "input",
                view=query_of(stage) if stage.view else None,
                needs=list(stage.needs),
                columns=columns.get(table, {}),
                rows=int(index[f"rows:{table}"].sum()) if digested else None,
                digest=digests.of_table(columns[table], index["input"], index[f"digest:{table}"]) if digested else None,
            )
    return tables


def _describe_stages(pipeline: Pipeline, seconds: list[tuple[str, float]]) -> dict[str, manifest.Stage]:
    return {
        stage.name: manifest.Stage(
            kind=stage.kind,
            scope=stage.phase,
            needs=list(stage.needs),
            code=stage.code.sources or ({stage.code.module: stage.code.function} if stage.code.module else {}),
            code_digest=stage.code.digest,
            seconds=round(sum(spent for name, spent in seconds if name == stage.name), 6),
        )
        for stage in pipeline.stages
    }
