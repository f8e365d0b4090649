"""A query's whole result as a file, charged as its rows would be."""

import re
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any, Literal

from pydantic_core import to_json

from tablegate.access.quotas import charge, left_of, require_some_left
from tablegate.errors import Refusal
from tablegate.queries.filtering import placing_filters
from tablegate.queries.pages import Page, cost_of, note_sources, open_quotas, read_page
from tablegate.queries.questions import MOST_ROWS_APART, Question, too_far
from tablegate.sql.type_names import shape_of
from tablegate.tables.exchange.exporting import write_csv
from tablegate.tables.exchange.keeping import NO_TABLE, discard, facts_of, new_key
from tablegate.tools.call import Call

MOST_ROWS, MOST_CELLS = 100_000, 1_000_000
_CHUNK_ROWS = 1000
_SECONDS_TO_STORE = 3
_IN_PARTS = "Narrow it with WHERE, and download each part."
_SCALAR = re.compile(r"U?Int\d+|Float\d+|Decimal\d*|Bool|Date(32)?")
_OTHER_ZONE = re.compile("'(?!UTC').+'")
Form = Literal["csv", "xlsx"]


@placing_filters
def download(call: Call, asked: tuple[str, Form]) -> str:
    """Gives the file's key in the file store. Nothing is charged for a file that couldn't be made."""
    call.work_in_bulk()
    question, form = Question(call, asked[0]), asked[1]
    statement, deployment = question.guard(MOST_ROWS), call.deployment
    note_sources(call, statement)
    quotas = open_quotas(call, statement)
    most = MOST_ROWS_APART if question.apart else min(MOST_ROWS, MOST_CELLS // len(statement.labels))
    left = left_of(call.state, quotas)
    scarcest = min(quotas, key=left.__getitem__, default=None)
    key = new_key(deployment, "exports", NO_TABLE)
    try:
        page = read_page(question.call, statement, min(most, left[scarcest]) if scarcest else most, 0)
        if page.has_more:
            if scarcest and len(page.rows) < most:
                message = f"The result has more rows than the {len(page.rows):,} that are left of {scarcest.name}."
                raise Refusal("quota_exceeded", message, f"Narrow it, or wait until {scarcest.resets_at}.")
            raise too_far(question.apart) if question.apart else _too_large()
        cost = cost_of(page.rows)[0] if question.is_full else len(page.rows)
        require_some_left(call.state, quotas, cost)
        _store(call, key, page, form)
        if not facts_of(deployment, key):
            raise Refusal("TABLE_BUSY", "Records were erased while the file was made.", "Download it again.")
        charge(call.state, quotas, cost)
    except BaseException:
        discard(deployment, key)
        raise
    call.note(rows=len(page.rows))
    return key


def _store(call: Call, key: str, page: Page, form: Form) -> None:
    columns: list[Any] = [(each["name"], None, _as_written(each["type"])) for each in page.columns]
    texts = [place for place, (_, _, kind) in enumerate(columns) if kind == "String"]

    def chunks() -> Iterator[list[list[Any]]]:
        for start in range(0, len(page.rows), _CHUNK_ROWS):
            if call.seconds_left < _SECONDS_TO_STORE:
                raise Refusal("query_timeout", "The file couldn't be finished in time.", _IN_PARTS)
            chunk = page.rows[start : start + _CHUNK_ROWS]
            for row, place in ((row, place) for row in chunk for place in texts):
                if not isinstance(row[place], str | None):
                    row[place] = to_json(row[place]).decode()
            yield chunk

    with TemporaryFile() as file:
        if form == "csv":
            write_csv(file, columns, chunks())
        else:
            from tablegate.tables.exchange.workbooks import write_workbook

            write_workbook(file, "Query", columns, chunks())
        file.seek(0)
        call.deployment.files.put(key, file)


def _as_written(engine_type: str) -> str:
    """The writers know a table's types. Anything else goes as text, and so does a time that is not in UTC."""
    shape = shape_of(engine_type)
    is_moment = shape.kind == "timestamp" and not _OTHER_ZONE.search(engine_type)
    return shape.base if is_moment or _SCALAR.fullmatch(shape.base) else "String"


def _too_large() -> Refusal:
    return Refusal("result_too_large", f"A download takes {MOST_ROWS:,} rows and {MOST_CELLS:,} cells.", _IN_PARTS)
