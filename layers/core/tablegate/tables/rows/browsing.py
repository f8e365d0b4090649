"""A saved view with a person's filters, search and sort on top, as a condition and columns for `select_rows`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tablegate.cells.plain import Checkbox
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.fields import Field, fold
from tablegate.sql.parse import parse_tail
from tablegate.sql.quoting import quote_name, quote_text
from tablegate.sql.screen import Screen
from tablegate.sql.vocabulary import TABLE_FUNCTIONS
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import View

_COMPARISONS = {"is above": ">", "is at least": ">=", "is below": "<", "is at most": "<="}
TESTS = ("contains", "is", "is not", *_COMPARISONS, "is empty", "is not empty")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_CLAUSES = ("WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", ";")


class Filter(NamedTuple):
    column: str
    # One of TESTS.
    test: str
    value: str = ""


@dataclass(frozen=True)
class Selection:
    columns: list[str] | None
    # WHERE, GROUP BY and HAVING.
    matching: str
    order: str
    # The view's own.
    limit: int | None
    offset: int
    archived: bool = False

    def condition(self, skip: int = 0, most: int | None = None) -> str:
        """For all of its rows, or for a page of them."""
        left = None if self.limit is None else max(self.limit - skip, 0)
        limit = min((each for each in (left, most) if each is not None), default=None)
        return f"{self.matching} {self.order}{'' if limit is None else f' LIMIT {limit}'} OFFSET {self.offset + skip}"


def selection_of(
    table: Table,
    view_name: str = "",
    filters: Sequence[Filter] = (),
    search: str = "",
    sort: str = "",
    descending: bool = False,
    archived: bool = False,
) -> Selection:
    """What is made here still goes through the SQL guard."""
    view = _view(table, view_name)
    saved = (view.condition or "").strip()
    screen = Screen(quote_name(saved) if table.schema.find(saved) else saved, TABLE_FUNCTIONS)
    parsed = parse_tail(screen)
    clauses = _clauses(screen)
    tests = [clauses["WHERE"], *(_test(table, each) for each in filters), _search(table, search.strip())]
    where = " AND ".join(f"({test})" for test in tests if test)
    matching = " ".join(filter(None, [where and f"WHERE {where}", clauses["GROUP"], clauses["HAVING"]]))
    # In a view such as "Top ten" the order chooses the rows, so it can't be replaced.
    is_resorted = sort and parsed.limit is None and not parsed.offset
    order = f"ORDER BY {quote_name(sort)}{' DESC' * descending}" if is_resorted else clauses["ORDER"]
    return Selection(view.columns or None, matching, order, parsed.limit, parsed.offset or 0, archived)


def _view(table: Table, name: str) -> View:
    for view in [View(""), *table.structure.views]:
        if fold(view.name) == fold(name):
            return view
    raise invalid("view", f"This table has no view {shown(name)}.", "It may have been removed.")


def _clauses(screen: Screen) -> defaultdict[str, str]:
    """The text of each clause of a parsed condition, without comments, and without the word WHERE."""
    clauses: defaultdict[str, str] = defaultdict(str)
    clause, names = "WHERE", set(screen.names)
    for token in screen.tokens[:-1]:
        starts_clause = token.key in _CLAUSES and token not in names
        clause = token.key if starts_clause else clause
        if not (starts_clause and clause == "WHERE"):
            clauses[clause] += screen.sql[token.start : token.end] + " "
    return clauses


def _search(table: Table, words: str) -> str:
    if not words:
        return ""
    tests = [f"{quote_name(each.name)} ILIKE {_pattern(words)}" for each in table.schema.fields if each.kind == "text"]
    return " OR ".join(tests) or "false"


def _test(table: Table, given: Filter) -> str:
    wanted, test, value = fold(given.column), given.test, given.value.strip()
    field = next((each for each in table.schema.fields if wanted in (each.key, fold(each.name))), None)
    if field is None:
        raise _bad_filter(f"There is no column {shown(given.column)}.")
    if test not in TESTS:
        raise _bad_filter(f"{shown(test)} is not a way to filter.")
    name = quote_name(field.name)
    if test in ("is empty", "is not empty"):
        return f"{name} IS {'NULL' if test == 'is empty' else 'NOT NULL'}"
    if not value:
        raise _bad_filter(f"The filter on {field.name} needs a value.")
    operand = f"toDate({name})" if field.kind == "timestamp" else name
    if test in _COMPARISONS:
        return f"{operand} {_COMPARISONS[test]} {_literal(field, value)}"
    if field.kind == "list":
        matches = f"has({name}, {quote_text(value)})"
    elif isinstance(cell := table.schema.find(field.name), Checkbox):
        is_ticked = cell.from_text(value)
        if not isinstance(is_ticked, bool):
            raise _bad_filter(f"{field.name} is either yes or no, not {shown(value)}.")
        matches = f"coalesce({name}, false) = {is_ticked}"
    elif field.kind == "text" and (test == "contains" or not field.canonical):
        matches = f"{name} ILIKE {_pattern(value, '%' if test == 'contains' else '')}"
    else:
        matches = f"{operand} = {_literal(field, value)}"
    # To a person, an empty cell "is not" any value.
    return f"NOT coalesce({matches}, false)" if test == "is not" else matches


def _literal(field: Field, value: str) -> str:
    if field.kind not in ("number", "integer", "decimal"):
        return quote_text(value)
    if not _NUMBER.fullmatch(value):
        raise _bad_filter(f"{field.name} is filtered by a plain number, such as 1200, and {shown(value)} isn't one.")
    return value


def _pattern(text: str, ends: str = "%") -> str:
    return quote_text(ends + re.sub(r"[%_\\]", r"\\\g<0>", text) + ends)


def _bad_filter(message: str) -> Refusal:
    return invalid("filter", message, "Remove that filter.")
