import hashlib
import struct
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridtally.store import digests

SCHEMA = {"whole": pl.Int64, "real": pl.Float64, "text": pl.String}
cells = [st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.text("abé", max_size=2)]
tables = st.lists(st.tuples(*(st.none() | cell for cell in cells)), min_size=1, max_size=12)


def as_the_manual_says(rows):
    encoded = []
    for whole, real, text in rows:
        data = struct.pack("<qd", whole or 0, real or 0.0)
        data += bytes(16) if text is None else hashlib.sha256(text.encode()).digest()[:16]
        nulls = sum(1 << place for place, value in enumerate((whole, real, text)) if value is None)
        encoded.append((*struct.unpack("<4q", data), nulls))
    return hashlib.sha256(b"".join(struct.pack("<5q", *row) for row in sorted(encoded))).digest()


@given(st.lists(tables, min_size=1, max_size=3))
def test_an_input_s_digest_follows_the_documented_encoding(inputs):
    frame = pl.DataFrame([row for rows in inputs for row in rows], SCHEMA, orient="row")
    numbers = np.arange(len(inputs)).repeat(list(map(len, inputs)))
    assert digests.by_input(frame, numbers, len(inputs))[0] == list(map(as_the_manual_says, inputs))


def test_long_tables_follow_it_too(rng):
    rows = [(number, 0.5, "a") for number in rng.integers(0, 99, 10_000).tolist()]
    found, _ = digests.by_input(pl.DataFrame(rows, SCHEMA, orient="row"), np.arange(10_000) // 5000, 2)
    assert found == [as_the_manual_says(rows[:5000]), as_the_manual_says(rows[5000:])]


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, -1, None],
        [0.0, 1e-300, float("nan"), float("inf"), None],
        ["", "a", "A", None],
        [Decimal(0), Decimal(2**64), Decimal(-(2**64)), Decimal(-1), None],
        [True, False, None],
        [date(1970, 1, 1), date(2027, 1, 1), None],
        [[1], [1, 0], [], [None], None],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_other_values_give_other_digests_but_another_order_does_not(values):
    frame = pl.DataFrame({"value": values})
    assert len({digests.of_frame(frame[place]) for place in range(len(values))}) == len(values)
    assert digests.of_frame(frame) == digests.of_frame(frame.reverse()) != digests.of_frame(frame.vstack(frame))
