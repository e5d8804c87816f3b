import re

from hypothesis import given, settings
from hypothesis import strategies as st

from gridtally.kit import integers

pieces = st.lists(st.one_of(st.integers(0, 10**11).map(str), st.sampled_from(["-", ",", " ", "\n", "x", "007"])))


@settings(max_examples=400)
@given(pieces, st.booleans())
def test_the_parser_finds_what_a_regular_expression_finds(words, signed):
    text = ("".join(words) + "\n").encode()
    expected = list(re.finditer(rb"-?\d+" if signed else rb"\d+", text))
    found = integers.scan(text, signed=signed)
    if any(len(match[0].lstrip(b"-")) > integers.MOST_DIGITS for match in expected):
        assert found is None
        return
    assert found.values.tolist() == [int(match[0]) for match in expected]
    assert found.ends.tolist() == [match.end() for match in expected]
    assert found.other_bytes == len(text) - sum(len(match[0]) for match in expected)
