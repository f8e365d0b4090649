"""The page /query and a space's saved queries, in Chromium."""

import pytest
from playwright.sync_api import expect

from tablegate.queries.addresses import query_address
from tests.queries.selling import Selling
from tests.queries.test_run_query import CONFIG
from tests.slow.charts import charts_in, column_of, pressed
from tests.slow.test_pages_accessibility import faults_of
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct

BY_STAGE = "SELECT stage, sum(value) AS euros FROM sales.deals GROUP BY stage ORDER BY stage"
LONG = "Everything_that_the_northern_region_has_sold_since_the_beginning_of_the_last_financial_year"


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


@pytest.fixture
def selling(site):
    return Selling(Direct(site.deployment))


def test_a_query_is_written_run_switched_and_saved_by_keyboard(site, selling, open_browser):
    tab = open_browser(site, JANE)
    tab.get_by_role("link", name="Query").click()
    tab.get_by_label("Find a source").fill("close_d")
    tab.locator(".sources summary:visible").click()
    box = tab.get_by_label("SQL")
    box.fill("SELECT")
    tab.get_by_role("button", name="stage").click()
    tab.keyboard.type(", sum(value) AS euros FROM")
    tab.get_by_role("button", name="Write its name").click()
    tab.keyboard.type(" GROUP BY stage ORDER BY stage")
    tab.keyboard.press("Control+Enter")
    assert charts_in(tab)[0]["series"] == {"euros": [3000, 20, 107.5]}
    expect(box).to_have_value(BY_STAGE)
    tab.get_by_role("button", name="Line").press("Enter")
    expect(tab.get_by_role("button", name="Line")).to_be_focused()
    tab.reload()
    assert pressed(tab) == "Line"
    tab.get_by_text("Save in a space").click()
    tab.get_by_label("Name", exact=True).fill("By stage")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_have_text("By stage")
    tab.locator(".crumbs a").click()
    assert charts_in(tab)[0]["type"] == "line"


def test_a_metered_query_is_charged_for_clicks_alone(site, open_browser):
    tab = open_browser(site, JANE)
    tab.goto(query_address("SELECT full_name FROM contacts ORDER BY id LIMIT 110"))
    left = tab.locator("[data-quota]")
    expect(left).to_have_text("300")
    tab.get_by_role("button", name="Run").dblclick()
    expect(tab.locator("tbody tr")).to_have_count(100)
    tab.get_by_role("button", name="More rows").click()
    expect(left).to_have_text("190")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download as CSV").dblclick()
    assert len(download.value.path().read_text().splitlines()) == len(column_of(tab)) + 1 == 111
    expect(left).to_have_text("80")
    expect(tab.locator(".answer-status")).to_contain_text("80 rows left today")
    tab.reload()
    expect(left).to_have_text("80")
    assert ("sql=SELECT" in tab.url, column_of(tab)) == (True, [])


def test_a_refusal_of_more_rows_or_of_a_download_costs_nothing_and_keeps_the_result(site, open_browser):
    tab, sql = open_browser(site, JANE), "SELECT full_name FROM contacts"
    tab.goto(query_address(sql))
    tab.get_by_role("button", name="Run").click()
    expect(left := tab.locator("[data-quota]")).to_have_text("200")
    site.assistant().call("run_query", sql=sql, limit=120)
    tab.get_by_role("button", name="Download as CSV").click()
    expect(tab.get_by_role("alert")).to_contain_text("more rows than the 80 that are left")
    tab.get_by_role("button", name="More rows").click()
    expect(left).to_have_text("80")
    expect(tab.locator(".answer-status")).to_contain_text("too little quota is left")
    expect(tab.get_by_role("button", name="More rows")).to_be_hidden()
    assert len(column_of(tab)) == 100


def test_a_download_comes_from_a_file_store_on_another_origin(site, open_browser, monkeypatch):
    address = f"{site.url}/file.csv"
    assert not address.startswith(site.pages_url)
    monkeypatch.setattr(site.deployment.files, "origin", site.url)
    monkeypatch.setattr(site.deployment.files, "download_url", lambda *_: address)
    tab = open_browser(site, JANE)
    assert tab.goto(query_address("SELECT 1")).headers["content-security-policy"].endswith(f"'self' {site.url}")
    tab.route(address, lambda route: route.fulfill(body="1", headers={"content-disposition": "attachment"}))
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download as CSV").click()
    assert download.value.url == address


def test_a_space_runs_each_saved_query_as_its_viewer(site, selling, open_browser):
    selling.save(BY_STAGE, "By stage")
    selling.save("SELECT me() AS viewer", "Who")
    selling.save("SELECT count() AS people FROM contacts", "People")
    selling.save("SELECT sum(month) FROM sales.deals", "Broken")
    selling.deals.edit({"op": "drop", "column": "Month"})
    tab = open_browser(site, OMAR, viewport={"width": 1440, "height": 1200})
    tab.goto(f"/spaces/{selling.space}")
    assert charts_in(tab)[0]["axes"] == ["stage", "euros"]
    expect(tab.locator("article dd")).to_have_text([OMAR])
    expect(tab.get_by_role("alert")).to_contain_text("Its column 'Month' has been dropped.")
    assert not [line for line in site.log if "dataset" in line.get("sources", ())]
    tab.get_by_role("button", name="Run People").click()
    expect(tab.locator("article dd")).to_have_text(["240", OMAR])
    expect(tab.get_by_text("299 rows left today")).to_be_visible()
    light = charts_in(tab)[0]["colours"]
    tab.emulate_media(color_scheme="dark")
    tab.wait_for_function(
        "light => Chart.getChart(document.querySelector('canvas')).data.datasets[0].borderColor !== light", arg=light[0]
    )


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (360, "dark")])
def test_axe_finds_no_fault_and_nothing_overflows(site, selling, open_browser, width, scheme):
    selling.add(LONG, [{"name": LONG, "type": "text"}], (LONG,))
    saved = selling.save(BY_STAGE.replace("euros", LONG), LONG, description=LONG)
    selling.save(f"SELECT * FROM sales.{LONG}", "A grid")
    tab, faults = open_browser(site, JANE, viewport={"width": width, "height": 1600}, color_scheme=scheme), []
    for address in ("/query", query_address("SELECT 1 FROM contacts"), query_address(f"SELECT {LONG}"), saved.path):
        tab.goto(address)
        tab.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        faults += faults_of(tab)
    tab.get_by_label("Description").fill("Changed")
    tab.get_by_role("button", name="Save", exact=True).click()
    tab.get_by_text("Earlier versions").click()
    tab.locator("canvas").focus()
    faults += faults_of(tab)
    tab.goto(f"/spaces/{selling.space}")
    expect(tab.locator("article .answer")).to_have_count(2)
    faults += faults_of(tab)
    assert not faults, "\n".join(faults)


def test_the_grid_and_its_next_rows_need_no_script(site, open_browser):
    tab = open_browser(site, JANE, java_script_enabled=False)
    tab.goto("/query")
    tab.get_by_label("SQL").fill("SELECT arrayJoin(range(600)) AS n ORDER BY n")
    tab.get_by_role("button", name="Run").click()
    expect(tab.locator("tbody tr")).to_have_count(500)
    tab.get_by_role("button", name="Next rows").click()
    expect(tab.get_by_role("cell").first).to_have_text("500")
    tab.goto(query_address("SELECT arrayJoin(range(100001))"))
    with tab.context.expect_page() as opened:
        tab.get_by_role("button", name="Download as CSV").click()
    expect(opened.value.get_by_role("alert")).to_contain_text("A download takes 100,000 rows")
    expect(tab.locator("tbody tr")).to_have_count(500)
