"""Refusals are worded for assistants. This keeps the part that is of use to a person."""

import re

_FOR_ASSISTANTS = re.compile(r"\bdb\.|nirvai_|table_session|idempotency_key|call again|\$relation|^The arguments are")


def for_people(advice: str) -> str:
    """A sentence on how to call a tool would only puzzle a person."""
    return " ".join(each for each in re.split(r"(?<=\.) ", advice) if not _FOR_ASSISTANTS.search(each))
