"""Finding any of many thousands of values in a text, whatever its letter case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

# Not \b, because many scripts put no spaces between words.
_START = re.compile(r"(?<![a-z0-9])\S")
_GOES_ON = re.compile("[a-z0-9]")
# Those that do: Latin, Greek, Cyrillic, Armenian, Georgian and the scripts of India.
_SPACED = (
    "a-zß-öø-\u024f\u1e00-\u1eff",
    "\u0386-\u03ff\u1f00-\u1fff",
    "\u0400-\u052f",
    "\u0561-\u0587",
    "\u10a0-\u10ff",
    "\u0900-\u0963\u0966-\u0dff",
)
_WITHIN_A_WORD = re.compile("|".join(f"(?<=[{letters}])[{letters}]" for letters in _SPACED))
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
        return any(self._spans(text, is_whole=False))

    def replaced(self, text: str, mark: str) -> str:
        for start, end in reversed(list(self._spans(text))):
            text = text[:start] + mark + text[end:]
        return text

    def _spans(self, text: str, *, is_whole: bool = True) -> Iterator[tuple[int, int]]:
        lower, end = plain(text), 0

        def is_it(start: int, end: int) -> bool:
            if end > len(lower) or _GOES_ON.match(lower, end) or lower[start:end] not in self._words:
                return False
            return not (is_whole and any(_WITHIN_A_WORD.match(lower, edge) for edge in (start, end)))

        while found := _START.search(lower, end):
            start = found.start()
            ends = (start + length for length in self._lengths.get(lower[start : start + 2], ()))
            if whole := next((each for each in ends if is_it(start, each)), None):
                yield start, whole
            end = whole or start + 1
