"""A module per volume format, imported only when a file needs it, and what they have in common."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridtally.errors import BadInput
from gridtally.kit.arrays import Array

type Spacing = tuple[Sequence[float], str | None]  # the size of a voxel along x, y and z, and its unit

NO_SPACING: Spacing = ((1.0, 1.0, 1.0), None)
MOST_VOXELS = 8192**3
MOST_PER_PLANE = 32768**2
DEFLATE_RATIO = 1032  # the most bytes that one byte of zip or gzip data can stand for
_SLAB_BYTES = 1 << 22
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "pm": 1e-12, "Å": 1e-10, "inch": 0.0254}
_SPELLINGS = {"meter": "m"} | dict.fromkeys(("micron", "microns", "\u00b5m", "\u03bcm", r"\u00b5m"), "um")


@dataclass
class Volume:
    """A volume whose header has been checked, and whose data is still to be read."""

    shape: tuple[int, ...]  # z, y, x
    dtype: np.dtype[Any]
    planes: Callable[[int, int], Array]  # reads from one z up to another; it is asked in order
    spacing: Callable[[], Spacing] = lambda: NO_SPACING  # asked only if no parameter gives one

    def __post_init__(self) -> None:
        if self.dtype.names:
            raise BadInput("is a colour image, or holds records; save one number per voxel")
        if self.dtype.kind not in "biuf":
            raise BadInput(f"holds values of the type {self.dtype}, not real numbers")
        size = " x ".join(map(str, self.shape))
        if len(self.shape) != 3:
            hint = "; if it is one slice of a folder, set `stack: true`" * (len(self.shape) == 2)
            raise BadInput(f"has {len(self.shape)} axes ({size}), but a volume has 3{hint}")
        if min(self.shape) < 1:
            raise BadInput(f"has no cells ({size})")
        if (
            math.prod(self.shape) > MOST_VOXELS
            or math.prod(self.shape[1:]) > MOST_PER_PLANE
            or max(self.shape) >= 2**31
        ):
            raise BadInput(f"claims {size} voxels, past the limit of 8192^3 in all and 32768^2 in a plane")

    def require_bytes(self, held: int) -> None:
        """Refuses a header that claims more data than the file can hold."""
        if (claimed := math.prod(self.shape) * self.dtype.itemsize) > held:
            raise BadInput(f"is cut short: its header claims {claimed:,} bytes of voxels, more than it holds")

    def numbered(self) -> Iterator[tuple[int, Array]]:
        """Slabs of a few megabytes, each with its first z."""
        depth, height, width = self.shape
        step = max(1, _SLAB_BYTES // (height * width * self.dtype.itemsize))
        for start in range(0, depth, step):
            yield start, self.planes(start, min(start + step, depth))


def header_spacing(sizes: Sequence[float], units: Sequence[str | None]) -> Spacing:
    """A header's sizes along x, y and z, all in the unit of x."""
    if not all(0 < size < math.inf for size in sizes):
        raise BadInput(f"its header gives the voxel size {list(map(float, sizes))}; set `spacing`")
    names = [_SPELLINGS.get(unit.lower(), unit) if unit else None for unit in units]
    if len(set(names)) == 1:
        return [float(size) for size in sizes], names[0]
    if not set(names) <= set(_METRES):
        raise BadInput(f"its header mixes the units {names}; set `spacing` and `unit`")
    metres = [_METRES[str(name)] for name in names]
    return [float(f"{size * scale / metres[0]:.15g}") for size, scale in zip(sizes, metres, strict=True)], names[0]
