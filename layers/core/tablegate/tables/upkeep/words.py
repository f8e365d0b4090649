"""Finding any of many thousands of values in a text, whatever its letter case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

# Not \w, because many scripts put no space between words, or none before a particle. These are Latin, Greek, Cyrillic,
# Armenian, Georgian and the scripts of India.
_SPACED_LETTER = "[a-z0-9ß-öø-\u0586\u0900-\u0963\u0966-\u0dff\u10a0-\u10ff\u1e00-\u1fff]"
_ASCII_LETTER = "[a-z0-9]"
_EDGES = {each: (re.compile(rf"(?<!{each})\S"), re.compile(each)) for each in (_SPACED_LETTER, _ASCII_LETTER)}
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

    def may_be_in(self, text: str) -> bool:
        """Also with an ending, which in many languages makes either another case of a name or another name."""
        return any(self._spans(text, _ASCII_LETTER))

    def replaced(self, text: str, mark: str) -> str:
        for start, end in reversed(list(self._spans(text))):
            text = text[:start] + mark + text[end:]
        return text

    def _spans(self, text: str, letter: str = _SPACED_LETTER) -> Iterator[tuple[int, int]]:
        lower, end, (beginning, going_on) = plain(text), 0, _EDGES[letter]
        while found := beginning.search(lower, end):
            start = found.start()
            ends = (start + length for length in self._lengths.get(lower[start : start + 2], ()))
            fitting = (each for each in ends if each <= len(lower) and not going_on.match(lower, each))
            if whole := next((each for each in fitting if lower[start:each] in self._words), None):
                yield start, whole
            end = whole or start + 1
