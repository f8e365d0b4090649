"""The contract of the query tool that each configured dataset becomes."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from tablegate.config import Dataset
from tablegate.tools.contract import Arguments, Tool

LAST_PAGE, MOST_PAGE_ROWS = 20, 50
RUN_DATASET_QUERY = "tablegate.queries.tools:dataset_query"
_RULES = (
    "One ClickHouse SELECT with optional DISTINCT, WHERE, GROUP BY, HAVING and ORDER BY. No LIMIT, OFFSET, joins, "
    "subqueries or CASE. Operators: comparisons, AND/OR/NOT, arithmetic, BETWEEN, IS NULL, IN, LIKE, ILIKE. "
    "Functions: count, sum, avg, min, max, uniqExact, lower, upper, length, coalesce, toDate, toYear, toMonth. "
    "length counts bytes. me() is the user's email."
)


class QueryArguments(Arguments):
    sql: Annotated[str, Field(description=_RULES)]
    page: Annotated[int, Field(ge=1, le=LAST_PAGE, description="Page 2 and later need ORDER BY.")] = 1
    limit: Annotated[int, Field(ge=1, le=MOST_PAGE_ROWS, description="Rows a page.")] = 25


class FullQueryArguments(QueryArguments):
    sql: Annotated[
        str, Field(description="One ClickHouse SELECT from this view: subqueries, CTEs, windows and LIMIT too.")
    ]


class ResultColumn(TypedDict):
    name: str
    type: str


class QuotaLeft(TypedDict):
    name: str
    remaining: int


class QueryPage(TypedDict):
    columns: list[ResultColumn]
    rows: list[list[Any]]
    page: int
    limit: int
    has_more: bool
    totals: NotRequired[list[Any]]
    hint: NotRequired[str]
    quota: NotRequired[QuotaLeft]


def dataset_tool(tool_name: str, view: str, dataset: Dataset) -> Tool:
    columns = []
    for name, engine_type in dataset.columns.items():
        note = dataset.note_on(name)
        spelled = name if name.isascii() and name.isidentifier() else f"`{name}`"
        columns.append(f"{spelled} {engine_type}" + (f" ({note})" if note else ""))
    example = {"sql": f"SELECT count() AS n FROM {view}"}
    sentences = [
        dataset.description_for("member"),
        f"Read-only SQL over the view {view}, with the columns: {', '.join(columns)}.",
        f"Example: {example['sql']}. Gives columns, rows and has_more.",
        "run_query can join it with other sources." * dataset.is_joinable,
        "" if dataset.daily_rows is None else "Rows returned count against a daily quota, so aggregate where you can.",
    ]
    return Tool(
        tool_name,
        f"Query {view}",
        " ".join(filter(None, sentences)),
        FullQueryArguments if dataset.sql == "full" else QueryArguments,
        QueryPage,
        example,
        run=RUN_DATASET_QUERY,
        rights=("QueryDatasets",),
        dataset=view,
    )
