"""What one cell's text looks like, before anything is known of its column."""

import re
from typing import Literal

from tablegate.reading.dates import DATE_SPELLINGS
from tablegate.reading.numbers import NUMBER_SPELLINGS, narrowed, unit_of

Kind = Literal["number", "date"]
# Among numbers or dates, in lower case, these stand for an empty cell.
GAPS = frozenset({"n/a", "#n/a", "na", "n.a.", "nan", "null", "none", "nil", "\\n", "-", "–", "—", "--", "?", "#nv"})


def kind_of(text: str) -> Kind | None:
    """Whether some spelling reads the text as a number or as a date."""
    if len(text) > 400:
        return None
    text = narrowed(text)
    bare = re.sub(rf"\s?{re.escape(unit)}\s?", "", text, count=1) if (unit := unit_of(text)) else text
    if any(each.canonical(bare) for each in NUMBER_SPELLINGS):
        return "number"
    return "date" if any(each.canonical(text) for each in DATE_SPELLINGS) else None
