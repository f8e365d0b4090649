"""SQL for a table's present rows. Table ids and record ids are of our own making, so they are written in directly."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

from tablegate.errors import Refusal
from tablegate.tables.storage.layout import BODY_SHEET, CELL_SHEET, PRESENT, ROWS

LIVE = "NOT archived"
ROW_BYTES = "byteSize(texts, numbers, amounts)"


def present(table_id: str, sheet: int = CELL_SHEET) -> str:
    """What follows FROM. PREWHERE drops other tables and the history before any WHERE can see them."""
    return f"{ROWS} FINAL PREWHERE table_id = '{table_id}' AND sheet = {sheet} AND revision = {PRESENT}"


def changed_since(table_id: str, revision: int, where: str, slot: str = "slot") -> str:
    """A SELECT of the `id` and the slot, as `cell`, of whatever later writes changed and nobody undid."""
    return f"""SELECT id, {slot} AS cell FROM {ROWS} ARRAY JOIN changed AS slot
               WHERE table_id = '{table_id}' AND sheet IN ({CELL_SHEET}, {BODY_SHEET})
                   AND revision > {revision} AND {where}
               GROUP BY id, cell HAVING sum(weight) != 0"""


def id_among(record_ids: Iterable[int]) -> str:
    return f"id IN ({','.join(str(int(each)) for each in record_ids) or 'NULL'})"


def today() -> date:
    return datetime.now(UTC).date()


def record_not_found(*record_ids: int) -> Refusal:
    listed = ", ".join(map(str, record_ids[:20]))
    message = f"The table has no record {listed}, or it is archived."
    return Refusal("RECORD_NOT_FOUND", message, "Find the ids with db.select.", record_ids=list(record_ids))
