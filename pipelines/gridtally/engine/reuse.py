"""Deciding which inputs need not be computed again. Only content decides: never a size or a time stamp."""

import hashlib
import json
import platform
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import gridtally
from gridtally.engine.discovery import Input
from gridtally.engine.model import Pipeline
from gridtally.engine.workspace import Frames
from gridtally.errors import UsageError
from gridtally.kit import cores
from gridtally.store import digests, manifest, parts
from gridtally.store.folder import Store


@dataclass
class Reuse:
    pending: list[Input]  # to be computed
    reasons: Counter[str]  # why, with the number of inputs
    index: pl.DataFrame | None = None  # the rows of the last run's index that still hold
    parts: list[manifest.Part] = field(default_factory=list)
    dropped: int = 0  # inputs of the last run that this one lacks


def versions() -> dict[str, str]:
    return {
        "gridtally": gridtally.__version__,
        "polars": pl.__version__,
        "duckdb": duckdb.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }


@cache
def readers_text(distributions: tuple[str, ...]) -> str | None:
    """`name==version` for each library, as the index holds it."""
    if not distributions:
        return None
    from importlib import metadata

    found = {name: next((one.version for one in metadata.distributions(name=name)), "none") for name in distributions}
    return " ".join(f"{name}=={version}" for name, version in found.items())


def reader_versions(texts: Iterable[str | None]) -> dict[str, str]:
    return dict(pair.split("==") for text in texts if text for pair in text.split())


def named_files(pipeline: Pipeline) -> dict[str, str]:
    """The hash of every file that a parameter or a stage names, under `stage: name`."""
    return {f"{stage.name}: {key}": _hash(path) for stage in pipeline.stages for key, path in stage.files.items()}


def _hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def recipe(pipeline: Pipeline, files: dict[str, str], lookups: Frames) -> dict[str, str]:
    """All that decides a per-input result, apart from the input. The keys are worded for the run's summary."""
    found = {f"the version of {name}": version for name, version in versions().items() if name != "python"}
    for stage in pipeline.upstream(pipeline.during("input")):
        form = (stage.needs, list(stage.tables), stage.view, stage.packed, stage.digest, stage.expect_empty)
        found[f"stage {stage.name}"] = digests.of_text(stage.code.digest, json.dumps(form))
        for key, value in stage.params.items():
            if key not in stage.files:  # of a file, the content counts and the path does not
                found[f"parameter {key}"] = found.get(f"parameter {key}", "") + json.dumps(value)
        found |= {f"the file of {stage.name}: {key}": files[f"{stage.name}: {key}"] for key in stage.files}
        if stage.phase == "lookup" and not stage.built_in and not stage.view:  # it may read what it does not declare
            found |= {f"table {table}": digests.of_frame(lookups[table]) for table in stage.tables}
    return found


def changes(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return [key for key in new | old if old.get(key) != new.get(key)]


def decide(
    store: Store,
    last: manifest.Pipeline | None,
    inputs: list[Input],
    recipe: dict[str, str],
    hashes: Callable[[list[Input]], list[str | None]],
    *,
    force: bool,
) -> Reuse:
    if last is None:
        return Reuse(inputs, Counter(new=len(inputs)))
    index = parts.read_table(store, last["shared"], manifest.INDEX)
    if index is None:
        return Reuse(inputs, Counter({"the stored index is damaged": len(inputs)}))
    dropped = len(set(index["input"].to_list()) - {item.name for item in inputs})
    changed = changes(last["recipe"], recipe)
    if force or changed:
        causes = [key for key in changed if not key.startswith("table ")] or changed  # a table follows its stage
        causes = [key for key in causes if key.startswith("the version")] or causes
        reason = "forced" if force else f"{', '.join(causes)} changed"
        return Reuse(inputs, Counter({reason: len(inputs)}), dropped=dropped)

    damaged = set(cores.each(lambda part: part["name"] if any(parts.damage(store, part)) else None, last["parts"]))
    current = {text: readers_text(tuple(reader_versions([text]))) for text in index["readers"].unique()}
    reasons, recorded = {}, {}
    for name, sha256, part, readers in index.select("input", "sha256", "part", "readers").iter_rows():
        if part is None:
            reasons[name] = "rejected last time"
        elif part in damaged:
            reasons[name] = "its stored tables are damaged"
        elif readers != current[readers]:
            reasons[name] = "its reader's version changed"
        else:
            recorded[name] = sha256
    candidates = [item for item in inputs if item.name in recorded]
    same = {item.name for item, now in zip(candidates, hashes(candidates), strict=True) if now == recorded[item.name]}
    pending = [item for item in inputs if item.name not in same]
    why = Counter("changed" if item.name in recorded else reasons.get(item.name, "new") for item in pending)
    kept = index.filter(pl.col("input").is_in(list(same))).with_columns(status=pl.lit("reused"))
    live = Counter(kept["part"].to_list())
    still = [part | {"live": live[part["name"]]} for part in last["parts"] if live[part["name"]]]
    return Reuse(pending, why, kept, still, dropped)
