"""Two versions of a long text, as what stayed, what went and what came."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

# "same", "del", "ins" or "gap", with its text.
Piece = tuple[str, str]
# The matcher's time grows faster than the square of its input.
_MOST_PARTS = 600
_CONTEXT = 120
_SPLITTERS = (re.compile(r"[^\n]*\n|[^\n]+"), re.compile(r"\w+|\W"))


def difference(before: str | None, after: str | None) -> list[Piece]:
    pieces: list[Piece] = []
    for kind, text in _pieces(before or "", after or "", _SPLITTERS):
        if pieces and pieces[-1][0] == kind:
            text = pieces.pop()[1] + text
        pieces += [(kind, text)] * bool(text)
    return [
        part for place, piece in enumerate(pieces) for part in _shortened(piece, place > 0, place < len(pieces) - 1)
    ]


def from_first_change(text: str, other: object, length: int) -> str:
    """So that two long texts, each cut to a length, don't look the same."""
    same = _same_start(text, other) if isinstance(other, str) else 0
    return "…" + text[same - length // 4 :] if same > length // 2 else text


def _pieces(before: str, after: str, splitters: Sequence[re.Pattern[str]]) -> Iterator[Piece]:
    """By lines, and within those that changed by words."""
    if not (splitters and before and after):
        yield from (("del", before), ("ins", after))
        return
    old, new = splitters[0].findall(before), splitters[0].findall(after)
    start = _same_start(old, new)
    end = _same_start(old[start:][::-1], new[start:][::-1])
    head, tail, old, new = old[:start], old[len(old) - end :], old[start : len(old) - end], new[start : len(new) - end]
    yield "same", "".join(head)
    # On long input the matcher sets frequent parts aside, which keeps it quick enough for lines.
    is_short = len(old) + len(new) <= _MOST_PARTS * (10 if splitters[1:] else 1)
    blocks = SequenceMatcher(None, old, new).get_opcodes() if is_short else [("replace", 0, len(old), 0, len(new))]
    for tag, old_start, old_end, new_start, new_end in blocks:
        went, came = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        yield from [("same", went)] if tag == "equal" else _pieces(went, came, splitters[1:])
    yield "same", "".join(tail)


def _same_start(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _shortened(piece: Piece, follows_change: bool, precedes_change: bool) -> list[Piece]:
    kind, text = piece
    if kind != "same" or len(text) < 3 * _CONTEXT:
        return [piece]
    return [*[(kind, text[:_CONTEXT])] * follows_change, ("gap", ""), *[(kind, text[-_CONTEXT:])] * precedes_change]
