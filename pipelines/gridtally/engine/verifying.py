"""Proving that a run reproduces: its files are intact, and computing it again from nothing gives the same tables."""

import json
import os
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from gridtally.engine import comparing, discovery, executors, jobs, reuse
from gridtally.engine.comparing import Comparison, listed
from gridtally.engine.computing import Computation, Prepared, index_of
from gridtally.engine.executors import Executor
from gridtally.engine.means import Means
from gridtally.engine.model import Pipeline
from gridtally.engine.requests import inputs_folder
from gridtally.errors import ClusterFailed, GridtallyError, RunFailed, UsageError
from gridtally.store import disk, manifest, parts
from gridtally.store.folder import Store


@dataclass
class Verification:
    run: int
    findings: list[str] = field(default_factory=list)  # why the run does not reproduce
    notes: list[str] = field(default_factory=list)  # what has changed without changing any table
    inputs: int = 0
    tables: int = 0

    @property
    def reproduced(self) -> bool:
        return not self.findings


def verify(store: Store, recorded: manifest.Manifest, means: Means) -> Verification:
    started = time.time()
    verification = Verification(recorded["run"])
    try:
        with store.scratch() as scratch, executors.start(means, scratch) as executor:
            Store(scratch).parts.mkdir()
            for name, pipeline in recorded["pipelines"].items():
                _Check(name, store, pipeline, verification).run(Store(scratch), executor, means)
            if recorded["run"] not in store.history():
                raise GridtallyError(f"run {recorded['run']} was pruned while it was being verified")
            record = {
                "run": verification.run,
                "reproduced": verification.reproduced,
                "verified": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "seconds": round(time.time() - started, 3),
                "findings": verification.findings,
            }
            disk.write(scratch / "record", json.dumps(record).encode())
            disk.rename(scratch / "record", store.verifications / f"{verification.run:06}-{disk.token()}.json")
    except (OSError, duckdb.Error) as error:
        raise RunFailed(f"cannot verify: {error}") from error
    return verification


@dataclass
class _Check:
    """The verification of one pipeline."""

    name: str
    store: Store
    old: manifest.Pipeline
    verification: Verification

    def run(self, scratch: Store, executor: Executor, means: Means) -> None:
        damaged = self._damaged_tables()
        index = parts.read_table(self.store, self.old["shared"], manifest.INDEX)
        if index is None:
            return
        names = index["input"].to_list()
        try:
            pipeline = jobs.resolve(self.name, self._request(names))
            # Another order and another number of batches give each input other neighbours.
            shuffled = [*names[::2], *names[1::2]][::-1]
            folder = str(inputs_folder(pipeline.request))
            inputs = [discovery.describe(name, os.path.join(folder, name)) for name in shuffled]
            computation = Computation(Prepared.of(pipeline, inputs), scratch, "part", executor, means)
            computed = computation.run_batches(inputs, executor.batches_at_least + 1)
            changed_inputs = self._changed_inputs(index, index_of(computed))
            was_reused = pl.col("input").is_in(index.filter(status="reused")["input"].implode())
            for record in computed:  # a stage may read `inputs.status`, which no computation decides
                record.index = record.index.with_columns(
                    status=pl.when(was_reused, status="computed").then(pl.lit("reused")).otherwise("status")
                )
            new, _ = computation.finish(self.old["run"], computed, reuse.Reuse([], Counter()), None)
        except ClusterFailed:
            raise
        except (RunFailed, UsageError) as error:
            self._find(f"cannot be computed again: {error}")
            return
        self.verification.inputs += len(names)
        comparison = Comparison(self.store, self.old, scratch, new, means.threads)
        with comparison.connection:
            self._compare(comparison, pipeline, damaged, changed_inputs)

    def _find(self, finding: str) -> None:
        self.verification.findings.append(f"{self.name}: {finding}")

    def _damaged_tables(self) -> set[str]:
        damaged = set()
        for part in (*self.old["parts"], self.old["shared"]):
            for table, state in parts.damage(self.store, part):
                file = self.store.file(part["name"], table).relative_to(self.store.root)
                self._find(f"the stored file {file} is {state}; `gridtally run --force` writes the tables anew")
                damaged.add(table)
        return damaged

    def _request(self, names: list[str]) -> manifest.Request:
        """The recorded request. If the store has moved and the inputs moved with it, their new place counts."""
        request = self.old["request"]

        def moved(folder: str) -> str:
            return os.path.normpath(self.store.root / os.path.relpath(folder, self.old["store_folder"]))

        def found(folder: str) -> int:
            return sum(Path(folder, name).exists() for name in names[:20])

        base = str(inputs_folder(request))
        job_moved = not request["definition"].get("stages") or Path(moved(request["job_folder"])).is_dir()
        absolute = all(map(os.path.isabs, names[:20])) and Path(request["job_folder"]).is_dir()
        if absolute or not job_moved or found(moved(base)) < max(found(base), 1):
            return request
        return request | {"job_folder": moved(request["job_folder"]), "call_folder": moved(request["call_folder"])}

    def _changed_inputs(self, old: pl.DataFrame, new: pl.DataFrame) -> set[str]:
        both = old.join(new, on="input", suffix="_now", maintain_order="left")
        rejected, rejected_now = pl.col("status") == "rejected", pl.col("status_now") == "rejected"
        same = pl.col("sha256").eq_missing(pl.col("sha256_now"))
        cases = {
            "inputs missing or unreadable": ~same & pl.col("sha256_now").is_null(),
            "inputs changed": ~same & pl.col("sha256_now").is_not_null(),
            "inputs now rejected": same & rejected_now & ~rejected,
            "inputs no longer rejected": same & rejected & ~rejected_now,
        }
        for what, case in cases.items():
            if names := both.filter(case)["input"].to_list():
                self._find(f"{what}: {listed(names)}")
        return set(both.filter(~same)["input"])

    def _compare(self, comparison: Comparison, pipeline: Pipeline, damaged: set[str], changed_inputs: set[str]) -> None:
        new = comparison.new
        code = comparing.changed_code(self.old, new)
        files = reuse.changes(self.old["named_files"], new["named_files"])
        versions = comparing.changed_values(self.old["versions"], new["versions"])
        stages = {stage.name: stage for stage in pipeline.stages}
        for table, described in self.old["tables"].items():
            stage = stages.get(new["tables"][table]["stage"]) if table in new["tables"] else None
            if not described["digest"]:
                # A view follows from its needs and its query. A working table may change with gridtally itself.
                if stage is None or (stage.built_in and stage.name in code):
                    continue
                if described["view"] is not None and (described["view"] == new["tables"][table]["view"] or damaged):
                    continue
            if table in damaged:
                continue
            self.verification.tables += 1
            if stage is None:
                self._find(f"the table `{table}` is no longer computed")
                return
            upstream = {one.name for one in pipeline.upstream([stage])}
            difference = comparison.difference(table)
            if difference and not upstream & {*code, *(key.partition(":")[0] for key in files)}:
                sources = [key for one in upstream - {stage.name} if not stages[one].view for key in stages[one].tables]
                difference = comparison.difference(table, noise=comparison.noise(sources))
            if difference:
                causes = {
                    "changed or missing inputs": bool(changed_inputs)
                    and (not described["per_input"] or changed_inputs >= set(difference.inputs)),
                    f"changed code in {listed([key for key in code if key in upstream])}": bool(upstream & set(code)),
                    f"a changed file ({listed(files)})": any(key.partition(":")[0] in upstream for key in files),
                    f"another library version ({listed(versions)})": bool(versions),
                }
                cause = "; ".join(text for text, holds in causes.items() if holds)
                inputs = f", for {listed(difference.inputs)}" if difference.inputs else ""
                self._find(
                    f"the first stage that differs is `{stage.name}` (table `{table}`"
                    f"{', in its columns' * difference.columns_differ}){inputs}. Likely cause: "
                    + (cause or "the stage is not deterministic, or depends on what shares its batch")
                )
                return
        notes = {"code": code, "files": files, "versions": versions}
        self.verification.notes += [
            f"{self.name}: changed {what}: {listed(some)}" for what, some in notes.items() if some
        ]
