"""What the views of a proposed package read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tablegate.errors import Refusal
from tablegate.sql.table import guard_tree, parse_select
from tablegate.tables.columns.views import fault_in
from tablegate.tables.model.linked_views import in_todays_names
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


def use_of(view: View, schema: Schema, positions: Mapping[str, int]) -> ViewUse:
    """`positions` are those of the package's tables, by id."""
    if fault_in(view, schema):
        return ViewUse(view.name, [], [], works=False)
    view = in_todays_names(view, schema)
    read = _read(view.condition, view.columns or ["id"], schema, positions) or []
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
