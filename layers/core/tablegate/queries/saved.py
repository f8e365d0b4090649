"""Saved queries as one caller has them. One with a source that they can't read doesn't exist for them."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from pydantic_core import to_json

from tablegate.errors import Refusal, invalid, shown
from tablegate.queries.filtering import placing_filters
from tablegate.queries.naming import named_tables
from tablegate.queries.pages import note_sources, read_page
from tablegate.queries.questions import Question
from tablegate.sql.fields import fold
from tablegate.stores.state import Change
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import Directory, directory, open_space
from tablegate.tables.spaces.saved_queries import SavedQuery, all_saved, earlier_versions, find_saved, replacing
from tablegate.tables.storage.turns import commit_as_caller
from tablegate.tools.call import Call
from tablegate.tools.queries import Chart
from tablegate.tools.shapes import MOST_DESCRIPTION_CHARACTERS, checked_name

MOST_IN_A_SPACE = 50
_MOST_STORED_BYTES = 128 * 1024


@dataclass(frozen=True)
class Draft:
    space_id: str
    name: str
    sql: str
    description: str = ""
    # Empty to choose from the columns' types.
    chart: str = ""


def among_visible(call: Call, listed: Directory, queries: Iterable[SavedQuery]) -> list[SavedQuery]:
    spaces, tables = {each.space_id for each in listed.spaces}, {each.id for each in listed.tables}
    datasets = {name for name, each in call.deployment.config.datasets.items() if call.caller.reads(name, each)}
    return [
        each
        for each in queries
        if each.space_id in spaces
        and tables.issuperset(table.id for table in each.tables)
        and datasets.issuperset(each.datasets)
    ]


def by_name(queries: Iterable[SavedQuery]) -> list[SavedQuery]:
    return sorted(queries, key=lambda each: (fold(each.name), each.id))


def saved_in(call: Call, listed: Directory, space_id: str) -> list[SavedQuery]:
    """Removed ones too."""
    return by_name(among_visible(call, listed, (each for each in all_saved(call.state) if each.space_id == space_id)))


def open_saved(call: Call, listed: Directory, query_id: str) -> SavedQuery:
    for saved in among_visible(call, listed, filter(None, [find_saved(call.state, query_id)])):
        return saved
    raise Refusal("not_found", "There is no such saved query, or it isn't yours to see.", "Check the address.")


def versions_of(call: Call, listed: Directory, saved: SavedQuery) -> list[SavedQuery]:
    """The earlier ones, newest first."""
    return among_visible(call, listed, (each for each in earlier_versions(call.state, saved.id) if not each.is_removed))


def save(call: Call, draft: Draft, query_id: str = "", version: int = 0) -> SavedQuery:
    """A new one, or in place of that `version` of an old one."""
    open_space(call, draft.space_id, "write")
    new = _checked(call, draft)
    return _change(call, query_id, new, version)


def remove(call: Call, query_id: str, version: int = 0) -> SavedQuery:
    """With a `version`, only if that is still the latest."""
    old = open_saved(call, directory(call), query_id)
    return _change(call, query_id, replace(old, is_removed=True), version or old.version)


def bring_back(call: Call, query_id: str, version: int) -> SavedQuery:
    """An earlier version, or the last one of a query that was removed."""
    listed = directory(call)
    old = open_saved(call, listed, query_id)
    for earlier in (old, *versions_of(call, listed, old)):
        if earlier.version == version:
            return _change(call, query_id, replace(earlier, space_id=old.space_id, is_removed=False), old.version)
    raise invalid("version", f"{shown(old.name)} has no version {version}.", "Choose one from its page.")


def _change(call: Call, query_id: str, wanted: SavedQuery, version: int) -> SavedQuery:
    def prepare() -> tuple[SavedQuery, list[Change]]:
        listed = directory(call)
        old = open_saved(call, listed, query_id) if query_id else None
        spaces = {wanted.space_id, old.space_id if old else wanted.space_id}
        unchanged: list[Change] = [open_space(call, each, "write")[1] for each in sorted(spaces)]
        if old and replace(wanted, id=old.id, version=old.version, by=old.by, at=old.at) == old:
            return old, []
        if old and old.version != version:
            message = f"{old.by} {'removed' if old.is_removed else 'changed'} this query after you opened it."
            remedy = "Save again to replace their version, which is kept among the earlier ones."
            if wanted.is_removed:
                remedy = "Nothing was removed. This is their version: remove it if you still mean to."
            raise Refusal("VERSION_CONFLICT", message, remedy, version=old.version)
        if not among_visible(call, listed, [wanted]):
            raise invalid("sql", "A saved query can't read an archived table.", "Restore the table first.")
        others = [each for each in saved_in(call, listed, wanted.space_id) if each.id != query_id]
        if not wanted.is_removed and sum(not each.is_removed for each in others) >= MOST_IN_A_SPACE:
            raise invalid("space", f"A space has at most {MOST_IN_A_SPACE} saved queries.", "Remove one first.")
        next_version = old.version + 1 if old else 1
        new = replace(wanted, id=query_id or wanted.id, version=next_version, by=call.caller.email, at=time.time())
        return new, [*replacing(old, new), *unchanged]

    saved = commit_as_caller(call, prepare)
    call.note(wrote=True, saved_query=saved.id)
    return saved


@placing_filters
def _checked(call: Call, draft: Draft) -> SavedQuery:
    name = checked_name(draft.name, "query")
    if len(description := draft.description.strip()) > MOST_DESCRIPTION_CHARACTERS:
        message = f"A description has at most {MOST_DESCRIPTION_CHARACTERS} characters."
        raise invalid("description", message, "Shorten it.")
    if draft.chart not in ("", *get_args(Chart)):
        raise invalid("chart", f"{shown(draft.chart)} is no kind of chart.", "Choose one from the list.")
    question = Question(call, sql := draft.sql.strip())
    statement = question.guard()
    note_sources(call, statement)
    # Whether a metered query fails is not to be learnt for nothing.
    if not question.quotas:
        read_page(question.call, statement, 0, 0)
    tables = named_tables(sql, statement, question.tables())
    saved = SavedQuery(
        new_id("qry"), draft.space_id, name, description, draft.chart, sql, tables, question.datasets, 0, "", 0
    )
    if len(to_json(saved.stored())) > _MOST_STORED_BYTES:
        message = "With the names and options of its columns, a saved query holds at most 128 KiB."
        raise invalid("sql", message, "Name the columns that it needs, in place of *.")
    return saved
