"""Text, text of a known shape, dates and checkboxes."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, ClassVar

from tablegate.cells.base import BadCell, CellType, Computed, SplitText, Stored
from tablegate.config import EMAIL
from tablegate.errors import shown
from tablegate.sql.dates import WIDE_SPAN
from tablegate.sql.fields import Field, Kind

MOST_CELL_BYTES = 64 * 1024
_EPOCH = date(1970, 1, 1)


class Text(CellType):
    expects = "text, in quotes"

    def from_text(self, text: str) -> str:
        return text

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        is_plain = kind == "text" and type(self) is Text
        extremes = [f"length({sql})", f"NOT isValidUTF8({sql})"]
        return Computed(f"nullIf(toValidUTF8({sql}), '')", extremes) if is_plain else None

    def _store(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self._invalid(value)
        if isinstance(value, SplitText):
            raise self._invalid(str(value), "was cut inside a character: use substringUTF8, leftUTF8 or rightUTF8")
        if self._size_of(value) > MOST_CELL_BYTES:
            raise BadCell(
                "INVALID_VALUE", "A cell holds at most 64 KiB. Put long text in the body, with db.update_rich."
            )
        return value


class _Shaped(Text):
    shape: ClassVar[re.Pattern[str]]

    def from_text(self, text: str) -> str:
        return text.strip()

    def _store(self, value: Any) -> str:
        text = super()._store(value)
        if not self.shape.fullmatch(text):
            raise self._invalid(value)
        return text


class Email(_Shaped):
    expects = "an address such as jane@example.com"
    shape = EMAIL


class Url(_Shaped):
    expects = "an address such as https://example.com/page"
    shape = re.compile(
        r"(?!.*[\x00-\x20\x7f])((https?|ftp)://[^/?#]+|mailto:.+|[\w-]+(\.[\w-]+)+(:\d+)?)([/?#].*)?", re.I | re.S
    )


class Phone(_Shaped):
    expects = "a number in quotes, such as +49 30 1234567"
    shape = re.compile(r"(?=(\D*\d){3})[+(]{0,2}[\d ()./\u2010-\u2015-]{3,40}((x|ext\.?|#) ?\d{1,8})?", re.I)


class Colour(_Shaped):
    expects = "a hex colour such as #1a73e8"
    shape = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})", re.I)


class Date(CellType):
    map = "numbers"
    kind = "date"
    expects = "a calendar day as YYYY-MM-DD"

    def sql(self, prefix: str = "") -> str:
        return f"(toDate32('1970-01-01') + toInt32({super().sql(prefix)}))"

    def unpack(self, stored: Any) -> str | None:
        return None if stored is None else str(_EPOCH + timedelta(stored))

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        days = f"toFloat64(toInt32({sql}))"
        return Computed(days, [days, f"-{days}"]) if kind == "date" else None

    def _store(self, value: Any) -> Stored:
        if not isinstance(value, str) or not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
            raise self._invalid(value)
        try:
            day = date.fromisoformat(value)
        except ValueError:
            raise self._invalid(value, "is not a day of the calendar") from None
        first, last = WIDE_SPAN
        if not first <= day <= last:
            allowed = {"min": str(first), "max": str(last)}
            raise BadCell("OUT_OF_RANGE", f"{shown(value)} is outside the years {first.year} to {last.year}.", allowed)
        return float((day - _EPOCH).days)


class Checkbox(CellType):
    map = "numbers"
    kind = "boolean"
    expects = "true or false"
    _WORDS: ClassVar = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

    def sql(self, prefix: str = "") -> str:
        return f"toBool({super().sql(prefix)})"

    def field(self) -> Field:
        return replace(super().field(), sql=f"ifNull({self.sql()}, false)")

    def unpack(self, stored: Any) -> bool:
        return bool(stored)

    def read(self, value: Any) -> bool:
        return bool(value)

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        return Computed(f"toFloat64({sql})") if kind == "boolean" else None

    def holds(self, read: Any, given: Any) -> bool:
        return super().holds(bool(read), False if given is None else given)

    def to_text(self, value: Any) -> str:
        return "true" if value else "false"

    def from_text(self, text: str) -> Any:
        return self._WORDS.get(text.strip().lower(), text.strip())

    def _store(self, value: Any) -> Stored:
        if not isinstance(value, bool):
            raise self._invalid(value)
        return float(value)
