"""An archived table or space is hidden as an archived row is, and comes back whole."""

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.tables.model.gate import visible_tables
from tablegate.tools.call import Call
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import make_sheet
from tests.web.person import Person


@pytest.mark.parametrize("whole", ["table", "space"])
def test_only_its_owner_in_person_sees_it_and_nobody_writes_to_it(site, whole):
    sheet, jane, admin = make_sheet(site), Person(site, JANE), Person(site, ADMIN)
    tasks = make_sheet(
        site, [{"name": "Deal", "type": "relation", "table_session": sheet.id}], [{"Deal": 1}], name="Tasks"
    )
    before, record = sheet.rows(), jane.open(f"{sheet.path}/records/1")
    way = "Table settings" if whole == "table" else "Sales"
    method, address, _ = (page := jane.open(sheet.path).follow(way)).filled(f"Archive the {whole}")
    assert admin.send(method, address, admin.open("/").filled("Sign out")[2]).status == 403
    archived = page.press(f"Archive the {whole}")

    assistant = sheet.assistant
    assert [each["name"] for each in assistant.call("nirvai_list_resources")["tables"]] == ["Tasks"]
    assert assistant.refusal("nirvai_describe", ref=sheet.id)["code"] == "TABLE_NOT_FOUND"
    assert sheet.id in assistant.refusal("run_query", sql=f"SELECT 1 FROM {sheet.id}")["message"]
    assert sheet.id not in str(assistant.call("nirvai_list_resources", kind="activity"))
    assert tasks.rows()[0]["Deal"] == {"table_session": sheet.id, "record_id": 1, "label": None}
    assert tasks.run("db.insert", records=[{"Deal": 2}])["row_errors"]
    assert tasks.enter(jane, (None, {2: ["Gamma"]})).status_code == 400
    assert (admin.open(sheet.path).status, "Alpha" in admin.open("/activity").text) == (404, False)
    assert "Alpha 100% (archived)" in jane.open(tasks.path).text and "Alpha" in jane.open(sheet.path).text
    assert f"archived the {whole}" in jane.open("/activity").text and "Deals" not in jane.open("/").text
    refused = record.press("Save", {"Name": "Typed"})
    assert (refused.status, "is archived" in refused.text, "Typed" in refused.texts("pre")) == (403, True, True)
    assert len(visible_tables(Call(site.deployment, OPERATOR, "test"))) == 2

    archived.press(f"Restore the {whole}")
    assert (sheet.rows(), tasks.rows()[0]["Deal"]["label"]) == (before, "Alpha 100%")
    assert f"restored the {whole}" in Person(site, OMAR).open("/activity").text
    assert "is not archived" in archived.anew().press(f"Restore the {whole}").text


def test_a_table_that_was_archived_before_its_space_stays_so_after_it(site):
    sheet, jane = make_sheet(site), Person(site, JANE)
    table = jane.open(sheet.path).follow("Table settings").press("Archive the table")
    space = table.follow("Sales").press("Archive the space")
    assert table.press("Restore the table").status == 403 and not space.buttons("Make the table")
    space = jane.open("/").follow("Sales").press("Restore the space")
    assert Person(site, OMAR).open(sheet.path).status == 404
    space.press("Restore Deals")
    assert len(sheet.rows()) == 3
