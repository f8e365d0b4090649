"""The one exception whose text a caller may see."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_RETRY_SECONDS = 2
_HTTP_STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "scope_required": 403,
    "PERMISSION_DENIED": 403,
    "DELETE_WITHHELD": 403,
    "WIDER_AUDIENCE": 403,
    "not_found": 404,
    "unknown_tool": 404,
    "DATABASE_NOT_FOUND": 404,
    "TABLE_NOT_FOUND": 404,
    "SPACE_NOT_FOUND": 404,
    "RECORD_NOT_FOUND": 404,
    "PROPOSAL_NOT_FOUND": 404,
    "ACTIVITY_NOT_FOUND": 404,
    "method_not_allowed": 405,
    "ACKNOWLEDGEMENT_REQUIRED": 409,
    "ALREADY_CREATED": 409,
    "ALREADY_UNDONE": 409,
    "COUNT_MISMATCH": 409,
    "IDEMPOTENCY_CONFLICT": 409,
    "MEDIA_WOULD_BE_LOST": 409,
    "PLAN_STALE": 409,
    "ROW_CHANGED": 409,
    "UNFINISHED": 409,
    "VERSION_CONFLICT": 409,
    "result_too_large": 413,
    "query_failed": 422,
    "quota_exceeded": 429,
    "rate_limited": 429,
    "too_many_requests": 429,
    "internal_error": 500,
    "unavailable": 503,
    "TABLE_BUSY": 503,
    "query_timeout": 504,
    "OUTCOME_UNKNOWN": 504,
    "disk_full": 507,
}


class Refusal(Exception):
    """A coded "no", with what went wrong and how to mend it."""

    def __init__(self, code: str, message: str, remedy: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remedy = remedy
        self.details = details
        # The request whose log line has told of it.
        self.logged_as: str | None = None

    def __str__(self) -> str:
        return self.message

    @property
    def http_status(self) -> int:
        return _HTTP_STATUS.get(self.code, 400)

    def answer(self, request_id: str) -> dict[str, Any]:
        error = {"code": self.code, "message": self.message, "remedy": self.remedy, "request_id": request_id}
        return {"error": error | self.details}


def invalid(field: str, message: str, remedy: str, **details: Any) -> Refusal:
    return Refusal("validation_error", message, remedy, field=field, **details)


def rate_limited() -> Refusal:
    message = "Too much other work is under way, most likely your own, so nothing was done."
    remedy = f"Try again in {_RETRY_SECONDS} seconds, and send slow work one piece at a time."
    return Refusal("rate_limited", message, remedy, retry_after=_RETRY_SECONDS)


def disk_full() -> Refusal:
    remedy = "Try again once the operator has freed some room. Nothing needs restarting."
    return Refusal("disk_full", "The disk is full, or too nearly full for this.", remedy)


def is_out_of_room(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def shown(value: object, length: int = 60) -> str:
    """Quote a caller's value for a message, short enough that a huge input can't make a huge error."""
    text = value if isinstance(value, str) else repr(value)
    # Control characters are spelt out, since the message may reach a terminal.
    text = _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text[:length]) + ("…" if len(text) > length else "")
    return f"'{text}'" if isinstance(value, str) else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(word: str, candidates: Iterable[str], closeness: float = 0.6) -> str:
    """A sentence offering the nearest candidate, with a leading space, or nothing when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    nearest = get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=closeness)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
