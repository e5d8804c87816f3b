"""Imports run one way, as docs/architecture.md draws them."""

import ast

import pytest

from desk import PROJECT

SOURCE = PROJECT / "pipelines/gridtally"
FOR_ALL = {"errors", "packaged", "kit"}
ALLOWED = {
    "cli": {"engine", "report", "store", "__version__"},
    "engine": {"store"},
    "report": {"store"},
    "store": set(),
    "surface": set(),
    "bingo": set(),
    "kit": set(),
}


def imported_by(package):
    for file in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0)
                names = [f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".") for alias in node.names]
                yield from (name[1] for name in names if name[0] == "gridtally" and name[1:])


def test_every_package_has_its_place():
    assert {file.parent.name for file in SOURCE.glob("*/__init__.py")} == set(ALLOWED)


@pytest.mark.parametrize("package", ALLOWED)
def test_imports_run_one_way(package):
    assert set(imported_by(package)) - FOR_ALL - {package} <= ALLOWED[package]
