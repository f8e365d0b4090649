"""The guard for a typed table: the tail of a SELECT, and a list of columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from tablegate.errors import Refusal, shown
from tablegate.sql.context import Context
from tablegate.sql.costs import check_costs
from tablegate.sql.faults import blamed_on, refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.functions import find_function
from tablegate.sql.links import Link, find_field
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import KEYWORDS, TABLE
from tablegate.sql.queries import SelectBinder, Shared, as_stored
from tablegate.sql.quoting import quote_name
from tablegate.sql.relations import open_source
from tablegate.sql.selects import Clauses, bind_clauses, declare_aliases
from tablegate.sql.terms import require_room
from tablegate.sql.tokens import MOST_BYTES, check_length
from tablegate.sql.tree import Item, Name, Node, Select, Star, is_aggregate, walk, whole_number
from tablegate.sql.typed import Typed

# Every column of the widest table, with its id and timestamps.
MOST_ENTRIES = 203


@dataclass(frozen=True)
class Output:
    label: str
    value: Typed

    @property
    def field(self) -> Field | None:
        """Set when the value is that field's own: bare, aliased, or its min or max."""
        return self.value.field

    @property
    def cell(self) -> Any:
        return self.field and self.field.cell


@dataclass(frozen=True)
class TableSelect:
    outputs: list[Output]
    context: Context
    # As the caller wrote them.
    limit: int | None
    offset: int
    grouped: bool
    # For the source to apply, after its own choice of rows.
    where: str
    selected: str
    tail: str
    # The end of the tail.
    order: str
    # A view whose rows it chooses among.
    within: "TableSelect | None" = None
    # Those whose labels a search looks at, with no join.
    searched: Sequence[Link] = ()

    @property
    def fields_read(self) -> list[Field]:
        own = [field for fields in self.context.read.values() for field in fields.values()]
        return own + [each for each in (self.within.fields_read if self.within else ()) if each not in own]

    @property
    def links(self) -> list[Link]:
        return list(self.context.links.followed.values())

    @property
    def links_read(self) -> list[Link]:
        return [*self.links, *self.searched, *(self.within.links_read if self.within else ())]

    def showing(self, outputs: list[Output]) -> "TableSelect":
        return replace(self, outputs=outputs, selected=", ".join(each.value.sql for each in outputs))

    def passing(self, test: str) -> "TableSelect":
        """Those of its results that pass a test of its outputs. Groups stay whole, and its LIMIT takes them first."""
        if not self.grouped:
            return replace(self, where=f"({self.where}) AND ({test})" if self.where else test)
        place = f"row_number() OVER ({self.order})"
        last = "" if self.limit is None else f" AND {place} <= {self.offset + self.limit:d}"
        qualify = f" QUALIFY {place} > {self.offset:d}{last} AND ({test})"
        return replace(self, tail=self.tail.removesuffix(self.order) + qualify + self.order, offset=0)

    def page(self, skip: int, most: int | None) -> "TableSelect":
        left = None if self.limit is None else max(self.limit - skip, 0)
        count = min((each for each in (left, most) if each is not None), default=None)
        return replace(self, limit=count, offset=self.offset + skip)

    def as_tuples(self) -> "TableSelect":
        return replace(self, selected=f"tuple({self.selected}) AS row")

    def sql(self, source: str, limit: int, offset: int) -> str:
        return f"SELECT {self.selected} FROM {source}{self.tail} LIMIT {limit:d} OFFSET {offset:d}"


def parse_filter(condition: str, fields: Sequence[Field]) -> Node:
    with blamed_on("condition"):
        select = _parse_condition(condition, fields)
        if select != Select(where=select.where):
            raise refuse(
                "An update's condition is a WHERE alone, with no GROUP BY, HAVING, ORDER BY, LIMIT or OFFSET.",
                "Select the rows first, then update them with WHERE id IN (…).",
            )
        if select.where is None:
            raise refuse("An update needs a condition.", "Give a WHERE. For every row, write WHERE true.")
    return select.where


def parse_expression(text: str, fields: Sequence[Field]) -> Node:
    """For one value of each row."""
    match _parse_columns([text], fields):
        case [Item(node=node)] if not any(map(is_aggregate, walk(node))):
            return node
    raise refuse("$expr is one expression of one row, with no aggregate.", "Write one such as round(amount * 1.1, 2).")


def parse_select(condition: str, columns: Sequence[str] | None, fields: Sequence[Field]) -> Select:
    with blamed_on("condition"):
        select = _parse_condition(condition, fields)
    with blamed_on("columns"):
        select.items = _parse_columns(columns or ["*"], fields)
    return select


def guard_tree(select: Select, fields: Sequence[Field], me: str = "", *, is_saved: bool = False) -> TableSelect:
    source = Source("", fields, "", is_table=True)
    context = Context(TABLE, lambda _: source, me, is_saved=is_saved)
    binder = SelectBinder(context, None, Shared({}, {}))
    binder.scope.relations.opened.append(open_source(source, "", context))
    with blamed_on("condition"):
        declare_aliases(select, binder)
        clauses = bind_clauses(select, binder, breaks_ties=True)
        with blamed_on("columns"):
            outputs = _outputs(clauses)
        selected = ", ".join(output.value.sql for output in outputs)
        require_room(0, printed := selected + clauses.where + clauses.tail)
        check_costs(clauses.terms, printed)
    limit, offset = whole_number(select.limit.rows), whole_number(select.limit.offset) or 0
    return TableSelect(
        outputs, context, limit, offset, clauses.grouped, clauses.where, selected, clauses.tail, clauses.order
    )


def is_a_name(text: str, fields: Sequence[Field]) -> bool:
    """Whether the whole text is taken for a column's name, right or wrong, and not for SQL.

    `Stage Name` is never the column Stage under the alias Name. Nor is `Cost (EUR)` a call.
    """
    words = text.upper().split()
    if len(words) > 1 and re.fullmatch(r"\(\w+\)", words[-1]):
        function = find_function(words[-2])
        words[-1] = words[-1] if function and function.level == "narrow" else words[-1][1:-1]
    is_phrase = len(words) > 1 and KEYWORDS.isdisjoint(words) and set("".join(words)).isdisjoint("\"'`()+-*/%<>=,|")
    return is_phrase or find_field(fields, text.strip()) is not None


def _parse_condition(condition: str, fields: Sequence[Field]) -> Select:
    check_length(condition)
    if find_field(fields, condition.strip()):
        return Select(where=Name((condition.strip(),)))
    with _hint_of_quotes(condition, fields):
        return Parser(condition, TABLE).tail()


@contextmanager
def _hint_of_quotes(text: str, fields: Sequence[Field]) -> Iterator[None]:
    """When text can't be parsed, a name such as Cost (EUR) that stands in it without quotes is the likely cause."""
    try:
        yield
    except Refusal as refusal:
        folded = fold(text)
        for field in fields:
            name = fold(field.name)
            if not name.isidentifier() and re.search(rf"(?<![\w\"'`]){re.escape(name)}(?![\w\"'`])", folded):
                refusal.remedy = f"Write {quote_name(field.name)} in its quotes, or {field.key}. {refusal.remedy}"
                break
        raise


def _parse_columns(entries: Sequence[str], fields: Sequence[Field]) -> list[Item | Star]:
    if len(entries) > MOST_ENTRIES:
        raise refuse(f"`columns` has more than {MOST_ENTRIES} entries.", "Ask for fewer.")
    items: list[Item | Star] = []
    room, names = MOST_BYTES, {name for field in fields for name in (field.name, field.key)}
    for entry in entries:
        check_length(entry)
        if entry != "*" and (entry in names or is_a_name(entry, fields)):
            items.append(Item(Name((entry.strip(),)), entry.strip()))
            continue
        room -= len(entry.encode())
        if room < 0:
            raise refuse("SQL exceeds 16 KiB", "Shorten the expressions in `columns`.")
        with _hint_of_quotes(entry, fields):
            items += Parser(entry, TABLE).entries()
    return items


def _outputs(clauses: Clauses) -> list[Output]:
    outputs: dict[str, Output] = {}
    for label, term in clauses.columns:
        if label in outputs:
            raise refuse(f"Two columns are labelled {shown(label)}.", "Drop one, or rename it with AS.")
        sql = term.sql if clauses.grouped else as_stored(term)
        # The engine's comparisons give 0 and 1.
        sql = f"toBool({sql})" if term.value.kind == "boolean" and not term.value.field else sql
        outputs[label] = Output(label, term.value._replace(sql=sql))
    return list(outputs.values())
