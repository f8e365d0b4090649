"""Casting a column to its type: exactly, or not at all."""

from bisect import bisect_left
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from tablegate.reading import spelled
from tablegate.reading.arrays import Array, emptied, first, largest, matches, scalar
from tablegate.reading.columns import Column, Piece, Unfit
from tablegate.reading.dates import ZONE
from tablegate.reading.evidence import Judge
from tablegate.reading.numbers import PADDED
from tablegate_local.loading.column_types import ColumnType

UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HOW = ": with --type for a new dataset, or else in the configuration, and then load with --replace."
_WIDEN = f"Mend the value, or use a type that holds it{_HOW}"


class Reading:
    """Turns one column into canonical text, or raises Unfit. `notes` says what it took for what."""

    def __init__(self, column: Column, judge: Judge) -> None:
        self.column, self._judge = column, judge
        self.notes: list[str] = []
        # The currency sign that was taken off its numbers.
        self.unit: str | None = None

    def as_declared(self, kind: ColumnType, is_insisted: bool) -> Column:
        """`is_insisted` when the person has just named the type, and so accepts that 007 becomes 7."""
        if kind.family != "text" and any(values.type == kind.arrow != pa.string() for _, values in self.column):
            return cast(self.column, kind)
        if kind.family == "boolean":
            return cast(self.booleans(), kind)
        if kind.family in ("day", "moment"):
            return cast(self.dates(), kind)
        if kind.family in ("integer", "decimal", "float"):
            fix = f"If it is a number, say so with --type '{self.column.name}={kind.text}'."
            return cast(self.numbers(None if is_insisted else PADDED, fix, kind.family == "float"), kind)
        text = self.column.changed(spelled.as_text)
        return cast(text if kind.family == "text" else spelled.prepared(text, None).column, kind)

    def booleans(self) -> Column:
        given, self.notes, _ = spelled.prepared(self.column, None)
        return _whole(given, spelled.booleans(given), "is neither true nor false")

    def numbers(self, codes: str | None, fix: str = "", floats: bool = False) -> Column:
        """`codes` is the pattern of what must not be taken for a number."""
        column = self.column.changed(spelled.as_text)
        for piece, values in column if codes else ():
            if not piece.is_plain(values):
                piece.refuse(
                    matches(piece.typed_by_hand(values), str(codes)), "would lose its spelling as a number", fix
                )
        given, self.notes, self.unit = spelled.prepared(column, "number", floats=floats)
        self.notes += [f"is in {self.unit}, and is loaded without the sign."] * bool(self.unit)
        name = self._judge.spelling(given, "number")
        return _whole(given, spelled.numbers(given, name, floats), f"is not a number with a decimal {name}")

    def dates(self) -> Column:
        given, self.notes, _ = spelled.prepared(self.column, "date")
        name = self._judge.spelling(given, "date")
        return _whole(given, spelled.dates(given, name), "is not a date like the others")


def _whole(given: Column, read: Column, fault: str) -> Column:
    for piece, lost in given.lost_in(read):
        raise Unfit(*piece.cell(first(lost) or 0), fault, odd=given.filled - read.filled)
    return read


def cast(column: Column, kind: ColumnType) -> Column:
    """From canonical text, or from values that have the type already."""

    def change(piece: Piece, values: Array) -> Array:
        if values.null_count and not kind.is_nullable:
            if kind.family == "text":
                return pc.coalesce(values, scalar(""))
            piece.refuse(values.is_null(), f"can't be {kind.text}", f"Fill it, or use Nullable({kind.text}){_HOW}")
        if kind.family == "uuid":
            piece.refuse(pc.invert(matches(values, f"(?i:{UUID})")), "is not a UUID")
        if kind.family in ("day", "moment"):
            _require_years(piece, values, kind)
        if values.type == kind.arrow:
            return values
        return _checked(piece, values, kind, lambda part: _converted(part, kind))

    return column.changed(change)


def years_of(values: Array) -> tuple[int, int] | None:
    """The first and last year among dates, moments or their canonical texts."""
    low, high = (str(pa.repeat(end, 1).cast(pa.string())[0].as_py()) for end in pc.min_max(values).values())
    if values.null_count == len(values):
        return None
    # Arrow has no text for a year beyond 32,767.
    return _year(low), _year(high)


def _year(text: str) -> int:
    return int(text[:4]) if text[:4].isdigit() and text[4] == "-" else 0


def _require_years(piece: Piece, values: Array, kind: ColumnType) -> None:
    start, end = kind.years
    if not all(start <= year < end for year in years_of(values) or ()):
        years = "|".join(map(str, range(start, end)))
        outside = pc.invert(matches(values.cast(pa.string()), f"(?:{years})-.*"))
        piece.refuse(outside, f"is outside the years {start} to {end - 1}, which {kind.text} holds", _WIDEN)


def _converted(values: Array, kind: ColumnType) -> Array:
    if values.type != pa.string():
        return values.cast(kind.arrow)
    if kind.family == "integer" and pc.match_substring(values, ".").true_count:
        values = pc.replace_substring_regex(values, r"\.0+$", "")
    elif kind.family == "day" and largest(pc.binary_length(values)) > len("2024-01-31"):
        values = pc.replace_substring_regex(values, r"[T ]00:00:00(?:\.0+)?(?:Z|\+00:00)?$", "")
    elif kind.family == "moment":
        return _moments(values, kind)
    elif kind.family == "decimal":
        return _decimals(values, kind)
    converted = values.cast(kind.arrow)
    if kind.family == "float" and pc.is_inf(converted).true_count > pc.match_substring_regex(values, "[iI]").true_count:
        raise pa.ArrowInvalid("overflow")
    return converted


def _decimals(values: Array, kind: ColumnType) -> Array:
    # Checked here, because Arrow wraps round where a text has more digits than its decimals hold.
    whole, scale = kind.arrow.precision - kind.arrow.scale, kind.arrow.scale
    fits = rf"-?(?:0|[0-9]{{0,{whole}}})(?:\.[0-9]{{0,{scale}}})?"
    if largest(pc.binary_length(values)) > min(whole, 18) and matches(values, fits).false_count:
        values = pc.replace_substring_regex(values, r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1")
        if matches(values, fits).false_count:
            raise pa.ArrowInvalid("too many digits")
    return values.cast(kind.arrow)


def _moments(values: Array, kind: ColumnType) -> Array:
    """A time with no zone is in the column's zone."""
    if pc.match_substring(values, ".").true_count:
        values = pc.replace_substring_regex(values, r"(?:\.0+|(\.[0-9]*[1-9])0+)(Z|[-+]|$)", r"\1\2")
    has_zone = pc.match_substring_regex(values, f":[0-9.]+(?:{ZONE})$")
    local = emptied(values, has_zone).cast(pa.timestamp(kind.arrow.unit))
    moments = local.cast(kind.arrow) if kind.arrow.tz == "UTC" else pc.assume_timezone(local, kind.arrow.tz)
    if has_zone.true_count:
        moments = pc.coalesce(moments, emptied(values, pc.invert(has_zone)).cast(kind.arrow))
    # An offset can carry the first hours of 1970 back to before what DateTime holds.
    if kind.years[0] == 1970 and (pc.min(moments.cast(pa.int64())).as_py() or 0) < 0:
        raise pa.ArrowInvalid("before 1970")
    return moments


def _checked(piece: Piece, values: Array, kind: ColumnType, convert: Callable[[Array], Array]) -> Array:
    """Arrow doesn't say which value failed, so the shortest failing start of the piece is searched for."""

    def fails(index: int) -> bool:
        try:
            convert(values[: index + 1])
        except pa.ArrowInvalid:
            return True
        return False

    try:
        return convert(values)
    except pa.ArrowInvalid:
        index = bisect_left(range(len(values)), True, key=fails)
        fault = f"is not a value that {kind.text} holds exactly"
        raise Unfit(*piece.cell(index), fault, _WIDEN) from None
