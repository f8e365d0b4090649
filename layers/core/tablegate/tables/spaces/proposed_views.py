"""What the views of a proposed package read, and keeping them working when a linked table's columns are renamed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tablegate.cells.column import Column
from tablegate.errors import Refusal
from tablegate.sql.quoting import quote_name
from tablegate.sql.renaming import replaced
from tablegate.sql.table import guard_tree, is_a_name, parse_select
from tablegate.sql.tokens import Token, scan
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.structure import View

# A table's position in its package, and a column's name as it was proposed.
ColumnPlace = tuple[int, str]


class ViewUse(NamedTuple):
    name: str
    # Without one of these it is left out.
    needs: list[ColumnPlace]
    # Without one of these it only shows less.
    shows: list[ColumnPlace]
    # False once a table that it reads through a link has changed, or gone out of sight.
    works: bool = True


class _ColumnGone(Exception):
    pass


def use_of(view: View, schema: Schema, positions: Mapping[str, int]) -> ViewUse:
    """`positions` are those of the package's tables, by id."""
    read = _read(view.condition, view.columns or ["id"], schema, positions)
    if read is None:
        return ViewUse(view.name, [], [], works=False)
    # A condition that groups, or names an alias, doesn't work without its columns.
    chosen_by = _read(view.condition, ["id"], schema, positions)
    own = positions[schema.workspace.table_id]
    needs = [each for each in read if chosen_by is None or each in chosen_by or each[0] != own]
    shows = [each for each in read if each not in needs]
    return ViewUse(view.name, read, []) if len(read) == 1 else ViewUse(view.name, needs, shows)


def _read(
    condition: str | None, columns: Sequence[str], schema: Schema, positions: Mapping[str, int]
) -> list[ColumnPlace] | None:
    try:
        query = guard_tree(parse_select(condition or "", columns, schema.fields), schema.fields)
    except Refusal as fault:
        if fault.http_status >= 500:
            raise
        return None
    fields = [(schema.workspace.table_id, field) for field in query.fields_read]
    fields += [(link.source.name, field) for link in query.links for field in link.read.values()]
    places = ((positions[table], field.name) for table, field in fields if table in positions and field.cell)
    return list(dict.fromkeys(places))


def following_links(view: View, table_id: str, before: Mapping[str, Schema], now: Mapping[str, Schema]) -> View | None:
    """The view, naming what lies behind its links as it is called `now`. None if some of that is gone.

    It names its own table's columns as they are now already.
    """

    def new_name(column: Column, holder: str) -> str:
        for cell in now[holder].cells if holder in now else []:
            if cell.column.id == column.id:
                return cell.column.name
        raise _ColumnGone

    def reworded(text: str) -> str:
        renamed = {}
        for path in [] if is_a_name(text, now[table_id].fields) else _dotted_names(text):
            holder, has_left = table_id, False
            for token in path:
                has_left = has_left or holder != table_id
                if holder not in before or not (cell := (before if has_left else now)[holder].find(token.text)):
                    break
                if has_left and (name := new_name(cell.column, holder)) != cell.column.name:
                    renamed[token] = quote_name(name)
                holder = cell.column.table_session or ""
        return replaced(text, renamed)

    try:
        condition, columns = view.condition, view.columns
        return replace(view, condition=condition and reworded(condition), columns=columns and [*map(reworded, columns)])
    except _ColumnGone:
        return None


def _dotted_names(text: str) -> list[list[Token]]:
    paths: list[list[Token]] = []
    follows_a_dot = False
    for token in scan(text) if "." in text else []:
        if token.kind in ("word", "quoted"):
            if follows_a_dot and paths:
                paths[-1].append(token)
            else:
                paths.append([token])
        follows_a_dot = token.key == "."
    return paths
