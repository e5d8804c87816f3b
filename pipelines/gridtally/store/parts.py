"""Writing, checking and compacting parts."""

import hashlib
import io
from collections.abc import Collection, Iterator

import polars as pl

from gridtally.kit import cores
from gridtally.kit.arrays import bundles
from gridtally.store import disk
from gridtally.store.folder import Store
from gridtally.store.manifest import Part

SMALL_BYTES = 1 << 19  # a part below this is worth merging with others
MOST_SMALL_PARTS = 4
MERGED_BYTES = 1 << 23


def new_part(store: Store, prefix: str, inputs: int = 0) -> Part:
    part = Part(name=f"{prefix}-{disk.token()}", inputs=inputs, live=inputs, files={})
    (store.parts / part["name"]).mkdir()
    return part


def write_table(store: Store, part: Part, table: str, frame: pl.DataFrame, crew: cores.Crew | None = None) -> None:
    """The file is synced on return or, given a crew, when that ends."""
    # Parquet's own encodings pack integers already, and bytes that a stage has packed do not shrink.
    shrinks = any(kind.is_float() or kind.is_nested() or kind in (pl.String, pl.Decimal) for kind in frame.dtypes)
    buffer, path = io.BytesIO(), store.file(part["name"], table)
    frame.write_parquet(buffer, compression="lz4" if shrinks else "uncompressed", statistics=False)
    data = buffer.getbuffer()
    if crew:
        crew.aside(lambda: disk.write(path, data))
    else:
        disk.write(path, data)
    part["files"][table] = {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data), "rows": frame.height}


def seal(store: Store, part: Part) -> None:
    disk.sync(store.parts / part["name"])


def read_table(store: Store, part: Part, table: str) -> pl.DataFrame | None:
    """A stored table, or None if its file is not as it was written."""
    try:
        data = store.file(part["name"], table).read_bytes()
    except FileNotFoundError:
        return None
    return pl.read_parquet(data) if hashlib.sha256(data).hexdigest() == part["files"][table]["sha256"] else None


def damage(store: Store, part: Part) -> Iterator[tuple[str, str]]:
    """Each of the part's tables whose file is missing or altered, and which of the two."""
    for table, recorded in part["files"].items():
        try:
            with store.file(part["name"], table).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != recorded["sha256"]:
                    yield table, "damaged"
        except FileNotFoundError:
            yield table, "missing"


def compact(store: Store, prefix: str, parts: list[Part], index: pl.DataFrame) -> tuple[list[Part], pl.DataFrame]:
    """Copies the live rows of mostly dead parts, and of many small ones, into few new parts."""

    def size(part: Part) -> int:
        return sum(file["bytes"] for file in part["files"].values())

    small = [part for part in parts if size(part) < SMALL_BYTES]
    wanted = {part["name"] for part in small} if len(small) > MOST_SMALL_PARTS else set()
    chosen = [part for part in parts if part["name"] in wanted or 2 * part["live"] < part["inputs"]]
    groups = list(bundles(chosen, size, MERGED_BYTES))
    moved: dict[str, str] = {}
    merged = []
    for group, part in zip(groups, cores.each(lambda group: _merge(store, prefix, group, index), groups), strict=True):
        if part:
            moved |= {old["name"]: part["name"] for old in group}
            merged.append(part)
    if not moved:
        return parts, index
    return [part for part in parts if part["name"] not in moved] + merged, index.with_columns(
        pl.col("part").replace(moved)
    )


def _merge(store: Store, prefix: str, group: Collection[Part], index: pl.DataFrame) -> Part | None:
    """None if a file is damaged: a copy would give it a good checksum."""
    merged = new_part(store, prefix, sum(part["live"] for part in group))
    live = {part["name"]: index.filter(pl.col("part") == part["name"])["input"] for part in group}
    for table in next(iter(group))["files"]:
        frames = []
        for part in group:
            if (frame := read_table(store, part, table)) is None:
                return None
            named = frame.cast({"input": pl.String})
            frames.append(named.filter(pl.col("input").is_in(live[part["name"]].implode())))
        write_table(store, merged, table, pl.concat([frame for frame in frames if frame.height] or frames[:1]))
    seal(store, merged)
    return merged
