"""One stage as a job file declares it, and the checks that turn it into a stage that can run."""

import inspect
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from gridtally.engine.code import Code, python_code, sql_code
from gridtally.engine.model import Phase, Stage
from gridtally.engine.workspace import explain
from gridtally.errors import UsageError, unknown
from gridtally.kit.plainyaml import flag, mapping, texts
from gridtally.store.database import reading, shared_database
from gridtally.store.manifest import INDEX

_COMMON_KEYS = ("about", "digest", "expect")
_COMPUTING_KEYS = (*_COMMON_KEYS, "needs", "params", "files", "packed")
_KEYS = {
    "load": ("load", *_COMPUTING_KEYS, "tables", "folders"),
    "sql": ("sql", *_COMPUTING_KEYS, "scope", "view"),
    "python": ("python", *_COMPUTING_KEYS, "scope", "tables"),
    "table": ("table", *_COMMON_KEYS),
}


class Setting(NamedTuple):
    value: Any
    folder: Path  # what it is relative to, if it is a path


class Declaration(NamedTuple):
    name: str
    kind: str
    keys: dict[str, Any]
    folder: Path
    built_in: bool
    scope: str | None
    needs: tuple[str, ...]
    tables: dict[str, str]
    defaults: dict[str, Any]
    folders: str  # the parameter that makes each matched folder one input

    @staticmethod
    def parse(name: str, value: object, folder: Path, *, built_in: bool) -> Declaration:
        where = f"stage `{name}`"
        keys = mapping(value, where, {key for keys in _KEYS.values() for key in keys})
        kinds = [kind for kind in _KEYS if kind in keys]
        if len(kinds) != 1 or not isinstance(keys[kinds[0]], str):
            raise UsageError(f"{where}: must name its code or file with exactly one of {', '.join(_KEYS)}")
        if misplaced := [key for key in keys if key not in _KEYS[kinds[0]]]:
            raise UsageError(f"{where}: `{misplaced[0]}` does not apply to a {kinds[0]} stage")
        for key, choices in (("scope", ("input", "all")), ("expect", ("empty",))):
            if keys.get(key, choices[0]) not in choices:
                raise UsageError(f"{where}: {unknown(key, keys[key], choices)}")
        listed = keys.get("tables", {name: keys.get("about")})
        tables = dict.fromkeys(map(str, listed)) if isinstance(listed, list) else mapping(listed, f"{where}: tables")
        defaults = mapping(keys.get("params"), f"{where}: params")
        for word in (name, *tables, *defaults):
            check_name(word, () if word in defaults else (INDEX,))
        return Declaration(
            name=name,
            kind=kinds[0],
            keys=keys,
            folder=folder,
            built_in=built_in,
            scope="input" if kinds[0] == "load" else keys.get("scope"),
            needs=tuple(dict.fromkeys(texts(keys.get("needs"), f"{where}: needs"))),
            tables={table: str(about or "") for table, about in tables.items()},
            defaults=defaults,
            folders=str(keys.get("folders", "")),
        )

    def resolve(self, phase: Phase, settings: dict[str, Setting]) -> Stage:
        try:
            params, files = self._params(settings)
            view = flag(self.keys.get("view", False), "view")
            if view and self.keys.keys() & {"expect", "packed"}:
                raise UsageError("a view stores no rows, so it takes neither `expect` nor `packed`")
            return Stage(
                name=self.name,
                kind=self.kind,
                code=self._code(params, files),
                phase=phase,
                needs=self.needs,
                tables=self.tables,
                params=params,
                files=files,
                built_in=self.built_in,
                several="tables" in self.keys,
                view=view,
                packed=flag(self.keys.get("packed", False), "packed"),
                digest=flag(self.keys.get("digest", not view), "digest"),
                expect_empty="expect" in self.keys,
            )
        except UsageError as error:
            raise UsageError(f"stage `{self.name}`: {error}") from None

    def _params(self, settings: dict[str, Setting]) -> tuple[dict[str, Any], dict[str, Path]]:
        """The parameters' values, and the files that they name: those declared, and any text that is a file's path."""
        paths = texts(self.keys.get("files"), "files")
        if strange := [key for key in paths if key not in self.defaults]:
            raise UsageError(f"files: {unknown('parameter', strange[0], self.defaults)}")
        params, files = {}, {}
        for key, default in self.defaults.items():
            setting = settings.get(key, Setting(default, self.folder))
            params[key] = setting.value
            if key in paths and setting.value is not None:
                files[key] = self._file(key, setting)
                params[key] = str(files[key])
            elif not self.built_in:
                files |= _existing_files(setting.value, setting.folder)
        return params, files

    def _file(self, key: str, setting: Setting) -> Path:
        """A bare word can name a preset: `rules: us75` is `rules/us75.yaml` beside the stage's YAML."""
        presets = {path.stem: path for path in (self.folder / key).glob("*.yaml")}
        value = str(setting.value)
        path = presets.get(value.lower()) or setting.folder / os.path.expanduser(value)
        if not os.path.isfile(path):
            choices = f", and it is none of {', '.join(sorted(presets))}" if presets else ""
            raise UsageError(f"`{key}` is {value}, but there is no such file{choices}")
        return path

    def _code(self, params: dict[str, Any], files: dict[str, Path]) -> Code:
        """Reads the code, and adds the files that it names to `files`."""
        source = self.keys[self.kind]
        if self.kind == "table":
            files[source] = self._file("table", Setting(source, self.folder))
            return Code(self.folder, {}, "")
        if self.kind == "sql":
            code = sql_code(self.folder / source)
            if not self.built_in:  # parsing them would cost every run some milliseconds, and the tests run them all
                with shared_database().cursor() as cursor:
                    reading(cursor, code.text, {key.lower(): value for key, value in params.items()})
                files |= _existing_files(re.findall(r"'([^'\n]+)'", code.text), self.folder)
            return code
        code = python_code(source, self.folder)
        try:
            leading = [None] if self.kind == "load" else []
            inspect.signature(code.load()).bind(*leading, **dict.fromkeys(self.needs), **params)
        except (Exception, SystemExit) as error:
            raise UsageError(f"{source} cannot be called with its needs and params: {explain(error, code)}") from error
        return code


def check_name(name: str, reserved: Collection[str]) -> None:
    if not name.isidentifier():
        raise UsageError(f"`{name}` cannot be a name in SQL and Python; use letters, digits and underscores")
    if name.lower() in reserved:
        raise UsageError(f"the name `{name}` is taken by the store; choose another")


def _existing_files(value: object, folder: Path) -> dict[str, Path]:
    """The files that a value names, from its own folder or from the current one."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return {name: path for item in items for name, path in _existing_files(item, folder).items()}
    if not isinstance(value, str):
        return {}
    candidates = {f"./{value}": Path(value).absolute(), value: folder / value}
    labels = {path: label for label, path in candidates.items() if os.path.isfile(path)}
    return {label: path for path, label in labels.items()}
