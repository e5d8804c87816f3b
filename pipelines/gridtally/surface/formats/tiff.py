"""TIFF stacks and folders of TIFF slices, with the axes (z, y, x)."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from xml.etree import ElementTree

import imagecodecs  # noqa: F401 (tifffile needs it for LZW; importing it here names a missing extra up front)
import numpy as np
import tifffile

from gridtally.errors import BadInput
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.surface.formats import NO_SPACING, Spacing, Volume, header_spacing

_complaints: ContextVar[list[str]] = ContextVar("complaints")
_LOSS = re.compile(r"missing \d+|truncated|corrupted file|does not match|failed to (read|reshape)|treated as empty")
_MOST_PER_BYTE = 1 << 16  # no TIFF compression of real data comes near


def _note_complaint(record: logging.LogRecord) -> bool:
    """tifffile only logs that a file is cut, and goes on with fewer or blank pages. Here that rejects the file."""
    if (complaints := _complaints.get(None)) is None:
        return True
    message = record.getMessage()
    if _LOSS.search(message) or (record.levelno >= logging.ERROR and "TiffTag" not in message):
        complaints.append(re.sub(r"<tifffile[^>]*> ", "", message))
    return False


logging.getLogger("tifffile").addFilter(_note_complaint)


@contextmanager
def stack(file: InputFile) -> Iterator[Volume]:
    with _opened(file) as tiff:
        if tiff.is_ome and _names_other_files(str(tiff.ome_metadata)):
            raise BadInput("is an OME-TIFF whose data lies in other files; save it as one, or set `stack: true`")
        all_series = tiff.series
        _require_no_complaint()
        series = all_series[0]
        plane = _plane_shape(series.keyframe)
        shapes = [_leading_shape(one) for one in all_series]
        if len(all_series) > 1 and (any(shapes) or len({one.dtype for one in all_series}) > 1):
            raise BadInput(f"holds {len(all_series)} separate images; save just the volume")
        if other := next((one.keyframe for one in all_series if _plane_shape(one.keyframe) != plane), None):
            raise BadInput(f"has slices of unequal size: {_size(plane)} and {_size(_plane_shape(other))}")
        contiguous = len(all_series) == 1 and series.dataoffset is not None
        pages: list[Any] = [] if contiguous else [page for one in all_series for page in one.pages]

        def planes(start: int, stop: int) -> Array:
            if not contiguous:
                return _decode(pages[start:stop], plane)
            # ImageJ describes only the first page of a large stack, and the others follow its data.
            tiff.filehandle.seek(int(series.dataoffset or 0) + start * math.prod(plane) * series.dtype.itemsize)
            values = tiff.filehandle.read_array(tiff.byteorder + series.dtype.char, (stop - start) * math.prod(plane))
            return values.reshape(-1, *plane)

        leading = (len(all_series),) if len(all_series) > 1 else shapes[0]
        volume = Volume((*leading, *plane), series.dtype, planes, lambda: _spacing(tiff, is_stack=True))
        volume.require_bytes(file.size - int(series.dataoffset or 0) if contiguous else file.size * _MOST_PER_BYTE)
        if not contiguous and len(pages) != volume.shape[0]:
            raise BadInput(f"has {len(pages)} pages for {volume.shape[0]} slices; save one slice per page")
        yield volume


@contextmanager
def slices(folder: InputFile) -> Iterator[Volume]:
    """Other files beside the slices, such as a scanner's log, are no part of the volume."""
    files = sorted((file for file in folder.members() if file.name.lower().endswith((".tif", ".tiff"))), key=_natural)
    if not files:
        raise BadInput(f"holds no TIFF slices; if its subfolders do, name them, as in `{folder.name}/*`")
    _require_one_series([file.name for file in files])

    @contextmanager
    def page_of(file: InputFile) -> Iterator[Any]:
        try:
            with _opened(file) as tiff:
                if len(tiff.pages) != 1 or (tiff.imagej_metadata or {}).get("images", 1) != 1:
                    raise BadInput("is not one 2-D slice")
                yield tiff.pages.first
        except ValueError as error:
            raise BadInput(f"{file.name} {error if isinstance(error, BadInput) else f'is corrupt: {error}'}") from error

    with page_of(files[0]) as first:
        plane, dtype, spacing = _plane_shape(first), first.dtype, _spacing(first.parent, is_stack=False)

    def read(file: InputFile) -> Array:
        with page_of(file) as page:
            if (_plane_shape(page), page.dtype) != (plane, dtype):
                found = f"{_size(_plane_shape(page))} of {page.dtype}"
                raise BadInput(f"is {found}, but {files[0].name} is {_size(plane)} of {dtype}; slices must be equal")
            return _decode([page], plane)

    volume = Volume(
        (len(files), *plane), dtype, lambda start, stop: np.vstack(list(map(read, files[start:stop]))), lambda: spacing
    )
    volume.require_bytes(folder.size * _MOST_PER_BYTE)
    yield volume


@contextmanager
def _opened(file: InputFile) -> Iterator[tifffile.TiffFile]:
    token = _complaints.set([])
    try:
        with file.open() as stream, tifffile.TiffFile(stream, _multifile=False) as tiff:
            yield tiff
            _require_no_complaint()
    finally:
        _complaints.reset(token)


def _require_no_complaint() -> None:
    if complaints := _complaints.get():
        raise BadInput(f"is cut short or corrupt: {complaints[0]}")


def _plane_shape(page: Any) -> tuple[int, int]:
    if page.samplesperpixel > 1:
        raise BadInput(f"is a colour image, with {page.samplesperpixel} values per pixel; save it in grey")
    return page.imagelength, page.imagewidth


def _leading_shape(series: Any) -> tuple[int, ...]:
    """The extents of the axes before y and x."""
    if "C" in series.axes and series.shape[series.axes.index("C")] > 1:
        raise BadInput("has several colour channels; save one channel, with its slices along z")
    plane = _plane_shape(series.keyframe)
    if tuple(series.shape[-2:]) != plane:
        raise BadInput(f"has pages of {_size(plane)} for the shape {series.shape}; save one slice per page")
    leading = tuple(series.shape[:-2])
    return (math.prod(leading),) if len(leading) > 1 and math.prod(leading) == max(leading) else leading


def _decode(pages: list[Any], plane: tuple[int, int]) -> Array:
    for page in pages:
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > page.parent.filehandle.size:
            raise BadInput("is cut short: a page's data lies past the end of the file")
    return np.stack([page.asarray(maxworkers=1).reshape(plane) for page in pages])


def _spacing(tiff: tifffile.TiffFile, *, is_stack: bool) -> Spacing:
    """From an OME or ImageJ header that covers all three axes. Plain dots per inch are about paper."""
    if tiff.is_ome:
        found = ElementTree.fromstring(str(tiff.ome_metadata)).find(".//{*}Pixels")
        pixels = {} if found is None else found.attrib
        if all(f"PhysicalSize{axis}" in pixels for axis in "XYZ"):
            sizes = [float(pixels[f"PhysicalSize{axis}"]) for axis in "XYZ"]
            return header_spacing(sizes, [pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in "XYZ"])
    imagej = tiff.imagej_metadata or {}
    unit = imagej.get("unit", "pixel")
    if unit in ("pixel", "pixels") or not (is_stack or "spacing" in imagej):
        return NO_SPACING
    # A resolution is pixels per unit, as a fraction. ImageJ leaves out a stack's spacing when it is 1.
    fractions = [tiff.pages.first.tags.valueof(f"{axis}Resolution", (1, 1)) for axis in "XY"]
    sizes = [*(units / count if count else 0 for count, units in fractions), abs(float(imagej.get("spacing", 1)))]
    return header_spacing(sizes, [str(imagej.get(key, unit)) for key in ("unit", "yunit", "zunit")])


def _names_other_files(xml: str) -> bool:
    root = ElementTree.fromstring(xml)
    named = {found.text for found in root.findall(".//{*}TiffData/{*}UUID")}
    return root.find("{*}BinaryOnly") is not None or bool(named - {root.get("UUID")})


def _require_one_series(names: list[str]) -> None:
    """A stray preview or a missing slice would silently open or close pockets, so the names must count evenly."""
    pieces = [re.split(r"(\d+)", name.lower().rpartition(".")[0]) for name in names]
    if all(len(some) == 1 for some in pieces):
        return
    forms = [tuple(some[::2]) for some in pieces]
    ((usual, _),) = Counter(forms).most_common(1)
    if strays := [name for name, form in zip(names, forms, strict=True) if form != usual]:
        like = names[forms.index(usual)]
        raise BadInput(f"{strays[0]} is not named like the slice {like}; rename it, or move it out of the folder")
    numbers = zip(*(map(int, some[1::2]) for some in pieces), strict=True)
    steps = np.diff(next((counter for counter in numbers if len(set(counter)) > 1), [0] * len(names)))
    if len(uneven := np.flatnonzero((steps != steps.min(initial=2**62)) | (steps == 0))):
        before, after = names[uneven[0] : uneven[0] + 2]
        raise BadInput(f"its slices are not evenly numbered: {after} follows {before}, so one may be missing")


def _natural(file: InputFile) -> tuple[list[str | int], str]:
    """`slice2` before `slice10`."""
    return [
        int(word) if place % 2 else word for place, word in enumerate(re.split(r"(\d+)", file.name.lower()))
    ], file.name


def _size(plane: tuple[int, int]) -> str:
    return f"{plane[1]} x {plane[0]}"
