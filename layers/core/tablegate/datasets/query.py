"""One page of a guarded, metered query of a dataset."""

from typing import Any

from tablegate.access.quotas import quota_for
from tablegate.config import OWN_DATABASE, Dataset
from tablegate.errors import Refusal, invalid
from tablegate.sql.dataset import guard_query
from tablegate.sql.wire import wire_converter
from tablegate.stores.engine_errors import EngineError
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.dataset import LAST_PAGE, QueryArguments, QueryPage

_NO_MORE_PAGES = f"Page {LAST_PAGE} is the last, and more rows match. Narrow the query with WHERE, or aggregate."


def dataset_query(call: Call, arguments: QueryArguments) -> QueryPage:
    assert call.tool and call.tool.dataset
    view, deployment = call.tool.dataset, call.deployment
    dataset = deployment.config.datasets[view]
    page, limit = arguments.page, arguments.limit
    call.note(dataset=view)
    query = guard_query(arguments.sql, view, dataset)
    call.note(columns=query.columns_read)
    if page > 1 and not query.ordered:
        raise invalid("sql", "Page 2 and later need ORDER BY.", "Add ORDER BY, and start again from page 1.")
    quota = quota_for(deployment.config, view, call.caller.email, call.caller.limits)
    if quota:
        quota.require_some_left(deployment.state)
    try:
        # One row more than the page tells whether there is another.
        result = deployment.engine.read(query.sql(limit + 1, (page - 1) * limit))
    except EngineError as error:
        if error.source_is_missing or error.column_is_missing:
            raise _unavailable(view, dataset, error) from error
        raise
    rows = result.rows[:limit]
    _to_wire(rows, result.types, query.cuts)
    answer: QueryPage = {
        "columns": [{"name": name, "type": kind} for name, kind in zip(query.labels, result.types, strict=True)],
        "rows": rows,
        "page": page,
        "limit": limit,
        "has_more": len(result.rows) > limit,
    }
    if answer["has_more"] and page == LAST_PAGE:
        answer["hint"] = _NO_MORE_PAGES
    if quota:
        # Measured at its longest, so that an answer that has been paid for is never refused.
        answer["quota"] = {"name": quota.name, "remaining": quota.limit}
        require_answer_fits(answer)
        answer["quota"]["remaining"] = quota.charge(deployment.state, len(rows))
    call.note(rows=len(rows))
    return answer


def _to_wire(rows: list[list[Any]], types: list[str], cuts: list[int | None]) -> None:
    for index, (engine_type, cut) in enumerate(zip(types, cuts, strict=True)):
        if convert := wire_converter(engine_type):
            for row in rows:
                row[index] = convert(row[index])
        if cut:
            for row in rows:
                if isinstance(row[index], str):
                    row[index] = row[index][:cut]


def _unavailable(view: str, dataset: Dataset, error: EngineError) -> Refusal:
    if error.column_is_missing:
        message = f"The source of the dataset {view} lacks a column that is declared for it."
        return Refusal("unavailable", message, "Ask an admin to run `tablegate doctor`.")
    remedy = f"Ask an admin to load it with `tablegate dataset load {view} FILE`."
    if dataset.location[0] != OWN_DATABASE:
        remedy = (
            "Ask an admin to create its source table in ClickHouse and load it. `tablegate doctor` names the table."
        )
    return Refusal("unavailable", f"The dataset {view} has not been loaded.", remedy)
