"""Lines of numbers as people type them, for puzzle files and files of games."""

import re
from collections.abc import Iterator
from functools import lru_cache

from gridtally.errors import BadInput
from gridtally.kit import text

LARGEST = 2**31 - 1
_NUMBER = re.compile(r"(?:[A-Za-z][- ]?)?[0-9][0-9.,]*")


def lines(data: bytes) -> Iterator[tuple[int, list[str]]]:
    """The words of each line but comments, a title and a header. A blank line or an empty row has none."""
    started = False
    for number, line in text.numbered_lines(text.decode(data)):
        line = line.strip().rstrip(",; \t")
        separator = text.separator_of(line)
        words = text.fields_of(line, separator)
        while words and not words[-1]:
            words.pop()
        if not started and words and _is_heading(words, separator):
            continue
        started = started or bool(words)
        yield number, words


def _is_heading(words: list[str], separator: str) -> bool:
    """A title such as `Friday 7 May`, or a header such as `ball1,ball2`. A slip among numbers is neither."""
    if not re.match(r"[^\W\d]{2}", words[0]):
        return False
    if separator == " " or not any(map(_NUMBER.fullmatch, words)):
        numbers = sum(bool(_NUMBER.fullmatch(word)) for field in words for word in field.split())
        stems = {re.sub(r"[\W\d_]", "", word.lower()) for word in words}
        is_header = len(words) > 3 and separator != " "
        # A header with a column that is no ball, such as the game's number, would have that read as a ball.
        return len(stems) == 1 if is_header else numbers <= min(2, len(" ".join(words).split()) // 2)
    return False


@lru_cache(maxsize=1 << 12)
def number(word: str) -> int:
    value = text.whole_number(word)
    if value is None or not 0 <= value <= LARGEST:
        raise BadInput(f"{text.quoted(word)} is not a whole number from 0 to {LARGEST}")
    return value
