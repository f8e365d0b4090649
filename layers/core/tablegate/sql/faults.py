"""How the guard says no."""

from collections.abc import Iterator
from contextlib import contextmanager

from tablegate.errors import Refusal, invalid


def refuse(message: str, remedy: str) -> Refusal:
    return invalid("sql", message, remedy)


class Misfit(Refusal):
    """Kinds that a table's own rules don't combine. In full SQL, the engine has the last word on those."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__("validation_error", message, remedy, field="sql")


class Unjudged(Misfit):
    """A type that a table's rules know too little of, which is no sign of a mistake."""


def too_complex(limit: str) -> Refusal:
    return refuse(
        f"The SQL is too complex: with its aliases and CTEs written out, it has more than {limit}.",
        "Use fewer terms, less nesting and fewer aliases of aliases. IN (…) is lighter than a chain of ORs.",
    )


@contextmanager
def blamed_on(argument: str) -> Iterator[None]:
    """Name the tool's argument that the SQL came from. The innermost one stands."""
    try:
        yield
    except Refusal as refusal:
        if refusal.details.get("field") == "sql":
            refusal.details["field"] = argument
        raise
