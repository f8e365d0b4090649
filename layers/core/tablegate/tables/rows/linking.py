"""A table's records by their labels: those that a link could lead to, and those that link to one."""

from collections.abc import Sequence
from typing import NamedTuple

from tablegate.cells.column import Column
from tablegate.cells.links import LABEL_CHARACTERS
from tablegate.sql.quoting import quote_text
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.filtering import pattern_for
from tablegate.tables.storage import sources
from tablegate.tools.call import Call

_LISTED = 10


class Labelled(NamedTuple):
    record_id: int
    label: str | None


class Linking(NamedTuple):
    table: Table
    column: Column
    total: int
    # The first few.
    records: list[Labelled]


def records_named(call: Call, table: Table, words: str, most: int) -> list[Labelled]:
    """Those whose label has the words or whose id they are, with the closest first."""
    label, whole = _label(table), pattern_for(words, "")
    is_id = f"concat('#', toString(id)) = {quote_text('#' + words.lstrip('#'))}"
    where = f"{label} ILIKE {quote_text(f'%{whole}%')} OR {is_id}" if words else ""
    order = f"{label} ILIKE {quote_text(whole)} DESC, {is_id} DESC, {label} ILIKE {quote_text(whole + '%')} DESC"
    rows = call.read(
        f"""SELECT id, {label} FROM {sources.rows(table, where)}
            ORDER BY {f"{order}, lowerUTF8({label}), id" if words else "id DESC"} LIMIT {most:d}"""
    )
    call.note(table=table.id, columns=_title_names(table), rows=len(rows))
    return [Labelled(record_id, its or None) for record_id, its in rows]


def records_linking_to(call: Call, others: Sequence[Table], table: Table, record_id: int) -> list[Linking]:
    """One for each column that can link to the table, in one query."""
    cells = [(other, cell) for other in others for cell in other.schema.cells if cell.column.table_session == table.id]
    parts = [
        f"""SELECT {place} AS place, count(), groupArraySorted({_LISTED})((id, {_label(other)}))
            FROM {sources.rows(other, f"{cell.sql()} = {record_id:d}")}"""
        for place, (other, cell) in enumerate(cells)
    ]
    found = sorted(call.read(" UNION ALL ".join(parts))) if parts else []
    for other, cell in cells:
        call.note_source("table", other.id, [cell.column.name, *_title_names(other)])
    return [
        Linking(other, cell.column, total, [Labelled(each, label or None) for each, label in records])
        for (other, cell), (_, total, records) in zip(cells, found, strict=True)
    ]


def _label(table: Table) -> str:
    column = table.structure.title_column
    return f"leftUTF8(texts[{column.slot}], {LABEL_CHARACTERS})" if column else "''"


def _title_names(table: Table) -> list[str]:
    return [column.name] if (column := table.structure.title_column) else []
