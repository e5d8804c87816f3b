"""What the user asks for: a job file or a built-in pipeline's name, with the inputs and parameters of the call."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gridtally.errors import UsageError, unknown
from gridtally.kit import plainyaml
from gridtally.kit.plainyaml import mapping, texts
from gridtally.packaged import CONFIG
from gridtally.store.manifest import Request

type PathLike = str | os.PathLike[str]

_PIPELINE_KEYS = ("extends", "inputs", "params", "stages", "export", "show")


class Call(NamedTuple):
    job: str
    out: Path
    requests: dict[str, Request]  # by pipeline


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in CONFIG.glob("*.yaml") if path.stem != "examples"}


def read(target: PathLike, inputs: Iterable[PathLike], params: Mapping[str, Any], out: PathLike | None) -> Call:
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
    given = [os.fspath(item) for item in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if given and len(definitions) > 1:
        raise UsageError(f"{name}: has several pipelines, so their inputs must be given in it")
    settings = _by_pipeline(_plain(params), list(definitions))
    requests = {
        key: Request(
            job=name,
            definition=_plain(mapping(definition, f"{name}: pipeline `{key}`", _PIPELINE_KEYS)),
            job_folder=str(folder),
            inputs=given,
            params=settings[key],
            call_folder=os.getcwd(),
        )
        for key, definition in definitions.items()
    }
    own_out = [Path(name).parent / os.path.expanduser(path) for path in texts(job.get("out"), f"{name}: out")]
    return Call(name, Path(out or next(iter(own_out), "out")), requests)


def patterns(name: str, request: Request) -> list[str]:
    """The files, folders and patterns that name a pipeline's inputs."""
    given = request["inputs"] or texts(request["definition"].get("inputs"), f"{name}: inputs")
    return [os.path.expanduser(pattern) for pattern in given]


def inputs_folder(request: Request) -> Path:
    """What the patterns are relative to."""
    return Path(request["call_folder" if request["inputs"] else "job_folder"])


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
