"""Resolving a call into a job: its stages are read, checked and put in order."""

import os
from pathlib import Path
from typing import Any

from gridtally.engine import graph
from gridtally.engine.declarations import Declaration, Setting, check_name
from gridtally.engine.model import Job, Pipeline
from gridtally.engine.requests import Call, built_in
from gridtally.errors import UsageError, unknown
from gridtally.kit import plainyaml
from gridtally.kit.plainyaml import mapping, texts
from gridtally.packaged import CONFIG
from gridtally.store.manifest import INDEX, Request

_RESERVED_SCHEMAS = {"catalog", "information_schema", "main", "memory", "pg_catalog", "system", "temp"}


def of(call: Call) -> Job:
    pipelines = tuple(resolve(name, request) for name, request in call.requests.items())
    exports = [path for pipeline in pipelines for path in pipeline.exports.values()]
    if twice := [path for path in exports if exports.count(path) > 1]:
        raise UsageError(f"{call.job}: two tables are exported to {twice[0]}")
    return Job(call.job, call.out, pipelines)


def resolve(name: str, request: Request) -> Pipeline:
    """Reads and checks all that the request names. Nothing runs but the top level of users' Python files."""
    try:
        return _resolve(name, request)
    except UsageError as error:
        where = name if request["job"] == name else f"{request['job']}: pipeline `{name}`"
        raise UsageError(f"{where}: {error}") from None


def _resolve(name: str, request: Request) -> Pipeline:
    check_name(name, _RESERVED_SCHEMAS)
    definition, folder = request["definition"], Path(request["job_folder"])
    base = _base(definition["extends"]) if "extends" in definition else {}
    declared = {
        key: Declaration.parse(key, value, CONFIG, built_in=True) for key, value in base.get("stages", {}).items()
    }
    for key, value in mapping(definition.get("stages"), "stages").items():
        _add(declared, Declaration.parse(key, value, folder, built_in=False))

    settings = {key: Setting(value, folder) for key, value in mapping(definition.get("params"), "params").items()}
    settings |= {key: Setting(value, Path(request["call_folder"])) for key, value in request["params"].items()}
    defaults = {key: value for stage in declared.values() for key, value in stage.defaults.items()}
    if strange := [key for key in settings if key not in defaults]:
        raise UsageError(unknown("parameter", strange[0], defaults))
    params = defaults | {key: setting.value for key, setting in settings.items()}

    stages = tuple(declaration.resolve(phase, settings) for declaration, phase in graph.order(declared))
    tables = [INDEX, *(table for stage in stages for table in stage.tables)]
    exports = mapping(definition.get("export"), "export", tables)
    for table, path in exports.items():
        if not isinstance(path, str) or Path(path).suffix.lower() not in (".csv", ".parquet"):
            raise UsageError(f"export: `{table}` must go to a file that ends in .csv or .parquet, not `{path}`")
    show = mapping(definition.get("show", base.get("show")), "show", tables)
    switch = next(stage.folders for stage in declared.values() if stage.kind == "load")
    return Pipeline(
        name=name,
        request=request,
        stages=stages,
        params=params,
        folders_are_inputs=bool(switch) and plainyaml.flag(params.get(switch), f"parameter `{switch}`"),
        exports={table: folder / os.path.expanduser(path) for table, path in exports.items()},
        show={table: texts(columns, f"show: {table}") for table, columns in show.items()},
    )


def _base(name: object) -> dict[str, Any]:
    if not isinstance(name, str) or name not in built_in():
        raise UsageError(f"extends: {unknown('pipeline', name, built_in())}")
    base: dict[str, Any] = plainyaml.read(built_in()[name])["pipelines"][name]
    return base


def _add(declared: dict[str, Declaration], new: Declaration) -> None:
    """Adds a stage. It replaces the built-in stage or table of its name, and inherits its scope."""
    for old in list(declared.values()):
        if old.built_in and (old.name == new.name or new.name in old.tables):
            new = new._replace(scope=new.scope or old.scope)
            declared[old.name] = old._replace(tables={key: text for key, text in old.tables.items() if key != new.name})
    declared[new.name] = new
