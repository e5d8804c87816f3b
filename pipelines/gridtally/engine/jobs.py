"""Reading a job: from a job file or a built-in pipeline's name, with the inputs and parameters of the call."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridtally.engine import graph
from gridtally.engine.declarations import Declaration, Setting, check_name
from gridtally.engine.model import Job, Pipeline
from gridtally.errors import UsageError, unknown
from gridtally.kit import plainyaml
from gridtally.kit.plainyaml import mapping, texts
from gridtally.store.database import packaged
from gridtally.store.manifest import INDEX, Request

type PathLike = str | os.PathLike[str]

_PIPELINE_KEYS = ("extends", "inputs", "params", "stages", "export", "show")
_RESERVED_SCHEMAS = {"catalog", "information_schema", "main", "memory", "pg_catalog", "system", "temp"}


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in packaged("config").glob("*.yaml") if path.stem != "examples"}


def read(target: PathLike, inputs: Iterable[PathLike], params: Mapping[str, Any], out: PathLike | None) -> Job:
    name = os.fspath(target)
    if name in built_in():
        job, folder = {"pipelines": {name: {"extends": name}}}, Path.cwd()
    elif os.path.isfile(name):
        job, folder = mapping(plainyaml.read(Path(name)), name, ("pipelines", "out")), Path(name).absolute().parent
    else:
        raise UsageError(f"{name}: is neither a job file nor a built-in pipeline ({', '.join(sorted(built_in()))})")
    definitions = mapping(job.get("pipelines"), f"{name}: pipelines")
    if not definitions:
        raise UsageError(f"{name}: lists no pipeline under `pipelines:`")
    if len({key.lower() for key in definitions}) < len(definitions):
        raise UsageError(f"{name}: two pipelines' names differ only in letter case, which SQL ignores")
    patterns = [os.fspath(item) for item in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if patterns and len(definitions) > 1:
        raise UsageError(f"{name}: has several pipelines, so their inputs must be given in it")
    settings = _by_pipeline(_plain(params), list(definitions))
    pipelines = tuple(
        resolve(
            key,
            Request(
                job=name,
                definition=_plain(mapping(definition, f"{name}: pipeline `{key}`", _PIPELINE_KEYS)),
                job_folder=str(folder),
                inputs=patterns,
                params=settings[key],
                call_folder=os.getcwd(),
            ),
        )
        for key, definition in definitions.items()
    )
    exports = [path for pipeline in pipelines for path in pipeline.exports.values()]
    if twice := [path for path in exports if exports.count(path) > 1]:
        raise UsageError(f"{name}: two tables are exported to {twice[0]}")
    own_out = [folder / os.path.expanduser(path) for path in texts(job.get("out"), f"{name}: out")]
    return Job(name, Path(out or next(iter(own_out), "out")), pipelines)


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
        key: Declaration.parse(key, value, packaged("config"), built_in=True)
        for key, value in base.get("stages", {}).items()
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
            new = replace(new, scope=new.scope or old.scope)
            declared[old.name] = replace(old, tables={key: text for key, text in old.tables.items() if key != new.name})
    declared[new.name] = new


def _by_pipeline(params: dict[str, Any], pipelines: list[str]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {pipeline: {} for pipeline in pipelines}
    for key, value in params.items():
        pipeline, _, param = key.rpartition(".")
        if not pipeline and len(pipelines) > 1:
            raise UsageError(
                f"the job has several pipelines, so say whose `{key}` is meant, as in {pipelines[0]}.{key}"
            )
        if pipeline and pipeline not in settings:
            raise UsageError(unknown("pipeline", pipeline, pipelines))
        settings[pipeline or pipelines[0]][param] = value
    return settings


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as JSON holds them, so that a run and its verification get the very same."""

    def convert(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    try:
        plain: dict[str, Any] = json.loads(json.dumps(dict(values), default=convert, allow_nan=False))
    except TypeError, ValueError:
        raise UsageError("values must be texts, finite numbers, booleans, paths, or lists and mappings") from None
    return plain
