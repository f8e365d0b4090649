"""The page on which a query is written, run and saved."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

from pydantic_core import to_json

from tablegate.errors import Refusal
from tablegate.queries.addresses import query_address
from tablegate.queries.describing import catalogue_of
from tablegate.queries.naming import erased_in, worded
from tablegate.queries.questions import Question, read_rows
from tablegate.queries.saved import open_saved, versions_of
from tablegate.queries.sources import Readable
from tablegate.sql.respelling import written_out
from tablegate.tables.spaces.saved_queries import SavedQuery
from tablegate.tools.queries import Chart, Rows
from tablegate.tools.shapes import MOST_NAME_CHARACTERS
from tablegate_functions.web.advice import for_people
from tablegate_functions.web.rendering import POLICY_BUT_FOR_FORMS
from tablegate_functions.web.visit import Fields, Page, Visit, number_in
from tablegate_functions.web.wording import carried_over, digest_of, version_in, wording_of

_MOST_TABLES_DESCRIBED = 100
_MOST_VERSIONS_SHOWN = 20
# The guard and the quota speak of tools and their arguments.
_REWORDED = {
    r"describe_sources (gives the names to write|shows each)": "The names to write are listed under Sources",
    r"Use the `limit` and `page` arguments": "Leave it out: this dataset's rows come a page at a time",
    r"Ask again with a limit of \d+": "Ask for fewer rows or columns",
    r"is read only through its own tool, \w+": "can't be joined with other sources",
    r"Use that tool": "Query it alone",
    r" in (each|another) call": " at a time",
    r"this tool reads nothing else": "this dataset can't be joined",
    r"In run_query, a": "A",
}


@dataclass(frozen=True)
class Asked:
    """What an address or a form holds."""

    sql: str = ""
    chart: str = ""
    # A heading, from an assistant. It goes when the SQL is edited, and may no longer fit.
    title: str = ""
    offset: int = 0
    name: str = ""
    description: str = ""
    space: str = ""
    # The saved query that is being changed, and which version of it.
    saved: str = ""
    version: int = 0
    wording: str = ""

    @classmethod
    def read(cls, given: Fields) -> Self:
        return cls(
            given.lines("sql"),
            given["chart"] if given["chart"] in get_args(Chart) else "",
            given["title"][:200],
            number_in(given["offset"] or "0"),
            given["name"] or given["title"][:MOST_NAME_CHARACTERS],
            given.lines("description"),
            given["space"],
            given["saved"],
            number_in(given["version"] or "0"),
            given["was.sql"],
        )

    @property
    def address(self) -> str | None:
        offset = str(self.offset or "")
        return query_address(self.sql, self.chart, self.title, name=self.name, space=self.space, offset=offset)


def _readable(visit: Visit) -> Readable:
    """One for the whole request, so that no table is fetched twice."""
    if not hasattr(state := visit.request.state, "readable"):
        state.readable = Readable(visit.looking, listed=visit.directory)
    readable: Readable = state.readable
    return readable


def open_listed_tables(visit: Visit) -> None:
    """Those that the page describes, in one round trip. Most queries then need no other."""
    _readable(visit).opened(each.id for each in visit.directory.tables[:_MOST_TABLES_DESCRIBED])


def as_asked(visit: Visit, saved: SavedQuery) -> tuple[Asked, Refusal | None]:
    today = worded(saved, _readable(visit))
    asked = Asked(today.sql, saved.chart, "", 0, saved.name, saved.description, saved.space_id, saved.id, saved.version)
    return replace(asked, wording=wording_of(saved.version, today)), today.fault


def in_todays_names(visit: Visit, asked: Asked) -> tuple[Asked, Refusal | None]:
    """With what the person must be told before it is saved. Once told, they may save it as it is."""
    saved, version = _saved_if_any(visit, asked.saved), version_in(asked.wording)
    if saved and str(saved.version) != version:
        earlier = versions_of(visit.looking, visit.directory, saved)
        saved = next((each for each in earlier if str(each.version) == version), None)
    if not saved:
        return asked, None
    today = worded(saved, _readable(visit))
    sql, warning = carried_over(asked.sql, asked.wording, saved.version, today)
    return replace(asked, sql=sql, wording=wording_of(saved.version, today)), warning


def read_to_run(visit: Visit) -> Asked:
    """A warning waits for the saving."""
    current, warning = in_todays_names(visit, asked := Asked.read(visit.form))
    return asked if warning else current


def run(visit: Visit, asked: Asked, *, was_clicked: bool) -> Rows | None:
    """None for a metered query that nobody has clicked on: a link must not spend a quota."""
    if not was_clicked and is_metered(visit, asked.sql):
        return None
    with visit.call("page.query") as call:
        if asked.saved and (fault := erased_in(asked.sql)):
            raise fault
        return read_rows(call, (asked.sql, asked.offset, _readable(visit)))


def question_of(visit: Visit, sql: str) -> Question | None:
    try:
        return Question(visit.looking, sql)
    except Refusal:
        return None


def is_metered(visit: Visit, sql: str) -> bool:
    return bool((question := question_of(visit, sql)) and question.quotas)


def for_a_person(refusal: Refusal) -> Refusal:
    def reworded(text: str) -> str:
        for pattern, words in _REWORDED.items():
            text = re.sub(pattern, words, text)
        return text

    return Refusal(refusal.code, reworded(refusal.message), for_people(reworded(refusal.remedy)), **refusal.details)


def for_the_view(visit: Visit, asked: Asked, rows: Rows | None) -> dict[str, Any]:
    """What static/answer/ draws."""
    question = question_of(visit, asked.sql)
    wraps = bool(question and question.is_full)
    of_saved = {"saved": asked.saved, "wording": asked.wording}
    return {"sql": asked.sql, "chart": asked.chart, "offset": asked.offset, "wraps": wraps, "answer": rows} | of_saved


def query_page(
    visit: Visit, asked: Asked, rows: Rows | None = None, refusal: Refusal | None = None, *, is_saving: bool = False
) -> Page:
    call, listed, me = visit.looking, visit.directory, visit.session.member
    saved, question = _saved_if_any(visit, asked.saved), question_of(visit, asked.sql)
    readable, spaces = _readable(visit), [each for each in listed.spaces if each.takes_tables_from(me)]
    may_change = bool(saved and saved.space_id in [each.space_id for each in spaces])
    earlier = versions_of(call, listed, saved) if saved and may_change else []
    readable.opened(table.id for each in earlier[:_MOST_VERSIONS_SHOWN] for table in each.tables)
    if rows and (origin := visit.deployment.files.origin):
        # Browsers hold a download's redirect to the file store to form-action.
        visit.request.state.headers["content-security-policy"] = f"{POLICY_BUT_FOR_FORMS}; form-action 'self' {origin}"
    kept = as_asked(visit, saved)[0] if saved else asked
    is_edited = asked.sql.strip() != kept.sql.strip()
    # The rows are of the names as they are now, whenever the SQL was typed.
    as_run = replace(asked, saved=kept.saved if saved else "", wording=kept.wording)
    return visit.page(
        "query.html",
        asked=replace(as_run, wording=asked.wording or kept.wording),
        is_edited=is_edited,
        is_unsaved=is_edited or (asked.name, asked.description) != (kept.name, kept.description),
        rows=rows,
        view=rows and for_the_view(visit, as_run, rows),
        refusal=refusal and for_a_person(refusal),
        is_saving=is_saving,
        # Tells one query's form from another's, so that text which the browser has kept returns only to its own.
        opened=(refusal and visit.form["opened"]) or digest_of(asked.sql),
        left=question.left if question else {},
        saved=saved,
        home=saved and next(each for each in listed.spaces if each.space_id == saved.space_id),
        may_change=may_change,
        versions=[(each, worded(each, readable).sql) for each in earlier[:_MOST_VERSIONS_SHOWN]],
        spaces=spaces,
        sources=catalogue_of(call, readable, _MOST_TABLES_DESCRIBED),
        more_sources=[readable.name_of(each) for each in listed.tables[_MOST_TABLES_DESCRIBED:]],
        charts=get_args(Chart),
        in_sql=in_sql,
        as_text=_as_text,
    )


def in_sql(name: str, *, is_source: bool = False) -> str:
    return written_out(tuple(name.split(".", 1)) if is_source else (name,))


def first_look(source: str) -> str | None:
    return query_address(f"SELECT * FROM {in_sql(source, is_source=True)}")


def _saved_if_any(visit: Visit, query_id: str) -> SavedQuery | None:
    try:
        return open_saved(visit.looking, visit.directory, query_id) if query_id else None
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        return None


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else to_json(value).decode()
