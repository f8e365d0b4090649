"""Reading a table's rows through the SQL guard."""

import re
from collections.abc import Callable, Sequence
from typing import Any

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
    limit = min(DEFAULT_ROWS if query.limit is None else query.limit, MOST_ROWS)
    sql = query.sql(sources.rows(table, query.where, archived=archived), limit + 1, query.offset)
    # A page in id order ends after its first block, and the engine's own blocks are eight times as long.
    result = read_guarded(call, f"{sql} SETTINGS max_block_size = 8192", query.context)
    labels = [output.label for output in query.outputs]
    readers = [_reader(table, *pair) for pair in zip(query.outputs, result.types, strict=True)]
    rows = [
        {label: None if value is None else read(value) for label, read, value in zip(labels, readers, row, strict=True)}
        for row in result.rows[:limit]
    ]
    label_links(call, (value for row in rows for value in row.values()))
    if query.limit is None:
        rows = rows[: rows_that_fit(call, rows)]
    call.note(rows=len(rows))
    answer = Selected(rows=rows, row_count=len(rows), truncated=len(result.rows) > len(rows))
    if answer["truncated"]:
        answer["next_offset"] = query.offset + len(rows)
    return answer


def _reader(table: Table, output: Output, engine_type: str) -> Callable[[Any], Any]:
    if output.field and (cell := table.schema.find(output.field.name)):
        return cell.read
    if re.match(r"(Nullable\()?DateTime", engine_type):
        return iso_moment
    return wire_converter(engine_type) or (lambda value: value)


def iso_moment(engine_text: str) -> str:
    return engine_text.replace(" ", "T") + "Z"
