"""The pages as a person meets them, in Chromium."""

import time

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from tablegate.tables.storage import steps
from tablegate.tables.undo import rewinding
from tests.slow.conftest import sign_in
from tests.stack.moto_stack import listening
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import MARKUP, PACKAGES, make_sheet, make_sheet_of_every_type
from tests.web.person import Person


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_a_person_signs_in_amends_a_proposal_and_creates_its_packages_in_reverse(site, open_browser, scripts):
    assistant = site.assistant(JANE)
    address = assistant.run("db.propose", packages=PACKAGES)["url"]
    assert open_browser(site, OMAR).goto(address).status == 404
    tab = open_browser(site, java_script_enabled=scripts)
    tab.goto(address)
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    sign_in(tab, site, JANE)
    assert tab.url == address.replace(site.url, site.pages_url)

    def amend():
        tab.get_by_label("Name of Subject in Tickets").fill("Priority")
        tab.get_by_label("Type of Priority in Tickets").select_option("select")
        tab.get_by_label("Options of Priority in Tickets").fill("Low, High")
        tab.get_by_label("Options of Priority in Tickets").press("Enter")
        tab.get_by_label("Drop the table Macros").check()

    # Only a script can keep what was typed into one form while another is sent.
    if scripts:
        amend()
    button(tab, "Create").last.click()
    expect(tab.get_by_text("Created ✓")).to_have_count(1)
    if not scripts:
        amend()
    button(tab, "Create").click()
    expect(tab.get_by_role("alert")).to_contain_text("collides with the column 'Priority'")
    tab.get_by_label("Name of Subject in Tickets").fill("Topic")
    button(tab, "Create").click()
    tab.wait_for_url("**?created=0*")

    tab.goto(address)
    expect(tab.get_by_text("Created ✓")).to_have_count(2)
    tables = {each["name"]: each["table_session"] for each in assistant.call("nirvai_list_resources")["tables"]}
    assert tables.keys() == {"Tickets", "Articles", "Candidates"}
    columns = assistant.call("nirvai_describe", ref=tables["Tickets"])["columns"]
    assert [(each["name"], each["type"]) for each in columns[:2]] == [("Topic", "text"), ("Priority", "select")]


def test_ten_racing_submissions_make_one_copy(site, open_browser):
    assistant, tab = site.assistant(JANE), open_browser(site, JANE)
    tab.goto(assistant.run("db.propose", packages=PACKAGES)["url"])
    race = """form => Promise.all(Array.from({length: 10}, async () =>
        (await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))})).status))"""
    assert tab.locator("#package-0 > form").evaluate(race) == [200] * 10
    assert len(assistant.call("nirvai_list_resources")["tables"]) == 3


def test_a_write_shows_within_two_seconds_and_an_idle_page_never_queries_clickhouse(site, open_browser, monkeypatch):
    sheet, table, feed = make_sheet(site), open_browser(site, OMAR), open_browser(site, OMAR)
    table.goto(sheet.path)
    feed.goto("/activity")
    table.locator("#row-2 td").first.click()
    sheet.run("db.insert", records=[{"Name": "Just in"}])
    started = time.monotonic()
    table.get_by_text("Just in").wait_for(timeout=2000)
    button(feed, "1 new").wait_for(timeout=2000)
    assert time.monotonic() - started < 2
    expect(table.locator("#row-2 td").first).to_be_focused()

    table.wait_for_timeout(1500)
    engine, uses, polls = site.deployment.engine, [], []
    monkeypatch.setattr(site.deployment, "open_engine", lambda: uses.append(1) or engine)
    for tab in (table, feed):
        tab.on("request", lambda request: polls.append(request.url))
    table.wait_for_timeout(2500)
    assert (uses, set(polls)) == ([], {f"{site.pages_url}{sheet.path}/mark", f"{site.pages_url}/activity/mark"})


def test_the_feed_holds_still_and_a_second_click_never_reverses_an_undo(site, open_browser):
    sheet, tab = make_sheet(site), open_browser(site, JANE)
    sheet.update("id = 1", Stage="Lost")
    tab.goto("/activity")
    place = button(tab, "Undo").first.bounding_box()
    for name in "abc":
        sheet.update("id = 2", Name=name)
    button(tab, "3 new").wait_for()
    assert button(tab, "Undo").first.bounding_box() == place
    for pause in (0, 300, 1500):
        tab.wait_for_timeout(pause)
        tab.mouse.click(place["x"] + 5, place["y"] + 5)
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Undid")
    assert [(row["Name"], row["Stage"]) for row in sheet.rows()[:2]] == [("Alpha 100%", "Open"), ("c", "Won")]
    tab.goto("/activity")
    sheet.update("id = 2", Name="Waited")
    button(tab, "1 new").click()
    expect(tab.locator(".feed > li").first).to_contain_text("Waited")


def test_a_restore_in_steps_goes_on_by_itself(site, open_browser, monkeypatch):
    sheet, tab = make_sheet(site), open_browser(site, JANE)
    before, write = sheet.rows(), sheet.update("true", Stage="Lost")
    tab.goto(f"{write['activity_url'].replace(site.url, '')}/restore")
    monkeypatch.setattr(rewinding, "STEP_ROWS", 1)
    monkeypatch.setattr(steps, "SECONDS_FOR_A_STEP", 3600)
    button(tab, "Restore").click()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Restored the table")
    assert sheet.rows() == before


def test_a_live_record_never_loses_what_is_being_typed(site, open_browser):
    sheet, tab = make_sheet(site), open_browser(site, JANE)
    tab.goto(f"{sheet.path}/records/1")
    sheet.update("id = 1", Value="5")
    expect(tab.get_by_label("Value")).to_have_value("5")
    tab.get_by_label("Name").fill("Typed")
    tab.get_by_role("heading", name="History").click()
    sheet.update("id = 1", Stage="Lost")
    expect(tab.locator("#history")).to_contain_text("Lost")
    button(tab, "Save").click()
    expect(tab.get_by_role("status")).to_contain_text("Saved")
    assert sheet.rows(columns=["Name", "Stage", "Value"])[0] == {"Name": "Typed", "Stage": "Lost", "Value": "5"}


def test_an_untouched_form_writes_nothing_whatever_its_cells_hold(site, open_browser):
    (sheet, _), tab = make_sheet_of_every_type(site, "Acme"), open_browser(site, JANE)
    for text in ("\n two\r\nlines\r ", " a\x00\tb\u2028 "):
        sheet.update("id = 1", Acme=text)
        tab.goto(f"{sheet.path}/records/1")
        with tab.expect_navigation():
            button(tab, "Save").click()
    assert [line.get("wrote") for line in site.log if line["tool"] == "page.edit"] == [None, None]


def test_an_update_an_insert_and_a_dropped_column_are_each_undone_with_one_click(site, open_browser):
    sheet = make_sheet(site, rows=[{"Name": f"Deal {n}", "Stage": "Open", "Value": "2"} for n in range(1000)])
    admin, tab = site.assistant(ADMIN), open_browser(site, JANE)

    def undo(summary):
        tab.goto("/activity")
        button(tab.locator(".feed > li", has_text=summary), "Undo").click()
        expect(tab.get_by_role("heading", level=1)).to_contain_text("Undid")

    sheet.update("WHERE true", Stage="Lost")
    added = sheet.run("db.insert", records=[{"Name": "Slip"}, {"Name": "Taken up"}])["inserted_ids"]
    sheet.edit({"op": "drop", "column": "Value"})
    admin.run("db.update", table_session=sheet.id, condition=f"id IN (7, {added[1]})", values={"Stage": "Won"})

    undo("updated 1,000 rows")
    expect(tab.get_by_text("Record 7: Stage changed since.")).to_be_visible()
    undo("added 2 rows")
    undo("drop Value")
    assert sheet.rows("GROUP BY stage", ["stage", "count() AS n", "sum(value) AS total"]) == [
        {"stage": "Open", "n": 999, "total": "1998"},
        {"stage": "Won", "n": 2, "total": "2"},
    ]


def test_markup_stays_text_even_without_the_content_security_policy(site, open_browser):
    _, addresses = make_sheet_of_every_type(site, MARKUP)
    tab = open_browser(site, JANE, bypass_csp=True)
    for address in addresses:
        tab.goto(address)
        expect(tab.locator("main")).to_contain_text(MARKUP)
        assert tab.evaluate("window.ran") is None
        assert set(tab.evaluate("[...document.links].map(link => link.protocol)")) <= {"http:", "https:", "mailto:"}


def test_an_open_record_goes_when_it_is_archived_and_comes_back_with_what_was_typed(site, open_browser):
    sheet, reader, admin = make_sheet(site), open_browser(site, OMAR), open_browser(site, ADMIN)
    record, owner = f"{sheet.path}/records/1", Person(site, JANE)
    reader.goto(record), admin.goto(record)
    admin.get_by_label("Value").fill("77")
    for _ in range(2):
        owner.open(record).press("Archive")
        for tab in (reader, admin):
            expect(tab.get_by_role("heading", name="No longer available")).to_be_visible()
            assert "Alpha" not in tab.content()
        owner.open(record).press("Restore")
        for tab in (reader, admin):
            expect(tab.get_by_role("heading", name="Alpha 100%")).to_be_visible()
    expect(admin.get_by_label("Value")).to_have_value("77")
    sheet.update("id = 1", Name="Renamed")
    expect(reader.get_by_role("heading", name="Renamed")).to_be_visible()


def test_an_open_table_goes_when_its_space_is_made_private_and_comes_back_when_it_is_shared(site, open_browser):
    sheet, reader, owner = make_sheet(site), open_browser(site, OMAR), open_browser(site, JANE)
    reader.goto(sheet.path), owner.goto(sheet.path)
    owner.get_by_role("main").get_by_role("link", name="Sales").click()
    owner.get_by_role("button", name="Remove everyone").click()
    expect(reader.get_by_role("heading", name="No longer available")).to_be_visible()
    assert "Alpha" not in reader.content()
    owner.get_by_label("Who", exact=True).fill(OMAR)
    owner.get_by_label("Who", exact=True).press("Enter")
    expect(reader.get_by_text("Alpha 100%")).to_be_visible()


def test_an_archived_row_leaves_its_open_editor_and_its_writes_page(site, open_browser):
    sheet = make_sheet(site)
    written = sheet.run("db.update_rich", record_id=1, body="Secret plans")
    tabs = {
        open_browser(site, ADMIN): page
        for page in (f"{sheet.path}/records/1/body", f"/activity/{written['activity_id']}")
    }
    for tab, page in tabs.items():
        tab.goto(page)
        expect(tab.locator("main")).to_contain_text("Secret plans")
    Person(site, JANE).open(f"{sheet.path}/records/1").press("Archive")
    for tab in tabs:
        expect(tab.locator("main")).not_to_contain_text("Secret plans")


def test_another_local_server_is_not_sent_the_sign_in(site, open_browser):
    tab, cookies = open_browser(site, JANE), []
    with listening(lambda request: cookies.append(request.headers.get("cookie")) or Response("Hello")) as other:
        tab.goto(other), tab.goto(other.replace("127.0.0.1", "localhost"))
    assert set(cookies) == {None}
    tab.goto(f"{site.url}/settings")
    expect(tab.get_by_text(f"signed in as {JANE}")).to_be_visible()


def test_the_policy_stops_an_inline_script(site, browser):
    with browser.new_context() as context:
        tab = context.new_page()
        sign_in(tab, site, JANE)
        tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert tab.evaluate("window.ran") is None


def test_an_uploaded_page_is_downloaded_and_never_run(site, open_browser, tmp_path):
    sheet, tab, content = make_sheet(site), open_browser(site, JANE), b"<script>localStorage.ran = 1</script>"
    tab.goto(f"{sheet.path}/records/1")
    chooser = tab.get_by_label("A file of up to 50 MB")
    (tmp_path / "big.bin").write_bytes(bytes(50 * 2**20 + 1))
    chooser.set_input_files(tmp_path / "big.bin")
    assert "over 50 MB" in chooser.evaluate("input => input.validationMessage")
    chooser.set_input_files({"name": "größer.html", "mimeType": "text/html", "buffer": content})
    button(tab, "Upload").click()
    with tab.expect_download() as download:
        tab.locator("#files a").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("größer.html", content)
    assert tab.evaluate("localStorage.ran") is None


def test_a_form_without_its_csrf_token_is_refused(site, open_browser):
    sheet, tab = make_sheet(site), open_browser(site, JANE)
    tab.goto(f"{sheet.path}/records/1")
    tab.locator("#archiving [name=csrf]").evaluate("field => field.remove()")
    button(tab, "Archive").click()
    expect(tab.get_by_role("alert")).to_contain_text("another site")
    assert len(sheet.rows()) == 3


def test_what_was_typed_outlives_a_refusal_and_then_another_form(site, open_browser):
    sheet, tab = make_sheet(site), open_browser(site, JANE)
    tab.goto(f"{sheet.path}/records/1")
    tab.get_by_label("Name").fill("Typed")
    tab.get_by_label("Value").fill("lots")
    button(tab, "Save").click()
    expect(tab.get_by_role("alert")).to_contain_text("Nothing was saved")
    tab.locator("[type=file]").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"x"})
    button(tab, "Upload").click()
    expect(tab.locator("#files")).to_contain_text("a.txt")
    expect(tab.get_by_label("Name")).to_have_value("Typed")
