"""A saved query's form has its SQL in the names that held when it was opened. They may mean other things now."""

from hashlib import sha256

from tablegate.errors import Refusal
from tablegate.queries.naming import Worded


def digest_of(sql: str) -> str:
    return sha256(sql.strip().encode(errors="replace")).hexdigest()[:16]


def wording_of(version: int, shown: Worded) -> str:
    """What the form keeps of the SQL that it was opened with."""
    return f"{version}.{digest_of(shown.sql)}.{'broken' if shown.fault else 'sound'}"


def version_in(wording: str) -> str:
    return wording.partition(".")[0]


def carried_over(sql: str, wording: str, version: int, today: Worded) -> Worded:
    """The form's SQL as it must be written today, and what to say before it is saved."""
    if wording == wording_of(version, today):
        return Worded(sql)
    if digest_of(sql) in wording.split("."):
        return today
    message = "A table, column or option in this query has changed since you opened it, so nothing was saved."
    remedy = "Check your SQL's names against the saved SQL below and against Sources, then save again."
    return Worded(sql, Refusal("VERSION_CONFLICT", message, remedy, saved_sql=today.sql))
