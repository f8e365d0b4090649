"""A failure or a kill at each step of a write leaves all of it or none, and a retry with the same key writes once."""

from contextlib import suppress
from dataclasses import replace

import pytest

from tablegate.tables.storage import settling, turns, waiting
from tests.support.faults import (
    FAULTS,
    WRITES,
    Faulty,
    Killed,
    Through,
    take_back_with_a_fault_at_each_step,
    without_leases,
    write_with_a_fault_at_each_step,
)
from tests.support.tables import Direct, Sheet


@pytest.fixture
def jane(staffed, state, monkeypatch):
    without_leases(monkeypatch)
    return Direct(staffed(state=state))


# These are slow on moto, so their DynamoDB half is in tests/slow.
@pytest.mark.parametrize("state", ["sqlite"], indirect=True)
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_whole_or_absent_whatever_goes_wrong(jane, write, fault):
    write_with_a_fault_at_each_step(jane, write, fault)


@pytest.mark.parametrize("state", ["sqlite"], indirect=True)
@pytest.mark.parametrize("fault", FAULTS)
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
