"""Reading a table's rows through the SQL guard."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from tablegate.cells.base import CellType
from tablegate.sql.table import Output, TableSelect, guard_tree, parse_select
from tablegate.sql.tree import Item, Limit, Name, Node, Operation, Select, whole_number
from tablegate.sql.wire import wire_converter
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import label_links
from tablegate.tables.storage import sources
from tablegate.tables.storage.whole_rows import StoredRow, read_row
from tablegate.tools.call import Call
from tablegate.tools.reading import read_guarded, rows_that_fit
from tablegate.tools.verbs import Selected

DEFAULT_ROWS = 50
MOST_ROWS = 500


def select_rows(
    call: Call, table: Table, condition: str | None, columns: Sequence[str] | None, *, archived: bool = False
) -> Selected:
    call.note(table=table.id)
    select = parse_select(condition or "", columns, table.schema.fields)
    query = guard_tree(select, table.schema.fields, call.caller.email)
    record_id = only_id(select.where) if _is_of_cells_alone(select, query) else None
    return read_rows(call, table, query, archived=archived, record_id=record_id)


def only_id(where: Node | None) -> int | None:
    """Of a condition such as id = 7."""
    match where:
        case Operation("equals" | "in", (Name(("id",)), value)) if (record_id := whole_number(value)) is not None:
            return record_id if record_id <= 2**53 else None
    return None


def _is_of_cells_alone(select: Select, query: TableSelect) -> bool:
    has_no_other_clause = select == Select(select.items, where=select.where, limit=Limit(select.limit.rows))
    is_plain = not (query.links or query.grouped or any(type(each) is Item and each.aliased for each in select.items))
    return has_no_other_clause and is_plain and all(output.field for output in query.outputs)


def read_rows(
    call: Call,
    table: Table,
    query: TableSelect,
    *,
    archived: bool = False,
    labelled: bool = True,
    record_id: int | None = None,
) -> Selected:
    """`record_id` is given for a query of nothing but that record's cells."""
    call.note(table=table.id, columns=[field.name for field in query.fields_read])
    note_read(call, query)
    limit = min(DEFAULT_ROWS if query.limit is None else query.limit, MOST_ROWS)
    if record_id is None:
        sql = query.sql(sources.matching(table, query, archived=archived), limit + 1, query.offset)
        # A page in id order ends after its first block, and the engine's own blocks are eight times as long.
        found = read_forms(call, query, f"{sql} SETTINGS max_block_size = 8192")
    else:
        row = read_row(call, table, record_id, archived=archived)
        found = [[_read_form(row, output) for output in query.outputs]] if row else []
    if labelled:
        label_links(call, chain(*found))
    labels = [output.label for output in query.outputs]
    rows = [dict(zip(labels, row, strict=True)) for row in found[:limit]]
    if query.limit is None:
        rows = rows[: rows_that_fit(call, rows)]
    call.note(rows=len(rows))
    answer = Selected(rows=rows, row_count=len(rows), truncated=len(found) > len(rows))
    if answer["truncated"]:
        answer["next_offset"] = query.offset + len(rows)
    return answer


def read_forms(call: Call, query: TableSelect, sql: str) -> list[list[Any]]:
    """The rows of a statement that selects the query's outputs. Their links have no labels yet."""
    result = read_guarded(call, sql, query.context)
    readers = [_reader(*pair) for pair in zip(query.outputs, result.types, strict=True)]
    return [
        [None if value is None else read(value) for read, value in zip(readers, row, strict=True)]
        for row in result.rows
    ]


def note_read(call: Call, query: TableSelect) -> None:
    """What it reads of other tables, for the audit."""
    for link in query.links_read:
        call.note_source("table", link.source.name, [each.name for each in link.read.values()])


def _read_form(row: StoredRow, output: Output) -> Any:
    if cell := output.cell:
        return None if (value := cell.unpack(row.cell(cell))) is None else cell.read(value)
    assert output.field
    return row.id if output.field.key == "id" else iso_moment(getattr(row, output.field.key))


def _reader(output: Output, engine_type: str) -> Callable[[Any], Any]:
    if isinstance(output.cell, CellType):
        return output.cell.read
    if re.match(r"(Nullable\()?DateTime", engine_type):
        return iso_moment
    return wire_converter(engine_type) or (lambda value: value)


def iso_moment(engine_text: str) -> str:
    return engine_text.replace(" ", "T") + "Z"
