"""db.undo, and the feed as an assistant lists it."""

import pytest

from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage import waiting
from tablegate.tables.undo import batches, rewinding
from tests.access.test_sharing import operator, space_of
from tests.support.site import JANE, OMAR, Refused
from tests.support.tables import Sheet
from tests.web.crm import make_sheet
from tests.web.person import Person


def ids_of(*writes):
    return [write["activity_id"] for write in writes]


def listed(assistant, **wanted):
    return assistant.call("nirvai_list_resources", kind="activity", **wanted)


def test_an_assistant_takes_back_its_writes_across_tables_in_any_order(site):
    deals, leads = make_sheet(site), make_sheet(site, name="Leads")
    before, jane = (deals.rows(), leads.rows()), deals.assistant
    writes = [deals.update("true", Stage="Lost"), leads.update("id = 1", Name="x"), deals.update("id = 1", Stage="Won")]
    writes.append(deals.edit({"op": "rename", "column": "Due", "to": "Closes"}))
    foreseen = jane.run("db.undo", activity_ids=ids_of(*writes), dry_run=True)
    assert (foreseen["applied"], deals.rows()[0]["Stage"]) == (False, "Won")
    for _ in range(2):
        done = jane.run("db.undo", activity_ids=ids_of(*writes), idempotency_key="morning")
        for answer in (foreseen, done):
            assert [(each["restored_count"], each["skipped_count"]) for each in answer["writes"]] == [
                (count, 0) for count in (1, 1, 1, 3)
            ]
        assert (deals.rows(), leads.rows()) == before
    again = jane.run("db.undo", activity_ids=ids_of(writes[0]))
    assert again["writes"][0]["code"] == "ALREADY_UNDONE"
    jane.run("db.undo", activity_ids=ids_of(done["writes"][3]))
    assert [row["Stage"] for row in deals.rows()] == ["Lost"] * 3


def test_it_archives_no_row_and_removes_no_column_and_a_person_finishes_in_one_click(site):
    sheet = make_sheet(site)
    upsert = sheet.run("db.insert", records=[{"Name": "Gamma", "Stage": "Won"}, {"Name": "New"}], upsert_on=["Name"])
    column = sheet.edit({"op": "add", "column": {"name": "Notes", "type": "text"}})
    option = sheet.edit({"op": "options", "column": "Stage", "add": ["Parked"]})
    answer = sheet.assistant.run("db.undo", activity_ids=ids_of(upsert, column, option))
    assert [each["restored_count"] for each in answer["writes"]] == [0, 0, 1]
    assert [(row["Name"], row["Stage"], row["Notes"]) for row in sheet.rows()[2:]] == [
        ("Gamma", None, None),
        ("New", None, None),
    ]
    assert "Undid 3 writes" in Person(site, JANE).open(answer["undo_url"]).press("Undo all of these").text
    assert len(sheet.rows()) == 3 and "Notes" not in sheet.rows()[0]


def test_it_never_undoes_a_page_write_or_a_colleagues(site):
    sheet = make_sheet(site)
    share(operator(site), space_of(sheet), OMAR, "rows")
    own = sheet.update("id = 3", Stage="Won")
    Person(site, JANE).open(f"{sheet.path}/records/1").press("Save", {"Name": "Typed"})
    site.assistant(OMAR).run("db.update", table_session=sheet.id, condition="id = 2", values={"Name": "His"})
    his, typed, *_ = feed = listed(sheet.assistant)["activity"]
    assert [each["can_undo"] for each in feed] == [False, False, True, True, False, False]
    for write, code in ((his, "PERMISSION_DENIED"), (typed, "PERMISSION_DENIED"), ({"activity_id": "x"}, "NOT_FOUND")):
        with pytest.raises(Refused, match=code):
            sheet.assistant.run("db.undo", activity_ids=ids_of(own, write))
    assert [(row["Name"], row["Stage"]) for row in sheet.rows()] == [
        ("Typed", "Open"),
        ("His", "Won"),
        ("Gamma", "Won"),
    ]


def test_a_token_that_cannot_read_undoes_but_learns_nothing_of_cells(site):
    sheet, blind = make_sheet(site), site.assistant(scopes=["write"])
    answers = []
    for guess in ("Gamma", "Wrong"):
        write = blind.run("db.update", table_session=sheet.id, condition="id = 3", values={"Name": guess})
        with pytest.raises(Refused, match="scope_required"):
            blind.run("db.undo", activity_ids=ids_of(write), dry_run=True)
        answers.append(str(blind.run("db.undo", activity_ids=ids_of(write))).replace(write["activity_id"], ""))
    assert answers[0] == answers[1] and sheet.rows()[2]["Name"] == "Gamma"


def test_when_time_runs_out_it_says_what_remains(site, monkeypatch):
    sheet = make_sheet(site)
    remaining = ids_of(*(sheet.update("id = 3", Name=name) for name in "abc"))
    monkeypatch.setattr(batches, "SECONDS_FOR_ONE", 3600)
    for name in ("b", "a", "Gamma"):
        remaining = sheet.assistant.run("db.undo", activity_ids=remaining).get("remaining")
        assert sheet.rows()[2]["Name"] == name
    assert remaining is None


def test_the_feed_is_listed_by_table_member_client_and_time_in_pages(site):
    deals, leads, jane = make_sheet(site), make_sheet(site, name="Leads"), site.assistant()
    for number in range(26):
        deals.update("id = 1", Name=str(number))
    Person(site, JANE).open(f"{leads.path}/records/1").press("Save", {"Name": "Typed"})

    def count(**wanted):
        page = listed(jane, **wanted)
        return len(page["activity"]) + (count(**wanted | {"cursor": page["next_cursor"]}) if page["next_cursor"] else 0)

    assert [count(), count(table_session=deals.id), count(table_session=leads.id)] == [33, 28, 3]
    assert [count(member=JANE.upper()), count(member=OMAR), count(client="browser")] == [33, 0, 1]
    assert [count(since="1h"), count(until="1h"), count(since="2020-01-01", until="2020-01-02")] == [33, 0, 0]
    for wanted in ({"since": "Monday"}, {"search": "x"}, {"cursor": "3"}):
        assert jane.refusal("nirvai_list_resources", kind="activity", **wanted)["code"] == "validation_error"


def test_an_undo_that_could_take_nothing_back_spends_its_key(jane):
    sheet = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{"Name": "first"}])
    earlier, later = (sheet.update("true", {"Name": name}) for name in "AB")
    given = {"activity_ids": [earlier["activity_id"]], "idempotency_key": "once"}
    first = jane.run("db.undo", **given)
    jane.undo(later)
    assert (jane.run("db.undo", **given), sheet.values("Name")) == (first, ["A"])
    assert sheet.refusal("insert", records=[{}], idempotency_key="once")["code"] == "IDEMPOTENCY_CONFLICT"


def test_steps_that_find_nothing_to_take_back_keep_nobody_waiting(jane, monkeypatch):
    sheet = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{}] * 8)
    earlier, _ = (sheet.update("true", {"Name": name}) for name in "AB")
    monkeypatch.setattr(rewinding, "STEP_ROWS", 3)
    monkeypatch.setattr(waiting, "WAIT_SECONDS", 0)
    assert jane.undo(earlier)["skipped_count"] == 8
    sheet.update("id = 1", {"Name": "C"})
    assert sheet.values("Name") == ["C", *"B" * 7]


def test_a_move_that_has_to_stay_is_listed(jane):
    sheet = Sheet.create(jane, [{"name": name, "type": "text"} for name in "ABC"])
    moved, _ = (sheet.edit({"op": "move", "column": name, "position": 1}) for name in "BC")
    assert jane.undo(moved)["skipped"] == ["The order of the columns has been changed since."]
