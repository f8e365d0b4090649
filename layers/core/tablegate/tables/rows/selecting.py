"""Reading a table's rows through the SQL guard."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tablegate.cells.types import cell_type
from tablegate.deployment import Deployment
from tablegate.sql.table import Output, guard_select
from tablegate.sql.wire import wire_converter
from tablegate.stores.state import Key
from tablegate.tables.model.gate import STRUCTURES, Table
from tablegate.tables.model.structure import Structure
from tablegate.tables.rows.checking import linked_rows
from tablegate.tables.storage.sources import LIVE, present, today
from tablegate.tools.call import Call

DEFAULT_ROWS = 50
MOST_ROWS = 500
_LABEL_CHARACTERS = 200


def select_rows(
    call: Call,
    table: Table,
    condition: str | None = None,
    columns: Sequence[str] | None = None,
    *,
    archived: bool = False,
    most_rows: int = MOST_ROWS,
) -> dict[str, Any]:
    """db.select's answer. With `archived`, which no verb can ask for, it reads the archived rows instead."""
    call.note(table=table.id)
    query = guard_select(condition or "", columns or None, table.schema.fields, today())
    call.note(columns=[field.name for field in query.fields_read])
    limit = min(DEFAULT_ROWS if query.limit is None else query.limit, most_rows)
    sql = query.sql(present(table.id), "archived" if archived else LIVE, limit + 1, query.offset)
    # A page in id order ends after its first block, and the engine's own blocks are eight times as long.
    result = call.deployment.engine.read(f"{sql} SETTINGS max_block_size = 8192")
    labels = [output.label for output in query.outputs]
    readers = [_reader(table, *pair) for pair in zip(query.outputs, result.types, strict=True)]
    rows = [
        {label: None if value is None else read(value) for label, read, value in zip(labels, readers, row, strict=True)}
        for row in result.rows[:limit]
    ]
    label_links(call.deployment, table, (value for row in rows for value in row.values()))
    call.note(rows=len(rows))
    answer = {"rows": rows, "row_count": len(rows), "truncated": len(result.rows) > limit}
    return answer | ({"next_offset": query.offset + limit} if answer["truncated"] else {})


def label_links(deployment: Deployment, table: Table, values: Iterable[Any]) -> None:
    """Fill in the label of each relation among the values: its target's first text column, archived or not."""
    links: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for value in values:
        if type(value) is dict:
            links[value["table_session"]][value["record_id"]].append(value)
    if not links:
        return
    labels = {}
    for item in filter(None, deployment.state.get_many([Key(STRUCTURES, table_id) for table_id in links])):
        if column := next((each for each in Structure.load(item.data).columns if each.type == "text"), None):
            labels[item.key.name] = cell_type(column, table.workspace).sql()
    if not labels:
        return
    label = "".join(f"table_id = '{table_id}', {sql}, " for table_id, sql in labels.items())
    source = linked_rows({table_id: links[table_id] for table_id in labels})
    sql = f"SELECT table_id, id, leftUTF8(multiIf({label}NULL), {_LABEL_CHARACTERS}) FROM {source}"
    for table_id, record_id, text in deployment.engine.read(sql).rows:
        for link in links[table_id][record_id]:
            link["label"] = text


def _reader(table: Table, output: Output, engine_type: str) -> Callable[[Any], Any]:
    if output.field and (cell := table.schema.find(output.field.name)):
        return cell.read
    if "DateTime" in engine_type:
        return iso_moment
    return wire_converter(engine_type) or (lambda value: value)


def iso_moment(engine_text: str) -> str:
    return engine_text.replace(" ", "T") + "Z"
