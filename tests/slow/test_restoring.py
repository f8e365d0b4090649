"""A restore after access was withdrawn and a record erased, in a data folder and in a stack."""

import re
import shutil
import time
from types import SimpleNamespace

import pytest

from tablegate.access.members import find_member
from tablegate.tables.upkeep.installing import ROWS
from tests.operations.conftest import stack  # noqa: F401
from tests.operations.test_reconcile import Backups
from tests.slow.beside import caller, executor, holders_of, succeeds
from tests.support.process import serving, tablegate
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct, Sheet

SECRET = "Qzvxkw1"
NAMES = [{"name": "Name", "type": "text"}]
PAY = "SELECT name, pay FROM staff ORDER BY name"


@pytest.fixture(scope="module")
def since(tmp_path_factory):
    """A folder with its backup, after which much was withdrawn."""
    home = tmp_path_factory.mktemp("since")
    data, archive = home / "data", home / "monday.tar.gz"
    (home / "staff.csv").write_text("name,pay\nAnn,1\nBob,2\nCy,3\n")
    with serving(data, home / "staff.csv") as served:
        config, run = data / "tablegate.toml", executor(served)
        config.write_text(config.read_text().replace("staff]\n", 'staff]\nrow_filter = "pay > 1 -- not Ann"\n'))
        space = run("db.create_database", name="People")["space_id"]
        table = run("db.create_table", space_id=space, name="People", columns=NAMES)["table_session"]
        run("db.insert", table_session=table, records=[{"Name": SECRET}, {"Name": "Bob"}])
        for email in (JANE, OMAR):
            succeeds(data, "member", "add", email)
        jane, omar = (succeeds(data, "token", "create", email).strip() for email in (JANE, OMAR))
        succeeds(data, "backup", archive)
        run("db.insert", table_session=table, records=[{"Name": "After the backup"}])
        succeeds(data, "erase", table, 1, 3, "--yes")
        succeeds(data, "member", "remove", OMAR)
        succeeds(data, "space", "share", space, "everyone", "none")
        config.write_text(config.read_text().replace("pay > 1 -- not Ann", "pay < 3"))
        # The folder may be in use meanwhile.
        printed = succeeds(restored := tmp_path_factory.mktemp("restored") / "new", "restore", archive)
    return SimpleNamespace(**locals())


def test_what_was_withdrawn_stays_so(since):
    assert holders_of(SECRET, since.restored) == []
    assert all(each in since.printed for each in (OMAR, "erased", "everyone", "datasets.staff.row_filter"))
    with serving(since.restored) as served:
        run, jane = executor(served, since.served.token), caller(served, since.jane)
        assert run("db.insert", table_session=since.table, records=[{"Name": "Cy"}])["inserted_ids"] == [3]
        assert [row["Name"] for row in run("db.select", table_session=since.table)["rows"]] == ["Bob", "Cy"]
        assert caller(served, since.omar)("run_query", sql=PAY)["error"]["code"] == "unauthorized"
        assert jane("run_query", sql=PAY)["rows"] == [["Bob", 2]]
        assert "error" in executor(served, since.jane)("db.select", table_session=since.table)
        assert "erased again" not in succeeds(since.restored, "reconcile")
    assert "removed" in succeeds(since.restored, "audit", "--since", "1d", "--member", OMAR)


def test_as_it_was_brings_everything_back(since, tmp_path):
    succeeds(tmp_path / "all", "restore", since.archive, "--as-it-was")
    assert holders_of(SECRET, tmp_path / "all") and OMAR in succeeds(tmp_path / "all", "member", "list")


def test_a_folder_that_was_moved_or_damaged(since, tmp_path):
    def restore(name, *more):
        result = tablegate(tmp_path / "new" / name, "restore", since.archive, *more)
        has_omar = not result.returncode and OMAR in succeeds(tmp_path / "new" / name, "member", "list")
        shutil.rmtree(tmp_path / "new")
        return result.stdout + result.stderr, has_omar

    aside = since.data.rename(since.home / "broken")
    try:
        assert restore("beside")[1] is False
        aside = aside.rename(tmp_path / "far")
        said, has_omar = restore("lost")
        assert has_omar and "wasn't found" in said
        assert restore("named", "--since", aside)[1] is False
        damaged = shutil.copytree(aside, tmp_path / "damaged", symlinks=True)
        for path in damaged.glob("state.sqlite*"):
            path.write_bytes(b"")
        said, has_omar = restore("damaged", "--since", damaged)
        assert has_omar and "can't be read" in said and "row_filter" in said
        succeeds(tmp_path / "another", "member", "add", JANE)
        assert "not a data folder of this" in restore("another", "--since", tmp_path / "another")[0]
    finally:
        aside.rename(since.data)


def test_an_earlier_restore_is_neither_obeyed_nor_overlooked(tmp_path):
    def names(folder):
        with serving(folder) as again:
            return [row["Name"] for row in executor(again, served.token)("db.select", table_session=table)["rows"]]

    data, sunday, monday = tmp_path / "data", tmp_path / "sunday.tar.gz", tmp_path / "monday.tar.gz"
    with serving(data) as served:
        run = executor(served)
        space = run("db.create_database", name="People")["space_id"]
        table = run("db.create_table", space_id=space, name="People", columns=NAMES)["table_session"]
        for archive, name in ((sunday, "In both"), (monday, "Monday's")):
            run("db.insert", table_session=table, records=[{"Name": name}])
            succeeds(data, "backup", archive)
    succeeds(tmp_path / "without members", "member", "list")
    succeeds(other := tmp_path / "other", "restore", sunday)
    assert f"Compared it with {data}." in succeeds(tmp_path / "untouched", "restore", sunday)
    with serving(other) as again:
        executor(again, served.token)("db.insert", table_session=table, records=[{"Name": "Another record 2"}])
        succeeds(other, "erase", table, 1, 2, "--yes")
    asked = tablegate(tmp_path / "new", "restore", monday)
    assert asked.returncode == 1 and f"--since {data} --since {other}" in asked.stderr
    succeeds(tmp_path / "new", "restore", monday, "--since", data, "--since", other)
    succeeds(tmp_path / "rehearsed", "restore", monday, "--since", data)
    assert (names(tmp_path / "new"), names(tmp_path / "rehearsed")) == (["Monday's"], ["In both", "Monday's"])


def set_readers(folder, *readers):
    config = folder / "tablegate.toml"
    config.write_text(re.sub(r"staff]\n(readers.*\n)?", f"staff]\nreaders = {list(readers)}\n", config.read_text()))


def test_an_earlier_restore_counts_only_for_what_it_withdrew_after_the_backup(tmp_path):
    data, first, archive = tmp_path / "data", tmp_path / "first", tmp_path / "monday.tar.gz"
    (tmp_path / "staff.csv").write_text("name,pay\nAnn,1\n")
    succeeds(data, "dataset", "add", "staff", tmp_path / "staff.csv", "--all-columns")
    succeeds(data, "member", "add", JANE)
    set_readers(data, JANE, OMAR)
    succeeds(data, "backup", archive)
    set_readers(data, OMAR)
    succeeds(first, "restore", archive)
    set_readers(first)
    assert f"--since {data} --since {first}" in tablegate(tmp_path / "second", "restore", archive).stderr

    succeeds(first, "token", "create", JANE)
    # A backup knows its time to the second.
    time.sleep(1)
    succeeds(first, "backup", later := tmp_path / "tuesday.tar.gz")
    assert "withdrawn" not in succeeds(tmp_path / "second", "restore", later)


def test_a_folder_that_went_on_from_an_older_backup_cant_tell_what_was_withdrawn(tmp_path):
    data, older = tmp_path / "data", tmp_path / "older"
    for email in (JANE, OMAR):
        succeeds(data, "member", "add", email)
        succeeds(data, "backup", tmp_path / f"{email}.tar.gz")
    succeeds(older, "restore", tmp_path / f"{JANE}.tar.gz")
    for name, since, is_told in (("one", [older], True), ("both", [data, older], False)):
        printed = succeeds(
            tmp_path / name, "restore", tmp_path / f"{OMAR}.tar.gz", *(f"--since={each}" for each in since)
        )
        assert ("repeat each erasure" in printed) == is_told


def test_a_value_that_came_into_a_record_after_the_backup_stays_erased_elsewhere(tmp_path):
    data, archive = tmp_path / "data", tmp_path / "monday.tar.gz"
    with serving(data) as served:
        run, views = executor(served), [{"name": "Hers", "condition": f"name = '{SECRET}'"}]
        space = run("db.create_database", name="People")["space_id"]
        table = run("db.create_table", space_id=space, name="People", columns=NAMES, views=views)["table_session"]
        succeeds(data, "backup", archive)
        run("db.insert", table_session=table, records=[{"Name": SECRET}])
        succeeds(data, "erase", table, 1, "--yes")
    assert "erased" in succeeds(tmp_path / "new", "restore", archive)
    assert holders_of(SECRET, tmp_path / "new") == []
    assert "Compared it with" in succeeds(tmp_path / "again", "restore", archive)
    shutil.rmtree(data)
    assert f"--since {tmp_path / 'new'}" in tablegate(tmp_path / "lost", "restore", archive).stderr


def test_a_configuration_within_a_folder_moves_with_it(tmp_path):
    data = tmp_path / "data"
    succeeds(data, "member", "add", JANE)
    (config := data / "other.toml").write_text('allowed_origins = ["https://a.example"]')
    with serving(data, "--config", config):
        succeeds(data, "backup", tmp_path / "monday.tar.gz")
    config.write_text("")
    data.rename(tmp_path / "broken")
    assert "allowed_origins" in succeeds(data, "restore", tmp_path / "monday.tar.gz")


def restored_copy(stack):  # noqa: F811
    backup = stack.dynamodb.create_backup(TableName=stack.table, BackupName="then")["BackupDetails"]["BackupArn"]
    stack.dynamodb.restore_table_from_backup(TargetTableName=stack.name, BackupArn=backup)
    return stack.name


def items_of(stack):  # noqa: F811
    return {(item["pk"]["S"], item["sk"]["S"]): item for item in stack.dynamodb.scan(TableName=stack.table)["Items"]}


def test_a_stacks_state_goes_back_item_for_item(stack):  # noqa: F811
    sheet = Sheet.create(Direct(stack.deployment))
    then, copy = items_of(stack), restored_copy(stack)
    sheet.edit({"op": "drop", "column": "Seats"})
    assert "not a restored copy" in stack.run("restore", stack.table, "--yes", fails=True)
    assert "not found" in stack.run("restore", "mistyped", "--yes", fails=True)
    stack.run("restore", copy, typed="n\n", fails=True)
    assert items_of(stack) != then
    stack.run("restore", copy, "--yes")
    assert items_of(stack) == then


def test_a_stack_keeps_its_removals_and_reconcile_repeats_its_erasures(stack, engine, monkeypatch):  # noqa: F811
    monkeypatch.setattr("tablegate.tables.upkeep.erasing._wait_for_clean_up", lambda *_, **__: None)
    engine.write(f"TRUNCATE TABLE {ROWS}")
    sheet = Sheet.create(Direct(stack.deployment), NAMES, [{"Name": SECRET}, {"Name": "Bob"}])
    rows, copy = Backups(sheet).make(), restored_copy(stack)
    stack.run("erase", sheet.id, 1, "--yes")
    stack.run("member", "remove", OMAR)
    assert "Restore ClickHouse too" in stack.run("restore", copy, "--yes")
    stack.run("restore", copy, "--yes")
    Backups(sheet).restore(rows)
    assert sheet.values("Name") == [SECRET, "Bob"]
    stack.run("reconcile", "--yes")
    assert sheet.values("Name") == ["Bob"] and not find_member(stack.deployment.state, OMAR)
