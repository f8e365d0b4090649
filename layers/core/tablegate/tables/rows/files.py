"""Files uploaded to a table, which its file cells and bodies name. A file goes out of sight with its archived rows."""

import re
import time
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from io import BytesIO
from itertools import count, islice
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.quoting import quote_text
from tablegate.stores.state import ABSENT, Conflict, Delete, Item, Key, Put
from tablegate.tables.model.entries import new_id
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT
from tablegate.tables.storage.unfiltered import ROWS, is_present, present, records_of
from tablegate.tools.budget import count_written, require_budget
from tablegate.tools.call import Call
from tablegate.tools.verbs import Media

MOST_FILE_BYTES = 50 * 2**20
_MOST_NAME_CHARACTERS = 200
_MOST_FILES_EXAMINED = 200
_WORD = r"[^\W_]+"
# API Gateway decodes a path and then ends it at the first "?". No file's name has this private character.
_QUESTION_MARK = "\uf03f"


@dataclass(frozen=True)
class Attachment:
    name: str
    size: int
    uploaded_by: str
    uploaded_at: float
    # Where the file store has it.
    store_key: str
    # The table's, at the upload. A record that was archived by then meant something else by the name.
    revision: int = 0
    # Records whose body named it while it was out of sight, which must not bring it back.
    strangers: list[int] = field(default_factory=list)


def files_partition(table_id: str) -> str:
    return f"files#{table_id}"


def attachment_key(table: Table, name: str) -> Key:
    return Key(files_partition(table.id), name)


def file_path(table_id: str, name: str) -> str:
    return f"/tables/{table_id}/files/{quote(name.replace('?', _QUESTION_MARK), safe='')}"


def name_in_path(decoded: str) -> str:
    return decoded.replace(_QUESTION_MARK, "?")


def upload(call: Call, table: Table, record_id: int, file_name: str, content: bytes) -> Attachment:
    """Never replaces a file: a name that is taken gets a number, as in `quote (2).pdf`."""
    table.require("rows")
    visible = "".join(letter for letter in file_name if unicodedata.category(letter)[0] != "C")
    path = PurePosixPath(PurePosixPath(visible.replace("\\", "/")).name.strip())
    if path.name in ("", "..") or len(path.name) > _MOST_NAME_CHARACTERS:
        raise invalid("file", f"A file's name has 1 to {_MOST_NAME_CHARACTERS} characters.", "Rename the file.")
    # Whatever the name, since a number that came only with some would tell which names the hidden files have.
    if not table.shows_archived and _may_hide_files(call, table):
        path = path.with_name(f"{path.stem} (record {record_id}){path.suffix}")
    store_key = f"{table.id}/{new_id('file')}"
    require_budget(call)
    call.deployment.files.put(store_key, BytesIO(content))
    count_written(call, len(content))
    call.note(table=table.id, wrote=True)
    for copy in count(1):
        name = path.name if copy == 1 else f"{path.stem} ({copy}){path.suffix}"
        revision = table.head.data["revision"]
        attachment = Attachment(name, len(content), call.caller.email, time.time(), store_key, revision)
        try:
            call.state.commit(Put(attachment_key(table, name), asdict(attachment), ABSENT))
        except Conflict:
            continue
        break
    return attachment


def _may_hide_files(call: Call, table: Table) -> bool:
    items = call.state.query(files_partition(table.id), limit=_MOST_FILES_EXAMINED + 1)
    if len(items) > _MOST_FILES_EXAMINED:
        return bool(call.read(f"SELECT 1 FROM {present(table)} WHERE archived LIMIT 1"))
    return bool(hidden_among(call, table, {item.key.name: item for item in items}))


def withdraw(call: Call, table: Table, attachment: Attachment) -> None:
    """For an upload that no record came to name, and that an erasure therefore wouldn't find."""
    call.deployment.files.discard(attachment.store_key)
    call.state.commit(Delete(attachment_key(table, attachment.name)))


def list_files(call: Call, table: Table, limit: int) -> list[str]:
    def visible() -> Iterator[str]:
        items = call.state.scan(files_partition(table.id), limit)
        while page := {item.key.name: item for item in islice(items, limit)}:
            yield from sorted(page.keys() - hidden_among(call, table, page))

    return list(islice(visible(), limit))


def open_file(call: Call, table: Table, name: str) -> Attachment:
    item = call.state.get(attachment_key(table, name))
    if not item or (not table.shows_archived and hidden_among(call, table, {name: item})):
        raise file_not_found(name)
    return Attachment(**item.data)


def file_not_found(name: str) -> Refusal:
    return Refusal("FILE_NOT_FOUND", f"This table has no file {shown(name)}.", "Upload it on a record's page.")


def uploaded_among(call: Call, table: Table, names: Iterable[str]) -> dict[str, Item]:
    items = call.state.get_many([attachment_key(table, name) for name in names])
    return {item.key.name: item for item in items if item}


def in_sight_among(call: Call, table: Table, names: Iterable[str]) -> set[str]:
    files = uploaded_among(call, table, names)
    return files.keys() - hidden_among(call, table, files)


def keep_hidden(call: Call, table: Table, names: Iterable[str], record_id: int) -> None:
    """Before a body gains links. To refuse one to a hidden file would tell that the file exists."""
    files = uploaded_among(call, table, names)
    hidden = hidden_among(call, table, files)
    for name, item in files.items():
        before = set(Attachment(**item.data).strangers)
        strangers = before | {record_id} if name in hidden else before - {record_id}
        if strangers != before:
            call.state.commit(Put(item.key, item.data | {"strangers": sorted(strangers)}, item.stamp))


def hidden_among(call: Call, table: Table, uploaded: Mapping[str, Item]) -> set[str]:
    """The files that an archived record has ever named, and that no live one names now."""
    files = {name: Attachment(**item.data) for name, item in uploaded.items()}
    archived = f"(SELECT id FROM {present(table)} WHERE archived)"
    past = f"{ROWS} PREWHERE {records_of(table)} AND id IN {archived}"
    hidden = {
        name
        for name, _, _, version in _namings(call, table, files, past, "mapValues(texts)")
        if version > files[name].revision
    }
    # Only in a file column: typing a file's name into a text cell must not bring the file back.
    cells = ", ".join(["''", *(f"texts[{slot}]" for each in table.structure.columns for slot in each.slots_of_files)])
    live = f"{ROWS} FINAL PREWHERE {records_of(table)} AND {is_present(table)} AND id NOT IN {archived}"
    return hidden - {
        name
        for name, sheet, record_id, _ in _namings(call, table, hidden, live, f"[{cells}]")
        if sheet != BODY_SHEET or record_id not in files[name].strangers
    }


def _namings(
    call: Call, table: Table, names: Collection[str], source: str, cells: str
) -> Iterator[tuple[str, int, int, int]]:
    """Each name with the sheet, id and latest version of each record that has it."""
    if not names:
        return
    texts = f"if(sheet = {BODY_SHEET}, [texts[{BODY_SLOT}]], {cells})"
    wanted = f"if(sheet = {BODY_SHEET}, {may_link('text', names)}, text IN ({', '.join(map(quote_text, names))}))"
    found = f"groupUniqArrayArray(arrayMap(text -> (sheet, text), arrayFilter(text -> {wanted}, {texts})))"
    sql = f"SELECT id, max(version), {found} AS found FROM {source} GROUP BY id HAVING notEmpty(found)"
    for record_id, version, found in call.read(sql):
        for sheet, text in found:
            yield from (
                (name, sheet, record_id, version) for name in files_named(table.id, sheet, text) if name in names
            )


def may_link(body: str, names: Iterable[str]) -> str:
    """SQL for whether a body is worth parsing for links to these files. A link may escape any punctuation."""
    words = ", ".join(f"[{', '.join(map(quote_text, ['', *re.findall(_WORD, name)]))}]" for name in names)
    has_all = f"arrayAll(word -> position(decodeURLComponent({body}), word) > 0, words)"
    return f"arrayExists(words -> {has_all}, [{words}])"


def files_named(table_id: str, sheet: int, text: str) -> set[str]:
    """The files that a stored cell or body could stand for."""
    return files_linked(table_id, media_in(text)) if sheet == BODY_SHEET else {text}


def files_linked(table_id: str, media: Iterable[Media], *, by_name_too: bool = True) -> set[str]:
    addresses = [quote(each["url"], safe="/:#") for each in media]
    path = file_path(table_id, "")
    # A link that was copied from the browser has the site's address before the path.
    addresses = [path + each.partition(path)[2] if path in each else each if by_name_too else "" for each in addresses]
    return {name for address in addresses if (name := file_named_by(table_id, address))}


def file_named_by(table_id: str, address: str) -> str | None:
    """The name of the table's file that a body's link would lead to: by its path, or by the name alone."""
    name = address.removeprefix(file_path(table_id, ""))
    return name_in_path(unquote(name)) if name and not re.search("[/:]|^#", name) else None


def media_in(body: str) -> list[Media]:
    # Imported here, because the Markdown parser would slow the start of every verb that reads no body.
    from tablegate.tables.rows import markdown

    return markdown.media_in(body)
