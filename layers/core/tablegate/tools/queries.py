"""The contracts of run_query, show_query and describe_sources."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from tablegate.tools.contract import Arguments, Tool
from tablegate.tools.dataset import QuotaLeft, ResultColumn

Chart = Literal["grid", "bar", "line", "area", "scatter", "figure"]


class RunQueryArguments(Arguments):
    sql: Annotated[str, Field(description="One SELECT.")]
    limit: Annotated[int, Field(ge=1, le=500, description="Rows in this answer.")] = 100
    offset: Annotated[int, Field(ge=0, lt=10**15, description="The last answer's next_offset. Needs ORDER BY.")] = 0


class ShowQueryArguments(Arguments):
    sql: Annotated[str, Field(description="One SELECT, as for run_query.")]
    title: Annotated[str | None, Field(max_length=200)] = None
    chart: Annotated[Chart | None, Field(description="Default: what suits the result.")] = None
    limit: Annotated[int, Field(ge=1, le=500, description="Rows at first.")] = 500


class SourcesArguments(Arguments):
    names: Annotated[list[str] | None, Field(max_length=100, description="Default: all.")] = None
    search: Annotated[str | None, Field(max_length=200, description="Words in a name, column or description.")] = None
    cursor: Annotated[str | None, Field(pattern=r"^[0-9]{1,9}$", description="The last answer's next_cursor.")] = None


class Rows(TypedDict):
    columns: list[ResultColumn]
    rows: list[list[Any]]
    has_more: bool
    next_offset: NotRequired[int]
    # On each of several pages of tables' rows. Pages belong together only if it is the same.
    meaning: NotRequired[str]
    totals: NotRequired[list[Any]]
    hint: NotRequired[str]
    quotas: NotRequired[list[QuotaLeft]]


class ShownRows(Rows):
    title: NotRequired[str]
    chart: NotRequired[Chart]
    # The page /query, with the SQL unless that is too long for an address.
    url: str


class SourceColumn(TypedDict):
    name: str
    type: str
    # A table's column as people see it, where that differs by more than letter case.
    title: NotRequired[str]
    note: NotRequired[str]
    options: NotRequired[list[str]]
    # The source whose `id` it holds.
    links_to: NotRequired[str]


class SourceFacts(TypedDict):
    name: str
    description: NotRequired[str]
    table_session: NotRequired[str]
    daily_rows: NotRequired[int]
    columns: list[SourceColumn]


class Example(TypedDict):
    name: str
    description: NotRequired[str]
    sql: str
    # Where that is not run_query.
    tool: NotRequired[str]


class Sources(TypedDict):
    sources: list[SourceFacts]
    saved_queries: NotRequired[list[Example]]
    next_cursor: NotRequired[str]
    note: NotRequired[str]


QUERY_TOOLS = [
    Tool(
        "run_query",
        "Run a SQL query",
        "Answer a question with one read-only ClickHouse SELECT over any of the datasets and tables that "
        "describe_sources lists, together: joins, subqueries, CTEs, UNION, windows, CASE, arrays and ClickHouse's "
        "functions. Write a dataset by its name, and a table as space.table. An outer join's missing side is NULL, "
        "/ never truncates, me() is the user's email, and times are UTC. Compare a time's day with toDate(at) =. "
        "Gives columns, rows and has_more; to page, ORDER BY and pass next_offset. A source with daily_rows charges "
        "the rows returned.",
        RunQueryArguments,
        Rows,
        {"sql": "SELECT toYear(today()) AS year"},
        run="tablegate.queries.tools:run_query",
        rights=("OpenTables", "RunQueries"),
    ),
    Tool(
        "show_query",
        "Draw a chart or grid",
        "Draw a chart, a sortable grid or a single figure of a query's result for the user, instead of retelling it.\n"
        "Select the label or date first, then the numbers; a second label splits one number into series. "
        "Gives what run_query does, and a url that shows the same.",
        ShowQueryArguments,
        ShownRows,
        {"sql": "SELECT toYear(today()) AS year", "title": "This year"},
        run="tablegate.queries.tools:show_query",
        rights=("OpenTables", "RunQueries"),
        has_view=True,
    ),
    Tool(
        "describe_sources",
        "Describe what SQL can read",
        "Call this before run_query. Gives the names to write in FROM, datasets and tables alike, each with its "
        "columns, types, notes, options and links. A column that links_to a source holds that source's id. "
        "A table's empty cell is NULL, but a checkbox is true or false, and a list is [] (test it with has).\n"
        "saved_queries are checked examples of how this team computes a figure: follow them.",
        SourcesArguments,
        Sources,
        {"search": "company"},
        run="tablegate.queries.describing:describe_sources",
        rights=("OpenTables", "ListSavedQueries"),
    ),
]
