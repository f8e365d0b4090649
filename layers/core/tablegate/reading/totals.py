"""Rows of totals, which would count a table's figures twice."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from tablegate.reading.arrays import matches
from tablegate.reading.columns import Batch
from tablegate.reading.hints import Hints, bad_file
from tablegate.reading.kinds import kind_of

_WORD = "(?:grand |sub-?)?totals?|sum|summe|zwischensumme|gesamt|gesamtergebnis|sous-total|total général|合計|合计|小計"
_TOTALS = f"(?i:(?:{_WORD}):?)"
# As a spreadsheet labels a group's subtotal. On its own, such a label may as well be a product's name.
_OF_A_GROUP = "(?i:.+ (?:total|ergebnis)|total .+)"
_MOST_LINES = 100


class Totals:
    def __init__(self) -> None:
        self._lines: list[int] = []
        self._is_sure = False

    def look_in(self, batch: Batch) -> None:
        columns = list(batch.values.values())
        labels = pc.coalesce(*columns) if columns[0].null_count else columns[0]
        found = pc.indices_nonzero(matches(labels, f"{_TOTALS}|{_OF_A_GROUP}"))
        for index in dict.fromkeys(found[:_MOST_LINES].to_pylist() + found[-1:].to_pylist()):
            label, *figures = [cell for values in columns if (cell := values[index].as_py())]
            if _are_figures(figures):
                self._lines.append(batch.lines[index])
                self._is_sure = self._is_sure or bool(re.fullmatch(_TOTALS, label))

    def refuse(self, hints: Hints) -> None:
        if not self._is_sure:
            return
        line, *others = lines = self._lines[:_MOST_LINES]
        found = f"Line {line} looks like a row" if not others else f"Lines {', '.join(map(str, lines))} look like rows"
        them, skipping = "them" if others else "it", hints.repeated("skip-line", lines)
        remedy = f"Leave {them} out with {skipping}, or load {them} with {hints.option('keep-totals')}."
        raise bad_file(f"{found} of totals, which would be counted twice.", remedy)


def _are_figures(cells: Sequence[str]) -> bool:
    return bool(cells) and all(kind_of(cell) == "number" for cell in cells)
