"""run_query, show_query, and each dataset's own tool."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from tablegate.config import Dataset
from tablegate.errors import did_you_mean, invalid, shown
from tablegate.queries.addresses import QUERY_PATH, query_address
from tablegate.queries.filtering import placing_filters, readable_source
from tablegate.queries.pages import note_sources, open_quotas, pay, read_page
from tablegate.sql.fields import Source
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL, IN_RUN_QUERY, NARROW
from tablegate.sql.statement import Statement, guard_statement
from tablegate.tools.call import Call
from tablegate.tools.dataset import LAST_PAGE, QueryArguments, QueryPage
from tablegate.tools.queries import Rows, RunQueryArguments, ShownRows, ShowQueryArguments
from tablegate.tools.reading import rows_that_fit

_NO_MORE_PAGES = f"Page {LAST_PAGE} is the last, and more rows match. Narrow the query with WHERE, or aggregate."
_HOW_TO_ORDER = "Add ORDER BY. For WITH TIES, or SELECTs that each have their own, write SELECT * FROM (…) ORDER BY …."


def run_query(call: Call, arguments: RunQueryArguments) -> Rows:
    return _run(call, (arguments, {}))


def show_query(call: Call, arguments: ShowQueryArguments) -> ShownRows:
    address = query_address(arguments.sql, arguments.chart, arguments.title) or QUERY_PATH
    beside = arguments.model_dump(include={"title", "chart"}, exclude_none=True)
    beside["url"] = call.deployment.public_url + address
    return cast(ShownRows, _run(call, (RunQueryArguments(sql=arguments.sql, limit=arguments.limit), beside)))


@placing_filters
def _run(call: Call, given: tuple[RunQueryArguments, dict[str, Any]]) -> Rows:
    # Imported here, because a dataset's own tool needs nothing of the tables.
    from tablegate.queries.sources import Readable

    arguments, beside = given
    readable, parser = Readable(call), Parser(arguments.sql, FULL)
    query = parser.statement()
    readable.open(parser.named_sources)
    guard = partial(guard_statement, query, FULL, readable.find, me=call.caller.email)
    return answer_rows(call, guard, arguments.limit, arguments.offset, partial(rows_that_fit, call), beside)


def answer_rows(
    call: Call,
    guard: Callable[[int], Statement],
    limit: int,
    offset: int,
    count_fitting: Callable[[list[list[Any]]], int],
    beside: dict[str, Any],
) -> Rows:
    """`guard` takes guard_statement's `whole_in`. What goes `beside` the rows is measured before they are paid for."""
    statement = guard(0 if offset else limit)
    note_sources(call, statement)
    if offset and not statement.ordered:
        raise invalid("sql", "An offset needs ORDER BY.", f"{_HOW_TO_ORDER} Then start again from offset 0.")
    quotas = open_quotas(call, statement)
    page = read_page(call, statement, limit, offset)
    if count_fitting(page.rows) < len(page.rows):
        if statement.ordered and (not statement.context.is_paged or (statement.may_waver and not offset)):
            # There is a second page after all, so rows that tie need a fixed order.
            page = read_page(call, guard(0), limit, offset, is_one_of_several=True)
        fitting = count_fitting(page.rows)
        page.rows, page.has_more = page.rows[:fitting], page.has_more or fitting < len(page.rows)
    answer = Rows(columns=page.columns, rows=page.rows, has_more=page.has_more)
    if page.totals:
        answer["totals"] = page.totals
    if page.has_more and statement.ordered:
        answer["next_offset"] = offset + len(page.rows)
    elif page.has_more:
        answer["hint"] = f"More rows match. To page: {_HOW_TO_ORDER}"
    if (page.has_more or offset) and (meaning := statement.meaning):
        answer["meaning"] = meaning
    answer.update(cast(Rows, beside))
    if left := pay(call, statement, quotas, page, answer):
        answer["quotas"] = left
    return answer


@placing_filters
def dataset_query(call: Call, arguments: QueryArguments) -> QueryPage:
    assert call.tool and call.tool.dataset
    view, number, limit = call.tool.dataset, arguments.page, arguments.limit
    call.note(dataset=view)
    dataset, whole_in = call.deployment.config.datasets[view], limit if number == 1 else 0
    statement = guard_own_view(arguments.sql, readable_source(call, view), dataset, whole_in, call.caller.email)
    call.note(columns=[name for fields in statement.context.read.values() for name in fields])
    if number > 1 and not statement.ordered:
        raise invalid("sql", "Page 2 and later need ORDER BY.", "Add ORDER BY, and start again from page 1.")
    quotas = open_quotas(call, statement)
    page = read_page(call, statement, limit, (number - 1) * limit)
    answer = QueryPage(columns=page.columns, rows=page.rows, page=number, limit=limit, has_more=page.has_more)
    if page.totals:
        answer["totals"] = page.totals
    if page.has_more and number == LAST_PAGE:
        answer["hint"] = _NO_MORE_PAGES
    for left in pay(call, statement, quotas, page, answer):
        answer["quota"] = left
    return answer


def guard_own_view(sql: str, source: Source, dataset: Dataset, whole_in: int = 0, me: str = "") -> Statement:
    profile = (
        FULL if dataset.sql == "full" else NARROW._replace(elsewhere=IN_RUN_QUERY) if dataset.is_joinable else NARROW
    )
    view = source.name

    def find(name: tuple[str, ...]) -> Source:
        remedy = f"Write FROM {view}: this tool reads nothing else." + " run_query joins sources." * dataset.is_joinable
        if len(name) > 1:
            raise invalid("sql", f"A database prefix, such as {shown(name[0])}, is not allowed.", remedy)
        if name[0] != view:
            raise invalid("sql", f"Unknown table {shown(name[0])}.{did_you_mean(name[0], [view])}", remedy)
        return source

    return guard_statement(Parser(sql, profile).statement(), profile, find, whole_in, me)
