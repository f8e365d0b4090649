"""The columns that a new table could have, going by a file's values."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from tablegate.cells.column import key_of
from tablegate.cells.plain import Colour, Email, Phone, Url
from tablegate.reading.booleans import canonical_boolean, is_certain
from tablegate.reading.dates import DATE_SPELLINGS
from tablegate.reading.evidence import is_meant_as_text
from tablegate.reading.kinds import CODES_NAME, GAPS, are_codes, kind_of
from tablegate.reading.numbers import CODE_LIKE, CURRENCY_SIGNS, unit_of
from tablegate.sql.fields import fold
from tablegate.tables.exchange.converting import json_list
from tablegate.tables.exchange.mapping import BUILT_IN
from tablegate.tables.exchange.sheet import Sheet
from tablegate.tools.shapes import MOST_NAME_CHARACTERS, ColumnShape

_SAMPLE = 2000
_MOST_OPTIONS, _LONGEST_OPTION = 20, 40
_CODE = re.compile(f"{CODE_LIKE}|[0-9]{{16,}}")
_OF_MONEY = re.compile("price|amount|cost|total|revenue|salary|fee|budget|balance|preis|betrag|prix|montant|precio")
_OF_LISTS = re.compile("(^|_)(tags|labels|categories|skills|keywords)($|_)")


def suggest_columns(sheet: Sheet, members: Collection[str]) -> list[ColumnShape]:
    """One for each of the file's."""
    shapes, taken = [], set(BUILT_IN)
    for column in sheet.columns:
        name = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", sheet.plain(column.name)).strip()[: MOST_NAME_CHARACTERS - 20]
        while not name or key_of(name) in taken:
            name = f"Source {name}".strip() if key_of(name) in BUILT_IN or not name else f"{name} 2"
        taken.add(key_of(name))
        texts = [sheet.plain(each).strip() for each in sheet.texts(column) if each]
        is_text = is_meant_as_text(column, sheet.source)
        shapes.append(ColumnShape.model_validate({"name": name} | _type(key_of(name), texts, is_text, members)))
    return shapes


def options_in(texts: list[str], is_list: bool) -> list[str]:
    """Each in its commonest spelling, in the order in which they come."""
    lists = (json_list(text) if text[:1] == "[" else None for text in texts)
    split = (
        (text.split(",") if its is None else its) if is_list else [text] for text, its in zip(texts, lists, strict=True)
    )
    words = Counter(word.strip() for each in split for word in each if word.strip())
    commonest = {fold(word): word for word, _ in reversed(words.most_common())}
    return list(dict.fromkeys(commonest[fold(word)] for word in words))


def _type(key: str, texts: list[str], is_text: bool, members: Collection[str]) -> dict[str, object]:
    filled = [each for each in texts if each and each.lower() not in GAPS]
    sample = filled[:: len(filled) // _SAMPLE + 1]

    def mostly(test: Callable[[str], object]) -> bool:
        """A typo is a bad row, and doesn't make its column text."""
        return bool(sample) and sum(not test(each) for each in sample) <= max(len(sample) // 10, len(sample) > 3)

    words = {each.lower() for each in sample}
    is_yes_or_no = 1 < len(words) <= 4 and words.isdisjoint("01") and len(set(map(canonical_boolean, words))) == 2
    if mostly(is_certain) or (is_yes_or_no and all(map(canonical_boolean, words))):
        return {"type": "checkbox"}
    if not are_codes(key, sample) and mostly(
        lambda text: any("T" not in (each.canonical(text) or "T") for each in DATE_SPELLINGS)
    ):
        return {"type": "date"}
    is_code = is_text or CODES_NAME.search(key) or any(map(_CODE.fullmatch, filled))
    if not is_code and mostly(lambda text: kind_of(text) == "number"):
        return _numeric(key, sample)
    if sample and words <= set(members):
        return {"type": "person"}
    for name, shaped in (("email", Email), ("colour", Colour)):
        if mostly(shaped.shape.fullmatch):
            return {"type": name}
    if mostly(lambda text: re.match("https?://|www[.]", text) and Url.shape.fullmatch(text)):
        return {"type": "url"}
    if re.search("phone|tel|mobile|fax", key) and mostly(Phone.shape.fullmatch):
        return {"type": "phone"}
    options = options_in(texts, is_list := bool(_OF_LISTS.search(key)))
    is_few = 1 < len(options) <= (_MOST_OPTIONS if is_list else min(_MOST_OPTIONS, len(texts) // 3))
    if (
        is_few
        and not any(map(kind_of, options))
        and all(len(each) <= _LONGEST_OPTION and each.isprintable() for each in options)
    ):
        return {
            "type": "multi_select" if is_list else "status" if key in ("status", "stage") else "select",
            "options": options,
        }
    return {"type": "text"}


def _numeric(key: str, sample: list[str]) -> dict[str, object]:
    [(unit, _)] = Counter(filter(None, map(unit_of, sample))).most_common(1) or [("", 0)]
    if unit == "%":
        is_progress = all(re.fullmatch(r"(100([.,]0+)?|[0-9]{1,2}([.,][0-9]+)?)\s?%?", each) for each in sample)
        return {"type": "progress" if is_progress else "text"}
    codes = [code for code, signs in CURRENCY_SIGNS.items() if unit in signs]
    if unit or (_OF_MONEY.search(key) and not any(re.search(r"[.,][0-9]{5}", each) for each in sample)):
        return {"type": "currency", "currency": codes[0] if len(codes) == 1 else None}
    return {"type": "number"}
