"""Numbers and money. A value is stored exactly, or refused."""

import math
import re
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

from tablegate.cells.base import BadCell, CellType, Computed, Stored
from tablegate.errors import shown
from tablegate.sql.fields import Kind

_LARGEST_EXACT_INTEGER = 2**53
# No leading zero: 01234 is a code, and as a number it would lose a digit.
_NUMERAL = re.compile(r"[+-]?((0|[1-9][0-9]{0,330})(\.[0-9]{0,330})?|\.[0-9]{1,330})([eE][+-]?[0-9]{1,3})?")


def plain_number(number: float) -> int | float:
    """3.0 is read back as 3. The engine prints 1e20 with all its digits, which must not pass for an exact integer."""
    number = float(number)
    return int(number) if number.is_integer() and abs(number) <= _LARGEST_EXACT_INTEGER else number


class _Numeric(CellType):
    settings = frozenset({"min", "max"})
    natural_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)

    @cached_property
    def _range(self) -> tuple[float, float]:
        lowest, highest = self.natural_range
        declared = self.column.min, self.column.max
        return lowest if declared[0] is None else declared[0], highest if declared[1] is None else declared[1]

    @cached_property
    def _allowed(self) -> dict[str, float]:
        ends = zip(("min", "max"), self._range, strict=True)
        return {name: plain_number(end) for name, end in ends if math.isfinite(end)}

    def describe(self) -> dict[str, Any]:
        return super().describe() | self._allowed

    def adopt(self, value: Any, source: CellType) -> tuple[Stored | None, bool]:
        return super().adopt(int(value), self) if isinstance(value, bool) else super().adopt(value, source)

    def _require_numeral(self, value: Any) -> None:
        if isinstance(value, str):
            is_numeral = bool(_NUMERAL.fullmatch(value))
        else:
            is_numeral = type(value) is int or (type(value) is float and math.isfinite(value))
        if not is_numeral:
            raise self._invalid(value)

    def _out_of_range(self, value: Any) -> BadCell:
        ends = " and ".join(f"at {'least' if name == 'min' else 'most'} {end}" for name, end in self._allowed.items())
        return BadCell("OUT_OF_RANGE", f"{shown(value)} is out of range: it must be {ends}.", self._allowed)


class Number(_Numeric):
    map = "numbers"
    kind = "number"
    expects = "a number such as 42 or 0.5"

    def read(self, value: Any) -> int | float:
        return plain_number(value)

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        extremes = [sql, f"-{sql}", f"NOT isFinite({sql})"]
        return Computed(f"toFloat64({sql}) + 0", extremes) if kind in ("number", "integer") else None

    def _store(self, value: Any) -> Stored:
        self._require_numeral(value)
        is_integer = isinstance(value, int) or (isinstance(value, str) and value.lstrip("+-").isdigit())
        if is_integer and abs(int(value)) > _LARGEST_EXACT_INTEGER:
            message = "Whole numbers end at 2^53. Keep longer ones, such as ids, in a text column."
            raise BadCell("OUT_OF_RANGE", message, {"min": -_LARGEST_EXACT_INTEGER, "max": _LARGEST_EXACT_INTEGER})
        # Adding zero turns -0.0 into 0.0, which would otherwise be a group of its own.
        number = float(value) + 0.0
        if isinstance(value, str) and Decimal(repr(number)) != Decimal(value):
            raise self._invalid(value, "can't be held exactly by a 64-bit float")
        if not self._range[0] <= number <= self._range[1]:
            raise self._out_of_range(value)
        return number


class Rating(Number):
    expects = "a number from 0 to 5"
    natural_range = (0, 5)


class Progress(Number):
    expects = "a percentage from 0 to 100, without the sign"
    natural_range = (0, 100)


class Currency(_Numeric):
    map = "amounts"
    kind = "decimal"
    settings = _Numeric.settings | {"currency"}
    expects = 'an amount with up to four decimals and no symbol, such as "1200.50"'
    # Leaves sixteen of the engine's digits for sums.
    _LIMIT = 10**18
    _FLOAT_DIGITS = 15

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"currency": self.column.currency} if self.column.currency else {})

    def computed(self, sql: str, kind: Kind) -> Computed | None:
        extremes = [sql, f"-{sql}", f"{sql} != round({sql}, 4)"]
        return Computed(f"toDecimal128({sql}, 4)", extremes) if kind in ("decimal", "integer") else None

    def _store(self, value: Any) -> Stored:
        self._require_numeral(value)
        amount = Decimal(repr(value) if isinstance(value, float) else value)
        if amount.copy_abs() >= self._LIMIT:
            largest = "9" * 18 + ".9999"
            raise BadCell(
                "OUT_OF_RANGE", "An amount has at most 18 whole digits.", {"min": f"-{largest}", "max": largest}
            )
        exact = amount.quantize(Decimal("0.0001"))
        if exact != amount:
            raise self._invalid(value, "has more than four decimals")
        if isinstance(value, float) and (
            len(exact.normalize().as_tuple().digits) > self._FLOAT_DIGITS or abs(value) > 1e15
        ):
            raise self._invalid(value, "may have been rounded on its way here, as a JSON number")
        if not Decimal(repr(self._range[0])) <= exact <= Decimal(repr(self._range[1])):
            raise self._out_of_range(value)
        return f"{exact:f}"
