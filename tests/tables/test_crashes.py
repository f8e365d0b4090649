"""A failure or a kill at each step of a write leaves all of it or none, and a retry with the same key writes once."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from tablegate.tables.activity.feed import recent_activity, watch_table
from tablegate.tables.storage import settling, turns, waiting
from tests.support.faults import Faulty, Killed, Through, take_back_with_a_fault_at_each_step, without_leases
from tests.support.site import Refused
from tests.support.tables import Direct, Sheet

WRITES = {
    "insert": ("insert", {"records": [{"Name": "3"}, {"Name": "4"}]}, ["1", "2", "3", "4"]),
    "update": ("update", {"condition": "WHERE true", "values": {"Name": "x"}}, ["x", "x"]),
    "update of one": ("update", {"records": [{"id": 2, "values": {"Name": "x"}}]}, ["1", "x"]),
    "retype": ("edit", {"changes": [{"op": "retype", "column": "Name", "to": {"type": "number"}}]}, [1, 2]),
}


@pytest.fixture
def jane(staffed, state, monkeypatch):
    without_leases(monkeypatch)
    return Direct(staffed(state=state))


@pytest.mark.parametrize("fault", ["fail before", "fail after", "fail late", "kill after", "kill late"])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_whole_or_absent_whatever_goes_wrong(jane, write, fault):
    verb, args, after = WRITES[write]
    for step in count():
        sheet = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{"Name": "1"}, {"Name": "2"}])
        keyed = args | {"idempotency_key": sheet.id}
        if verb == "edit":
            keyed |= {"dry_run": False, "acknowledge": sheet.run(verb, **args)["plan_id"]}
        faulty, acknowledged, refused = Faulty(jane.deployment, step, fault), None, None
        try:
            acknowledged = Sheet(Direct(faulty.deployment), sheet.id).run(verb, **keyed)
        except Refused as refusal:
            refused = refusal.code
        except Killed:
            refused = "OUTCOME_UNKNOWN"
        allowed = [after] if acknowledged else [["1", "2"], after] if refused == "OUTCOME_UNKNOWN" else [["1", "2"]]
        assert sheet.values("Name") in allowed

        retried = sheet.run(verb, **keyed)
        for late_insert in faulty.delayed:
            late_insert()
        assert sheet.values("Name") == after
        assert acknowledged in (None, retried)
        watch_table(jane.call(), sheet.id)
        assert len([each for each, *_ in recent_activity(jane.call())[0] if each.table_id == sheet.id]) == 3
        if not faulty.fired:
            break
    assert step >= 3


@pytest.mark.parametrize("fault", ["fail before", "fail after", "kill after", "kill late"])
def test_an_undo_is_whole_or_absent_whatever_goes_wrong(jane, monkeypatch, fault):
    take_back_with_a_fault_at_each_step(jane, monkeypatch, "undo", fault)


def test_a_slow_writer_that_is_taken_for_dead_never_acknowledges_a_lost_write(jane):
    """The settler's marker lands, the settler dies, and only then does the writer's INSERT arrive."""
    sheet = Sheet.create(jane)
    engine, interrupted = jane.deployment.engine, []

    def write(sql):
        if not interrupted:
            interrupted.append(sql)
            with suppress(Killed):
                settling.settle_all(Faulty(jane.deployment, 1, "kill after").deployment)
        engine.write(sql)

    slow = Direct(replace(jane.deployment, open_engine=lambda: Through(engine, write=write)))
    answer = Sheet(slow, sheet.id).insert({"Name": "Kept"})
    assert sheet.values("id") == answer["inserted_ids"] == [2]


def test_a_retry_need_not_wait_out_the_lease_of_its_own_dead_first_try(jane, monkeypatch):
    monkeypatch.setattr(turns, "LEASE_SECONDS", 3600)
    monkeypatch.setattr(waiting, "FIRST_TRY_SECONDS", 0)
    sheet = Sheet.create(jane)
    with pytest.raises(Killed):
        Sheet(Direct(Faulty(jane.deployment, 1, "kill after").deployment), sheet.id).insert({}, idempotency_key="k")
    assert sheet.insert({}, idempotency_key="k")["inserted_ids"] == sheet.values("id") == [1]
