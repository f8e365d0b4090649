"""A few rows are read and written without the engine's planner. It must make no difference."""

import random

import pytest

from tablegate.tables.rows import inserting
from tablegate.tables.storage.unfiltered import ROWS
from tests.support.site import JANE
from tests.support.tables import Direct, Sheet

VALUES = {
    "text": ["a", "A", "1", "x;\n\nSELECT '\\ \x00 🚀"],
    "number": [0, 1.7091, 0.1 + 0.2, 1e23, -5e-324, 2**53],
    "currency": [0, "12.50", 12.5, "-999999999999999999.9999"],
    "date": ["1900-01-01", "1970-01-01", "2299-12-31"],
    "checkbox": [True, False],
    "select": ["Open", "Won"],
    "multi_select": [["Open"], ["Won", "Open"], ["Open", "Won"]],
    "person": [JANE],
    "relation": [1, 2],
}
STORED = """sheet, revision, id, version, edits, archived, created_at < updated_at, texts, numbers, amounts,
            old_texts, old_numbers, old_amounts, changed"""


@pytest.fixture(scope="module")
def jane(staffed):
    return Direct(staffed())


def test_they_are_stored_and_read_as_any_others_are(jane, monkeypatch):
    chance, target = random.Random(1), Sheet.create(jane, records=[{"Name": "One"}, {}])
    settings = {"relation": {"table_session": target.id}, "select": {"options": ["Won", "Open"]}}
    settings["multi_select"] = settings["select"]
    columns = [{"name": f"a {kind}", "type": kind, **settings.get(kind, {})} for kind in VALUES]
    quick, planned = sheets = Sheet.create(jane, columns), Sheet.create(jane, columns)
    swap = {"op": "options", "rename": {"Open": "Won", "Won": "Open"}}

    def some_cells():
        return {f"a {kind}": chance.choice([None, *VALUES[kind]]) for kind in chance.sample([*VALUES], 4)}

    records = [{}, some_cells(), some_cells()]
    quick.insert(*records)
    monkeypatch.setattr(inserting, "MOST_WHOLE_ROWS", 0)
    planned.insert(*records)
    for step in range(30):
        for sheet in sheets * (step == 15):
            sheet.edit(swap | {"column": "a select"}, swap | {"column": "a multi_select"})
        record, cells = chance.randint(1, 2), some_cells() if step % 5 else {"a checkbox": None}
        answers = quick.update(f"id = {record}", cells), planned.update(f"id + 0 = {record}", cells)
        assert answers[0]["changed_count"] == answers[1]["changed_count"]
        everything = "*", "created_at", "updated_at"
        assert repr(quick.rows(f"id = {record}", *everything)) == repr(quick.rows(f"id + 0 = {record}", *everything))
    sql = f"SELECT {STORED} FROM {ROWS} FINAL WHERE table_id = '{{}}' ORDER BY 1, 2, 3"
    stored = [repr(jane.deployment.engine.read(sql.format(sheet.id)).rows) for sheet in sheets]
    assert stored[0] == stored[1]


def test_a_wrong_guess_at_an_updates_outcome_leaves_no_trace(jane):
    sheet = Sheet.create(jane, records=[{"Name": "One"}])
    state, same = jane.deployment.state, {"records": [{"id": 1, "values": {"Name": "One"}}], "idempotency_key": "k"}
    feed = len(state.query("activity"))
    assert sheet.refusal("update", records=[{"id": 2, "values": {"Name": "x"}}], idempotency_key="k")
    assert sheet.update("id = 2", {"Name": "x"})["updated_count"] == 0
    first = sheet.run("update", **same)
    assert (first["changed_count"], sheet.run("update", **same)) == (0, first)
    assert [item.data["pending"] for item in state.query("activity")[feed:]] == [False, False]
