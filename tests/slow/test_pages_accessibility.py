"""Every kind of page under axe, wide and narrow, light and dark. Run `npm install` in this folder first."""

import pytest

from tablegate.config import DEFAULT_CONFIG
from tests.slow.working import faults_of
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import make_sheet_of_every_type

DATABASE = '[databases.line]\ncontainers.readings = { table_name = "line-readings", partition_key_path = "/Id" }'


@pytest.mark.parametrize(("width", "scheme"), [(1360, "light"), (360, "dark")])
def test_axe_finds_no_fault_and_nothing_overflows(make_site, open_browser, width, scheme):
    site = make_site(f"{DEFAULT_CONFIG.read_text()}\n{DATABASE}")
    sheet, addresses = make_sheet_of_every_type(site, "Quarterly figures for the whole of the northern region")
    record = f"{sheet.path}/records/1"
    screen = {"viewport": {"width": width, "height": 800}, "color_scheme": scheme}
    faults = []
    for email, visits in {
        None: ["/login"],
        OMAR: [record, "/nowhere"],
        ADMIN: ["/settings", f"/settings/members/remove?email={OMAR}", "/databases/line"],
        JANE: [
            *addresses,
            f"{sheet.path}/archive?ids=1",
            f"{sheet.path}?archived=1",
            f"{sheet.path}/records/new",
            f"{record}/body",
            record,
        ],
    }.items():
        tab = open_browser(site, email, **screen)
        for address in visits:
            assert tab.goto(address).status == (404 if address == "/nowhere" else 200)
            faults += faults_of(tab)

    for rating, outcome in (("9", "alert"), ("4", "status")):
        tab.get_by_label("rating").fill(rating)
        tab.get_by_role("button", name="Save").click()
        tab.get_by_role(outcome).wait_for()
        faults += faults_of(tab)
    tab.goto(f"{sheet.path}?column=rating&test=is&value=4&sort=rating")
    for menu in tab.locator("summary").all():
        menu.press("Enter")
        faults += faults_of(tab)
    tab.goto(sheet.path)
    for place in (sheet.path, tab.locator("main a[href^='/spaces/']").get_attribute("href")):
        tab.goto(f"{place}/import")
        faults += faults_of(tab)
        content = "number;date;select;tags\n1,5;31.01.2025;Müller;a, b\nx;;;\n".encode("cp1252")
        tab.get_by_label("A file of").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
        tab.get_by_role("button", name="Preview").click()
        tab.get_by_role("heading", name="Columns").wait_for()
        faults += faults_of(tab)
    assert not faults, "\n".join(faults)
