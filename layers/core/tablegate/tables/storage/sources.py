"""What may follow FROM in a read whose result someone sees. Each leaves out what the opened table doesn't show."""

from collections.abc import Collection, Mapping

from tablegate.cells.links import LABEL_CHARACTERS
from tablegate.cells.types import cell_type
from tablegate.sql.links import Link
from tablegate.sql.table import TableSelect
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT, CELL_SHEET, ROW_COLUMNS, id_among
from tablegate.tables.storage.unfiltered import ROWS, changes_in_past, is_present, past, present, records_of


def rows(table: Table, where: str = "", *, archived: bool = False) -> str:
    """The live rows, or else the archived ones.

    The others are dropped as they are read. Beside a caller's condition in a WHERE, the planner could run that one
    first, and its failure would tell what a hidden row holds.
    """
    chosen = f"{present(table)} AND {_state(table, archived)} SETTINGS apply_prewhere_after_final = 1"
    return f"(SELECT * FROM {chosen})" + (f" WHERE {where}" if where else "")


def matching(table: Table, query: TableSelect, *, archived: bool = False) -> str:
    """The rows that a guarded query chooses, with what it reads through their links."""
    source = rows(table, archived=archived)
    if view := query.within:
        limit = f" LIMIT {view.limit}" * (view.limit is not None) + f" OFFSET {view.offset}" * bool(view.offset)
        source = f"(SELECT {ROW_COLUMNS} FROM {matching(table, view, archived=archived)}{limit and view.tail + limit})"
    source += " AS own" * bool(query.links) + "".join(map(_joined, query.links))
    return source + (f" WHERE {query.where}" if query.where else "")


def _joined(link: Link) -> str:
    read = "".join(f", {each.sql} AS {name}" for name, each in link.read.items())
    linked = f"SELECT toInt64(id) AS {link.alias}{read} FROM {rows(link.source.table)}"
    return f" LEFT JOIN ({linked}) AS {link.alias}_rows ON {link.relation} = {link.alias}"


def body(table: Table, record_id: int, *, archived: bool = False) -> str:
    """One row with a record's `body` and its `version`, or none if there is no such record."""
    return f"""(SELECT anyIf(texts[{BODY_SLOT}], sheet = {BODY_SHEET}) AS body,
                    sumIf(edits, sheet = {BODY_SHEET}) AS version
                FROM {ROWS} FINAL PREWHERE {records_of(table)} AND {is_present(table)} AND id = {record_id:d}
                HAVING countIf(sheet = {CELL_SHEET} AND {_state(table, archived)}) > 0)"""


def history(table: Table, among: str) -> str:
    """What writes left of the rows, for a condition on their `id` and `revision`, with the `slots` they changed."""
    shown = "" if table.shows_archived else f" AND id NOT IN ({_archived_ids(table)})"
    return f"(SELECT *, {changes_in_past(table)} AS slots FROM {past(table, among + shown)})"


def link_targets(tables: Collection[Table], record_ids: Mapping[str, Collection[int]]) -> str:
    """A whole query, for the `table_id`, `id`, `archived` and `label` of some rows of several tables."""
    labels = "".join(f"table_id = '{table.id}', {_label(table)}, " for table in tables)
    among = " OR ".join(
        f"table_id = '{table.id}' AND {is_present(table)} AND {id_among(record_ids[table.id])}" for table in tables
    )
    return f"""SELECT table_id, id, archived, leftUTF8(multiIf({labels}NULL), {LABEL_CHARACTERS}) AS label
                FROM {ROWS} FINAL PREWHERE sheet = {CELL_SHEET} AND ({among})"""


def _label(table: Table) -> str:
    column = table.structure.title_column
    title = cell_type(column, table.workspace).sql() if column else "NULL"
    return title if table.shows_archived else f"if(archived, NULL, {title})"


def _state(table: Table, archived: bool) -> str:
    return ("archived" if table.shows_archived else "false") if archived else "NOT archived"


def _archived_ids(table: Table) -> str:
    return f"SELECT id FROM {present(table)} WHERE archived"
