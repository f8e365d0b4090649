"""A dataset as one caller may read it, and what becomes of a row filter that the engine refuses."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import TypeVar

from tablegate.errors import Refusal
from tablegate.sql.fields import Source
from tablegate.sql.row_filter import guard_row_filter
from tablegate.sql.statement import Statement, allowed_rows, dataset_source
from tablegate.stores.engine_errors import EngineError, NoRoom
from tablegate.tools.call import Call

Arguments = TypeVar("Arguments")
Answer = TypeVar("Answer")


class _PlacedAnew(Exception):
    """A row filter has been moved to where its source takes it. That happens once for a source."""


def placing_filters(tool: Callable[[Call, Arguments], Answer]) -> Callable[[Call, Arguments], Answer]:
    """Only the engine knows which sources take PREWHERE, so a query that finds one out is guarded and run again."""

    @wraps(tool)
    def run(call: Call, arguments: Arguments) -> Answer:
        while True:
            with suppress(_PlacedAnew):
                return tool(call, arguments)

    return run


def readable_source(call: Call, name: str) -> Source:
    caller, dataset = call.caller, call.deployment.config.datasets[name]
    source, text = dataset_source(name, dataset), dataset.filter_for(caller.role)
    if text is None:
        return source
    try:
        row_filter = guard_row_filter(text, source, caller.email, caller.groups)
    except Refusal:
        raise _faulty(name) from None
    return row_filter.restrict(source, source.sql not in call.deployment.without_prewhere)


def blame_filters(call: Call, statement: Statement, error: EngineError) -> None:
    """After a failure, raise if a filter fails by itself. That is no fault of the caller's SQL."""
    for source in statement.context.read if error.refusal().code == "query_failed" else ():
        try:
            if source.restriction:
                call.read(f"SELECT count() FROM ({allowed_rows(source)})")
        except NoRoom:
            raise
        except EngineError as own:
            if not (own.refuses_prewhere and source.restriction.startswith("PREWHERE")):
                raise _faulty(source.name) from own
            call.deployment.without_prewhere.add(source.sql)
            raise _PlacedAnew from own


def _faulty(name: str) -> Refusal:
    return Refusal(
        "unavailable", f"The dataset {name} has a faulty row filter.", "Ask an admin to run `tablegate doctor`."
    )
