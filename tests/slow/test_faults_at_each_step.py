"""A failure or a kill at each step of a write, an undo or a restore leaves all of it or none."""

import pytest

from tablegate.access.members import add_member
from tests.support.faults import (
    FAULTS,
    WRITES,
    take_back_with_a_fault_at_each_step,
    without_leases,
    write_with_a_fault_at_each_step,
)
from tests.support.site import JANE
from tests.support.tables import Direct


@pytest.fixture
def jane(make_deployment, state, monkeypatch):
    without_leases(monkeypatch)
    add_member(state, JANE)
    return Direct(make_deployment(state=state))


@pytest.mark.parametrize("state", ["dynamodb"], indirect=True)
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_whole_or_absent_whatever_goes_wrong(jane, write, fault):
    write_with_a_fault_at_each_step(jane, write, fault)


@pytest.mark.parametrize("state", ["dynamodb"], indirect=True)
@pytest.mark.parametrize("fault", FAULTS)
def test_an_undo_is_whole_or_absent_whatever_goes_wrong(jane, monkeypatch, fault):
    take_back_with_a_fault_at_each_step(jane, monkeypatch, "undo", fault)


@pytest.mark.parametrize(
    ("way", "fault"),
    [("restore", "fail after"), ("restore", "kill late"), ("undo", "fail before"), ("undo", "kill after")],
)
def test_taking_back_in_steps_is_whole_or_absent_whatever_goes_wrong(jane, monkeypatch, way, fault):
    take_back_with_a_fault_at_each_step(jane, monkeypatch, f"{way} in steps", fault)
