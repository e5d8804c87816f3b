"""Input files as a `load` stage sees them: whatever it reads is exactly what is hashed."""

import hashlib
import io
import os
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from gridtally.errors import BadInput

BLOCK = 1 << 18
CHANGED = "changed while it was being read; run again once it is complete"


class InputFile:
    """One input. `name` is its value in the `input` column, and `number` its place in the batch."""

    def __init__(self, name: str, path: str, size: int, number: int = 0, *, is_folder: bool = False) -> None:
        self.name, self.path, self.size, self.number, self.is_folder = name, path, size, number, is_folder
        self.error: str | None = None
        self.deferred = False
        self.readers: tuple[str, ...] = ()
        self._sha256: str | None = None
        self._members: list[InputFile] | None = None

    def read(self) -> bytes:
        """All of the file's bytes."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            data = os.read(descriptor, self.size + 1)
            if len(data) != self.size:  # it has changed since it was listed, or is more than one call can read
                data += io.FileIO(descriptor, closefd=False).readall()
        finally:
            os.close(descriptor)
        self._saw(hashlib.sha256(data).hexdigest())
        return data

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A seekable stream, for files that need not be in memory at once."""
        if self.size <= BLOCK:
            yield io.BytesIO(self.read())
            return
        with open(self.path, "rb", buffering=0) as file:
            hashed = _HashedFile(file.fileno())
            stream = io.BufferedReader(hashed)
            yield stream
            self._saw(hashed.finish())

    def members(self) -> list[InputFile]:
        """The files that lie directly in a folder and are not hidden, by name."""
        if self._members is None:
            with os.scandir(self.path) as entries:
                found = [entry for entry in entries if not entry.name.startswith(".") and not entry.is_dir()]
            self._members = [
                InputFile(entry.name, entry.path, entry.stat().st_size)
                for entry in sorted(found, key=lambda entry: entry.name)
            ]
        return self._members

    def reject(self, cause: str) -> None:
        """Fails this input alone. The first cause stands."""
        self.error = self.error or cause

    def defer(self) -> None:
        """Leaves this input for another batch, because the present one has filled up."""
        self.deferred = True

    def uses(self, *distributions: str) -> None:
        """Names the libraries that read this input, so that it is computed again when one of them changes."""
        self.readers = distributions

    def __enter__(self) -> InputFile:
        return self

    def __exit__(self, _kind: object, fault: BaseException | None, _trace: object) -> bool:
        """Within `with file:`, a `BadInput` or a failure to read rejects the file and goes no further."""
        if isinstance(fault, BadInput):
            self.reject(str(fault))
        elif isinstance(fault, OSError):
            self.reject(f"cannot be read: {fault.strerror or fault}")
        return isinstance(fault, BadInput | OSError)

    def sha256(self) -> str | None:
        """The hash of what was read, reading the file if nothing was. None if it cannot be read."""
        if self._sha256 is None:
            with self:
                if self.is_folder:
                    self._sha256 = self._hash_members()
                else:
                    with self.open():
                        pass
        return self._sha256

    def _hash_members(self) -> str:
        listing = hashlib.sha256()
        for member in self.members():
            listing.update(os.fsencode(f"{member.sha256()}  {member.name}\n"))
            if member.error:
                raise BadInput(f"{member.name} {member.error}")
        return listing.hexdigest()

    def _saw(self, sha256: str) -> None:
        if self._sha256 not in (None, sha256):
            raise BadInput(CHANGED)
        self._sha256 = sha256


class _HashedFile(io.RawIOBase):
    """Hashes a file block by block, in order, as it is read.

    The hash's state is kept at every block's start. A block that is read a second time must take one state to the
    next, which proves that it still holds the bytes that were hashed. Reading straight through hashes each byte once.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._size = descriptor, os.fstat(descriptor).st_size
        self._states = [hashlib.sha256()]
        self._position = 0
        self._held, self._buffer, self._filled = -1, memoryview(bytearray(BLOCK)), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Buffer) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, BLOCK)
        target = memoryview(buffer).cast("B")
        if not start and len(target) >= BLOCK and number < len(self._states):
            count = self._read_block(number, target[:BLOCK])  # straight to the caller, with no copy
        else:
            piece = self._hold(number)[start : start + len(target)]
            count = len(piece)
            target[:count] = piece
        self._position += count
        return count

    def finish(self) -> str:
        self._hold(max(self._size - 1, 0) // BLOCK)
        return self._states[-1].hexdigest()

    def _hold(self, wanted: int) -> memoryview:
        if wanted != self._held:
            for number in range(min(wanted, len(self._states) - 1), wanted + 1):
                self._filled = self._read_block(number, self._buffer)
            self._held = wanted
        return self._buffer[: self._filled]

    def _read_block(self, number: int, target: memoryview) -> int:
        count = os.preadv(self._descriptor, [target], number * BLOCK)
        state = self._states[number].copy()
        state.update(target[:count])
        if number + 1 == len(self._states):
            self._states.append(state)
        if count != min(BLOCK, self._size - number * BLOCK) or state.digest() != self._states[number + 1].digest():
            raise BadInput(CHANGED)
        return count
