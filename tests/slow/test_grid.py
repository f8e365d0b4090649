"""Editing in the grid, in Chromium: by keyboard, with a delay, and while others write."""

import pytest
from playwright.sync_api import expect

from tests.slow.conftest import sign_in
from tests.slow.working import Worker, faults_of, others_writing
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import DEALS, MARKUP, ROWS, make_sheet
from tests.web.person import Person

NAME, STAGE, VALUE, DUE, TAGS, SIGNED, COMPANY, OWNER = range(1, 9)
BUSY = 4


@pytest.fixture
def companies(site):
    names = [f"Firm {number}" for number in range(400)] + ["Acme", "Acme", "Zenith"]
    return make_sheet(site, DEALS[:1], [{"Name": name} for name in names], name="Companies")


@pytest.fixture
def sheet(site, companies):
    more = [{"name": "Company", "type": "relation", "table_session": companies.id}, {"name": "Owner", "type": "person"}]
    sheet = make_sheet(site, DEALS[:6] + more, [*ROWS, {"Name": "Busy"}])
    with others_writing(site, sheet, BUSY):
        yield sheet


@pytest.fixture
def jane(site, sheet, open_browser):
    return Worker(open_browser(site, JANE, locale="en-US")).open(sheet.path)


def row(sheet, record_id, *columns):
    return list(sheet.rows(f"id = {record_id}", list(columns))[0].values())


def writes_in_grid(site):
    return [line for line in site.log if line["tool"] == "page.edit" and line["member"] == JANE and line.get("wrote")]


def test_each_type_is_edited_with_its_own_control_faster_than_the_server_answers(jane, sheet):
    jane.to_cell(3, NAME).type(MARKUP).press("Shift+Enter").type("two\tlo\t1.200,50\t15/03/2025\t")
    jane.type("b ").press("Tab", "Space", "Tab").type("zen")
    expect(jane.tab.get_by_role("option", name="Zenith (#403)")).to_be_visible()
    assert not faults_of(jane.tab)
    jane.type(f"\t{OMAR}\n").settled()
    assert row(sheet, 3, "Name", "Stage", "Value", "Due", "Tags", "Signed", "company.name", "Owner") == [
        *(f"{MARKUP}\ntwo", "Lost", "1200.5", "2025-03-15", ["Big, slow"], True, "Zenith", OMAR)
    ]
    expect(jane.cell(BUSY, OWNER)).to_be_focused()
    expect(jane.tab.locator("tfoot")).to_contain_text("€2,491.00")
    assert jane.tab.evaluate("window.ran") is None and not faults_of(jane.tab)


def test_escape_and_an_untouched_editor_write_nothing_and_a_cell_is_changed_twice_in_a_row(site, jane, sheet):
    sheet.update("id = 2", Name="long\r\n" * 200)
    expect(jane.cell(2, NAME)).to_contain_text("long")
    jane.to_cell(1, NAME).type("Wrong").press("Escape", "ArrowDown", "Enter")
    expect(jane.tab.get_by_role("textbox", name="Name", exact=True)).to_have_value("long\n" * 200)
    jane.press("Tab", "Enter", "Tab", "Enter", "Tab", "Enter", "Tab", "Enter", "Tab").settled()
    assert not writes_in_grid(site)
    jane.to_cell(1, VALUE).type("1\n").press("ArrowUp").type("oops\n").press("ArrowUp").type("3\n")
    jane.to_cell(2, NAME).press("Delete").settled()
    assert (row(sheet, 1, "Value"), row(sheet, 2, "Name")) == (["3"], [None])
    expect(jane.tab.locator("#problem")).to_be_hidden()


def test_rows_are_added_at_the_bottom_of_a_page_that_they_do_not_belong_on(jane, sheet):
    sheet.run("db.insert", records=[{"Name": "More"}] * 60)
    jane.open(sheet.path).to_cell(0, NAME).press("Control+ArrowDown").type("First\twon\t5\n")
    jane.press("Home", "ArrowRight").type("Second\n").settled()
    assert sheet.rows("id > 64", ["Name", "Stage", "Value"]) == [
        {"Name": "First", "Stage": "Won", "Value": "5"},
        {"Name": "Second", "Stage": None, "Value": None},
    ]
    expect(jane.tab.locator("tr.kept")).to_contain_text(["First", "Second"])
    expect(jane.tab.locator("#paging")).to_contain_text("Rows 1–50 of 66")


def test_a_paste_is_one_write_with_one_undo_and_its_bad_cells_stay_with_their_reasons(site, jane, sheet):
    sheet.run("db.insert", records=[{"Name": "Last", "Stage": "Open"}])
    expect(jane.cell(5, NAME)).to_have_text("Last")
    before = sheet.rows(f"id != {BUSY}")
    lines = [
        '"Two\nlines"\twon\t€1,250.00\t31/01/2025\tUrgent\tTRUE\tZenith',
        "'=1+1\tWonn\t(20.50)\t13/02/2025\t\t\tAcme",
        "Third\t\tn/a\t01/03/2025\t\t\t",
    ]
    jane.to_cell(5, NAME).paste("\r\n".join(lines) + "\r\n").settled()
    assert [list(each.values()) for each in sheet.rows("id >= 5", ["Name", "Stage", "Value", "Due", "company.id"])] == [
        ["Two\nlines", "Won", "1250", "2025-01-31", 403],
        ["=1+1", None, "-20.5", "2025-02-13", None],
        ["Third", None, None, "2025-03-01", None],
    ]
    assert len(writes_in_grid(site)) == 1
    expect(jane.tab.locator(".typed.refused")).to_have_text(["Wonn", "Acme", "n/a"])
    jane.to_cell(6, STAGE)
    expect(jane.tab.locator("#reason")).to_contain_text("Did you mean 'Won'")
    assert not faults_of(jane.tab)
    jane.press("Control+z")
    expect(jane.tab.locator("#wrote")).to_contain_text("Undid")
    assert sheet.rows(f"id != {BUSY}") == before


def test_a_paste_that_could_mean_two_things_asks_and_one_that_cannot_fit_is_refused(jane, sheet):
    jane.to_cell(1, DUE).paste("03/04/2025\n05/06/2025")
    jane.reach("It is 2025-04-03", "button").press("Enter").settled()
    assert (row(sheet, 1, "Due"), row(sheet, 2, "Due")) == (["2025-04-03"], ["2025-06-05"])
    jane.to_cell(1, OWNER).paste("a\tb")
    expect(jane.tab.get_by_role("alert")).to_contain_text("2 columns wide")
    jane.to_cell(1, NAME).paste('"Quoted" words').settled()
    assert row(sheet, 1, "Name") == ['"Quoted" words']


def test_a_range_is_copied_as_a_spreadsheet_takes_it_and_a_link_keeps_its_record(jane, sheet):
    sheet.run("db.update", records=[{"id": 1, "values": {"Name": "=cmd()", "Company": 402, "Value": "1.125"}}])
    sheet.update("id = 2", Name="x\ty" * 200)
    expect(jane.cell(2, NAME)).to_contain_text("x")
    jane.to_cell(1, NAME).press("Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowDown", "Control+c")
    expected = "'=cmd()\tOpen\t1.1250\n\"" + "x\ty" * 200 + '"\tWon\t90'
    jane.tab.wait_for_timeout(1500)
    assert jane.tab.evaluate("navigator.clipboard.readText()") == expected
    jane.to_cell(1, COMPANY).press("Control+c", "ArrowDown", "Shift+ArrowDown", "Control+v").settled()
    assert [each["Company"]["record_id"] for each in sheet.rows("id <= 3")] == [402] * 3
    jane.to_cell(5, NAME).paste(expected).settled()
    assert [list(each.values()) for each in sheet.rows("id > 4", ["Name", "Value"])] == [
        ["=cmd()", "1.125"],
        ["x\ty" * 200, "90"],
    ]


def test_an_edit_never_replaces_what_was_written_meanwhile_without_showing_it(jane, sheet):
    jane.to_cell(1, NAME).type("Mine")
    sheet.update("id = 1", Name="Theirs")
    expect(jane.tab.locator("#editor")).to_contain_text("changed this to “Theirs”")
    jane.type(" too\n")
    expect(jane.tab.get_by_role("alert")).to_contain_text("It now holds “Theirs”")
    assert row(sheet, 1, "Name") == ["Theirs"]
    jane.press("ArrowUp", "Enter", "Enter").settled()
    jane.to_cell(2, TAGS).press("Enter", "Space")
    sheet.update("id = 2", Tags=["Big, slow"])
    jane.press("Enter").settled()
    assert (row(sheet, 1, "Name"), row(sheet, 2, "Tags")) == (["Mine too"], [["Big, slow", "Urgent"]])


def test_labels_columns_and_order_change_round_the_cursor_and_typed_text(jane, sheet, companies):
    sheet.update("id = 1", Company=403)
    jane.open(f"{sheet.path}?sort=Value").to_cell(1, DUE).press("ArrowLeft").type("7")
    companies.update("id = 403", Name="Renamed Ltd")
    sheet.edit(
        {"op": "add", "column": {"name": "Added", "type": "text"}},
        {"op": "move", "column": "Added", "position": 1},
        {"op": "rename", "column": "Due", "to": "Closes"},
    )
    sheet.update("id = 3", Value="1")
    expect(jane.tab.locator("#grid")).to_contain_text("Renamed Ltd")
    expect(jane.tab.locator("tbody tr").first).to_contain_text("€1.00")
    expect(jane.tab.locator("#filter-column option")).to_contain_text(["Added", "Closes"])
    jane.type("7\t").settled()
    assert row(sheet, 2, "Value") == ["77"]
    expect(jane.cell(2, DUE + 1)).to_be_focused()


def test_typed_text_outlives_its_column_its_row_a_lost_line_and_a_sign_in(site, jane, sheet):
    jane.to_cell(1, VALUE).type("11")
    sheet.edit({"op": "drop", "column": "Value"})
    expect(jane.tab.get_by_role("columnheader", name="Value")).to_have_count(0)
    jane.press("Enter")
    expect(jane.tab.get_by_role("alert")).to_contain_text("You had typed “11” in Value")
    jane.reach("Discard", "button").press("Enter").to_cell(3, NAME).type("Gone")
    Person(site, JANE).open(f"{sheet.path}/records/3").press("Archive")
    jane.press("Enter")
    expect(jane.tab.get_by_role("alert")).to_contain_text("archived. You had typed “Gone”")
    jane.reach("Discard", "button").press("Enter").connect(offline=True)
    jane.to_cell(4, NAME).type("Added offline\n")
    expect(jane.tab.locator("#saving")).to_contain_text("No connection")
    jane.connect()
    jane.settled().tab.context.clear_cookies()
    jane.to_cell(1, NAME).type("Signed out\n")
    expect(jane.tab.get_by_role("alert")).to_contain_text("aren't signed in")
    sign_in(jane.tab, site, JANE)
    jane.open(sheet.path).reach("Try again", "button").press("Enter").settled()
    assert [each["Name"] for each in sheet.rows(f"id != {BUSY}")] == ["Signed out", "Beta's", "Added offline"]


def test_an_edit_whose_answer_is_lost_adds_its_row_once(jane, sheet):
    def lose_the_answer(route):
        route.fetch(
            url=route.request.url.replace(f"{host}:", "127.0.0.1:"), headers=route.request.all_headers() | {"host": own}
        )
        route.abort()

    own = jane.tab.evaluate("location.host")
    host = own.partition(":")[0]
    jane.tab.route("**/cells", lose_the_answer, times=1)
    jane.to_cell(5, NAME).type("Once\twon\n").settled()
    assert sheet.rows("id > 4", ["Name", "Stage"]) == [{"Name": "Once", "Stage": "Won"}]


def test_ticked_rows_get_one_value_or_are_archived_by_their_owner(site, jane, sheet, open_browser):
    jane.to_cell(1, NAME).press("Shift+ArrowDown", "Shift+Space")
    expect(jane.tab.locator("#chosen")).to_contain_text("2 rows are ticked")
    jane.reach("The column to set").type("Stage").go("Set…").reach("Stage").type("Lost")
    assert not faults_of(jane.tab)
    sheet.update("id = 2", Stage="Open")
    jane.go("Set in 2 rows")
    expect(jane.tab.get_by_role("alert")).to_contain_text("someone wrote here meanwhile")
    jane.go("Set in 2 rows")
    assert [each["Stage"] for each in sheet.rows("id <= 3")] == ["Lost", "Lost", None]
    jane.to_cell(2, 0).press("Space", "ArrowDown", "Space").go("Archive…").go("Archive")
    assert [each["id"] for each in sheet.rows()] == [1, BUSY]
    jane.go("Undo")
    assert len(sheet.rows()) == 4
    admin = Worker(open_browser(site, ADMIN)).open(sheet.path).to_cell(1, 0).press("Space")
    expect(admin.tab.locator("#chosen button")).to_have_text(["Set…"])


def test_a_reader_moves_and_copies_and_changes_nothing(site, sheet, open_browser):
    omar = Worker(open_browser(site, OMAR)).open(sheet.path)
    omar.to_cell(1, NAME).type("x").press("Delete", "Control+c")
    assert omar.tab.evaluate("navigator.clipboard.readText()") == "Alpha 100%"
    omar.paste("y")
    expect(omar.tab.get_by_role("alert")).to_contain_text("can't change")
    assert row(sheet, 1, "Name") == ["Alpha 100%"] and not faults_of(omar.tab)
    omar.send("Control+Enter")
    expect(omar.tab.get_by_role("heading", level=1)).to_have_text("Alpha 100%")


def test_a_pointer_selects_drags_edits_and_chooses(jane, sheet):
    jane.cell(3, STAGE).dblclick()
    jane.tab.get_by_role("option", name="Won").click()
    jane.cell(3, SIGNED).dblclick()
    jane.cell(3, VALUE).click()
    jane.type("8").cell(1, DUE).click()
    jane.cell(3, SIGNED).click()
    jane.cell(3, SIGNED).drag_to(jane.cell(2, TAGS))
    expect(jane.tab.locator("[aria-selected=true]")).to_have_count(4)
    jane.settled()
    assert row(sheet, 3, "Stage", "Signed", "Value") == ["Won", True, "8"]


def test_keys_that_outrun_the_server_mean_what_they_would_have_meant(jane, sheet):
    sheet.update("id = 1", Name="long " * 200)
    expect(jane.cell(1, NAME)).to_contain_text("long")
    jane.to_cell(1, NAME).type("\nPS\t\t1.200,75\n").press("ArrowUp").type("777\n")
    jane.press("ArrowUp", "Control+c", "ArrowDown", "Shift+ArrowDown", "Control+v").settled()
    assert (row(sheet, 1, "Name"), [each["Value"] for each in sheet.rows("id <= 3")]) == (
        ["long " * 200 + "PS"],
        ["777"] * 3,
    )
    jane.to_cell(1, STAGE).press("Control+Shift+ArrowDown").paste("Lost").settled().to_cell(1, VALUE).paste(
        "much"
    ).settled()
    jane.press("Control+z")
    expect(jane.tab.locator("#problem")).to_be_hidden()
    assert [each["Stage"] for each in sheet.rows()] == ["Lost"] * 4
    jane.to_cell(1, NAME).paste('"Best" offer\tWon\n"Two\nlines"\t\n"Acme"\t\n').settled()
    assert [each["Name"] for each in sheet.rows("id <= 3")] == ['"Best" offer', "Two\nlines", '"Acme"']


def test_the_cursor_stays_with_its_row_and_the_address_follows_a_rename(jane, sheet):
    sheet.update("id <= 2", Stage="Open")
    sheet.edit({"op": "view", "view": {"name": "Mine"}})
    jane.open(f"{sheet.path}?view=Mine&sort=Value&order=desc&column=Stage&test=is&value=Open").to_cell(1, VALUE)
    sheet.update("id = 1", Stage="Won")
    renames = [{"op": "rename", "column": name, "to": f"{name}s"} for name in ("Value", "Stage")]
    sheet.edit(*renames, {"op": "rename_view", "view": "Mine", "to": "Ours"})
    expect(jane.tab.locator("#views [aria-current]")).to_have_text("Ours")
    jane.type("999\n").settled()
    assert [each["Values"] for each in sheet.rows("id <= 2")] == ["999", "90"]
    assert jane.tab.url.endswith("?view=Ours&sort=Values&order=desc&column=Stages&test=is&value=Open")


def test_each_tab_keeps_its_own_unsaved_cells_until_it_is_closed(jane, sheet):
    jane.to_cell(1, VALUE).type("much\n").settled().to_cell(5, NAME).type("Begun")
    other = Worker(jane.tab.context.new_page()).open(sheet.path)
    other.to_cell(2, VALUE).type("1\n").settled().tab.wait_for_timeout(2000)
    expect(other.tab.locator("#problem")).to_be_hidden()
    jane.tab.reload()
    expect(jane.tab.locator(".typed.refused")).to_have_text(["much", "Begun"])
