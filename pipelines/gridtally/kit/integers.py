"""The strict parser of integers in text, by arithmetic on all of its bytes at once.

At every position, a byte and the one before it give a value from 0 to 99. Picking that value where a run of digits
ends, and again two, four, ... bytes earlier while the run lasts, gives each number with no loop over the text.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

PIECE = 1 << 19  # bytes to parse at a time: the working arrays stay in the processor's cache
MOST_DIGITS = 10
_MARGIN = b"\n" * (MOST_DIGITS + 2)


class Integers(NamedTuple):
    """The numbers in a text. It is for the caller to check what stands between them."""

    values: NDArray[Any]
    ends: NDArray[np.intp]  # the position just past each number
    text: NDArray[np.uint8]
    other_bytes: int  # how many bytes belong to no number

    def terminators(self) -> NDArray[np.uint8]:
        """The byte that follows each number."""
        return self.text.take(self.ends)

    def occurrences(self, byte: str) -> int:
        return int(np.count_nonzero(self.text == ord(byte)))


def scan(*pieces: bytes, signed: bool = False, end: bytes = b"") -> Integers | None:
    """Parses the pieces as one text, each followed by `end`, that ends in a newline. None if a number is too long."""
    data = end.join((_MARGIN[len(end) :], *pieces, b""))
    padded = np.frombuffer(data, np.uint8)

    def back(array: NDArray[Any], steps: int) -> NDArray[Any]:
        return array[len(_MARGIN) - steps : len(array) - steps]

    digits = padded - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit.view(np.uint8)
    ending = back(is_digit, 1) > back(is_digit, 0)
    ends = np.flatnonzero(ending)
    digits[1:] += digits[:-1] * np.uint8(10)
    values = back(digits, 1).take(ends)

    lasts = ending & back(is_digit, 2)
    for taken in range(2, MOST_DIGITS + 2, 2):
        lasts &= back(is_digit, taken + 1)
        if not lasts.any():
            break
        if taken == MOST_DIGITS:
            return None
        wide = np.int16 if taken == 2 else np.int64
        pairs = (back(digits, taken + 1) * lasts.view(np.uint8)).take(ends)
        values = np.multiply(pairs, 10**taken, dtype=wide) + values
        lasts &= back(is_digit, taken + 2)

    own_bytes = int(np.count_nonzero(is_digit))
    if signed and b"-" in data:
        before = np.flatnonzero(back(is_digit, 0) > back(is_digit, 1))
        negative = back(padded, 1).take(before) == ord("-")
        values = values * (1 - 2 * negative.view(np.int8))
        own_bytes += int(np.count_nonzero(negative))
    return Integers(values, ends, back(padded, 0), len(data) - len(_MARGIN) - own_bytes)
