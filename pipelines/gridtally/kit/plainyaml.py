"""YAML without its traps: no repeated key, no `no` for false, no octal, no unbounded aliases."""

import re
from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any

import yaml

from gridtally.errors import UsageError, unknown

MOST_VALUES = 100_000
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {  # noqa: RUF012
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{form})$")) for tag, form in _SCALARS.items()]
    }

    def construct_document(self, node: yaml.Node) -> Any:
        waiting = [node]
        for _ in range(MOST_VALUES):
            if not waiting:
                return super().construct_document(node)
            match waiting.pop():
                case yaml.MappingNode(value=pairs):
                    _refuse_repeats([key for key, _ in pairs])
                    waiting += [value for _, value in pairs]
                case yaml.SequenceNode(value=items):
                    waiting += items
        raise yaml.MarkedYAMLError(problem=f"expands to more than {MOST_VALUES:,} values")


def _refuse_repeats(keys: list[yaml.Node]) -> None:
    seen: set[str] = set()
    for key in keys:
        if isinstance(key.value, Hashable):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key `{key.value}` is repeated", problem_mark=key.start_mark)
            seen.add(str(key.value))


def parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{where}{line}: {' '.join(filter(None, [error.context, error.problem]))}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{where}: is not YAML: {str(error).splitlines()[0]}") from None


def read(path: Path) -> Any:
    try:
        return parse(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def mapping(value: object, where: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """The value as a mapping with text keys, all among `keys` if those are given. Nothing counts as empty."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise UsageError(f"{where}: must be a mapping of names to values, not `{value}`")
    for key in value:
        if keys is not None and key not in keys:
            raise UsageError(f"{where}: {unknown('key', key, keys)}")
    return {str(key): item for key, item in value.items()}


def texts(value: object, where: str) -> list[str]:
    """The value as a list of texts. One text alone is a list of one."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int) and not isinstance(item, bool) and item != "" for item in items):
        raise UsageError(f"{where}: must be a list of names, not `{value}`")
    return [str(item) for item in items]


def flag(value: object, where: str) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{where}: must be true or false, not `{value}`")
    return value
