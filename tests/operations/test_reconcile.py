"""ClickHouse goes back to a backup, while the state store stays where it was."""

import sys
import uuid
from contextlib import suppress
from dataclasses import replace

import pytest

from tablegate.stores.state import Key
from tablegate.tables.activity.feed import recent_activity
from tablegate.tables.model.gate import open_table
from tablegate.tables.model.keys import HEADS
from tablegate.tables.storage import steps
from tablegate.tables.storage.journal import Head
from tablegate.tables.undo import rewinding
from tablegate.tables.upkeep import reconciling
from tablegate.tables.upkeep.erasing import erase_records
from tablegate.tables.upkeep.installing import ROWS
from tests.support.site import Refused
from tests.support.tables import Direct, Sheet

RECORDS = [{"Name": "1", "Stage": "Open", "Seats": 5}, {"Name": "2", "Stage": "Won"}]
VIEWS = [{"name": "Big", "condition": "WHERE seats > 3"}]
TO_NUMBER = {"op": "retype", "column": "Name", "to": {"type": "number"}}


class Backups:
    """A copy of one table's rows stands for the server's backup."""

    def __init__(self, sheet):
        self._engine, self._where = sheet.runner.deployment.engine, f"table_id = '{sheet.id}'"

    def make(self):
        name = f"tablegate.backup_{uuid.uuid4().hex}"
        self._engine.write(f"CREATE TABLE {name} ENGINE = Memory AS SELECT * FROM {ROWS} WHERE {self._where}")
        return name

    def restore(self, name):
        self._engine.write(f"ALTER TABLE {ROWS} DELETE WHERE {self._where} SETTINGS mutations_sync = 1")
        self._engine.write(f"INSERT INTO {ROWS} SETTINGS insert_deduplication_token = '{name}' SELECT * FROM {name}")
        self._engine.write(f"DROP TABLE {name}")


@pytest.fixture
def deals(local, engine):
    """With the rows table to itself: other tests' rows belong to other state stores."""
    engine.write(f"CREATE TABLE tablegate.set_aside AS {ROWS}")
    engine.write(f"EXCHANGE TABLES tablegate.set_aside AND {ROWS}")
    yield Sheet.create(Direct(local.deployment), records=RECORDS, views=VIEWS)
    engine.write(f"EXCHANGE TABLES tablegate.set_aside AND {ROWS}")
    engine.write("DROP TABLE tablegate.set_aside SYNC")


def picture(sheet):
    structure = open_table(sheet.runner.call(), sheet.id).structure
    writes = [each for each, *_ in recent_activity(sheet.runner.call(), limit=100)[0] if each.verb != "reconcile"]
    return structure.columns, structure.views, sheet.rows(), writes


def test_stores_that_agree_are_left_alone(local, deals):
    for retype in (deals.edit(TO_NUMBER), None):
        before = picture(deals)
        assert local.run("reconcile") == "The feed and the columns agree with the rows.\n"
        assert picture(deals) == before
        if retype:
            deals.update("WHERE id = 1", {"Name": 7})
            deals.runner.undo(retype)


@pytest.mark.parametrize("first_lost", ["a retype", "an undo"])
def test_everything_goes_back_to_the_backup_and_writing_goes_on(local, deals, monkeypatch, first_lost):
    kept = deals.update("WHERE id = 1", {"Seats": 6})
    backups, then = Backups(deals), picture(deals)
    backup = backups.make()
    deals.edit(TO_NUMBER) if first_lost == "a retype" else deals.runner.undo(kept)
    assert deals.insert({"Name": "3"}, idempotency_key="third")["inserted_ids"] == [3]
    deals.edit({"op": "drop", "column": "Seats"}, {"op": "rename", "column": "Stage", "to": "Phase"})
    deals.edit({"op": "add", "column": {"name": "Seats", "type": "text"}})
    backups.restore(backup)

    assert "added 1 row" in local.run("reconcile", typed="n\n", fails=True)
    take_back, steps = reconciling._take_back, iter([True, True, False])
    with monkeypatch.context() as cut_short:
        cut_short.setattr(reconciling, "_take_back", lambda *given: take_back(*given) if next(steps) else sys.exit(1))
        local.run("reconcile", "--yes", fails=True)
    local.run("reconcile", "--yes")
    assert picture(deals) == then
    assert deals.insert({"Name": "3"}, idempotency_key="third")["inserted_ids"] == [4]
    assert deals.runner.undo(kept)["restored_count"] == 1
    deals.edit(TO_NUMBER)
    assert [(row["Name"], row["Seats"]) for row in deals.rows()] == [(1, 5), (2, None), (3, None)]
    assert "came after" not in local.run("reconcile")


def test_a_lost_undo_is_noticed_when_its_cells_were_written_under_a_later_retype(local, deals):
    first = deals.edit(TO_NUMBER)
    second = deals.edit({"op": "retype", "column": "Name", "to": {"type": "currency"}})
    deals.update("WHERE id = 1", {"Name": 7})
    deals.runner.undo(second)
    backup = Backups(deals).make()
    deals.runner.undo(first)
    Backups(deals).restore(backup)
    local.run("reconcile", "--yes")
    assert deals.values("Name") == [7, 2]


@pytest.mark.parametrize("steps_in_backup", [0, 1, 2])
def test_a_restore_in_steps_is_kept_only_by_a_backup_that_has_all_of_them(local, deals, monkeypatch, steps_in_backup):
    first = picture(deals)[:3]
    mistake, _ = deals.update("true", {"Stage": "Lost"}), deals.edit({"op": "drop", "column": "Seats"})
    mistaken, backups = picture(deals)[:3], [Backups(deals).make()]
    monkeypatch.setattr(rewinding, "STEP_ROWS", 1)
    monkeypatch.setattr(steps, "SECONDS_FOR_A_STEP", 3600)
    for _ in range(2):
        with suppress(Refused):
            deals.runner.restore(mistake)
        backups.append(Backups(deals).make())
    deals.insert({"Name": "Lost with the server"})
    Backups(deals).restore(backups[steps_in_backup])
    local.run("reconcile", "--yes")
    assert picture(deals)[:3] == (first if steps_in_backup == 2 else mistaken)
    monkeypatch.setattr(steps, "SECONDS_FOR_A_STEP", 0)
    with suppress(Refused):
        deals.runner.restore(mistake)
    assert picture(deals)[:3] == first


def test_erased_records_that_a_backup_brings_back_are_erased_again(local, deals):
    backup = Backups(deals).make()
    erase_records(deals.runner.call("command"), deals.id, [2])
    Backups(deals).restore(backup)
    assert "erased again" in local.run("reconcile", typed="n\n", fails=True) and deals.values("Name") == ["1", "2"]
    local.run("reconcile", "--yes")
    assert deals.values("Name") == ["1"] and "erased again" not in local.run("reconcile")


def test_it_refuses_when_there_is_no_common_point(local, deals):
    state, backup = local.deployment.state, Backups(deals).make()
    deals.insert({"Name": "3"})
    Backups(deals).restore(backup)
    deals.insert({"Name": "4"})
    assert "written to since ClickHouse was restored" in local.run("reconcile", "--yes", fails=True)
    head = state.get(Key(HEADS, deals.id))
    state.commit(replace(Head(**head.data), revision=1).put(deals.id, head.stamp))
    assert "never heard of" in local.run("reconcile", "--yes", fails=True)
