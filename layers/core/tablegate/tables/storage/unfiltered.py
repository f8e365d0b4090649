"""The rows as they are stored, archived ones too. For what carries cells from place to place and shows none.

Table ids and record ids are of our own making, so they are written into the SQL directly.
"""

from tablegate.config import OWN_DATABASE, ROWS_TABLE
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Head
from tablegate.tables.storage.layout import BESIDE_COLUMNS, BODY_SHEET, CELL_SHEET, PRESENTS, differing

ROWS = f"{OWN_DATABASE}.{ROWS_TABLE}"


def records_of(table: Table) -> str:
    """A condition for a table's cells and bodies, present and past."""
    return f"table_id = '{table.id}' AND sheet IN ({CELL_SHEET}, {BODY_SHEET})"


def present(table: Table, sheet: int = CELL_SHEET) -> str:
    """What follows FROM. PREWHERE drops other tables and the history before any WHERE can see them."""
    return f"{ROWS} FINAL PREWHERE table_id = '{table.id}' AND sheet = {sheet} AND {is_present(table)}"


def is_present(table: Table) -> str:
    return f"revision = {PRESENTS[table.structure.copy]}"


def past(table: Table, among: str) -> str:
    """What follows FROM for the history, without any of a write in steps that hasn't been finished."""
    head = Head.load(table.head)
    finished = f"revision BETWEEN 1 AND {head.revision}" + f" AND revision NOT IN {head.void}" * bool(head.void)
    return f"{ROWS} PREWHERE {records_of(table)} AND {finished} AND {among}"


def changes_in_past(table: Table, since: int = 0) -> str:
    """SQL for the slots that a history row changed. Format 1 also listed those that it wrote unchanged."""
    until = Head.load(table.head).format_1_until
    if not until or since > until:
        return "changed"
    return (
        f"if(revision <= {until} AND edits > 1, {differing(table.schema.cells, 'old_', '', BESIDE_COLUMNS)}, changed)"
    )
