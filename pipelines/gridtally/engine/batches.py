"""The work on one batch of inputs. It is the same on a local thread and on a Dask worker."""

import gc
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import polars as pl

from gridtally.engine.discovery import Input
from gridtally.engine.model import Pipeline, Stage
from gridtally.engine.reuse import readers_text
from gridtally.engine.workspace import Frames, Workspace
from gridtally.errors import RunFailed
from gridtally.kit import cores
from gridtally.kit.arrays import bundles, keep_freed_memory
from gridtally.kit.files import InputFile
from gridtally.store import digests, parts
from gridtally.store.folder import Store
from gridtally.store.manifest import Part

BATCH_BYTES = 1 << 25
_BYTES_PER_FILE = 1 << 12  # what a file costs beyond its size; it also keeps a batch's numbers within 16 bits


class Order(NamedTuple):
    """What all batches of a pipeline have in common."""

    pipeline: Pipeline
    lookups: Frames
    store: Store
    prefix: str


@dataclass
class Computed:
    """The small record that comes back from a batch. Its rows stay in the store."""

    index: pl.DataFrame
    part: Part | None = None
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    seconds: list[tuple[str, float]] = field(default_factory=list)  # by stage, in any number of pieces


def plan(inputs: Sequence[Input], at_least: int) -> list[list[Input]]:
    """Batches of about equal weight, in a multiple of `at_least` where there are enough inputs; the heaviest first."""
    if not inputs:
        return []
    total = sum(map(_weight, inputs))
    count = at_least * math.ceil(total / (at_least * BATCH_BYTES))
    most = min(total // count + total // len(inputs), BATCH_BYTES) if len(inputs) > 2 * count else total // count
    return sorted(bundles(inputs, _weight, most), key=lambda batch: -sum(map(_weight, batch)))


def _weight(item: Input) -> int:
    return item.size + _BYTES_PER_FILE


def compute(order: Order, batch: list[Input]) -> list[Computed]:
    """Runs the per-input stages and writes one part, or several if the load stage defers some inputs."""
    keep_freed_memory()
    records = []
    while batch:
        files = [item.file(number) for number, item in enumerate(batch)]
        records.append(_compute(order, files))
        batch = [item for item, file in zip(batch, files, strict=True) if file.deferred and not file.error]
        if len(batch) == len(files):
            raise RunFailed(f"{order.pipeline.name}: its load stage deferred every input of a batch")
    gc.collect(0)  # a rejection's traceback, or a cycle in a user's stage, can hold much memory in few objects
    return records


def _compute(order: Order, files: list[InputFile]) -> Computed:
    load, *stages = order.pipeline.during("input")
    workspace = Workspace(order.pipeline, order.lookups, inputs=[file.name for file in files])
    readable = [file for file in files if not file.error]
    frames = workspace.run(load, readable) if readable else {}
    hashes = {file.number: file.sha256() for file in readable if not file.deferred}
    good = [file for file in readable if not file.error and not file.deferred]
    record = Computed(pl.DataFrame())
    digested: dict[str, pl.Series] = {}

    if good:
        part = record.part = parts.new_part(order.store, order.prefix, len(good))

        def write(stage: Stage, table: str) -> None:
            started = time.perf_counter()
            parts.write_table(order.store, part, table, workspace.named(table), crew)
            record.seconds.append((stage.name, time.perf_counter() - started))

        def digest(table: str, frame: pl.DataFrame) -> None:
            found, rows = digests.by_input(frame.drop("input"), frame["input"].to_numpy(), len(files))
            digested[f"digest:{table}"] = pl.Series(found, dtype=pl.Binary)
            digested[f"rows:{table}"] = pl.Series(rows, dtype=pl.Int64)

        with cores.Crew() as crew:
            for stage in (load, *stages):
                for table, frame in (frames if stage is load else workspace.run(stage)).items():
                    record.columns[table] = {column: str(kind) for column, kind in frame.schema.items()}
                    record.columns[table]["input"] = "String"
                    if stage.digest:
                        crew.later(partial(digest, table, frame))
                    crew.later(partial(write, stage, table))
        parts.seal(order.store, part)

    record.seconds += workspace.seconds.items()
    part_name = record.part["name"] if record.part else None
    readers = {names: readers_text(names) for names in {file.readers for file in files}}
    index = pl.DataFrame(
        {
            "input": [file.name for file in files],
            "sha256": [hashes.get(file.number) for file in files],
            "status": ["rejected" if file.error else "computed" for file in files],
            "error": [file.error for file in files],
            "part": [None if file.error else part_name for file in files],
            "readers": [readers[file.readers] for file in files],
        },
        schema=dict.fromkeys(("input", "sha256", "status", "error", "part", "readers"), pl.String),
    ).with_columns(**dict(sorted(digested.items())))
    record.index = index.filter(pl.Series([bool(file.error) or not file.deferred for file in files]))
    return record


def hash_batch(_: None, batch: list[Input]) -> list[str | None]:
    return [None if item.fault else item.file().sha256() for item in batch]
