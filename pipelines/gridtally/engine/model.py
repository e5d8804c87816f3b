"""A job, resolved: its paths are absolute, its code is read, and its stages are in the order in which they run."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gridtally.engine.code import Code
from gridtally.store.manifest import Request

# Lookups depend on no input and run first. Then come the stages that run batch by batch, and last those that see all.
type Phase = Literal["lookup", "input", "all"]


class Stage(NamedTuple):
    name: str
    kind: str  # load, sql, python or table
    code: Code
    phase: Phase
    needs: tuple[str, ...]
    tables: dict[str, str]  # what one row is, for each table that the stage gives
    params: dict[str, Any]  # as the stage gets them: a file's path is absolute
    files: dict[str, Path]  # the files that its parameters or its query name
    built_in: bool
    several: bool  # it returns its tables in a dict
    view: bool
    packed: bool
    digest: bool
    expect_empty: bool


class Pipeline(NamedTuple):
    name: str
    request: Request
    stages: tuple[Stage, ...]
    params: dict[str, Any]  # as the user gave them
    folders_are_inputs: bool
    exports: dict[str, Path]
    show: dict[str, list[str]]

    def during(self, phase: Phase) -> list[Stage]:
        """The stages that compute something in this phase."""
        return [stage for stage in self.stages if stage.phase == phase and not stage.view]

    def upstream(self, stages: Iterable[Stage]) -> list[Stage]:
        """These stages and all that they depend on, in order."""
        names = {stage.name for stage in stages}
        needed: set[str] = set()
        found = []
        for stage in reversed(self.stages):
            if stage.name in names or needed & stage.tables.keys():
                needed.update(stage.needs)
                found.append(stage)
        return found[::-1]


class Job(NamedTuple):
    name: str
    out: Path
    pipelines: tuple[Pipeline, ...]
