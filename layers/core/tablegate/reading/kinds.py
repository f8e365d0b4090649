"""What one cell's text looks like, before anything is known of its column."""

import re
from typing import Literal

from tablegate.reading.dates import DATE_SPELLINGS
from tablegate.reading.names import name_key
from tablegate.reading.numbers import NUMBER_SPELLINGS, narrowed, unit_of

Kind = Literal["number", "date"]
DAYS_NAME = re.compile("(^|_)(date|datum|fecha|due|day|deadline|born|on|at)($|_)")
BIRTHS_NAME = re.compile("(^|_)(born|birth(day|date)?|dob|geb(oren|urts[a-z]+)|naissance|nacimiento)($|_)")
CODES_NAME = re.compile("(^|_)(zip|plz|postcode|code|sku|ean|isbn|version|release|phone|tel|telefon|mobile|fax)($|_)")
# Among numbers or dates, in lower case, these stand for an empty cell.
GAPS = frozenset({"n/a", "#n/a", "na", "n.a.", "nan", "null", "none", "nil", "\\n", "-", "–", "—", "--", "?", "#nv"})


def are_codes(name: str, texts: list[str]) -> bool:
    """20-11-45 and 1.2.10 can be read as days, but only a column's name would say that they are."""
    key = name_key(name)
    if DAYS_NAME.search(key) or not all(
        re.fullmatch(r"[0-9]{1,2}([-.])[0-9]{1,2}\1[0-9]{1,2}", each) for each in texts
    ):
        return False
    return bool(CODES_NAME.search(key)) or not all(re.fullmatch(r"..\...\...", each) for each in texts)


def kind_of(text: str) -> Kind | None:
    """Whether some spelling reads the text as a number or as a date."""
    if len(text) > 400:
        return None
    text = narrowed(text)
    bare = re.sub(rf"\s?{re.escape(unit)}\s?", "", text, count=1) if (unit := unit_of(text)) else text
    if any(each.canonical(bare) for each in NUMBER_SPELLINGS):
        return "number"
    return "date" if any(each.canonical(text) for each in DATE_SPELLINGS) else None
