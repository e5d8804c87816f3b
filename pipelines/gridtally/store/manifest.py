"""The record of one run, exactly as it is stored in `runs/N.json`. docs/store.md describes the format."""

from typing import Any, TypedDict

FORMAT = 1
INDEX = "inputs"  # the table that lists a pipeline's inputs, with the part and the digests of each


class StoredFile(TypedDict):
    sha256: str
    bytes: int
    rows: int


class Part(TypedDict):
    """A folder with one Parquet file per table."""

    name: str
    inputs: int  # how many inputs it was written for
    live: int  # how many of them the index still assigns to it
    files: dict[str, StoredFile]


class Table(TypedDict):
    stage: str
    about: str
    per_input: bool
    view: str | None  # its query, if it is a view
    needs: list[str]
    columns: dict[str, str]  # the polars types of a stored table
    rows: int | None  # this and the digest are None for a table without digests
    digest: str | None


class Stage(TypedDict):
    kind: str
    scope: str
    needs: list[str]
    code: dict[str, str]  # text by file name; a record only, never executed
    code_digest: str
    seconds: float


class Request(TypedDict):
    """What the user asked for. Resolving it again gives the same job with today's code."""

    job: str
    definition: dict[str, Any]
    job_folder: str
    inputs: list[str]
    params: dict[str, Any]
    call_folder: str  # what `inputs` and `params` are relative to


class Pipeline(TypedDict):
    run: int  # the run that last ran it
    request: Request
    store_folder: str  # where the store lay, to follow a project that moved together with it
    params: dict[str, Any]
    recipe: dict[str, str]  # all that decides a per-input result, apart from the input
    named_files: dict[str, str]  # the hash of every file that a parameter or stage names
    versions: dict[str, str]
    stages: dict[str, Stage]
    tables: dict[str, Table]
    show: dict[str, list[str]]
    parts: list[Part]
    shared: Part  # the index, and the tables that are not per input
    counts: dict[str, int]


class Manifest(TypedDict):
    format: int
    run: int
    started: str
    seconds: float
    status: str
    error: str | None
    job: str
    versions: dict[str, str]
    pipelines: dict[str, Pipeline]
