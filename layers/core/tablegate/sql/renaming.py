"""Renaming a column in the text of a saved view."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from tablegate.errors import Refusal
from tablegate.sql.fields import Field, fold
from tablegate.sql.links import find_field
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import TABLE
from tablegate.sql.quoting import quote_name
from tablegate.sql.table import is_a_name
from tablegate.sql.tokens import Token, scan
from tablegate.sql.tree import Item, Name, Node, Select, children, is_aggregate, walk


def rename_field(
    text: str, old: Field, new_name: str, fields: Sequence[Field] = (), columns: Sequence[str] = ()
) -> str:
    """A saved view's condition or column entry, with its references to `old` renamed and all else as written.

    With the table's `fields`, an entry that is another field's whole name, such as Profit/Loss, is not taken for SQL.
    With the view's `columns`, a name that means one of their aliases is not taken for the field.
    """
    spellings = {fold(old.name), fold(old.key)}
    items = [item for entry in columns for item in _parse_saved(entry, fields, as_entry=True).items]
    aliases = {fold(item.label): item.node for item in items if isinstance(item, Item) and item.aliased}
    if fold(text.strip()) in spellings - aliases.keys():
        return new_name
    names = set(_columns_named(_parse_saved(text, fields, as_entry=text in columns), aliases))
    tokens = scan(text) if names else []
    places = {token.start: place for place, token in enumerate(tokens)}
    renamed = (
        tokens[places[name.start] - 2 * (len(name.parts) - 1 - step)]
        for name in names
        for step in range(_own_parts(name, fields))
        if fold(name.parts[step]) in spellings
    )
    return replaced(text, dict.fromkeys(renamed, quote_name(new_name)))


def replaced(text: str, tokens: Mapping[Token, str]) -> str:
    for token in sorted(tokens, key=lambda token: -token.start):
        text = text[: token.start] + tokens[token] + text[token.end :]
    return text


def _own_parts(name: Name, fields: Sequence[Field]) -> int:
    """How many of its parts name this table's columns. Only its links to itself can be followed."""
    for step, part in enumerate(name.parts, 1):
        field = find_field(fields, part)
        if not (field and field.target and field.target()):
            return step
    return len(name.parts)


def _parse_saved(text: str, fields: Sequence[Field], as_entry: bool) -> Select:
    """Text that is not SQL has no names in it."""
    if not is_a_name(text, fields):
        for is_entry in (as_entry, True):
            with suppress(Refusal):
                parser = Parser(text, TABLE)
                return Select(list(parser.entries())) if is_entry else parser.tail()
    return Select()


def _columns_named(select: Select, aliases: dict[str, Node]) -> Iterator[Name]:
    """The names that no alias hides."""

    def visit(node: Node | None, per_row: bool, own_alias: str | None = None) -> Iterator[Name]:
        if isinstance(node, Name):
            name = fold(node.parts[0])
            if name not in aliases or name == own_alias or (per_row and any(map(is_aggregate, walk(aliases[name])))):
                yield node
        elif node:
            for child in children(node):
                yield from visit(child, per_row or is_aggregate(node), own_alias)

    for item in select.items:
        if isinstance(item, Item):
            yield from visit(item.node, False, fold(item.label) if item.aliased else None)
    for node in (select.where, *(key for keys in select.group_by for key in keys)):
        yield from visit(node, True)
    for node in (select.having, *(key.node for key in select.order_by)):
        yield from visit(node, False)
