"""Reading a table's rows through the SQL guard."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from tablegate.cells.base import CellType
from tablegate.sql.table import Output, TableSelect, guard_select
from tablegate.sql.wire import wire_converter
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import label_links
from tablegate.tables.storage import sources
from tablegate.tools.call import Call
from tablegate.tools.reading import read_guarded, rows_that_fit
from tablegate.tools.verbs import Selected

DEFAULT_ROWS = 50
MOST_ROWS = 500


def select_rows(
    call: Call, table: Table, condition: str | None, columns: Sequence[str] | None, *, archived: bool = False
) -> Selected:
    call.note(table=table.id)
    return read_rows(
        call, table, guard_select(condition or "", columns, table.schema.fields, call.caller.email), archived=archived
    )


def read_rows(call: Call, table: Table, query: TableSelect, *, archived: bool = False) -> Selected:
    call.note(table=table.id, columns=[field.name for field in query.fields_read])
    note_read(call, query)
    limit = min(DEFAULT_ROWS if query.limit is None else query.limit, MOST_ROWS)
    sql = query.sql(sources.matching(table, query, archived=archived), limit + 1, query.offset)
    # A page in id order ends after its first block, and the engine's own blocks are eight times as long.
    found = read_forms(call, query, f"{sql} SETTINGS max_block_size = 8192")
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
    """The rows of a statement that selects the query's outputs."""
    result = read_guarded(call, sql, query.context)
    readers = [_reader(*pair) for pair in zip(query.outputs, result.types, strict=True)]
    rows = [
        [None if value is None else read(value) for read, value in zip(readers, row, strict=True)]
        for row in result.rows
    ]
    label_links(call, (value for row in rows for value in row))
    return rows


def note_read(call: Call, query: TableSelect) -> None:
    """What it reads of other tables, for the audit."""
    for link in (*query.links, *(query.within.links if query.within else ())):
        call.note_source("table", link.source.name, [each.name for each in link.read.values()])


def _reader(output: Output, engine_type: str) -> Callable[[Any], Any]:
    if isinstance(output.cell, CellType):
        return output.cell.read
    if re.match(r"(Nullable\()?DateTime", engine_type):
        return iso_moment
    return wire_converter(engine_type) or (lambda value: value)


def iso_moment(engine_text: str) -> str:
    return engine_text.replace(" ", "T") + "Z"
