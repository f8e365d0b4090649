"""The spellings of a number. Every pattern here means the same to Python's `re` and to RE2, which bulk loads use."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

PLAIN = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
SPACES = " \u00a0\u202f\u2009"
_APOSTROPHES = "'’"

_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SIGNS = {"EUR": "€", "GBP": "£", "USD": "$ US$", "CAD": "$ C$ CA$", "AUD": "$ A$ AU$", "NZD": "$ NZ$", "MXN": "$ MX$"}
_SIGNS |= {"JPY": "¥ ￥ 円", "CNY": "¥ ￥ 元", "INR": "₹ Rs. Rs", "KRW": "₩", "BRL": "R$", "CHF": "Fr.", "PLN": "zł"}
_SIGNS |= {"SEK": "kr", "NOK": "kr", "DKK": "kr. kr", "CZK": "Kč", "HUF": "Ft", "TRY": "₺", "UAH": "₴", "RUB": "₽"}
# By the currency's code, which is one of its signs.
CURRENCY_SIGNS = {code: [code, *signs.split()] for code, signs in _SIGNS.items()}
_ANY_UNIT = "|".join(map(re.escape, dict.fromkeys(sign for signs in CURRENCY_SIGNS.values() for sign in signs)))
_UNIT = re.compile(rf"^[-−(+]?({_ANY_UNIT})\s?[-−(.0-9]|[0-9]\s?({_ANY_UNIT}|%)\)?$")

# Spellings that are numbers only when someone says so, because their digits are more often a code.
PADDED = r"[-−(]?0[0-9].*"
CODE_LIKE = "|".join(
    (
        PADDED,
        r"\+.*",
        r"[0-9]+[eE][0-9]+",
        r"[0-9]{1,3}(?: [0-9]{3})+",
        r"[0-9]{1,3}(?:\.[0-9]{3}){3}",
    )
)


@dataclass(frozen=True)
class NumberSpelling:
    name: str
    mark: str
    grouping: str

    @cached_property
    def pattern(self) -> str:
        groups = [f"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+" for gap in (self.grouping, SPACES, _APOSTROPHES)]
        if self.grouping == ",":
            # Lakhs and crores.
            groups.append("[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
        fraction = f"[{self.mark}][0-9]+"
        size = f"(?:(?:[0-9]+|{'|'.join(groups)})(?:{fraction})?|{fraction})"
        return f"[-+−]?{size}|\\({size}\\)|{size}-|[-+−]?[0-9]+(?:{fraction})?[eE][-+]?[0-9]{{1,3}}"

    @cached_property
    def steps(self) -> tuple[tuple[str, str], ...]:
        """The substitutions, in order, that take a value to plain digits, but for an exponent."""
        return (
            (f"[{self.grouping}{SPACES}{_APOSTROPHES}+)]", ""),
            (",", "."),
            ("[−(]", "-"),
            ("^(.*)-$", r"-\1"),
            (r"^(-?)0+([0-9])", r"\1\2"),
            (r"^\.", "0."),
            (r"^-\.", "-0."),
        )

    @cached_property
    def _compiled(self) -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], str]]]:
        return re.compile(self.pattern), [(re.compile(old), new) for old, new in self.steps]

    def canonical(self, text: str) -> str | None:
        """Such as -1234.50: exact, with no grouping and no exponent."""
        pattern, steps = self._compiled
        if not pattern.fullmatch(text):
            return None
        for old, new in steps:
            text = old.sub(new, text)
        return without_exponent(text)


def without_exponent(text: str) -> str:
    if "e" not in text and "E" not in text:
        return text
    plain = format(Decimal(text), "f")
    # In 1.500E+00 the zeros come from the format, not from the number.
    return plain.rstrip("0").removesuffix(".") if "." in plain else plain


POINT = NumberSpelling("point", mark=".", grouping=",")
COMMA = NumberSpelling("comma", mark=",", grouping=".")
NUMBER_SPELLINGS = (POINT, COMMA)


def narrowed(text: str) -> str:
    """East Asian keyboards give digits and signs of their own width."""
    return text.translate(_NARROW)


def unit_of(text: str) -> str | None:
    """The currency or percent sign beside a number's digits."""
    found = _UNIT.search(text)
    return found and (found[1] or found[2])
