"""A table's text in a dictionary's order: adam, Bob, Émile.

The engine has collations only for ORDER BY, and no function gives their keys. So text is sorted and compared by one key
of our own.
"""

from collections.abc import Sequence

from tablegate.sql.printing import print_operation
from tablegate.sql.quoting import quote_text
from tablegate.sql.typed import Typed

# What follows is compared as it is, so that a long text's key takes no longer to make than a short one's.
_LETTERED_BYTES = 256


def _span(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


def _in_turn(characters: str, first: int) -> dict[str, str]:
    return {each: chr(place) for place, each in enumerate(characters, first)}


def _like(characters: str, others: str) -> dict[str, str]:
    return dict(zip(characters, others, strict=True))


_SIGNS = " _-\u2013\u2014,;:!¡?¿.'\"«»()[]{}@*/\\&#%`^+<=>|~$£¥€"
# Signs come before digits and letters.
_SIGN_PLACES = _in_turn(_SIGNS, ord("0") - len(_SIGNS))
_CYRILLIC = "аәбвгґғҕдђҙеєжҗзѕиійјкқҡлљмнңҥњоөпрсҫтћуүұфхҳһцчҷџшщъыьэюя"
_ARABIC = "ءاٮبپةتثٹجچحخدذڈرزڑژسشصضطظعغفڤقكکگلمنںهھہوىيیے"
_SMALL_KANA = _like("ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮ", "あいうえおつやゆよわ" * 2)
# For each lower-case character without its marks, where Unicode's order isn't a dictionary's: one that has its place.
_PLACES = {
    **_SIGN_PLACES,
    **_like("\u2018\u2019\u201c\u201d\u201e", _SIGN_PLACES["'"] * 2 + _SIGN_PLACES['"'] * 3),
    **_like("øłđðħŧıŋς", "olddhtinσ"),
    **_in_turn(_CYRILLIC, 0x430 - len(_CYRILLIC)),
    **_like("ךםןףץ", "כמנפצ"),
    **_in_turn(_ARABIC, 0x621),
    **{each: chr(ord(each) - 0x60) for each in _span(0x30A1, 0x30F3)},
    **_SMALL_KANA,
}
# Accents; Hebrew's and Arabic's vowels; the nukta; Thai's tones; kana's voicing; and what takes no room.
_MARKS = _span(0x300, 0x331) + "\u0342\u0345" + _span(0x5B0, 0x5BC) + "\u05c1\u05c2\u0640" + _span(0x64B, 0x655)
_MARKS += "\u093c" + _span(0xE47, 0xE4E) + "\u3099\u309a\u00ad" + _span(0x200B, 0x200F)
_SPELLED_OUT = {"æ": "ae", "œ": "oe", "ß": "ss", "и\u0306": "й"}
# Thai writes these vowels before the consonant that they are sorted after.
_LEADING_VOWEL, _SWAPPED = quote_text(r"([\x{e40}-\x{e44}])(.)"), quote_text(r"\2\1")


def _translation(places: dict[str, str], dropped: str = "") -> str:
    return f"{quote_text(''.join(places) + dropped)}, {quote_text(''.join(places.values()))}"


def _key_of(text: str) -> str:
    """By letters, then accents, then case. No two texts have the same key, so only equal ones tie."""
    start = f"left({text}, {_LETTERED_BYTES})"
    lowered = f"lowerUTF8({start})"
    letters = f"normalizeUTF8NFKD(toValidUTF8({lowered}))"
    for old, new in _SPELLED_OUT.items():
        letters = f"replaceAll({letters}, '{old}', '{new}')"
    letters = f"replaceRegexpAll({letters}, {_LEADING_VOWEL}, {_SWAPPED})"
    letters = f"translateUTF8({letters}, {_translation(_PLACES, _MARKS)})"
    # The same letters, several times as fast.
    of_ascii = f"translate({lowered}, {_translation({old: new for old, new in _PLACES.items() if old.isascii()})})"
    letters = f"if(isValidASCII({start}), {of_ascii}, {letters})"
    return f"concat({letters}, char(0), {lowered}, char(0), bitNot({start}), substring({text}, {_LETTERED_BYTES + 1}))"


_KEY = f"_k0 -> {_key_of('_k0')}"


def sort_key(sql: str) -> str:
    """Bytes that have the text's order. The lambda is there so that the text is written, and planned, only once."""
    return f"arrayElement(arrayMap({_KEY}, [toString({sql})]), 1)"


def count_keys(sql: str) -> int:
    return sql.count(_KEY)


def first_in_order(values: Sequence[str], is_descending: bool) -> str:
    """NULL comes last either way, so it is passed over as least() and greatest() do."""
    return f"arrayElement(array{'Reverse' * is_descending}Sort({_KEY}, [{', '.join(values)}]), 1)"


def is_table_text(value: Typed) -> bool:
    return value.exact and value.kind == "text"


def has_table_text(value: Typed) -> bool:
    """Whether it is such text, or a tuple with some, as in (name, id) > ('Bob', 7)."""
    return is_table_text(value) or (not value.sql.startswith("[") and any(map(has_table_text, value.members)))


def comparable(value: Typed, like: Typed) -> str:
    """SQL for the value, with a key wherever `like` has a table's text."""
    if not has_table_text(like):
        return value.sql
    if not like.members:
        return sort_key(value.sql) if value.kind in ("text", "other") else value.sql
    places = range(1, len(like.members) + 1)
    members = value.members or [Typed(f"tupleElement({value.sql}, {place})", "other") for place in places]
    if len(members) != len(like.members):
        return value.sql
    return print_operation("tuple", list(map(comparable, members, like.members)))
