import base64
import json
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.activity.feed import recent_activity
from tablegate.tables.exchange import exporting
from tablegate.tables.exchange.keeping import NO_TABLE
from tablegate.tables.exchange.uploads import Upload, keep_upload
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.browsing import Asked, selection_of
from tablegate.tables.rows.files import list_files, upload
from tablegate.tables.storage import steps
from tablegate.tables.undo import rewinding
from tablegate.tables.upkeep import erasing
from tablegate.tables.upkeep.installing import ROWS
from tablegate.tables.verbs.executing import execute
from tablegate.tools.tables import ExecuteArguments
from tablegate_local.sqlite_state import SqliteState
from tests.support.site import Refused, call_as
from tests.support.tables import Direct, Sheet

COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Email", "type": "email"}, {"name": "Scan", "type": "file"}]
INSERT = {"records": [{"Name": "Zygmunt", "Scan": "zygmunt.pdf"}, {"Name": "Bob"}, {"Email": "Zygmunt at home"}]}


class People(Sheet):
    """Record 1 is to be erased, and record 2 stays."""

    def describe(self, description, verb, **args):
        arguments = ExecuteArguments(alias=verb, args={"table_session": self.id, **args}, description=description)
        return execute(self.runner.call(), arguments)

    def upload(self, name, content=b"%PDF"):
        upload(self.runner.call(), open_table(self.runner.call(), self.id), 1, name, content)

    def export(self):
        table = open_table(self.runner.call(), self.id)
        return exporting.export_rows(self.runner.call(), table, selection_of(table, Asked()))

    def files(self):
        return list_files(self.runner.call(), open_table(self.runner.call(), self.id), 100)


def people_in(workspace):
    people = People.create(Direct(workspace.deployment), COLUMNS)
    people.upload("zygmunt.pdf", b"Zygmunt's passport")
    people.added = people.describe("Add the tall Pole", "db.insert", idempotency_key="first", **INSERT)
    people.mailed = people.describe("Mail them", "db.update", condition="WHERE true", values={"Email": "a@b.example"})
    people.describe("Bob knows ZYGMUNT well", "db.update_rich", record_id=2, body="Hello")
    people.export()
    return people


def with_answers_unpacked(texts):
    answers = [data["answer"] for data in map(json.loads, texts) if "answer" in data]
    return [*texts, *(zlib.decompress(base64.b64decode(each)).decode() for each in answers)]


def stored_texts(local, people):
    database = sqlite3.connect(local.deployment.state.path)
    items = [data for (data,) in database.execute("SELECT data FROM items WHERE data IS NOT NULL")]
    files = [path.read_bytes().decode("latin-1") for path in local.folder.path.rglob("*") if path.is_file()]
    rows = local.deployment.engine.read(f"SELECT * FROM {ROWS} WHERE table_id = '{people.id}'").rows
    return " ".join([*with_answers_unpacked(items), *files, repr(rows)]).lower()


def feed(workspace):
    return [entry.write for entry in recent_activity(call_as(workspace.deployment))[0]]


def test_it_previews_and_changes_nothing_until_it_is_told_to(local):
    people = people_in(local)
    twin = Sheet.create(people.runner, COLUMNS, [{"Name": "zygmunt"}])
    people.edit({"op": "view", "view": {"name": "Him", "condition": "WHERE name = 'Zygmunt'"}})
    printed = local.run("erase", people.id, 1, typed="n\n", fails=True)
    assert "1       3         Zygmunt" in printed and "Files: zygmunt.pdf" in printed
    assert "Backups" in printed and f"{twin.id} 1" in printed and "Deals that do: Him" in printed
    assert "never had a record 9" in local.run("erase", people.id, 1, 9, "--yes", fails=True)
    assert people.values("Name") == ["Zygmunt", "Bob"] and people.files() == ["zygmunt.pdf"]


def test_other_rows_keep_their_undo_and_nothing_brings_the_record_back(local):
    people = people_in(local)
    local.run("erase", people.id, 1, "--yes")
    erasure, *earlier = feed(local)
    assert (erasure.member, erasure.summary, erasure.description) == (
        "operator",
        "erased 1 record for good",
        "Record 1",
    )
    assert [each.description for each in earlier[:3]] == ["Bob knows [erased] well", "[erased]", "[erased]"]
    with pytest.raises(Refused, match="PERMISSION_DENIED"):
        people.runner.undo({"activity_id": erasure.id})
    assert people.runner.undo(people.mailed)["restored_count"] == 1
    again = people.run("insert", idempotency_key="first", **INSERT)
    assert again["inserted_ids"] == [1, 2] and again["row_errors"][0]["message"] == "[erased]"
    assert people.insert({"Name": "Cy"})["inserted_ids"] == [3]
    assert [(row["Name"], row["Email"]) for row in people.rows()] == [("Bob", None), ("Cy", None)]


def test_no_restore_brings_an_erased_value_back_from_either_copy_of_the_rows(local, monkeypatch):
    people = people_in(local)
    monkeypatch.setattr(rewinding, "STEP_ROWS", 1)
    restored = people.runner.restore(people.mailed)
    monkeypatch.setattr(steps, "KEPT_SECONDS", 0)
    with monkeypatch.context() as hurried, pytest.raises(Refused, match="UNFINISHED"):
        hurried.setattr(steps, "SECONDS_FOR_A_STEP", 3600)
        people.runner.undo(restored)
    local.run("erase", people.id, 1, "--yes")
    people.runner.undo(restored)
    assert [(row["Name"], row["Email"]) for row in people.rows()] == [("Bob", "a@b.example")]
    people.runner.undo(people.runner.restore(people.added))
    assert people.values("Name") == ["Bob"] and "zygmunt" not in stored_texts(local, people)


def test_a_file_stays_only_while_another_record_uses_it(local):
    people = People.create(Direct(local.deployment), COLUMNS)
    for name in ("a b.pdf", "cell.pdf", "body (2).pdf", "old.pdf", "nobodys.pdf"):
        people.upload(name)
    people.insert({"Scan": "old.pdf"}, {"Scan": "cell.pdf"})
    people.update("WHERE id = 1", {"Scan": "cell.pdf"})
    linked = f"[b](/tables/{people.id}/files/body%20%282%29.pdf)"
    people.run("update_rich", record_id=1, body=f"[a](<a b.pdf>) {linked}")
    people.run("update_rich", record_id=2, body=f"Not a link: a b.pdf. {linked}")
    assert "other records use: body (2).pdf, cell.pdf." in local.run("erase", people.id, 1, "--yes")
    assert people.files() == ["body (2).pdf", "cell.pdf", "nobodys.pdf"]
    assert len(list((local.folder.path / "files" / people.id).iterdir())) == 3


@pytest.mark.parametrize("step", ["open_file", "_delete_rows", "discard", "compact"])
def test_a_run_that_was_cut_short_is_finished_by_the_next(local, monkeypatch, step):
    def fail(*_):
        raise EngineError(None, "The line went dead.")

    people = people_in(local)
    with monkeypatch.context() as broken:
        broken.setattr(SqliteState if step == "compact" else erasing, step, fail)
        assert "The line went dead." in local.run("erase", people.id, 1, "--yes", fails=True)
    assert "zygmunt" in stored_texts(local, people)
    local.run("erase", people.id, 1, "--yes")
    assert "zygmunt" not in stored_texts(local, people) and "tall pole" not in stored_texts(local, people)
    assert [each.verb for each in feed(local)].count("erase") == 1


def test_a_writer_waits_for_an_erasure_and_an_export_gives_way(local, monkeypatch):
    people, delete_rows, updates = people_in(local), erasing._delete_rows, []
    with ThreadPoolExecutor(1) as thread:

        def with_a_writer_waiting(*arguments):
            updates.append(thread.submit(people.update, "WHERE true", {"Email": "c@d.example"}))
            with pytest.raises(TimeoutError):
                updates[0].result(0.2)
            delete_rows(*arguments)

        monkeypatch.setattr(erasing, "_delete_rows", with_a_writer_waiting)
        monkeypatch.setattr(
            exporting,
            "label_links",
            lambda *_: erasing.erase_records(people.runner.call("command"), people.id, [1]),
        )
        with pytest.raises(Refusal, match="erased from the table during the export"):
            people.export()
    assert updates[0].result()["updated_count"] == 1
    assert not list((local.folder.path / "files").glob("exports/*/*"))


def test_emptying_the_log_waits_for_another_writers_checkpoint(local, monkeypatch):
    state, busy = local.deployment.state, [[(1, -1, -1)]]
    rows, log = state._writer.rows, state.path.with_name(f"{state.path.name}-wal")
    monkeypatch.setattr(
        state._writer, "rows", lambda sql, *values: busy.pop() if "checkpoint" in sql and busy else rows(sql, *values)
    )
    state.compact()
    assert not busy and log.stat().st_size == 0


def test_it_reaches_uploads_that_wait_to_be_imported(local):
    people = people_in(local)
    call = people.runner.call()
    for holder in (people.id, NO_TABLE):
        keep_upload(call, holder, Upload("a.csv", b"Name\nSomeone\n"))
    assert len(list((local.folder.path / "files").glob("imports/*/*"))) == 2
    erasing.erase_records(people.runner.call("command"), people.id, [1])
    assert not list((local.folder.path / "files").glob("imports/*/*"))


def test_in_a_stack_it_reaches_every_store_and_says_so_if_old_parts_stay(stack, monkeypatch):
    def everything():
        items = [item["data"]["S"] for item in stack.dynamodb.scan(TableName=stack.table)["Items"]]
        keys = [each["Key"] for each in stack.s3.list_objects_v2(Bucket=stack.name)["Contents"]]
        files = [stack.s3.get_object(Bucket=stack.name, Key=key)["Body"].read() for key in keys]
        rows = stack.deployment.engine.read(f"SELECT * FROM {ROWS} WHERE table_id = '{people.id}'").rows
        return [repr(store).lower() for store in (with_answers_unpacked(items), files, rows)]

    people = people_in(stack)
    assert all("zygmunt" in store for store in everything())
    monkeypatch.setattr(erasing, "PATIENCE_SECONDS", -1)
    # A server's default.
    stack.deployment.engine.write(f"ALTER TABLE {ROWS} MODIFY SETTING old_parts_lifetime = 480")
    printed = stack.run("erase", people.id, 1, "--yes", fails=True)
    stack.deployment.engine.write(f"ALTER TABLE {ROWS} RESET SETTING old_parts_lifetime")
    assert "system.text_log" in printed and "recovery history" in printed and "still keeps" in printed
    assert not any("zygmunt" in store for store in everything())
    assert "operator, through commands" in stack.run("audit", "--since", "1h")
