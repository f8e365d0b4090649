"""Backup, restore and erase on a real data folder, each command in a process of its own."""

import io
import json
import re
import shutil
import sqlite3
import tarfile
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tablegate.access.credentials import login_link
from tablegate.access.members import add_member, find_member
from tablegate.stores.state import FORMAT
from tablegate_local.cli import main
from tablegate_local.sqlite_state import SqliteState
from tests.operations.conftest import local  # noqa: F401
from tests.support.files import text_of
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, OMAR, Assistant
from tests.support.tables import Sheet
from tests.web.person import Person

# Each stands in one kind of place. They have no run of four letters in common, which compression would hide.
SECRETS = {
    "first": "Qzvxkw1", "second": "Jhpfyb2", "dropped": "Wmgdtc3", "body": "Xlrnsq4",
    "file": "Kbyzpv5", "file name": "Fctwhj6", "description": "Gsdmxr7",
}  # fmt: skip
COLUMNS = [{"name": name, "type": kind} for name, kind in (("Name", "text"), ("Note", "text"), ("Scan", "file"))]


def signed_in(served, data):
    state, person = SqliteState(data / "state.sqlite"), Person(served)
    person.sign_in(login_link(state, find_member(state, ADMIN), served.url))
    return person


def every_page(person):
    """The text of all that can be reached by links, exports and files too."""
    pages, waiting = {}, ["/"]
    while waiting:
        if (address := waiting.pop()) not in pages:
            answer = person.http.get(address)
            assert answer.status_code == 200, address
            pages[address] = re.sub('name="once" value="[0-9a-f]+"', "", text_of(answer))
            waiting += re.findall(r'href="(/(?:tables|activity)[^"?#]*)"', answer.text)
    return pages


def in_bytes(data):
    contents = [path.read_bytes() for path in data.rglob("*") if path.is_file()]
    return {kind for kind, secret in SECRETS.items() if any(secret.encode() in content for content in contents)}


def on_pages(pages):
    return {kind for kind, secret in SECRETS.items() if any(secret in page for page in pages.values())}


def stored_items(data):
    sql = "SELECT * FROM items ORDER BY pk, sk"
    return sqlite3.connect(data / "state.sqlite").execute(sql).fetchall()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    data = tmp_path_factory.mktemp("original")
    archive = tmp_path_factory.mktemp("backups") / "backup.tar.gz"
    with serving(data) as served, Assistant(f"{served.url}/mcp", served.token) as assistant:
        add_member(SqliteState(data / "state.sqlite"), OMAR)
        sheet = Sheet.create(
            assistant, COLUMNS, [{"Name": SECRETS["first"], "Note": SECRETS["dropped"]}, {"Name": "Bob"}]
        )
        args = {"table_session": sheet.id, "condition": "WHERE id = 1", "values": {"Name": SECRETS["second"]}}
        assistant.call("nirvai_execute", alias="db.update", args=args, description=SECRETS["description"])
        sheet.run("update_rich", record_id=1, body=SECRETS["body"])
        sheet.edit(
            {"op": "drop", "column": "Note"},
            {"op": "retype", "column": "Name", "to": {"type": "select", "options": ["Bob"]}},
        )
        person = signed_in(served, data)
        person.open("/activity").press("Undo")
        form = person.open(f"/tables/{sheet.id}/records/1")
        upload = (f"{SECRETS['file name']}.pdf", SECRETS["file"].encode())
        fields = {"csrf": [form.html.select_one("[name=csrf]")["value"]], "column": ["Scan"], "file": [upload]}
        assert person.send("post", f"/tables/{sheet.id}/records/1/files", fields).status == 200
        saved = person.open("/query").press("Save", {"SQL": "SELECT count() FROM sales.deals", "Name": "Deals"}).path
        pages = every_page(person)
        audit, made = tablegate(data, "audit", "--since", "1d"), tablegate(data, "backup", archive)
    assert made.returncode == 0, made.stderr
    return SimpleNamespace(**locals())


def restore(archive, data):
    return CliRunner().invoke(main, ["restore", str(archive), "--data", str(data)], catch_exceptions=False)


def test_while_serve_runs_the_audit_works(original):
    assert "Sales / Deals" in original.audit.stdout


def test_a_restored_backup_has_the_same_tables_history_members_and_tokens(original, tmp_path):
    assert original.archive.stat().st_mode & 0o077 == 0
    assert restore(original.archive, tmp_path / "new").exit_code == 0
    data = tmp_path / "new"
    assert stored_items(data) == stored_items(original.data)
    assert (data / "logs/calls.jsonl").read_bytes() == (original.data / "logs/calls.jsonl").read_bytes()
    port = original.served.url.rpartition(":")[2]
    with serving(data, "--port", port) as served, Assistant(f"{served.url}/mcp", original.served.token) as assistant:
        person = Person(served)
        person.http.cookies = dict(original.person.http.cookies)
        pages = {address: text.replace(served.url, original.served.url) for address, text in every_page(person).items()}
        assert pages == original.pages and on_pages(pages) == set(SECRETS)
        assert person.open(original.saved).texts("tbody td") == ["2"]
        assert Sheet(assistant, original.sheet.id).insert({"Name": "Cy"})["inserted_ids"] == [3]


def test_after_an_erase_no_byte_of_the_folder_and_no_page_holds_a_value(original, tmp_path):
    data = shutil.copytree(original.data, tmp_path / "copy", symlinks=True)
    assert in_bytes(data) == on_pages(original.pages) == set(SECRETS)
    erased = tablegate(data, "erase", original.sheet.id, 1, "--yes")
    assert erased.returncode == 0, erased.stderr
    assert in_bytes(data) == set()
    with serving(data) as served:
        pages = every_page(signed_in(served, data))
    assert on_pages(pages) == set() and "Bob" in pages[f"/tables/{original.sheet.id}/export"]
    assert "erased 1 record for good" in pages["/activity"]


def archive_of(path, *entries, format_number=1):
    manifest = json.dumps({"format": format_number, "made_at": "now"}).encode()
    with tarfile.open(path, "w:gz") as tar:
        for name, content in [("tablegate-backup.json", manifest), *entries]:
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return path


def test_a_restore_takes_only_a_whole_backup_and_only_into_an_empty_folder(original, tmp_path):
    whole, data = original.archive.read_bytes(), tmp_path / "data"
    for name, content in (("cut", whole[:-6]), ("flipped", whole[:-8] + b"\0\0\0\0" + whole[-4:]), ("text", b"hello")):
        (tmp_path / name).write_bytes(content)
    for archive, reason in [
        *((tmp_path / name, "damaged") for name in ("cut", "flipped", "text")),
        (archive_of(tmp_path / "newer", format_number=FORMAT + 1), "Upgrade Tablegate"),
        (archive_of(tmp_path / "bare"), "incomplete"),
        (archive_of(tmp_path / "up", ("files/../../../stray", b"x")), "doesn't belong"),
        (archive_of(tmp_path / "link", ("clickhouse/out", str(tmp_path))), "doesn't belong"),
    ]:
        result = restore(archive, data)
        assert result.exit_code == 1 and reason in result.output and not list(data.iterdir())
    assert not (tmp_path / "stray").exists()
    (data / "notes.txt").write_text("mine")
    assert "is not empty" in restore(original.archive, data).output


def test_a_backup_overwrites_nothing_and_never_leaves_the_rows_out(local, original, tmp_path, monkeypatch):  # noqa: F811
    assert "exists already" in local.run("backup", original.archive, fails=True)
    monkeypatch.setenv("TABLEGATE_CLICKHOUSE_URL", "http://127.0.0.1:1")
    assert "on a ClickHouse server" in local.run("backup", tmp_path / "b.tar.gz", fails=True)
