"""Undoing all that a filter shows, restoring a table, and what a write's page keeps showing."""

import pytest

from tablegate.tables.storage import steps
from tablegate.tables.undo import batches, rewinding
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import DEALS, make_sheet
from tests.web.person import Person

RESTORE = "Restore the table to just before this"


def test_a_morning_goes_in_one_step_and_a_colleagues_later_work_stays(site):
    deals, leads, admin = make_sheet(site), make_sheet(site, name="Leads"), site.assistant(ADMIN)
    before = deals.rows(), leads.rows()
    for sheet in (deals, leads):
        admin.run("db.update", table_session=sheet.id, condition="true", values={"Stage": "Lost"})
        admin.run("db.insert", table_session=sheet.id, records=[{"Name": "Slip"}])
    deals.update("id = 2", Stage="Open")
    preview = Person(site, JANE).open("/activity").press("Filter", {"Member": ADMIN}).follow("Undo all of these")
    assert "Undo 4 writes?" in preview.text and "Record 2: Stage changed since." in preview.text
    assert len(deals.rows()) == 4
    admin.run("db.update", table_session=leads.id, condition="id = 3", values={"Name": "After the preview"})
    done = preview.press("Undo all of these")
    assert done.texts(".feed .badge") == ["Undone", "Undone", "Undone", "Undone in part"]
    before[0][1]["Stage"], before[1][2]["Name"] = "Open", "After the preview"
    assert (deals.rows(), leads.rows()) == before
    assert "Undid 0 writes" in preview.anew().press("Undo all of these").text


def test_it_goes_on_where_time_ran_out_and_leaves_what_is_not_the_persons_to_undo(site, monkeypatch):
    sheet = make_sheet(site)
    site.assistant(ADMIN).run("db.update", table_session=sheet.id, condition="id = 1", values={"Name": "Theirs"})
    sheet.update("id = 2", Name="Hers")
    monkeypatch.setattr(batches, "SECONDS_FOR_ONE", 3600)
    page = (
        Person(site, ADMIN).open(sheet.path).follow("Its writes").follow("Undo all of these").press("Undo all of these")
    )
    assert "2 writes remain" in page.text and page.texts(".feed .badge") == ["Left"]
    assert not page.press("Go on").press("Go on").buttons("Go on")
    assert [row["Name"] for row in sheet.rows()] == ["Alpha 100%", "Hers", "Gamma"]
    assert Person(site, ADMIN).open("/activity/undo").status == 400


def test_a_restore_is_previewed_lands_whole_and_can_be_undone(site):
    sheet, jane = make_sheet(site, views=[{"name": "Due", "condition": "ORDER BY due"}]), Person(site, JANE)

    def picture():
        described = sheet.assistant.call("nirvai_describe", ref=sheet.id)
        return sheet.rows(), described["columns"], described["views"], sheet.run("db.get_rich", record_id=1)["body"]

    then, first = picture(), sheet.update("true", Stage="Lost")
    sheet.run("db.insert", records=[{"Name": "Slip"}])
    sheet.run("db.update_rich", record_id=1, body="Notes")
    sheet.edit({"op": "drop", "column": "Due"}, {"op": "retype", "column": "Name", "to": {"type": "number"}})
    assert RESTORE not in Person(site, ADMIN).open(first["activity_url"]).text
    assert Person(site, ADMIN).open(f"{first['activity_url']}/restore").status == 403
    stale = jane.open(first["activity_url"]).follow(RESTORE)
    site.assistant(ADMIN).run("db.update", table_session=sheet.id, condition="id = 2", values={"Value": "1"})
    now, preview = picture(), stale.press("Restore")
    assert (preview.status, picture()) == (409, now)
    for part in ("4 rows would change: 1 would be archived", "Due (date)", f"{JANE}: 4 writes", f"{ADMIN}: 1 write"):
        assert part in preview.text
    restored = preview.press("Restore")
    assert picture() == then
    assert preview.anew().press("Restore").status == 409
    assert "Nothing would change" in jane.open(first["activity_url"]).follow(RESTORE).text
    assert "Restored past" in jane.open(first["activity_url"]).text
    restored.press("Undo")
    assert picture() == now


@pytest.mark.parametrize("button", ["Undo", "Restore"])
def test_a_large_one_goes_in_steps_and_shows_all_at_once_whoever_writes_between(site, monkeypatch, button):
    sheet = make_sheet(site, DEALS[:2], [{"Name": str(number), "Stage": "Open"} for number in range(6)])
    page = Person(site, JANE).open(sheet.update("true", Stage="Lost")["activity_url"])
    monkeypatch.setattr(rewinding, "STEP_ROWS", 2)
    monkeypatch.setattr(steps, "SECONDS_FOR_A_STEP", 3600)
    monkeypatch.setattr(steps, "KEPT_SECONDS", 0)
    page = (page.follow(RESTORE) if button == "Restore" else page).press(button)
    assert "28% of it is prepared" in page.text
    sheet.update("id = 1", Name="Between")
    presses = 0
    while buttons := page.buttons("Go on") or page.buttons("Restore"):
        assert {row["Stage"] for row in sheet.rows()} == {"Lost"}
        page, presses = page.press(buttons[0].text), presses + 1
    first = "0" if button == "Restore" else "Between"
    assert [(row["Name"], row["Stage"]) for row in sheet.rows()] == [(name, "Open") for name in (first, *"12345")]
    assert presses == 3 + (button == "Restore")


def test_a_writes_page_shows_what_was_lost_and_its_cells_whatever_became_of_the_column(site):
    sheet, jane = make_sheet(site), Person(site, JANE)
    write = sheet.update("id = 2", Value="12.5", Name="7")
    sheet.edit({"op": "retype", "column": "Value", "to": {"type": "currency", "currency": "JPY"}})
    retype = sheet.edit({"op": "retype", "column": "Name", "to": {"type": "number"}})
    drop = sheet.edit({"op": "drop", "column": "Name"})
    page = jane.open(write["activity_url"])
    assert (page.texts("del"), page.texts("ins")) == (["Beta's", "€90.00"], ["7", "€12.50"])
    assert jane.open(retype["activity_url"]).texts("#cells del") == ["Alpha 100%", "Gamma"]
    assert jane.open(drop["activity_url"]).texts("#cells del") == ["7"]
    for address in (write, retype):
        assert not {"Gamma", "Beta's"} & set(Person(site, OMAR).open(address["activity_url"]).texts("del"))


def test_a_bodys_change_is_shown_as_a_difference(site):
    sheet, same = make_sheet(site), "A paragraph that stays.\n\n" * 100
    sheet.run("db.update_rich", record_id=1, body=f"{same}We agreed on ten seats.")
    write = sheet.run("db.update_rich", record_id=1, body=f"{same}We agreed on twelve seats.")
    page = Person(site, OMAR).open(write["activity_url"])
    assert (page.texts("del"), page.texts("ins")) == (["ten"], ["twelve"])
    assert page.text.count("A paragraph that stays.") < 20


def test_undoing_an_insert_says_which_rows_link_to_what_it_archives(site):
    companies = make_sheet(site, DEALS[:1], [], name="Companies")
    write = companies.run("db.insert", records=[{"Name": "Acme"}])
    make_sheet(site, [{"name": "Company", "type": "relation", "table_session": companies.id}], [{"Company": 1}] * 2)
    assert "linked from 2 rows of Deals" in Person(site, JANE).open(write["activity_url"]).press("Undo").text
