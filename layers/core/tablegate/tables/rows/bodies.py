"""A record's page body."""

from tablegate.errors import Refusal, invalid
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.checking import record_not_found
from tablegate.tables.rows.files import files_linked, keep_hidden, media_in
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT
from tablegate.tables.storage.patches import RowPatch, for_rows
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.verbs import Body, BodyWritten

MOST_BODY_BYTES = 256 * 1024


def read_body(call: Call, table: Table, record_id: int, *, archived: bool = False) -> Body:
    """A body that was never written is empty, at version 0."""
    call.note(table=table.id, columns=["body"], rows=1)
    for body, version in call.read(f"SELECT body, version FROM {sources.body(table, record_id, archived=archived)}"):
        return Body(body=body, media=media_in(body), version=version)
    raise record_not_found(record_id)


def write_body(
    intent: Intent,
    table_id: str,
    record_id: int,
    body: str,
    allow_media_loss: bool = False,
    if_version: int | None = None,
) -> BodyWritten:
    if len(body.encode()) > MOST_BODY_BYTES:
        raise invalid("body", "A body holds at most 256 KiB.", "Shorten it, or split it over several records.")
    media = media_in(body)
    kept = {each["url"] for each in media}

    def prepare(turn: Turn) -> Write[BodyWritten]:
        call, table = turn.call, turn.table
        current = read_body(call, table, record_id)
        version = current["version"]
        if if_version is not None and if_version != version:
            message = f"The body is at version {version}, not {if_version}: someone has changed it."
            raise Refusal("VERSION_CONFLICT", message, "Read it again and redo your change on that.", version=version)
        # Otherwise a token that may not read could test guesses at the addresses.
        may_read = call.tells_of_cells()
        if body == current["body"] and may_read:
            return Write(BodyWritten(version=version), f"changed nothing in the body of record {record_id}")
        lost = [each for each in current["media"] if each["url"] not in kept or not may_read]
        if lost and not allow_media_loss:
            remedy = "Keep them in the new body, or set allow_media_loss if the user wants them gone."
            listed = {"media": lost} if may_read else {}
            raise Refusal("MEDIA_WOULD_BE_LOST", "The new body leaves out images or attachments.", remedy, **listed)
        keep_hidden(call, table, files_linked(table.id, media) - files_linked(table.id, current["media"]), record_id)
        # The empty patch moves the record's updated_at.
        cells = {} if body == current["body"] else {("texts", BODY_SLOT): body or None}
        patches = [RowPatch(record_id, cells, BODY_SHEET), RowPatch(record_id, {})]
        summary = f"rewrote the body of record {record_id}"
        return Write(BodyWritten(version=version + 1), summary, 1, ["body"], for_rows(table, patches))

    return write_table(intent, table_id, prepare)
