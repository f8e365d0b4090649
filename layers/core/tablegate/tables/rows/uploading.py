"""Uploading a file for one record: into one of its file cells, or as a link at the end of its body."""

import re
from typing import NamedTuple

from tablegate.cells.links import File
from tablegate.errors import Refusal, invalid, shown
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.bodies import read_body, write_body
from tablegate.tables.rows.files import file_path, upload, withdraw
from tablegate.tables.rows.updating import update_records
from tablegate.tables.storage.journal import Intent
from tablegate.tools.verbs import Body, Written

_BODY_TRIES = 5


class Place(NamedTuple):
    # With none, the file is linked from the body.
    column: str = ""
    # The file that the person agreed to replace.
    holds: str | None = None


def attach(intent: Intent, table: Table, record_id: int, place: Place, name: str, content: bytes) -> Written:
    column = place.column
    if column and not isinstance(table.schema.require_writable(column), File):
        raise invalid("column", f"{shown(column)} is not a file column.", "Choose another place for the file.")
    # Before anything is stored, since this also proves that the record exists.
    current = read_body(intent.call, table, record_id)
    attachment = upload(intent.call, table, record_id, name, content)
    try:
        if column:
            return update_records(
                intent, table.id, [(record_id, {column: attachment.name})], None, {record_id: {column: place.holds}}
            )
        return _link_from_body(intent, table, record_id, attachment.name, current)
    except (Refusal, EngineError) as error:
        if error.code != "OUTCOME_UNKNOWN":
            withdraw(intent.call, table, attachment)
        raise


def _link_from_body(intent: Intent, table: Table, record_id: int, name: str, current: Body) -> Written:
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
