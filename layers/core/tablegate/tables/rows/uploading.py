"""Uploading a file for one record: into one of its file cells, or as a link at the end of its body."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

from tablegate.cells.links import File
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.quoting import quote_text
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.rows.files import upload, withdraw
from tablegate.tables.rows.media import media_in
from tablegate.tables.rows.updating import update_records
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT
from tablegate.tables.storage.sources import id_among, present
from tablegate.tools.call import Call

_BODY_TRIES = 5


def file_path(table_id: str, name: str) -> str:
    return f"/tables/{table_id}/files/{quote(name, safe='')}"


def file_named_by(table_id: str, address: str) -> str | None:
    """The name of the table's file that a body's link would lead to: by its path, or by the name alone."""
    name = address.removeprefix(file_path(table_id, ""))
    return unquote(name) if name and not re.search("[/:]|^#", name) else None


def files_linked(table_id: str, body: str, *, by_name_too: bool = True) -> set[str]:
    addresses = [quote(each["url"], safe="/:#") for each in media_in(body)]
    path = file_path(table_id, "")
    # A link that was copied from the browser has the site's address before the path.
    addresses = [path + each.partition(path)[2] if path in each else each if by_name_too else "" for each in addresses]
    return {name for address in addresses if (name := file_named_by(table_id, address))}


def body_may_link(names: Iterable[str]) -> str:
    """SQL for the bodies that are worth giving to `files_linked`."""
    spellings = {spelled for name in names for spelled in (name, quote(name), quote(name, safe=""))}
    return f"arrayExists(name -> position(texts[{BODY_SLOT}], name) > 0, [{', '.join(map(quote_text, spellings))}])"


def attach(intent: Intent, table: Table, record_id: int, column: str, name: str, content: bytes) -> dict[str, Any]:
    """With no `column`, the file is linked from the body."""
    if column and not isinstance(table.schema.require_writable(column), File):
        raise invalid("column", f"{shown(column)} is not a file column.", "Choose another place for the file.")
    # Before anything is stored, since this also proves that the record exists.
    current = read_body(intent.call, table, record_id)
    attachment = upload(intent.call, table, name, content)
    try:
        if column:
            return update_records(intent, table.id, [(record_id, {column: attachment.name})])
        return _link_from_body(intent, table, record_id, attachment.name, current)
    except (Refusal, EngineError) as error:
        if error.code != "OUTCOME_UNKNOWN":
            withdraw(intent.call, table.id, attachment)
        raise


def is_hidden_by_archiving(call: Call, table: Table, name: str) -> bool:
    """Whether records name the file, and every one of them is archived."""
    engine = call.deployment.engine
    bodies = f"SELECT id, texts[{BODY_SLOT}] FROM {present(table.id, BODY_SHEET)} WHERE {body_may_link([name])}"
    linking = [record_id for record_id, body in engine.read(bodies).rows if name in files_linked(table.id, body)]
    naming = f"has(mapValues(texts), {quote_text(name)}) OR {id_among(linking)}"
    return engine.read(f"SELECT DISTINCT archived FROM {present(table.id)} WHERE {naming}").rows == [[True]]


def _link_from_body(intent: Intent, table: Table, record_id: int, name: str, current: dict[str, Any]) -> dict[str, Any]:
    label = re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", name)
    tries = 1
    while True:
        body = "\n\n".join(filter(None, [current["body"].rstrip("\n"), f"[{label}]({file_path(table.id, name)})"]))
        try:
            return write_body(intent, table.id, record_id, body, if_version=current["version"])
        except Refusal as refusal:
            if refusal.code != "VERSION_CONFLICT" or tries == _BODY_TRIES:
                raise
        current, tries = read_body(intent.call, table, record_id), tries + 1
