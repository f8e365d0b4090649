"""The options that a column would need to keep its values through a retype."""

from contextlib import suppress

from tablegate.cells.choices import MultiSelect
from tablegate.cells.column import Column
from tablegate.cells.types import cell_type
from tablegate.sql.fields import fold
from tablegate.sql.table import guard_tree
from tablegate.sql.tree import Item, Limit, Name, Operation, Select, SortKey, number
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.filtering import call_of
from tablegate.tables.rows.selecting import read_rows
from tablegate.tools.call import Call
from tablegate.tools.shapes import MOST_OPTIONS, tidy_name


def options_among(call: Call, table: Table, column: Column, *, is_list: bool) -> list[str]:
    """The commonest first."""
    name, cell = Name((column.name,)), cell_type(column, table.workspace)
    select = Select([Item(name, "value")], where=Operation("isNotNull", (name,)), group_by=[(name,)])
    select.order_by, select.limit = [SortKey(call_of("count"), " DESC")], Limit(number(MOST_OPTIONS))
    options: dict[str, str] = {}
    for row in read_rows(call, table, guard_tree(select, table.schema.fields))["rows"]:
        text = (row["value"]["label"] or "") if column.type == "relation" else cell.to_text(row["value"])
        words = MultiSelect(column, table.workspace).from_text(text) if is_list else [text]
        for word in words if isinstance(words, list) else ():
            with suppress(ValueError):
                options.setdefault(fold(tidy_name(word)), tidy_name(word))
    return list(options.values())[:MOST_OPTIONS]
