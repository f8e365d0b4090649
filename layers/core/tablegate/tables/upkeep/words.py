"""Finding any of many thousands of values in a text, whatever its letter case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

# Not \b, because many scripts put no spaces between words.
_START = re.compile(r"(?<![a-z0-9])\S")
_GOES_ON = re.compile("[a-z0-9]")
_ALIKE = str.maketrans("ıς", "iσ")


def plain(text: str) -> str:
    """In lower case, and of the same length, so that a place in it is a place in the text."""
    return text.replace("İ", "i").lower().translate(_ALIKE)


class Words:
    def __init__(self, words: Iterable[str]) -> None:
        self._words, lengths = set(map(plain, words)), defaultdict(set)
        for word in self._words:
            lengths[word[:2]].add(len(word))
        self._lengths = {start: sorted(each, reverse=True) for start, each in lengths.items()}

    def __contains__(self, text: str) -> bool:
        return plain(text.strip()) in self._words

    def are_in(self, text: str) -> bool:
        return any(self._spans(text))

    def replaced(self, text: str, mark: str) -> str:
        for start, end in reversed(list(self._spans(text))):
            text = text[:start] + mark + text[end:]
        return text

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        lower, end = plain(text), 0
        while found := _START.search(lower, end):
            start = found.start()
            ends = (start + length for length in self._lengths.get(lower[start : start + 2], ()))
            fitting = (each for each in ends if each <= len(lower) and not _GOES_ON.match(lower, each))
            if whole := next((each for each in fitting if lower[start:each] in self._words), None):
                yield start, whole
            end = whole or start + 1
