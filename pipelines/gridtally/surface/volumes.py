"""Opening a volume in whatever format, and telling its solid voxels from its air."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy as np

from gridtally.errors import BadInput, missing_extra
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.surface.formats import Volume
from gridtally.surface.settings import Settings

# By the end of a file's name: the module in `formats`, its function, and the libraries that it reads with.
_TIFF = ("tifffile", "imagecodecs")
_READERS = {
    ".npy": ("npy", "array", ()),
    ".npz": ("npy", "archive", ()),
    ".tif": ("tiff", "stack", _TIFF),
    ".tiff": ("tiff", "stack", _TIFF),
    ".nii": ("nifti", "image", ("nibabel",)),
    ".nii.gz": ("nifti", "image", ("nibabel",)),
    ".nrrd": ("nrrds", "image", ("pynrrd",)),
}
_FOLDER = ("tiff", "slices", _TIFF)
_DETACHED = (".hdr", ".img", ".img.gz", ".nhdr", ".mhd", ".raw")
_ENDINGS = (*_READERS, *_DETACHED)
_FEW_LABELS = 8


def is_volume(file: InputFile) -> bool:
    return file.is_folder or file.name.lower().endswith(_ENDINGS)


@contextmanager
def opened(file: InputFile) -> Iterator[Volume]:
    """Whatever a format's library raises on a broken file, now or while its slabs are read, becomes a `BadInput`."""
    name = file.name.lower()
    if name.endswith(_DETACHED) and not file.is_folder:
        raise BadInput("keeps its header and its data in different files; save it as one .nrrd, .nii or .tif")
    reader = _FOLDER if file.is_folder else next(reader for ending, reader in _READERS.items() if name.endswith(ending))
    module, function, libraries = reader
    file.uses(*libraries)
    try:
        read = getattr(import_module(f"gridtally.surface.formats.{module}"), function)
    except ModuleNotFoundError as error:
        raise BadInput(missing_extra(error, "volumes")) from None
    try:
        with read(file) as volume:
            yield volume
    except BadInput, MemoryError, FileNotFoundError, PermissionError:
        raise
    except Exception as error:
        raise BadInput(f"is cut short or corrupt: {str(error) or type(error).__name__}") from error


class Segmenter:
    """Says which values of each slab are solid. With no threshold and no labels, it checks that there is no choice."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._first: dict[str, float] = {}

    def __call__(self, slab: Array) -> Array:
        threshold, labels, kind = self._settings.threshold, self._settings.labels, slab.dtype.kind
        if kind == "f" and np.isnan(slab.min()):
            raise BadInput("holds NaN, which is neither solid nor air")
        if kind == "b" and threshold is None and labels is None:
            return slab
        if kind == "b":
            slab = (slab.view(np.uint8) != 0).view(np.uint8)
        # Python's own numbers take on the slab's type, so no slab is widened, and 0.1 equals a 32-bit 0.1.
        with np.errstate(over="ignore"):
            if threshold is not None:
                return slab >= (threshold if kind == "f" else math.ceil(threshold))
            if labels is not None:
                return self._labelled(slab, labels if kind == "f" else [int(one) for one in labels if one.is_integer()])
        return self._binary(slab)

    def _labelled(self, slab: Array, labels: list[float]) -> Array:
        if len(labels) > _FEW_LABELS:
            return np.isin(slab, np.array(labels, slab.dtype if slab.dtype.kind == "f" else None))
        solid = np.zeros(slab.shape, bool)
        for label in labels:
            solid |= slab == label
        return solid

    def _binary(self, slab: Array) -> Array:
        solid: Array = slab != 0
        if count := np.count_nonzero(solid):
            value = self._first.setdefault("value", slab.flat[solid.argmax()])
            if np.count_nonzero(slab == value) != count:
                raise BadInput("holds several values besides 0; say which are solid with `threshold` or `labels`")
        return solid
