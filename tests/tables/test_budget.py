"""The daily budget for writes."""

import pytest

from tablegate.access import quotas
from tablegate.access.members import change_member
from tablegate.errors import Refusal
from tablegate.tables.rows.files import upload
from tests.support.site import JANE, OMAR, Refused
from tests.support.tables import Direct, Sheet

LONG = "x" * 60_000


def test_a_spent_budget_stops_writes_until_tomorrow_but_not_reads_repeats_or_taking_back(staffed, monkeypatch):
    deployment = staffed()
    change_member(deployment.state, JANE, limit=("written_mib", 2))
    sheet = Sheet.create(jane := Direct(deployment), records=[{}] * 40)
    # A few bytes of a call, which the engine writes forty times.
    keyed = {"condition": "true", "values": {"Name": LONG}, "idempotency_key": "k"}
    write = sheet.run("update", **keyed)
    refusal = sheet.refusal("insert", records=[{}])
    assert (refusal["code"], refusal["quota"], "resets_at" in refusal) == ("quota_exceeded", "written_mib", True)
    with pytest.raises(Refused, match="quota_exceeded"):
        jane.run("db.create_database", name="More")
    with pytest.raises(Refusal, match="budget"):
        upload(jane.call(), sheet.table(), 1, "a.txt", b"a")
    assert sheet.run("update", **keyed) == write and len(sheet.rows("", "id")) == 40
    jane.undo(write)
    assert Sheet.create(Direct(deployment, OMAR), records=[{}]).values("id") == [1]
    monkeypatch.setattr(quotas, "today", lambda tomorrow=quotas.today() + 1: tomorrow)  # noqa: B008
    assert sheet.insert({})["inserted_ids"] == [41]


def test_small_writes_add_up_and_an_admin_can_raise_the_budget(site):
    change_member(site.deployment.state, OMAR, limit=("written_mib", 1))
    sheet = Sheet.create(site.assistant(OMAR))
    with pytest.raises(Refused, match="written_mib"):
        for _ in range(12):
            sheet.insert({"Name": LONG})
    assert len(sheet.rows("", "id")) == 9
    change_member(site.deployment.state, OMAR, limit=("written_mib", None))
    assert sheet.insert({})["inserted_ids"] == [10]
