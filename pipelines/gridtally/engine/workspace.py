"""Running one stage, built in or a user's, on the tables that it needs."""

import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from polars.io.plugins import register_io_source

from gridtally.engine import lookups
from gridtally.engine.code import Code
from gridtally.engine.model import Pipeline, Stage
from gridtally.errors import GridtallyError, RunFailed, replacing
from gridtally.kit.files import InputFile
from gridtally.store.binding import NARROW_INTEGERS
from gridtally.store.database import Connection, fileless_database, literal, name, shared_database, subquery

type Frames = dict[str, pl.DataFrame]


def query_of(stage: Stage) -> str:
    return f"from ({subquery(stage.code.text, {key.lower(): value for key, value in stage.params.items()})})"


def explain(error: BaseException, code: Code) -> str:
    """An exception in one message, with the last line of the user's own code that it passed through."""
    own = {str(code.folder / file) for file in code.sources}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
    place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: " if frames else ""
    return f"{place}{type(error).__name__}: {str(error).partition('Resolved plan until failure')[0].strip()}"


class Workspace:
    """The tables that stages can need: frames in memory, and queries for views and stored tables.

    Within a batch, a frame's `input` column holds each input's number. Only a `packed` stage sees that; any other
    gets names and 64-bit integers, as in the published tables.

    Stages get clones, which share a frame's data but not its lock. polars can deadlock on that lock and the GIL when
    one thread writes a frame out while another reads it.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        frames: Frames,
        *,
        inputs: Sequence[str] = (),
        stored: dict[str, str] | None = None,
        database: Connection | None = None,
    ) -> None:
        self.frames = dict(frames)
        self.seconds: dict[str, float] = {}
        self._pipeline, self._inputs, self._stored, self._database = pipeline, inputs, stored or {}, database
        self._views = {stage.name: stage for stage in pipeline.stages if stage.view}
        self._numbered: set[str] = set()

    def run(self, stage: Stage, files: list[InputFile] | None = None) -> Frames:
        """Computes the stage's tables and keeps them."""
        started = time.perf_counter()
        with self.blaming(stage):
            results = self._compute(stage, files)
            if files is not None and all(file.error or file.deferred for file in files):
                return {}
            frames = {table: self._checked(stage, table, results) for table in stage.tables}
        if unused := [file.number for file in files or [] if file.error or file.deferred]:
            frames = {table: frame.filter(~pl.col("input").is_in(unused)) for table, frame in frames.items()}
        self.frames |= frames
        if stage.phase == "input":
            self._numbered.update(frames)
        self.seconds[stage.name] = time.perf_counter() - started
        for table, frame in frames.items():
            if stage.expect_empty and frame.height:
                rows = self.named(table).head(20).write_csv().rstrip()
                raise RunFailed(f"{self._pipeline.name}: `{table}` is expected to be empty, but has rows:\n{rows}")
        return frames

    def check_view(self, stage: Stage, database: Connection) -> None:
        with self.blaming(stage), self._cursor([stage.name], database=database) as cursor:
            if "input" not in cursor.table(name(stage.name)).columns and stage.phase == "input":
                raise TypeError("with `scope: input`, it must give an `input` column")

    def whole_view(self, stage: Stage) -> pl.DataFrame:
        with self.blaming(stage), self._cursor([stage.name]) as cursor:
            return _storable(_fetched(cursor.table(name(stage.name))))

    def named(self, table: str) -> pl.DataFrame:
        """A frame as it is stored: with its inputs' names."""
        frame = self.frames[table]
        if table not in self._numbered:
            return frame.clone()
        if len(self._inputs) == 1:  # a large input's name need not be looked up for each row
            return frame.with_columns(input=pl.repeat(self._inputs[0], frame.height, dtype=self._names))
        return _with_input(frame, frame["input"].cat.to(self._names))

    @contextmanager
    def blaming(self, stage: Stage) -> Iterator[None]:
        try:
            yield
        except GridtallyError:
            raise
        except (Exception, SystemExit, pl.exceptions.PanicException) as error:
            if isinstance(error.__cause__, KeyboardInterrupt):  # DuckDB wraps it
                raise error.__cause__ from None
            cause = explain(error, stage.code)
            if "Catalog Error: Table with name" in cause:
                cause = f"{cause.splitlines()[0]} A query can read only the tables in its `needs`."
            if isinstance(error, duckdb.PermissionException):
                cause = (
                    "a view or a per-input query cannot read files; read them in a stage of their own, and need that"
                )
            if stage.built_in:
                cause += replacing(one.name for one in self._pipeline.upstream([stage]) if not one.built_in)
            raise RunFailed(f"{self._pipeline.name}: stage `{stage.name}` failed: {cause}") from error

    @cached_property
    def _names(self) -> pl.Enum:
        return pl.Enum(self._inputs)

    def _compute(self, stage: Stage, files: list[InputFile] | None) -> Any:
        if stage.kind in ("load", "python"):
            needs = {need: self._frame(need, packed=stage.packed) for need in stage.needs}
            result = stage.code.load()(*([] if files is None else [files]), **needs, **stage.params)
            return result if stage.several else {stage.name: result}
        if stage.kind == "table":
            return {stage.name: lookups.read(next(iter(stage.files.values())))}
        database = fileless_database() if stage.phase == "input" and not stage.built_in else None
        with self._cursor(stage.needs, packed=stage.packed, database=database) as cursor:
            return {stage.name: _fetched(cursor.sql(query_of(stage)))}

    def _checked(self, stage: Stage, table: str, results: Any) -> pl.DataFrame:
        frame = results.get(table) if isinstance(results, dict) else None
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        if not isinstance(frame, pl.DataFrame) or not frame.width:
            wanted = f"a dict with a polars frame under `{table}`" if stage.several else "a polars frame with columns"
            raise TypeError(f"it must return {wanted}")
        frame = _storable(frame)
        if stage.phase != "input":
            return frame
        if "input" not in frame.columns or frame["input"].null_count():
            raise TypeError(f"it runs per input, so every row of `{table}` must have an `input`")
        numbers = frame["input"]
        if not stage.packed:
            numbers = numbers.cast(pl.String).cast(self._names, strict=False).to_physical()
            if numbers.null_count():
                raise ValueError(f"`{frame['input'].filter(numbers.is_null())[0]}` is none of its inputs")
        return frame if numbers.dtype == pl.UInt16 and stage.packed else _with_input(frame, numbers.cast(pl.UInt16))

    def _published(self, table: str) -> pl.DataFrame:
        frame = self.frames[table]
        casts: dict[Any, Any] = {key: pl.Int64 for key, kind in frame.schema.items() if str(kind) in NARROW_INTEGERS}
        if table in self._numbered:
            casts["input"] = pl.String
        return self.named(table).cast(casts)

    def _frame(self, table: str, *, packed: bool) -> pl.DataFrame | pl.LazyFrame:
        if table in self.frames:
            return self.frames[table].clone() if packed else self._published(table).lazy()

        def chunks(columns: list[str] | None, keep: pl.Expr | None, rows: int | None, _: Any) -> Iterator[pl.DataFrame]:
            with self._cursor([table]) as cursor:
                relation = cursor.sql(f"select {', '.join(map(name, columns)) if columns else '*'} from {name(table)}")
                stream = pl.scan_arrow_c_stream(relation if rows is None else relation.limit(rows))
                for chunk in stream.collect_batches(lazy=True):
                    yield chunk if keep is None else chunk.filter(keep)

        with self._cursor([table]) as cursor:
            schema = pl.DataFrame(cursor.table(name(table)).limit(0)).schema
        scan = register_io_source(chunks, schema=schema)
        return scan.collect() if packed else scan

    @contextmanager
    def _cursor(
        self, needs: Sequence[str], *, packed: bool = False, database: Connection | None = None
    ) -> Iterator[Connection]:
        """A connection that shows just these tables, and what they are views of."""
        with (database or self._database or shared_database()).cursor() as cursor:
            cursor.execute(f"set file_search_path = {literal(self._pipeline.request['job_folder'])}")
            tables = list(needs)
            for table in tables:
                if table in self.frames:
                    cursor.register(table, _Stream(self.frames[table] if packed else self._published(table)))
                    continue
                view = self._views.get(table)
                tables += [need for need in (view.needs if view else ()) if need not in tables]
                query = query_of(view) if view else self._stored[table]
                cursor.execute(f"create temp view {name(table)} with (defer_binding) as {query}")
            yield cursor


class _Stream:
    """Shows DuckDB a frame through Arrow's C interface alone, so that neither side needs pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame.clone()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)


def _fetched(relation: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    for column, kind in zip(relation.columns, relation.types, strict=True):
        if kind.id == "interval":
            raise TypeError(f"the column `{column}` holds intervals, which cannot be stored; use epoch({column})")
    return pl.DataFrame(relation)


def _with_input(frame: pl.DataFrame, column: pl.Series) -> pl.DataFrame:
    return frame.clone().replace_column(frame.get_column_index("input"), column)


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame in types that mean the same in every batch, and to both engines."""
    if len({column.lower() for column in frame.columns}) < frame.width:
        raise ValueError("two of its columns differ only in letter case, which SQL ignores")
    casts: dict[Any, pl.DataType] = {}
    for column, kind in frame.schema.items():
        if isinstance(kind, pl.Enum | pl.Categorical | pl.Null):
            casts[column] = pl.String()
        elif isinstance(kind, pl.Int128 | pl.UInt128):
            casts[column] = pl.Decimal(38, 0)
        elif isinstance(kind, pl.Object):
            raise TypeError(f"the column `{column}` holds Python objects, which cannot be stored")
    return frame.cast(casts) if casts else frame
