"""ClickHouse's error codes, in words of our own: the engine's text quotes data and suggests hidden names."""

from tablegate.engine_codes import BAD_ARGUMENT, NOT_A_LIST, OUT_OF_MEMORY, UNREADABLE, WRONG_COUNT, WRONG_TYPES
from tablegate.errors import Refusal, disk_full, rate_limited

_MISSING_SOURCE = {60, 81}
_MISSING_COLUMN = {16, 47}
_ILLEGAL_PREWHERE, _ACCESS_DENIED = 182, 497
TIMED_OUT, _TOO_SLOW = 159, 160
_TIMEOUT = {TIMED_OUT, _TOO_SLOW, 209}
_TAKEN_ID = 216
# A replica hadn't caught up with the last write in time.
_UNFINISHED = 341
_WRONG_PASSWORD = {192, 193, 194, 516}
_MISCONFIGURED = {115, 164, 452, _ACCESS_DENIED, *_WRONG_PASSWORD}
_OVERLOADED = {201, 202, 203, 243, 252, 394, 439, 745}
_PART_IS_DOWN = {210, 242, 285, 286, 289, 319, _UNFINISHED, 425, 499, 999}
_UNAVAILABLE = _MISCONFIGURED | _OVERLOADED | _PART_IS_DOWN
_TOO_LARGE = {396}
_NOT_ENOUGH_SPACE = 243
# Those of files, whose text ends in the system's own reason.
_OF_FILES = {75, 76, 94, 424, 481, 521, 603, 1000, 1001}
_QUERY_FAULTS = (
    (
        {215},
        "A selected or sorted column is neither in GROUP BY nor inside an aggregate.",
        "Add it to GROUP BY, or wrap it in min() or max().",
    ),
    (
        {184},
        "An aggregate stands in WHERE, in GROUP BY or inside another aggregate.",
        "Filter on aggregates with HAVING, and don't nest them.",
    ),
    (
        WRONG_TYPES | NOT_A_LIST,
        "An operator or function was given a type that it doesn't take.",
        "Check the columns' types: compare text with quoted text and numbers with numbers.",
    ),
    (
        UNREADABLE,
        "A value can't be read as the type that it is compared with or converted to.",
        "Write dates as '2025-01-31', UUIDs in full, and numbers without quotes.",
    ),
    ({25}, "A LIKE pattern ends in a lone backslash.", "Write a backslash in a pattern as four backslashes."),
    ({153}, "The query divides by zero.", "Filter out the rows whose divisor is zero."),
    (
        {69, 321, 395, 407},
        "A calculation went out of range, so no result is given.",
        "Use smaller factors or a shorter range(), or keep dates between 1900 and 2299.",
    ),
    ({125}, "A subquery that stands for one value gave several rows.", "Aggregate in it, add LIMIT 1, or use IN."),
    ({427}, "A regular expression can't be read.", "Use RE2's syntax, with no look-around. Double each backslash."),
    (
        {48},
        "The engine can't run this construct here. Most often it is a subquery that uses the outer query's columns.",
        "Write it as a JOIN on a grouped subquery, or use EXISTS in WHERE.",
    ),
    ({62}, "A call or a clause has the wrong form.", "Check each function's arguments, and each window's frame."),
    ({403}, "The engine can't join on this condition.", "Put an equality in ON, and the rest in WHERE."),
    ({181}, "This source doesn't take FINAL.", "Leave it out."),
    ({306}, "A recursive CTE doesn't end within 1,000 steps.", "Give it a condition that stops it."),
    ({475}, "WITH FILL can't take this key or step.", "Fill a number or a date, with FROM, TO and STEP of its type."),
    (
        {OUT_OF_MEMORY},
        "The query needs more memory than it may use.",
        "Filter more rows out, or group by fewer values.",
    ),
    (
        {12, 46, 63, 128, 131, 162, 167, 168, 179, 190, 207, 258, 349, 352, 676}
        | {*WRONG_COUNT, *BAD_ARGUMENT, *_MISSING_COLUMN, _ILLEGAL_PREWHERE},
        "The engine could not run this query.",
        "Simplify it and try again.",
    ),
)
_KNOWN = _UNAVAILABLE.union(_TIMEOUT, _TOO_LARGE, _MISSING_SOURCE, *(codes for codes, _, _ in _QUERY_FAULTS))


def is_unknown(code: int | None) -> bool:
    """Nothing says that the query was to blame, so it counts as a fault."""
    return code is not None and code not in _KNOWN


class EngineError(Exception):
    """`code` is ClickHouse's, or None when the engine gave no answer. `text` is for an operator's terminal alone."""

    def __init__(self, code: int | None, text: str, *, is_silent: bool = False, was_sent: bool = True) -> None:
        """`is_silent` when the connection timed out. A statement that wasn't sent can never take effect."""
        super().__init__(f"ClickHouse error {code}")
        self.code = code
        self.text = text
        self.is_silent, self.was_sent = is_silent, was_sent

    @property
    def for_operator(self) -> str:
        return f"ClickHouse: {self.text.splitlines()[0][:300]}"

    @property
    def is_passing(self) -> bool:
        return self.code == _UNFINISHED

    @property
    def has_taken_id(self) -> bool:
        """Another statement with its query_id is running, so it never started."""
        return self.code == _TAKEN_ID

    @property
    def is_over_a_limit(self) -> bool:
        return self.code in (TIMED_OUT, _TOO_SLOW, OUT_OF_MEMORY)

    @property
    def is_over_the_engines_memory(self) -> bool:
        """As against its own."""
        return self.code == OUT_OF_MEMORY and "(total) memory limit" in self.text

    @property
    def source_is_missing(self) -> bool:
        return self.code in _MISSING_SOURCE

    @property
    def column_is_missing(self) -> bool:
        return self.code in _MISSING_COLUMN

    @property
    def is_wrong_password(self) -> bool:
        return self.code in _WRONG_PASSWORD

    @property
    def is_denied(self) -> bool:
        return self.code == _ACCESS_DENIED

    @property
    def refuses_prewhere(self) -> bool:
        return self.code == _ILLEGAL_PREWHERE

    @property
    def is_out_of_room(self) -> bool:
        is_told = "No space left on device" in self.text or "quota exceeded" in self.text
        return self.code == _NOT_ENOUGH_SPACE or (self.code in _OF_FILES and is_told)

    def refusal(self) -> Refusal:
        if self.is_out_of_room:
            return disk_full()
        if self.code in _TIMEOUT:
            return Refusal("query_timeout", "The query ran out of time.", "Filter more rows out, or simplify it.")
        if self.code in _TOO_LARGE:
            return Refusal("result_too_large", "The result is too large.", "Ask for fewer rows or columns.")
        if self.is_silent:
            return Refusal(
                "unavailable",
                "The engine didn't answer in time. It may be waking from idle.",
                "Try again in a minute. If it lasts, ask an admin to run `tablegate doctor`.",
            )
        if self.code is None or self.code in _UNAVAILABLE or self.source_is_missing:
            return Refusal(
                "unavailable",
                "The engine is not available.",
                "Try again shortly. If it lasts, ask an admin to run `tablegate doctor`.",
            )
        for codes, message, remedy in _QUERY_FAULTS:
            if self.code in codes:
                return Refusal("query_failed", message, remedy)
        remedy = "Try again, or write it another way. If it lasts, give an admin the request_id."
        return Refusal("query_failed", "The engine failed, for a reason that Tablegate doesn't know.", remedy)


class NoRoom(EngineError):
    """The caller's share of the engine, or all of it, is in use."""

    def __init__(self, *, was_sent: bool) -> None:
        super().__init__(None, "No place became free in time.", was_sent=was_sent)

    def refusal(self) -> Refusal:
        return rate_limited()
