import pytest

from gridtally import UsageError
from gridtally.kit import plainyaml


def test_values_mean_what_they_seem_to():
    found = plainyaml.parse("[no, on, 1e-3, 010, 12:30, 2024-01-02, true, ~, 7, 2.5]", "here")
    assert found == ["no", "on", 0.001, "010", "12:30", "2024-01-02", True, None, 7, 2.5]


def test_a_repeated_key_is_named_with_its_line():
    with pytest.raises(UsageError, match="here, line 3: the key `b` is repeated"):
        plainyaml.parse("a:\n  b: 1\n  b: 2\n", "here")


def test_aliases_cannot_expand_without_bound():
    lines = ["a0: &a0 [1]", *(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12))]
    with pytest.raises(UsageError, match="expands to more than"):
        plainyaml.parse("\n".join(lines), "here")
