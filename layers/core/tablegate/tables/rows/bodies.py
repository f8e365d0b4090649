"""A record's page body."""

from typing import Any

from tablegate.errors import Refusal, invalid
from tablegate.tables.model.gate import TableEntry
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT, CELL_SHEET, PRESENT, ROWS
from tablegate.tables.storage.patches import RowPatch, for_rows
from tablegate.tables.storage.sources import record_not_found
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call

MOST_BODY_BYTES = 256 * 1024


def read_body(call: Call, table: TableEntry, record_id: int, *, archived: bool = False) -> dict[str, Any]:
    """db.get_rich's answer. A body that was never written is empty, at version 0."""
    where = f"table_id = '{table.id}' AND sheet IN ({CELL_SHEET}, {BODY_SHEET}) AND revision = {PRESENT}"
    sql = f"SELECT sheet, archived, texts[{BODY_SLOT}], edits FROM {ROWS} FINAL PREWHERE {where} AND id = {record_id:d}"
    sheets = {sheet: rest for sheet, *rest in call.deployment.engine.read(sql).rows}
    call.note(table=table.id, columns=["body"], rows=1)
    if CELL_SHEET not in sheets or sheets[CELL_SHEET][0] != archived:
        raise record_not_found(record_id)
    _, body, version = sheets.get(BODY_SHEET, (False, "", 0))
    return {"body": body, "media": _media_in(body), "version": version}


def write_body(
    intent: Intent,
    table_id: str,
    record_id: int,
    body: str,
    allow_media_loss: bool = False,
    if_version: int | None = None,
) -> dict[str, Any]:
    if len(body.encode()) > MOST_BODY_BYTES:
        raise invalid("body", "A body holds at most 256 KiB.", "Shorten it, or split it over several records.")
    kept = {each["url"] for each in _media_in(body)}

    def prepare(turn: Turn) -> Write:
        current = read_body(turn.call, turn.table, record_id)
        version = current["version"]
        if if_version is not None and if_version != version:
            message = f"The body is at version {version}, not {if_version}: someone has changed it."
            raise Refusal("VERSION_CONFLICT", message, "Read it again and redo your change on that.", version=version)
        lost = [each for each in current["media"] if each["url"] not in kept]
        if lost and not allow_media_loss:
            remedy = "Keep them in the new body, or set allow_media_loss if the user wants them gone."
            raise Refusal("MEDIA_WOULD_BE_LOST", "The new body leaves out images or attachments.", remedy, media=lost)
        # The empty patch moves the record's updated_at.
        patches = [RowPatch(record_id, {("texts", BODY_SLOT): body or None}, BODY_SHEET), RowPatch(record_id, {})]
        summary = f"rewrote the body of record {record_id}"
        return Write({"version": version + 1}, summary, 1, ["body"], for_rows(turn.table.id, patches))

    return write_table(intent, table_id, prepare)


def _media_in(body: str) -> list[dict[str, str]]:
    # Imported here, because the Markdown parser would slow the start of every other verb.
    from tablegate.tables.rows.media import media_in

    return media_in(body)
