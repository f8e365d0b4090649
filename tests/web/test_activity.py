from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import make_sheet
from tests.web.person import Person


def test_the_feed_says_who_wrote_what_through_which_client_and_why(site):
    sheet = make_sheet(site)
    sheet.update("id = 2", Stage="Lost", Due=None)
    entry = Person(site, OMAR).open("/activity").texts(".feed > li")[0]
    for part in (
        f"{JANE} updated 1 row · Deals",
        "A test's write",
        "Stage Won → Lost",
        "2025-01-15 → empty",
        "through",
    ):
        assert part in entry
    assert (site.log[-1]["tool"], site.log[-1]["table"]) == ("page.activity", sheet.id)


def test_undo_puts_cells_back_and_lists_what_was_changed_since(site):
    sheet = make_sheet(site)
    mistake = sheet.update("WHERE true", Stage="Lost")
    site.assistant(ADMIN).run("db.update", table_session=sheet.id, condition="id = 2", values={"Stage": "Open"})
    page = Person(site, JANE).open(mistake["activity_url"])
    undone = page.press("Undo")
    assert [row["Stage"] for row in sheet.rows()] == ["Open", "Open", None]
    assert undone.texts("[aria-labelledby=skipped] li") == ["Record 2: Stage changed since."]
    again = page.anew().press("Undo")
    assert "Nothing was undone" in again.text and "Record 2: Stage changed since." in again.text
    Person(site, ADMIN).open(f"/activity?member={ADMIN}").press("Undo")
    assert page.anew().press("Undo").texts("ins") == ["Won"]
    again = page.anew().press("Undo")
    assert (again.status, "undone already" in again.text, again.buttons("Undo")) == (409, True, [])


def test_only_its_author_or_the_owner_undoes_a_write(site):
    sheet = make_sheet(site)
    address = sheet.update("id = 1", Stage="Lost")["activity_url"]
    for email in (ADMIN, OMAR):
        person = Person(site, email)
        page = person.open("/activity")
        assert not page.buttons("Undo")
        assert person.send("post", f"{address}/undo", page.filled("Sign out")[2]).status == 403
    assert sheet.rows()[0]["Stage"] == "Lost"
    Person(site, ADMIN).open(f"{sheet.path}/records/1").press("Save", {"Stage": "Won"}).press("Undo")
    assert sheet.rows()[0]["Stage"] == "Lost"


def test_every_write_and_every_changed_row_can_be_reached(site):
    sheet = make_sheet(site, rows=[{"Name": f"Deal {number}"} for number in range(60)])
    for number in range(20):
        sheet.assistant.run("db.create_database", name=f"Space {number}")
    older = Person(site, JANE).open("/activity").follow("Older")
    assert len(older.texts(".feed > li")) == 3
    first = older.follow("All 60 rows")
    assert first.texts("ins") + first.follow("More rows").texts("ins") == [f"Deal {number}" for number in range(60)]
