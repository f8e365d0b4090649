"""Files uploaded to a table, which its file cells name."""

import time
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from io import BytesIO
from itertools import count
from pathlib import PurePosixPath

from tablegate.errors import Refusal, invalid, shown
from tablegate.stores.state import ABSENT, Conflict, Delete, Key, Put, State
from tablegate.tables.model.gate import TableEntry, new_id, require_tier
from tablegate.tools.call import Call

MOST_FILE_BYTES = 4 * 2**20
_MOST_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Attachment:
    name: str
    size: int
    uploaded_by: str
    uploaded_at: float
    # Where the file store has it.
    store_key: str


def attachment_key(table_id: str, name: str) -> Key:
    return Key(f"files#{table_id}", name)


def upload(call: Call, table: TableEntry, file_name: str, content: bytes) -> Attachment:
    """Never replaces a file: a name that is taken gets a number, as in `quote (2).pdf`."""
    require_tier(call.caller, table, "write")
    visible = "".join(letter for letter in file_name if unicodedata.category(letter)[0] != "C")
    path = PurePosixPath(PurePosixPath(visible.replace("\\", "/")).name.strip())
    if path.name in ("", "..") or len(path.name) > _MOST_NAME_CHARACTERS:
        raise invalid("file", f"A file's name has 1 to {_MOST_NAME_CHARACTERS} characters.", "Rename the file.")
    if len(content) > MOST_FILE_BYTES:
        raise invalid("file", "A file holds at most 4 MiB.", "Keep it elsewhere, and link to it in a url column.")
    store_key = f"{table.id}/{new_id('file')}"
    call.deployment.files.put(store_key, BytesIO(content))
    call.note(table=table.id, wrote=True)
    for copy in count(1):
        name = path.name if copy == 1 else f"{path.stem} ({copy}){path.suffix}"
        attachment = Attachment(name, len(content), call.caller.email, time.time(), store_key)
        try:
            call.deployment.state.commit(Put(attachment_key(table.id, name), asdict(attachment), ABSENT))
        except Conflict:
            continue
        break
    return attachment


def withdraw(call: Call, table_id: str, attachment: Attachment) -> None:
    """For an upload that no record came to name, and that an erasure therefore wouldn't find."""
    call.deployment.files.discard(attachment.store_key)
    call.deployment.state.commit(Delete(attachment_key(table_id, attachment.name)))


def list_attachments(state: State, table_id: str, limit: int | None = None) -> list[Attachment]:
    return [Attachment(**item.data) for item in state.query(attachment_key(table_id, "").partition, limit=limit)]


def load_attachment(state: State, table_id: str, name: str) -> Attachment:
    if item := state.get(attachment_key(table_id, name)):
        return Attachment(**item.data)
    raise Refusal("FILE_NOT_FOUND", f"This table has no file {shown(name)}.", "Upload it on a record's page.")


def uploaded_among(state: State, table_id: str, names: Iterable[str]) -> set[str]:
    return {item.key.name for item in state.get_many([attachment_key(table_id, name) for name in names]) if item}
