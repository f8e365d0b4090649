"""Racing writes act as if one ran after the other, on both state stores."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.tables.storage import turns, waiting
from tests.support.site import Refused
from tests.support.tables import Direct, Sheet


@pytest.fixture
def jane(staffed, state, monkeypatch):
    # moto on a busy machine is far slower than DynamoDB.
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 120)
    return Direct(staffed(state=state))


def race(*actions):
    start = threading.Barrier(len(actions))

    def run(action):
        start.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(run, actions))


def test_exactly_one_of_16_callers_claims_a_row(jane):
    sheet = Sheet.create(jane, records=[{"Stage": "Open"}])
    answers = race(*(lambda n=n: sheet.update("WHERE stage = 'Open'", {"Stage": "Won", "Seats": n}) for n in range(16)))
    counts = [answer["updated_count"] for answer in answers]
    assert sorted(counts) == [0] * 15 + [1]
    assert sheet.values("Seats") == [counts.index(1)]


def test_racing_updates_of_different_cells_all_stay(jane):
    sheet = Sheet.create(jane, [{"name": f"c{n}", "type": "number"} for n in range(8)], [{}])
    race(*(lambda n=n: sheet.update("WHERE id = 1", {f"c{n}": n}) for n in range(8)))
    assert sheet.rows() == [{"id": 1} | {f"c{n}": n for n in range(8)}]


def test_an_insert_racing_a_retype_loses_nothing(jane):
    sheet = Sheet.create(jane, records=[{"Name": "0"}])
    inserts = (lambda n=n: sheet.insert({"Name": str(n)}) for n in range(1, 7))
    race(lambda: sheet.edit({"op": "retype", "column": "Name", "to": {"type": "number"}}), *inserts)
    assert sorted(sheet.values("Name")) == list(range(7))


def test_racing_retries_with_one_key_write_once_and_agree(jane):
    sheet = Sheet.create(jane, records=[{"Stage": "Open"}])
    answers = race(
        *[lambda: sheet.update("WHERE stage = 'Open'", {"Stage": "Won"}, expect_count=1, idempotency_key="k")] * 6
    )
    assert answers == [answers[0]] * 6


def test_racing_upserts_make_one_row(jane):
    sheet = Sheet.create(jane)
    race(*[lambda: sheet.insert({"Name": "One"}, upsert_on=["Name"])] * 6)
    assert sheet.values("Name") == ["One"]


def test_waiters_go_in_the_order_in_which_they_came_and_past_one_that_has_died(jane, monkeypatch):
    sheet, writes = Sheet.create(jane), []
    dead = waiting.Line(jane.deployment, sheet.id)

    def hold_while_others_come(turn):
        turn.hold()
        for number in range(4):
            writes.append(threads.submit(sheet.insert, {"Seats": number}))
            while len(waiting.Line(jane.deployment, sheet.id).ahead()) <= number:
                time.sleep(0.005)
        return turns.Write({}, "waited")

    with ThreadPoolExecutor(4) as threads, monkeypatch.context() as patch:
        patch.setattr(waiting, "STALL_SECONDS", 60)
        turns.write_table(turns.Intent(jane.call(), "test"), sheet.id, hold_while_others_come)
        assert [each.result()["inserted_ids"] for each in writes] == [[1], [2], [3], [4]]
    dead.wait(None, None)
    monkeypatch.setattr(waiting, "STALL_SECONDS", 0.05)
    assert sheet.insert({})["inserted_ids"] == [5] and waiting.Line(jane.deployment, sheet.id).ahead() == []


def test_a_waiter_gives_up_with_table_busy(jane, monkeypatch):
    sheet = Sheet.create(jane)
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0.05)

    def hold_while_another_writes(turn):
        turn.hold()
        sheet.insert({"Name": "Blocked"})

    with pytest.raises(Refused, match="TABLE_BUSY"):
        turns.write_table(turns.Intent(jane.call(), "test"), sheet.id, hold_while_another_writes)
    assert sheet.insert({"Name": "Free"})["inserted_count"] == 1
