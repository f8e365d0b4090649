"""A table's text in a dictionary's order: adam, Bob, Émile."""

from collections.abc import Sequence

from tablegate.sql.quoting import quote_text
from tablegate.sql.typed import Typed

COLLATION = "en"
# Signs and accents are in the collation's order, which has signs before digits and letters.
_SIGNS = " _-\u2013,;:!?.'\u2019\"()[]{}@*/\\&#%`^+<=>|~$"
_FROM = quote_text(_SIGNS + "ØŁĐÐ")
_TO = quote_text("".join(chr(ord("0") - len(_SIGNS) + place) for place in range(len(_SIGNS))) + "OLDD")
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0327\u0328\u0304"
# Accents, and Thai's tone marks.
_MARKS = quote_text(r"[\x{300}-\x{36f}\x{e47}-\x{e4e}]")
# Thai writes these vowels before the consonant that they are sorted after.
_LEADING_VOWEL = quote_text(r"([\x{e40}-\x{e44}])(.)")
_CAPITAL, _SWAPPED = quote_text(r"\p{Lu}"), quote_text(r"\2\1")


def sort_key(sql: str) -> str:
    """Bytes that compare as the collation does: by letters, then accents, then case. The engine has it only to sort."""
    capitals = f"upperUTF8(normalizeUTF8NFKD(toValidUTF8({sql})))"
    letters = f"replaceRegexpAll(replaceRegexpAll({capitals}, {_MARKS}, ''), {_LEADING_VOWEL}, {_SWAPPED})"
    letters = f"translateUTF8(replaceAll(replaceAll({letters}, 'Æ', 'AE'), 'Œ', 'OE'), {_FROM}, {_TO})"
    accents = f"translateUTF8({capitals}, '{_ACCENTS}', '{''.join(sorted(_ACCENTS))}')"
    return f"concat({letters}, char(0), {accents}, char(0), replaceRegexpAll({sql}, {_CAPITAL}, char(255)))"


def count_keys(sql: str) -> int:
    return sql.count(f"{_CAPITAL}, char(255)))")


def first_in_order(values: Sequence[str], is_descending: bool) -> str:
    """NULL comes last either way, so it is passed over as least() and greatest() do."""
    return f"arrayElement(array{'Reverse' * is_descending}Sort(_k0 -> {sort_key('_k0')}, [{', '.join(values)}]), 1)"


def is_table_text(value: Typed) -> bool:
    return value.exact and value.kind == "text"
