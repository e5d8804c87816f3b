"""The report: one HTML page about a run, made from the store alone."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import jinja2

from gridtally.errors import UsageError, counted
from gridtally.report import bingo, stages, surface
from gridtally.report.reader import Reader
from gridtally.store import binding
from gridtally.store.folder import Store
from gridtally.store.manifest import INDEX, Manifest

_SECTIONS = {"surface": surface.section, "bingo": bingo.section}
_MOST_REJECTED = 100


def render(store: Store, manifest: Manifest, inputs: Sequence[str]) -> str:
    """`inputs` are the ones to picture. With none, each pipeline picks its own."""
    with binding.connect(store.root, manifest["run"]) as connection:
        verifications = Reader.rows_of(
            connection,
            "select reproduced, strftime(timezone('UTC', verified), '%Y-%m-%d %H:%M') as verified, findings "
            "from verifications where run = $run order by verifications.verified desc limit 1",
            run=manifest["run"],
        )
        readers = {name: Reader(connection, name, pipeline) for name, pipeline in manifest["pipelines"].items()}
        chosen = _chosen(list(readers.values()), inputs) if inputs else {}
        pipelines = {name: _pipeline(reader, chosen.get(name)) for name, reader in readers.items()}
    template = _environment().get_template("page.html")
    return template.render(run=manifest, verification=next(iter(verifications), None), pipelines=pipelines)


def _pipeline(reader: Reader, chosen: list[str] | None) -> dict[str, Any]:
    record = reader.pipeline
    kind, section = record["request"]["definition"].get("extends"), None
    with suppress(duckdb.BinderException, duckdb.CatalogException):  # a job may replace a table that is pictured
        section = _SECTIONS[kind](reader, chosen) if kind in _SECTIONS else None
    shown = [table for table in record["show"] if not section or table != "results"]
    return {
        "record": record,
        "kind": kind,
        "params": {
            key: value if isinstance(value, str) else json.dumps(value)
            for key, value in record["params"].items()
            if value is not None
        },
        "section": section,
        "tables": {table: reader.excerpt(table) for table in shown},
        "rejected": reader.rows(
            f"select input, error from {INDEX} where status = 'rejected' order by input limit {_MOST_REJECTED}"
        ),
        "graph": stages.graph(reader),
    }


def _chosen(readers: list[Reader], paths: Sequence[str]) -> dict[str, list[str]]:
    """By pipeline, the inputs that go by these names or, failing that, lie at these paths."""
    chosen: dict[str, list[str]] = {reader.name: [] for reader in readers}
    for path in dict.fromkeys(paths):
        alike = [
            (reader, row)
            for reader in readers
            for row in reader.rows(f"from {INDEX} where ends_with(input, $name)", name=Path(path).name)
        ]
        found = [(reader, row) for reader, row in alike if row.input == path] or [
            (reader, row) for reader, row in alike if os.path.realpath(path) in reader.places_of(row.input)
        ]
        if not found:
            hint = f"did you mean {alike[0][1].input}?" if alike else "the `inputs` tables list them"
            raise UsageError(f"--input {path}: is no input of this run; {hint}")
        if all(row.error for _, row in found):
            raise UsageError(f"--input {path}: was rejected, so there is nothing to picture: {found[0][1].error}")
        for reader, row in found:
            if not row.error and row.input not in chosen[reader.name]:
                chosen[reader.name].append(row.input)
    return chosen


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": _shown, "counted": counted}
    return environment


def _shown(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.4g}"
    if isinstance(value, bool) or not hasattr(value, "real"):
        return str(value) if len(str(value)) <= 1000 else f"{str(value)[:1000]}..."
    return f"{value:,}"
