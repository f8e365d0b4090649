"""The rows as they are stored, archived ones too. For what carries cells from place to place and shows none.

Table ids and record ids are of our own making, so they are written into the SQL directly.
"""

from tablegate.config import OWN_DATABASE, ROWS_TABLE
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.layout import BODY_SHEET, CELL_SHEET, PRESENT

ROWS = f"{OWN_DATABASE}.{ROWS_TABLE}"


def records_of(table: Table) -> str:
    """A condition for a table's cells and bodies, present and past."""
    return f"table_id = '{table.id}' AND sheet IN ({CELL_SHEET}, {BODY_SHEET})"


def present(table: Table, sheet: int = CELL_SHEET) -> str:
    """What follows FROM. PREWHERE drops other tables and the history before any WHERE can see them."""
    return f"{ROWS} FINAL PREWHERE table_id = '{table.id}' AND sheet = {sheet} AND revision = {PRESENT}"


def changed_since(table: Table, revision: int, where: str, slot: str = "slot") -> str:
    """A SELECT of the `id` and the slot, as `cell`, of whatever later writes changed and nobody undid."""
    return f"""SELECT id, {slot} AS cell FROM {ROWS} ARRAY JOIN changed AS slot
               WHERE {records_of(table)} AND revision > {revision} AND {where}
               GROUP BY id, cell HAVING sum(weight) != 0"""
