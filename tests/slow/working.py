"""Someone at work in a browser: by keyboard alone, on a slow line, while a colleague and an assistant write too."""

import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from playwright.sync_api import expect

from tests.support.site import ADMIN
from tests.web.person import Person

AXE = Path(__file__).parent / "node_modules" / "axe-core" / "axe.min.js"
DELAY_MS = 300
expect.set_options(timeout=10_000)


def faults_of(tab):
    tab.evaluate(AXE.read_text())
    violations = tab.evaluate("axe.run({preload: false}).then(result => result.violations)")
    faults = [f"{each['impact']} {each['id']}: {each['nodes'][0]['html'][:200]}" for each in violations]
    if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("the page is wider than the screen")
    return [f"{tab.url}: {fault}" for fault in faults]


class Worker:
    def __init__(self, tab):
        self.tab = tab
        tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.line = tab.context.new_cdp_session(tab)
        self.line.send("Network.enable")
        self.connect()

    def connect(self, offline=False):
        speeds = {"downloadThroughput": -1, "uploadThroughput": -1}
        self.line.send("Network.emulateNetworkConditions", {"offline": offline, "latency": DELAY_MS, **speeds})

    def open(self, address):
        self.tab.goto(address)
        return self

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
        return self

    def type(self, text):
        """A tab or a line break in it is that key."""
        for letter in text:
            self.press("Tab") if letter == "\t" else self.tab.keyboard.type(letter)
        return self

    def reach(self, label, role=None):
        """Presses Tab until the control with this name has the focus."""
        named = {"name": label, "exact": True}
        target = self.tab.get_by_role(role, **named) if role else self.tab.get_by_label(label, exact=True)
        return self._tab_to(target.first)

    def fill(self, label, text):
        return self.reach(label).press("Control+a", "Delete").type(text)

    def go(self, label, role="button"):
        """By a control that leads to another page."""
        self.reach(label, role)
        return self.send()

    def send(self, key="Enter"):
        with self.tab.expect_navigation():
            self.press(key)
        return self

    def unfold(self, label):
        return self._tab_to(self.tab.locator("summary", has_text=label)).press("Enter")

    def to_cell(self, row, column):
        """Row 0 is the headings, and column 0 the ids."""
        self._tab_to(self.tab.locator("#grid [tabindex='0']"))
        return self.press("Control+ArrowUp", "Home", *["ArrowDown"] * row, *["ArrowRight"] * column)

    def cell(self, record_id, column):
        return self.tab.locator(f"#row-{record_id} > *").nth(column)

    def paste(self, text):
        self.tab.evaluate("text => navigator.clipboard.writeText(text)", text)
        return self.press("Control+v")

    def settled(self):
        """Once the server's page has all that was typed and not refused."""
        expect(self.tab.locator("#saving")).to_be_empty()
        expect(self.tab.locator(".typed:not(.refused)")).to_have_count(0)
        return self

    def _tab_to(self, target):
        for _ in range(200):
            if target.evaluate("target => target === document.activeElement"):
                return self
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")


@contextmanager
def others_writing(site, sheet, record_id, column="Name"):
    """An assistant and a second person each change one record's cell and body over and over."""
    stop, faults, rounds, admin = threading.Event(), [], count(), Person(site, ADMIN)

    def write():
        try:
            while not stop.wait(0.4):
                sheet.update(f"id = {record_id}", **{column: f"Busy {(number := next(rounds))}"})
                editor = admin.open(f"{sheet.path}/records/{record_id}/body")
                assert editor.press("Save", {"Body, in Markdown": f"Note {number}"}).status == 200
        except Exception as fault:
            faults.append(fault)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not faults and next(rounds) > 0
