"""Building and keeping a table in Chromium: by keyboard, with a delay, and while others write."""

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from tests.oauth.flow import App
from tests.slow.conftest import sign_in
from tests.slow.working import Worker, faults_of, others_writing
from tests.stack.moto_stack import listening
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import DEALS, PACKAGES, ROWS, Sheet, make_sheet


@pytest.fixture
def sheet(site):
    sheet = make_sheet(site, rows=[*ROWS, {"Name": "Busy"}])
    with others_writing(site, sheet, 4):
        yield sheet


@pytest.fixture
def jane(site, open_browser):
    return Worker(open_browser(site, JANE, locale="en-US", timezone_id="Pacific/Kiritimati"))


def from_heading(worker, column, *keys):
    return worker.to_cell(0, column).press("Enter", *keys)


def headings(worker):
    return worker.tab.locator("#grid thead th")


def test_a_space_and_a_table_are_made_and_then_archived_and_restored(site, jane, sheet, open_browser):
    jane.open("/").go("New space", "link").type("Plans").send()
    jane.fill("A new table's name", "Ideas").send().to_cell(1, 1).type("First\n").settled()
    table = jane.tab.evaluate("location.pathname")
    omar = Worker(open_browser(site, OMAR)).open(table)
    jane.go("Add a column", "link").type("Deal\tRel\t").type("Sales")
    assert not faults_of(jane.tab)
    jane.go("Add the column").to_cell(1, 2).type("gam")
    expect(jane.tab.get_by_role("option", name="Gamma (#3)")).to_be_visible()
    jane.press("Enter").settled()
    expect(omar.tab.locator("#row-1")).to_contain_text("Gamma")
    for way, whole in (("Table settings", "table"), ("Plans", "space")):
        jane.open(table).go(way, "link").go(f"Archive the {whole}")
        expect(omar.tab.get_by_role("heading", name="No longer available")).to_be_visible()
        assert not faults_of(jane.tab)
        jane.go(f"Restore the {whole}")
        expect(omar.tab.locator("#row-1")).to_contain_text("First")
    jane.open(f"{sheet.path}/records/3")
    Sheet(sheet.assistant, table.rpartition("/")[2]).update("id = 1", Name="Linked")
    jane.go("Linked", "link")


def test_columns_are_changed_from_their_headings_with_the_losses_shown_first(jane, sheet):
    from_heading(jane.open(sheet.path), 2)
    assert not faults_of(jane.tab)
    jane.go("Rename, retype or change options…", "link").fill("Name", "Phase").fill("Name of the option Open", "Active")
    jane.reach("Remove the option Won").press("Space").go("Save")
    expect(jane.tab.get_by_role("heading", level=1)).to_have_text("1 cell would be lost")
    assert not faults_of(jane.tab)
    jane.tab.go_back()
    expect(jane.tab.get_by_label("Name", exact=True)).to_have_value("Phase")
    from_heading(jane.go("Save").go("Apply"), 2).go("Move right")
    from_heading(jane, 2).go("Rename or retype…", "link").reach("Type", "combobox").type("Text").go("Save").go("Apply")
    from_heading(jane, 4, "ArrowUp").send().go("Apply")
    expect(headings(jane)).to_have_text(["id", "Name", "Value", "Phase", "Tags", "Signed", "Quote"])
    assert sheet.rows(columns=["Phase", "Value"])[:2] == [
        {"Phase": "Active", "Value": "1200.5"},
        {"Phase": None, "Value": "90"},
    ]
    jane.go("Undo")
    expect(headings(jane).nth(4)).to_have_text("Due")
    jane.open(f"{sheet.path}/columns/3")
    expect(jane.tab.locator(".toast")).to_have_count(0)


def test_rows_are_found_and_what_is_shown_is_saved_as_a_view(jane, sheet):
    jane.open(sheet.path).fill("Search the rows", "urgent").send()
    expect(jane.tab.locator("tr[id^=row-] .id a")).to_have_text(["1"])
    from_heading(jane.open(sheet.path), 3).reach("Filter…", "button").press("Enter").type("0").send()
    from_heading(jane, 3).send()
    from_heading(jane, 2).go("Hide", "link")
    today = jane.tab.evaluate("new Date().toLocaleDateString('en-CA')")
    jane.unfold("Filter").reach("Column", "combobox").type("created\tis\t").type(today).send()
    assert "zone=Pacific%2FKiritimati" in jane.tab.url
    jane.unfold("Save view").fill("Name of the view", "Priced")
    jane.tab.wait_for_timeout(2500)
    jane.type(" deals").send()
    expect(jane.tab.locator("tfoot")).to_contain_text("€1,290.50")
    assert [(row["Name"], "Stage" in row) for row in sheet.run("db.select", view="Priced deals")["rows"]] == [
        ("Beta's", False),
        ("Alpha 100%", False),
    ]
    jane.unfold("This view").fill("New name", "Mine").send()
    expect(jane.tab.locator("#views [aria-current]")).to_have_text("Mine")
    jane.unfold("This view").go("Remove the view")
    expect(jane.tab.locator("#views a")).to_have_text(["All rows", "Archived"])


def test_a_records_form_follows_other_writes_round_what_is_being_typed(site, jane, sheet):
    firms = make_sheet(site, DEALS[:1], [{"Name": f"Firm {number}"} for number in range(900)], name="Firms")
    jane.open(f"{sheet.path}/records/1").fill("Name", "Mine")
    sheet.edit({"op": "add", "column": {"name": "Firm", "type": "relation", "table_session": firms.id}})
    sheet.update("id = 1", Name="Theirs", Tags={"$add": ["Big, slow"]})
    expect(jane.tab.get_by_label("Big, slow")).to_be_checked()
    expect(jane.tab.locator(".now:visible")).to_have_text("It now holds Theirs")
    jane.type(" too").reach("Urgent").press("Space").reach("Firm").type("m 89")
    expect(jane.tab.get_by_role("listbox").get_by_role("option").first).to_have_text("Firm 89 (#90)")
    sheet.update("id = 1", Value="5")
    expect(jane.tab.get_by_label("Value")).to_have_value("5")
    assert not faults_of(jane.tab)
    jane.press("ArrowDown", "Enter").go("Save")
    expect(jane.tab.get_by_role("alert")).to_contain_text("someone wrote here meanwhile")
    jane.go("Save")
    assert list(sheet.rows(columns=["Name", "Tags", "firm.name"])[0].values()) == [
        "Mine too",
        ["Big, slow"],
        "Firm 890",
    ]


def test_typed_text_outlives_another_page_a_sign_in_and_back_and_never_hides_a_newer_value(site, jane, sheet):
    record = f"{sheet.path}/records/1"
    jane.open(record).fill("Name", "Typed").go("Edit the body", "link").fill("Body, in Markdown", "Notes")
    jane.tab.context.clear_cookies()
    jane.go("Save")
    expect(jane.tab.get_by_role("alert")).to_contain_text("that was not done")
    assert not faults_of(jane.tab)
    sign_in(jane.tab, site, JANE)
    expect(jane.tab.get_by_label("Body, in Markdown")).to_have_value("Notes")
    sheet.update("id = 1", Name="Theirs")
    jane.go("Save")
    expect(jane.tab.get_by_label("Name")).to_have_value("Typed")
    assert not faults_of(jane.tab)
    jane.go("Save")
    expect(jane.tab.locator(".now:visible")).to_have_text("It now holds Theirs")
    jane.go("Save").open(record)
    assert (sheet.rows()[0]["Name"], jane.tab.evaluate("localStorage.length")) == ("Typed", 0)

    jane.open(sheet.assistant.run("db.propose", packages=PACKAGES)["url"]).fill("Name of Subject in Tickets", "Topic")
    jane.go("Home", "link").tab.go_back()
    expect(jane.tab.get_by_label("Name of Subject in Tickets")).to_have_value("Topic")
    jane.go("Sign out")
    assert jane.tab.evaluate("localStorage.length") == 0


def test_one_of_two_typed_limits_is_set_and_a_double_press_makes_one_token_and_shows_it(site, open_browser):
    admin = Worker(open_browser(site, ADMIN)).open("/settings")
    admin.fill(f"contacts_daily for {JANE}", "5").fill(f"contacts_daily for {OMAR}", "6").send()
    expect(admin.tab.get_by_label(f"contacts_daily for {JANE}", exact=True)).to_have_value("5")
    admin.fill("Name", "Laptop")
    with admin.tab.expect_navigation():
        admin.tab.get_by_role("button", name="Make a token").evaluate(
            "button => { button.click(); setTimeout(() => button.click(), 100) }"
        )
    expect(admin.tab.get_by_role("heading", name="Your new token")).to_be_visible()
    admin.tab.reload()
    expect(admin.tab.get_by_role("button", name="Revoke Laptop")).to_have_count(1)
    assert "tg_" not in admin.tab.content()


def test_enter_on_the_consent_page_allows(site, jane):
    with listening(lambda _: Response("Connected")) as client:
        jane.open(App(site, redirect_uris=[f"{client}/callback"]).address()).press("Tab", "Tab").send()
    assert "/callback?code=" in jane.tab.url


def test_an_idle_page_asks_seldom_and_catches_up_at_once_on_input(site, open_browser):
    sheet, tab, polls = make_sheet(site), open_browser(site, JANE), []
    tab.clock.install()
    tab.goto(sheet.path)
    tab.on("request", lambda request: polls.append(request.url))
    tab.clock.pause_at(tab.evaluate("Date.now()") / 1000 + 3600)
    for _ in range(30):
        tab.clock.run_for(10_000)
        tab.wait_for_timeout(50)
    assert 8 <= len(polls) <= 12
    sheet.update("id = 1", Name="While away")
    tab.wait_for_timeout(500)
    tab.keyboard.press("Shift")
    expect(tab.locator("#row-1")).to_contain_text("While away")
