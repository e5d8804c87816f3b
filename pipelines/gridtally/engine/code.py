"""A stage's code: reading it, hashing it, and running just the text that was hashed."""

import ast
import builtins
import linecache
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gridtally.engine.warming import USER_CODE
from gridtally.errors import UsageError
from gridtally.store.digests import of_text


class Code(NamedTuple):
    folder: Path
    sources: dict[str, str]  # text by path within the folder, the stage's own file first; empty for installed code
    digest: str
    module: str = ""
    function: str = ""

    @property
    def text(self) -> str:
        return next(iter(self.sources.values()))

    def load(self) -> Callable[..., Any]:
        """The stage's Python function."""
        module = f"{_Bundle.of(self).package}.{self.module}" if self.sources else self.module
        function: Callable[..., Any] = getattr(import_module(module), self.function)
        return function


def sql_code(path: Path) -> Code:
    text = _read(path, lambda data: data.decode("utf-8-sig"))
    return Code(path.parent, {path.name: text}, of_text(text))


def python_code(reference: str, folder: Path) -> Code:
    """From `file.py:function`, or `package.module:function` for code that is installed."""
    source, _, function = reference.rpartition(":")
    if not source or not function.isidentifier():
        raise UsageError(f"`{reference}` must name a function, as in `extra.py:ranked`")
    if not source.endswith(".py"):
        return Code(folder, {}, of_text(reference, installed_digest(source.partition(".")[0])), source, function)
    path = folder / source
    sources: dict[str, str] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if (name := file.relative_to(path.parent).as_posix()) not in sources:
            sources[name] = _read(file, decode_source)
            waiting += _imported_files(file, sources[name], path.parent)
    digest = of_text(function, *(text for pair in sorted(sources.items()) for text in pair))
    return Code(path.parent, sources, digest, path.stem.replace(".", "_"), function)


@cache
def installed_digest(package: str) -> str:
    """The hash of all of an installed package's Python files. Like its modules, it is read once per process."""
    spec = find_spec(package) if package.isidentifier() else None
    if spec is None:
        raise UsageError(f"no module `{package}` is installed; a file beside the job is named with its `.py`")
    files = [file for folder in spec.submodule_search_locations or [] for file in sorted(Path(folder).rglob("*.py"))]
    return of_text(*(file.read_bytes() for file in files or [Path(spec.origin or "")] if file.is_file()))


def _read(path: Path, decode: Callable[[bytes], str]) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError, SyntaxError:
        raise UsageError(f"{path}: is not UTF-8 text") from None


def _imported_files(file: Path, text: str, root: Path) -> Iterator[Path]:
    """The files below `root` that the import statements in the text can reach."""
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = file.relative_to(root).parts[: -node.level] if node.level else ()
            modules = [[*above, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names]
        else:
            continue
        for words in modules:
            for depth in range(1, len(words) + 1):
                stem = root.joinpath(*words[:depth])
                yield from filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])


class _Bundle:
    """Imports a user's files from their recorded text, as a private package that is named after their hash.

    So an edit is seen even in a long-lived process, a stale `.pyc` is never used, the code reaches a Dask worker as
    text, and two jobs can each have a `helpers.py`.
    """

    _lock = threading.Lock()

    def __init__(self, package: str, code: Code) -> None:
        self.package, self._code = package, code
        self._files = {
            f"{package}.{name.removesuffix('.py').removesuffix('/__init__').replace('.', '_').replace('/', '.')}": name
            for name in code.sources
        }

    @classmethod
    def of(cls, code: Code) -> _Bundle:
        package = USER_CODE + of_text(str(code.folder), *code.sources, *code.sources.values())[:16]
        bundle = cls(package, code)
        with cls._lock:
            if package not in sys.modules:
                sys.meta_path.insert(0, bundle)
                import_module(package)
        return bundle

    def _holds(self, module: str) -> bool:
        return any(f"{name}.".startswith(f"{module}.") for name in self._files)

    def find_spec(self, module: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if not self._holds(module):
            return None
        is_package = self._files.get(module, "__init__.py").endswith("__init__.py")
        return ModuleSpec(module, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if name := self._files.get(module.__name__):
            text, path = self._code.sources[name], str(self._code.folder / name)
            linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
            vars(module).update(__file__=path, __builtins__=vars(builtins) | {"__import__": self._import})
            exec(compile(text, path, "exec", dont_inherit=True), vars(module))

    def _import(
        self, name: str, scope: Any = None, names: Any = None, members: Sequence[str] | None = (), level: int = 0
    ) -> ModuleType:
        top = f"{self.package}.{name.partition('.')[0]}"
        if level or not self._holds(top):
            return __import__(name, scope, names, members, level)
        module = __import__(f"{self.package}.{name}", scope, names, members)
        return module if members else sys.modules[top]
