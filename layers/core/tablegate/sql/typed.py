"""An expression as SQL with its kind, and the conversions between kinds that lose nothing."""

from collections.abc import Callable, Sequence
from datetime import UTC, date
from decimal import Decimal
from typing import NamedTuple

from tablegate.errors import Refusal, shown
from tablegate.sql.dates import WIDE_SPAN, out_of_span, read_day, read_moment
from tablegate.sql.faults import Misfit, Unjudged, refuse
from tablegate.sql.fields import Field, Kind
from tablegate.sql.quoting import quote_text
from tablegate.sql.type_names import shape_of

NUMERIC = frozenset({"boolean", "integer", "decimal", "number"})
# What fits in 128 bits. Two such values can be added or multiplied in 256.
MOST_DIGITS = 38

_KIND_WORDS = {
    "text": "text",
    "date": "a date",
    "timestamp": "a timestamp",
    "boolean": "true or false",
    "list": "a list",
    "null": "NULL",
    "interval": "an interval",
    "other": "a value of another type",
}
_LARGEST_ID = 2**53


class Typed(NamedTuple):
    sql: str
    kind: Kind
    # Of an integer: no value is larger in magnitude.
    bound: int = 2**64
    # Of a decimal: its places, if they are known.
    scale: int | None = 0
    # A decimal that may be held in 256 bits, or a date or time that may be before 1970.
    wide: bool = False
    # The value, where it is known without the engine.
    literal: str | Decimal | date | None = None
    # The field whose own value this is.
    field: Field | None = None
    # For text from a closed set: gives a literal as it would appear here, or refuses it.
    spell: Callable[[str], str] | None = None
    # It comes from a typed table, and so follows the tables' rules.
    exact: bool = False
    # How many of its characters an answer may show.
    cut: int | None = None
    # Of an array or a tuple that is written out.
    members: tuple["Typed", ...] = ()
    # Of what is made of number literals alone: its value without the engine's rounding to floats.
    unrounded: Decimal | None = None
    # Of an integer: the tables' fields whose value it may be, which tells whose ids it holds.
    origins: tuple[Field, ...] = ()

    def __str__(self) -> str:
        kind = _KIND_WORDS.get(self.kind, "a number")
        if self.field:
            return f"{shown(self.field.name)} ({self.field.type_name or kind})"
        return kind if self.literal is None else f"{shown(str(self.literal))} ({kind})"

    def through(self, sql: str) -> "Typed":
        """Another value of the same type."""
        return Typed(sql, self.kind, self.bound, self.scale, self.wide, exact=self.exact, origins=self.origins)


NULL = Typed("NULL", "null")


def of_field(field: Field, sql: str) -> Typed:
    if field.type_name:
        return of_type(field.type_name, sql)._replace(field=field, cut=field.cut)
    # Two cells with the same options are the same, in whatever order they were written.
    sql = f"arraySort({sql})" if field.kind == "list" else sql
    bound, scale = _LARGEST_ID if field.kind == "integer" else 1, 4 if field.kind == "decimal" else 0
    is_wide = field.kind in ("date", "timestamp")
    value = Typed(sql, field.kind, bound, scale, is_wide, field=field, spell=field.canonical, exact=True)
    return value._replace(origins=(field,)) if field.kind == "integer" else value


def of_type(type_name: str, sql: str) -> Typed:
    shape = shape_of(type_name)
    # The Float32 that is shown as 1.1 would otherwise be 1.10000002 in every calculation.
    sql = f"toFloat64(toString({sql}))" if shape.base == "Float32" else sql
    return Typed(sql, shape.kind, scale=shape.scale if shape.kind == "decimal" else 0, wide=shape.wide)


def of_plain_number(text: str) -> Typed:
    """As the engine reads it."""
    value = Decimal(text)
    return Typed(
        text,
        "integer" if text.lstrip("-").isdigit() and abs(value) < 2**63 else "number",
        literal=value,
        unrounded=value,
    )


def exactly(value: Typed) -> Typed:
    """A value from elsewhere, as it is when it meets a table's."""
    if value.scale is None or value.kind in ("other", "interval"):
        raise Unjudged(f"Can't use {value} here.", "Use a number, text or a date.")
    if value.unrounded is not None:
        number = of_number(str(value.unrounded))
        # A subquery's constant is NULL on the missing side of an outer join.
        may_be_null = value.literal is None and "_" in value.sql
        return number.through(f"if(isNull({value.sql}), NULL, {number.sql})") if may_be_null else number
    return of_day(value.literal) if isinstance(value.literal, date) else value


def of_text(text: str) -> Typed:
    return Typed(quote_text(text), "text", literal=text)


def of_day(day: date) -> Typed:
    if not WIDE_SPAN[0] <= day <= WIDE_SPAN[1]:
        raise out_of_span(f"The date {day}", WIDE_SPAN)
    return Typed(f"toDate32('{day}')", "date", wide=True, literal=day)


def of_number(text: str) -> Typed:
    """A literal is exact: 0.1 is a tenth, until it meets a float."""
    value = Decimal(text) if float(text) else Decimal(0)
    whole, _, fraction = f"{value:f}".lstrip("-").partition(".")
    fraction = fraction.rstrip("0")
    if len(whole.lstrip("0") + fraction) > MOST_DIGITS:
        if len((whole + fraction).strip("0")) > 17:
            raise refuse(f"The number {shown(text)} has too many digits.", f"Use at most {MOST_DIGITS}.")
        return Typed(repr(float(value)), "number")
    if fraction:
        return Typed(f"toDecimal128('{value:f}', {len(fraction)})", "decimal", scale=len(fraction), literal=value)
    integer = int(value)
    sql = str(integer) if abs(integer) < 2**63 else f"toInt128('{integer}')"
    return Typed(sql, "integer", abs(integer), literal=value)


def as_float(value: Typed) -> str:
    if isinstance(value.literal, Decimal):
        return repr(float(value.literal))
    return value.sql if value.kind == "number" else f"toFloat64({value.sql})"


def as_integers(values: Sequence[Typed], bound: int) -> list[str]:
    """In one signed type that holds `bound`, since the engine's own choice of type wraps round."""
    bound = max(bound, *(value.bound for value in values))
    for bits in (64, 128, 256):
        if bound < 2 ** (bits - 1):
            return [f"toInt{bits}({value.sql})" for value in values]
    raise too_large()


def as_wide_decimal(value: Typed, scale: int | None = None) -> str:
    """In 256 bits, by way of 128: the engine fails a narrowing that doesn't fit, but lets a product wrap round."""
    scale = (value.scale or 0) if scale is None else scale
    if scale > MOST_DIGITS or value.bound >= 10**MOST_DIGITS:
        raise too_large()
    if isinstance(value.literal, Decimal):
        return f"toDecimal256('{value.literal:f}', {scale})"
    narrow = f"toDecimal128({value.sql}, {value.scale})" if value.wide else value.sql
    return f"toDecimal256({f'toUInt8({narrow})' if value.kind == 'boolean' else narrow}, {scale})"


def too_large() -> Refusal:
    return refuse("A calculation could need more digits than can be kept exactly.", "Use fewer or smaller factors.")


def expect(value: Typed, kinds: frozenset[str] | set[str], where: str, remedy: str) -> None:
    if value.kind == "other":
        raise Unjudged(f"{where} can't take {value}.", remedy)
    if value.kind not in kinds and value.kind != "null":
        list_remedy = "Test a list with has(column, 'option')."
        raise Misfit(f"{where} can't take {value}.", list_remedy if value.kind == "list" else remedy)


def align(values: Sequence[Typed], action: str) -> list[Typed]:
    """The values in one kind, so that the engine has nothing to round or guess. NULL stays as it is."""
    present = [value for value in values if value.kind != "null"]
    kinds = {value.kind for value in present}
    convert: Callable[[Typed], Typed]
    if "list" in kinds:
        raise Misfit(
            f"Can't {action} {next(value for value in present if value.kind == 'list')}.",
            "Test a list with has(column, 'option'), or with IS NULL.",
        )
    if len(kinds) <= 1 and "decimal" not in kinds:
        return list(values)
    if kinds <= NUMERIC:
        convert = _numeric_conversion(present)
    elif all(value.kind in ("date", "timestamp") or isinstance(value.literal, str) for value in present):
        convert = _as_timestamp if "timestamp" in kinds else as_date
    else:
        first = present[0]
        other = next(value for value in present if value.kind != first.kind and {value.kind, first.kind} - NUMERIC)
        raise Misfit(
            f"Can't {action} {first} with {other}.",
            "Write numbers, true and false without quotes, and text and dates with them: '2025-01-31'.",
        )
    return [value if value.kind == "null" else convert(value) for value in values]


def of_one_type(values: Sequence[Typed]) -> list[Typed]:
    """For the sides of a set operation or of IN. The engine would keep 0.1 apart from 0.1, or cut one side's places."""
    numbers = [value for value in values if value.kind != "null"]
    kinds = {value.kind for value in numbers}
    if (
        not kinds <= NUMERIC
        or not kinds & {"number", "decimal"}
        or len({(each.kind, each.scale) for each in numbers}) == 1
    ):
        return list(values)
    if any(value.exact for value in numbers) and all(value.scale is not None for value in numbers):
        values = [exactly(value)._replace(exact=True) for value in values]
    if any(value.kind == "number" for value in values):
        return [
            value if value.kind == "null" else Typed(as_float(value), "number", exact=value.exact) for value in values
        ]
    if any(value.scale is None for value in values):
        return list(values)
    return [each._replace(exact=value.exact) for value, each in zip(values, align(values, "combine"), strict=True)]


def element_of(array: Typed, sql: str) -> Typed:
    if array.kind == "list":
        return Typed(sql, "text", spell=array.spell, exact=True)
    type_name = array.field.type_name if array.field else ""
    return of_type(type_name[6:-1], sql) if type_name.startswith("Array(") else Typed(sql, "other")


def _numeric_conversion(values: list[Typed]) -> Callable[[Typed], Typed]:
    kinds = {value.kind for value in values}
    if "number" in kinds:
        # The engine compares an integer with a float exactly.
        return lambda value: value if value.kind == "integer" else Typed(as_float(value), "number")
    if "decimal" not in kinds:
        return lambda value: value._replace(kind="integer")
    scale = max(value.scale or 0 for value in values)
    if all(_fits_narrow(value, scale) for value in values):
        return lambda value: Typed(
            value.sql if value.literal is None else f"toDecimal128('{value.literal:f}', {scale})",
            "decimal",
            scale=scale,
            literal=value.literal,
        )
    return lambda value: Typed(as_wide_decimal(value, scale), "decimal", scale=scale, wide=True, literal=value.literal)


def _fits_narrow(value: Typed, scale: int) -> bool:
    if isinstance(value.literal, Decimal):
        return value.literal.adjusted() + scale < MOST_DIGITS
    return value.kind == "decimal" and value.scale == scale and not value.wide


def as_date(value: Typed) -> Typed:
    return of_day(read_day(value.literal, WIDE_SPAN)) if isinstance(value.literal, str) else value


def _as_timestamp(value: Typed) -> Typed:
    if value.kind == "timestamp":
        return value
    if value.literal is None:
        return Typed(f"toDateTime64({value.sql}, 3, 'UTC')", "timestamp", wide=True)
    text = str(value.literal)
    moment = read_moment(text, WIDE_SPAN).astimezone(UTC)
    if text.partition(".")[2].split("+")[0].split("-")[0][3:].strip("0Z"):
        raise refuse(f"{shown(text)} is finer than a millisecond.", "Give at most three decimals of a second.")
    return Typed(f"toDateTime64('{moment:%Y-%m-%d %H:%M:%S.%f}', 3, 'UTC')", "timestamp", wide=True)
