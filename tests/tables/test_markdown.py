"""A body's cost is counted, not timed: the parser gives up once it has spent its budget."""

import pytest

from tablegate.tables.rows.markdown import Markdown, media_in
from tests.support.site import OMAR
from tests.web.crm import make_sheet
from tests.web.person import Person

COSTLY = {
    "cells that aren't written": ("|a" * 200 + "|\n" + "|-" * 200 + "|\n" + "x\n" * 320 + "\n") * 181,
    "open images": "![" * 131_000,
    "open links": "[" * 262_000,
    "a long address used often": f"[a]: /{'x' * 60_000}\n\n" + "[a] " * 5000,
}
SECTION = "## Call notes\n\nThey will *renew* if the [price](https://example.com/a) holds.\n\n- One\n- `Two`\n\n"
TABLE = "| Item | Price | Note |\n|---|--:|---|\n" + "| A bolt of steel | 12.50 | In stock since Monday |\n" * 5000


@pytest.mark.parametrize("body", COSTLY.values(), ids=COSTLY)
def test_a_costly_body_is_stored_whole_and_shown_as_written(site, body):
    sheet = make_sheet(site)
    sheet.run("db.update_rich", record_id=1, body=body)
    assert sheet.run("db.get_rich", record_id=1)["body"] == body
    page = Person(site, OMAR).open(f"{sheet.path}/records/1")
    assert page.html.select_one("#body pre").get_text() == body
    assert len(page.response.text) < 2 * len(body) + 20_000


@pytest.mark.parametrize(
    ("body", "tag"), [(SECTION * (2**18 // len(SECTION)), "h2"), (TABLE, "table")], ids=["notes", "a table"]
)
def test_the_longest_ordinary_body_is_within_the_budget(body, tag):
    assert Markdown("js-default").tokens(body)[0].tag == tag


def test_a_body_past_the_budget_still_has_its_media():
    media = "![plan](<a b.png>) [terms](/tables/t/files/terms%20(2).pdf) [site](https://example.com)\n\n[r]: r.pdf\n\n"
    urls = [each["url"] for each in media_in(media + COSTLY["open images"])]
    assert urls == ["a b.png", "/tables/t/files/terms (2).pdf", "r.pdf"]
