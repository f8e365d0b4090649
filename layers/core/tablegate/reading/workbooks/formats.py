"""What a number format says of a number beyond its value: that it is a percentage, an amount, or a code."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tablegate.reading.numbers import CURRENCY_SIGNS, SPACES

# The built-in formats for money are left out: their sign is that of whichever computer opens the file.
_BUILT_IN = {9: "0%", 10: "0.00%", 46: "[h]:mm:ss"}
_SIGNS = {sign for signs in CURRENCY_SIGNS.values() for sign in signs}
# Excel's own limit is 255.
_LONGEST_CODE = 1000
_TOKEN = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|.', re.S)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.I)


class Picture(NamedTuple):
    """How a code's digits are laid out, as in 012-34."""

    # What stands before each place, and after the last.
    between: tuple[str, ...]
    padded: int

    def shown(self, digits: str) -> str | None:
        """None for a number that is too long to get any zero."""
        first, *rest = self.between
        if len(digits) > len(rest) and not first.startswith("0"):
            return None
        digits = digits.zfill(self.padded)
        if not any(rest):
            return first + digits
        extra = max(len(digits) - len(rest), 0)
        places = [""] * (len(rest) - len(digits)) + list(digits[extra:])
        return (first + digits[:extra] + "".join(map(str.__add__, places, rest))).lstrip(" -")


class Format(NamedTuple):
    # "%" or a currency's sign.
    unit: str = ""
    # Of a code. The first that has room for its digits holds.
    pictures: tuple[Picture, ...] = ()
    # Whether a time is a length, and not one of the day.
    is_elapsed: bool = False


PLAIN = Format()


def format_of(code: str) -> Format:
    """`code` is in Excel's notation, such as #,##0.00 [$€-407]."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = sections[0]
    if unit := "%" if "%" in first else _currency(first):
        return Format(unit)
    # With no condition, the other sections are for negative numbers, zero and text.
    has_condition = any(token.startswith(("[<", "[>", "[=")) for token in first)
    pictures = filter(None, map(_picture, sections if has_condition else [first]))
    return Format("", tuple(sorted(pictures, key=lambda each: len(each.between))), any(map(_ELAPSED.match, first)))


def formats_by_style(styles: Iterable[int], codes: Mapping[int, str]) -> dict[int, Format]:
    """Those that are not plain. Excel gives each style a format's number, and lists the codes that aren't built in."""
    known = {number: format_of(code) for number, code in {**_BUILT_IN, **codes}.items()}
    return {style: known[number] for style, number in enumerate(styles) if known.get(number, PLAIN) != PLAIN}


def _currency(section: list[str]) -> str:
    words = "".join(" " if token in ("0", "#", "?") else _literal(token) for token in section)
    return next((each for each in re.split(f"[-+(){SPACES}]", words) if each in _SIGNS), "")


def _picture(section: list[str]) -> Picture | None:
    """None unless the section puts zeros before a whole number. Words around the digits are no part of it."""
    if {".", ",", "?", "/", "E", "e"}.intersection(section):
        return None
    shown = "".join("#" if token in ("0", "#") else _literal(token).replace("#", "") for token in section)
    if not (found := re.search(r"\(?[0-9]*#(.*#)?", shown)):
        return None
    between = (found[0] if ")" in found[0] else found[0].removeprefix("(")).split("#")
    # Places before the first 0 are never padded.
    padded = len("".join(token for token in section if token in ("0", "#")).lstrip("#"))
    return Picture(tuple(between), padded) if padded > 1 or between[0].startswith("0") else None


def _literal(token: str) -> str:
    """What a token shows as it is. _x and *x only leave room, and brackets hold a colour, a condition or a sign."""
    if token.startswith("[$"):
        return f" {token[2:-1].partition('-')[0]} "
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if token[0] in "[_*.," else token
