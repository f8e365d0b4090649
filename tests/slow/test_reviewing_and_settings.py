"""Proposals, settings, databases and history in Chromium: by keyboard alone, on a phone, and under axe."""

import time

import pytest
from playwright.sync_api import expect

from tablegate.access.members import find_member
from tablegate.config import DEFAULT_CONFIG
from tablegate.stores.aws import aws_client
from tablegate.stores.control_plane import ControlPlane
from tests.slow.test_pages_accessibility import faults_of
from tests.support.aws import create_state_table
from tests.support.site import ADMIN, JANE
from tests.web.crm import PACKAGES, make_sheet
from tests.web.person import Person
from tests.web.test_proposals import built, propose, statuses

LONG = "maximiliane.schwarzenberger@laboratories.example.com"
PHONE = {"width": 375, "height": 740}
_BROKEN_WORDS = """() => {
    const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/[A-Za-z]+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            const isForEyes = !texts.currentNode.parentElement.closest("pre, code, .unseen");
            if (isForEyes && new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def tab_to(tab, target):
    for _ in range(120):
        tab.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")


def type_in(tab, label, text):
    tab_to(tab, tab.get_by_label(label, exact=True))
    tab.keyboard.type(text)


def press(tab, name):
    tab_to(tab, tab.get_by_role("button", name=name, exact=True))
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def slow_down(tab):
    network = tab.context.new_cdp_session(tab)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions)


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without"])
def test_a_proposal_is_declined_reopened_amended_and_created_by_keyboard(site, open_browser, scripts):
    assistant, address = propose(site)
    tab = open_browser(site, JANE, java_script_enabled=scripts)
    slow_down(tab)
    tab.goto(address)
    press(tab, "Decline all")
    assert statuses(assistant) == ["declined", "declined"]
    press(tab, "Reopen Support")
    type_in(tab, "Name of the space", "Helpdesk")
    type_in(tab, "Name of the table Tickets", "Cases")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Without it")).to_be_hidden()
    type_in(tab, "Drop Subject in Tickets", " ")
    expect(tab.get_by_text("Without it, this view is left out: Untitled")).to_be_visible()
    expect(tab.get_by_label("Currency of Priority in Tickets")).to_be_hidden()
    type_in(tab, "Type of Priority in Tickets", "Cur")
    type_in(tab, "Currency of Priority in Tickets", "chf")
    type_in(tab, "Minimum of Priority in Tickets", "one")
    press(tab, "Create")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    type_in(tab, "Minimum of Priority in Tickets", "1")
    press(tab, "Create")
    expect(tab.get_by_text("the view Untitled no longer fitted")).to_be_visible()
    cases = built(assistant)["Cases"]
    assert (cases["space"], cases["columns"][0]["currency"], cases["columns"][0]["min"]) == ("Helpdesk", "CHF", 1)
    assert statuses(assistant) == ["created", "declined"]


def test_a_double_click_on_decline_does_not_land_on_reopen(site, open_browser):
    assistant, tab = site.assistant(JANE), open_browser(site, JANE)
    tab.goto(assistant.run("db.propose", packages=PACKAGES[1:])["url"])
    with tab.expect_navigation():
        tab.get_by_role("button", name="Decline").click()
    box = tab.get_by_role("button", name="Reopen").bounding_box()
    tab.mouse.click(box["x"] + 20, box["y"] + 10)
    time.sleep(0.5)
    assert statuses(assistant) == ["declined"]
    with tab.expect_navigation():
        tab.get_by_role("button", name="Reopen").click()
    assert statuses(assistant) == ["open"]


def test_an_admin_on_a_phone_invites_and_limits_a_member_by_keyboard(make_site, dynamo_state, open_browser):
    site = make_site(state=dynamo_state)
    tab, quota = open_browser(site, ADMIN, viewport=PHONE), f"contacts_daily for {LONG}"
    slow_down(tab)
    tab.goto("/settings")
    type_in(tab, "Email", LONG)
    press(tab, "Add a member")
    expect(tab.locator("pre")).to_be_in_viewport()
    press(tab, f"New link for {LONG}")
    assert Person(site).sign_in(tab.locator("pre").inner_text()).path == "/"
    press(tab, f"New link for {LONG}")
    expect(tab.get_by_role("alert")).to_contain_text("has signed in before")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    type_in(tab, quota, "12")
    expect(tab.get_by_label(quota, exact=True)).to_be_in_viewport(ratio=1)
    press(tab, f"Set {quota}")
    expect(tab.get_by_text("may now read 12 rows")).to_be_in_viewport()
    assert find_member(dynamo_state, LONG).limits == {"contacts_daily": 12}
    press(tab, f"Clear {quota}")
    assert find_member(dynamo_state, LONG).limits == {}


@pytest.mark.parametrize(("width", "scheme"), [(1440, "dark"), (375, "light")])
def test_axe_finds_no_fault_and_no_word_is_broken(make_site, open_browser, aws_endpoint, width, scheme):
    table = create_state_table(aws_client("dynamodb", timeout=30, endpoint=aws_endpoint))
    container = f'{{ table_name = "{table}", partition_key_path = "/Device", ttl_seconds = 60 }}'
    config = f"{DEFAULT_CONFIG.read_text()}\n[databases.line]\ncontainers.readings = {container}"
    site = make_site(config, control_plane=ControlPlane(aws_endpoint))
    admin = Person(site, ADMIN).open("/settings").press("Add a member", {"Email": LONG})
    admin.press("Add a limit", {"Member": LONG, "Rows a day": "3"})
    sheet, assistant = make_sheet(site), site.assistant(ADMIN)
    values = {"Name": "Internationalisation of the documentation", "Value": "48000"}
    write = assistant.run("db.update", table_session=sheet.id, condition="id = 1", values=values)["activity_url"]
    proposal = assistant.run("db.propose", packages=[*PACKAGES, PACKAGES[0]])["url"]
    Person(site, ADMIN).open(proposal).press("Create", {"Drop Subject in Tickets": True}).press("Decline Hiring")
    tab = open_browser(site, ADMIN, viewport={"width": width, "height": 800}, color_scheme=scheme)
    faults = []

    def look():
        faults.extend([*faults_of(tab), *(f"{tab.url}: {word} is broken" for word in tab.evaluate(_BROKEN_WORDS))])

    for address in (f"/settings/members/remove?email={LONG}", "/databases/line", "/activity", write, proposal):
        assert tab.goto(address).status == 200
        look()
    tab.get_by_label("Type of Priority in Tickets").select_option("rating")
    tab.get_by_label("Maximum of Priority in Tickets").fill("9")
    tab.get_by_label("Drop Subject in Tickets").check()
    tab.get_by_role("button", name="Create").click()
    tab.get_by_role("alert").wait_for()
    look()
    tab.goto("/settings")
    for name in ("Make a token", f"New link for {LONG}", f"Clear bol_shipments_daily for {LONG}"):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name).click()
        look()
    assert not faults, "\n".join(faults)
