"""A failure or a kill at each step of an undo or a restore that goes in steps leaves all of it or none."""

import pytest

from tablegate.access.members import add_member
from tests.support.faults import take_back_with_a_fault_at_each_step, without_leases
from tests.support.site import JANE
from tests.support.tables import Direct


@pytest.mark.parametrize(
    ("way", "fault"),
    [("restore", "fail after"), ("restore", "kill late"), ("undo", "fail before"), ("undo", "kill after")],
)
def test_taking_back_is_whole_or_absent_whatever_goes_wrong(make_deployment, state, monkeypatch, way, fault):
    without_leases(monkeypatch)
    add_member(state, JANE)
    take_back_with_a_fault_at_each_step(Direct(make_deployment(state=state)), monkeypatch, f"{way} in steps", fault)
