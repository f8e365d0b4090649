"""The guard for a typed table: the tail of a SELECT, and a list of columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql.check import check
from tablegate.sql.faults import blamed_on, refuse
from tablegate.sql.fields import Field, fold
from tablegate.sql.parse import parse_items, parse_tail
from tablegate.sql.printing import check_printed, print_grouping, print_order
from tablegate.sql.quoting import quote_name
from tablegate.sql.resolve import resolve
from tablegate.sql.screen import Screen
from tablegate.sql.table_printing import TablePrinter
from tablegate.sql.tokens import MOST_BYTES, Token, check_length
from tablegate.sql.tree import AGGREGATES, Item, Node, Select, leaf
from tablegate.sql.vocabulary import KEYWORDS, TABLE_FUNCTIONS

# Every column of the widest table, with its id and timestamps.
MOST_ENTRIES = 203


@dataclass(frozen=True)
class Output:
    label: str
    # Set when the value is that field's own: bare, aliased, or its min or max.
    field: Field | None


@dataclass(frozen=True)
class TableSelect:
    outputs: list[Output]
    fields_read: list[Field]
    # As the caller wrote them.
    limit: int | None
    offset: int
    grouped: bool
    # For the source to apply, after its own choice of rows.
    where: str
    _selected: str
    _tail: str

    def as_tuples(self) -> "TableSelect":
        return replace(self, _selected=f"tuple({self._selected}) AS row")

    def sql(self, source: str, limit: int, offset: int) -> str:
        return f"SELECT {self._selected} FROM {source}{self._tail} LIMIT {limit:d} OFFSET {offset:d}"


@dataclass(frozen=True)
class TableFilter:
    sql: str
    fields_read: list[Field]


def guard_select(condition: str, columns: Sequence[str] | None, fields: Sequence[Field]) -> TableSelect:
    names = _Fields(fields)
    printer = TablePrinter(names.by_name)
    with blamed_on("condition"):
        written = _parse_condition(condition, names)
        with blamed_on("columns"):
            written.items = _parse_columns(columns or ["*"], names)
        select, names_read = resolve(written, names)
        check(select, "columns")
        with blamed_on("columns"):
            outputs, selected = _print_outputs(select.items, printer)
        where = printer.condition(select.where) if select.where else ""
        groups = [printer.key(key) for key in select.group_by if not key.constant]
        tail = print_grouping(select, printer.key, printer.condition)
        tail += print_order(select.order_by, printer.key, groups if select.grouped else ["id"])
        check_printed(selected, where, tail)
    fields_read = [names.by_name[name] for name in names_read]
    return TableSelect(outputs, fields_read, select.limit, select.offset or 0, select.grouped, where, selected, tail)


def guard_filter(condition: str, fields: Sequence[Field]) -> TableFilter:
    names = _Fields(fields)
    with blamed_on("condition"):
        written = _parse_condition(condition, names)
        if written != Select(where=written.where):
            raise refuse(
                "An update's condition is a WHERE alone, with no GROUP BY, HAVING, ORDER BY, LIMIT or OFFSET.",
                "Select the rows first, then update them with WHERE id IN (…).",
            )
        select, names_read = resolve(written, names)
        if select.where is None:
            raise refuse("An update needs a condition.", "Give a WHERE. For every row, write WHERE true.")
        check(select)
        sql = TablePrinter(names.by_name).condition(select.where)
        check_printed(sql)
    return TableFilter(sql, [names.by_name[name] for name in names_read])


def rename_field(
    text: str, old: Field, new_name: str, fields: Sequence[Field] = (), columns: Sequence[str] = ()
) -> str:
    """A saved view's condition or column entry, with its references to `old` renamed and all else as written.

    With the table's `fields`, an entry that is another field's whole name, such as Profit/Loss, is not taken for SQL.
    With the view's `columns`, a name that means one of their aliases is not taken for the field.
    """
    names = _Fields(fields)
    spellings = {fold(old.name), fold(old.key)}
    entries = [_parse_saved(entry, names, as_entry=True)[0] for entry in columns]
    aliases = {fold(item.label): item.node for entry in entries for item in entry.items if item.aliased}
    if fold(text.strip()) in spellings - aliases.keys():
        return new_name
    select, tokens = _parse_saved(text, names, as_entry=text in columns)
    for token, may_be_column in reversed(list(zip(tokens, _may_be_columns(select, aliases), strict=True))):
        if may_be_column and fold(token.text) in spellings:
            text = text[: token.start] + quote_name(new_name) + text[token.end :]
    return text


def _parse_saved(text: str, names: "_Fields", as_entry: bool) -> tuple[Select, list[Token]]:
    """A condition or a column entry, and the names in it. Text that is not SQL has none."""
    if not names.column(text.strip()) and not _is_phrase(text):
        for is_entry in (as_entry, True):
            with suppress(Refusal):
                screen = Screen(text, TABLE_FUNCTIONS)
                return Select(parse_items(screen)) if is_entry else parse_tail(screen), screen.names
    return Select(), []


def _may_be_columns(select: Select, aliases: dict[str, Node]) -> Iterator[bool]:
    """For each name, in the order written, whether no alias hides the column of that name."""

    def visit(node: Node | None, per_row: bool, own_alias: str | None = None) -> Iterator[bool]:
        if node and node.op == "name":
            name = fold(node.text)
            yield name not in aliases or name == own_alias or (per_row and aliases[name].aggregated)
        elif node:
            for arg in node.args:
                yield from visit(arg, per_row or node.op in AGGREGATES, own_alias)

    for item in select.items:
        yield from visit(item.node, False, fold(item.label) if item.aliased else None)
    for node in (select.where, *select.group_by):
        yield from visit(node, True)
    for node in (select.having, *(key.node for key in select.order_by)):
        yield from visit(node, False)


class _Fields:
    items_argument = "columns"
    aggregate_aliases_yield = True

    def __init__(self, fields: Sequence[Field]) -> None:
        self.by_name = {field.name: field for field in fields}
        self._declared = {fold(field.key): field.name for field in fields} | {fold(name): name for name in self.by_name}

    def normal(self, name: str) -> str:
        return fold(name)

    def column(self, name: str) -> str | None:
        return self._declared.get(fold(name))

    def star(self) -> list[str]:
        listed = [field for field in self.by_name.values() if field.key not in ("created_at", "updated_at")]
        return [field.name for field in sorted(listed, key=lambda field: field.key != "id")]

    def unknown(self, name: str, aliases: list[str]) -> Refusal:
        keys = [field.key for field in self.by_name.values()]
        return Refusal(
            "UNKNOWN_COLUMN",
            f"Unknown column {shown(name)}.{did_you_mean(name, [*aliases, *keys, *self.by_name])}",
            'Use a name or key that nirvai_describe lists. In SQL, a name with spaces takes "double quotes", '
            "and text takes 'single quotes'.",
            column=name[:200].encode(errors="replace").decode(),
        )


def _parse_condition(condition: str, names: _Fields) -> Select:
    check_length(condition)
    if names.column(condition.strip()):
        return Select(where=leaf("name", condition.strip()))
    with _hint_of_quotes(condition, names):
        return parse_tail(Screen(condition, TABLE_FUNCTIONS))


@contextmanager
def _hint_of_quotes(text: str, names: _Fields) -> Iterator[None]:
    """When text can't be parsed, a name such as Cost (EUR) that stands in it without quotes is the likely cause."""
    try:
        yield
    except Refusal as refusal:
        folded = fold(text)
        for field in names.by_name.values():
            name = fold(field.name)
            if not name.isidentifier() and re.search(rf"(?<![\w\"'`]){re.escape(name)}(?![\w\"'`])", folded):
                refusal.remedy = f"Write {quote_name(field.name)} in its quotes, or {field.key}. {refusal.remedy}"
                break
        raise


def _parse_columns(entries: Sequence[str], names: _Fields) -> list[Item]:
    if len(entries) > MOST_ENTRIES:
        raise refuse(f"`columns` has more than {MOST_ENTRIES} entries.", "Ask for fewer.")
    items = []
    room = MOST_BYTES
    for entry in entries:
        check_length(entry)
        if names.column(entry.strip()):
            items.append(Item(leaf("name", entry.strip()), entry.strip()))
            continue
        room -= len(entry.encode())
        if room < 0:
            raise refuse("SQL exceeds 16 KiB", "Shorten the expressions in `columns`.")
        if _is_phrase(entry):
            raise names.unknown(entry.strip(), [])
        with _hint_of_quotes(entry, names):
            items += parse_items(Screen(entry, TABLE_FUNCTIONS))
    return items


def _is_phrase(entry: str) -> bool:
    """`Stage Name` is a column's name, right or wrong, and never the column Stage under the alias Name.

    Nor is `Cost (EUR)` a call.
    """
    words = entry.upper().split()
    if len(words) > 1 and re.fullmatch(r"\(\w+\)", words[-1]) and words[-2] not in TABLE_FUNCTIONS:
        words[-1] = words[-1][1:-1]
    return len(words) > 1 and KEYWORDS.isdisjoint(words) and set("".join(words)).isdisjoint("\"'`()+-*/%<>=,")


def _print_outputs(items: list[Item], printer: TablePrinter) -> tuple[list[Output], str]:
    outputs: dict[str, Output] = {}
    printed = []
    for item in items:
        if item.label in outputs:
            raise refuse(f"Two columns are labelled {shown(item.label)}.", "Drop one, or rename it with AS.")
        value = printer.value(item.node)
        outputs[item.label] = Output(item.label, value.field)
        # The engine's comparisons give 0 and 1.
        printed.append(f"toBool({value.sql})" if value.kind == "boolean" and not value.field else value.sql)
    return list(outputs.values()), ", ".join(printed)
