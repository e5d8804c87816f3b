"""NIfTI 1 and 2, with the axes (x, y, z) as stored. Values are scaled as the header says."""

import gzip
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import nibabel
import numpy as np

from gridtally.errors import BadInput
from gridtally.kit.arrays import Array
from gridtally.kit.files import InputFile
from gridtally.surface.formats import DEFLATE_RATIO, Spacing, Volume, header_spacing

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it would print each field that it mends, with no name


@contextmanager
def image(file: InputFile) -> Iterator[Volume]:
    zipped = file.name.lower().endswith(".gz")
    with file.open() as raw:
        stream = gzip.GzipFile(fileobj=raw) if zipped else raw
        start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        kinds = [
            kind for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image) if kind.header_class.may_contain_header(start)
        ]
        if not kinds:
            raise BadInput("has no NIfTI header")
        stream.seek(0)
        nifti = kinds[0].from_file_map(kinds[0].make_file_map({"image": stream}), mmap=False)
        header, data = nifti.header, nifti.dataobj
        if data.offset == 0:
            raise BadInput("is a header whose data lies in another file; save it as one .nii")
        shape = tuple(map(int, data.shape))
        if len(shape) > 3 and set(shape[3:]) == {1}:  # many tools write a time axis of one step
            shape = shape[:3]

        def planes(start: int, stop: int) -> Array:
            return np.asarray(data[:, :, start:stop]).reshape(*shape[:2], stop - start, order="F").T

        def spacing() -> Spacing:
            unit = header.get_xyzt_units()[0]
            # By way of its shortest spelling, a 32-bit 0.1 becomes 0.1 and not 0.10000000149.
            sizes = [float(str(size)) for size in header.get_zooms()[:3]]
            return header_spacing(sizes, [None if unit == "unknown" else unit] * 3)

        volume = Volume(shape[::-1], data.dtype, planes, spacing)
        volume.require_bytes(file.size * (DEFLATE_RATIO if zipped else 1) - data.offset)
        yield volume
        while stream.read(1 << 20):  # gzip checks its checksum at the end
            pass
