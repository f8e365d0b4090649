"""The page /query, without JavaScript."""

import csv
import io

import pytest
from python_calamine import CalamineWorkbook

from tablegate.queries import downloading
from tablegate.queries.addresses import query_address
from tests.queries.selling import Selling
from tests.queries.test_run_query import CONFIG
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct
from tests.web.person import Person


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


def rows_of(page):
    return [[cell.get_text() for cell in row.select("td")] for row in page.html.select("tbody tr")]


def left_of(page):
    return page.texts("[data-quota]")


def csv_of(page):
    return list(csv.reader(io.StringIO(page.press("Download as CSV").response.content.decode("utf-8-sig"))))


def test_the_address_holds_the_query_and_runs_it_as_whoever_opens_it(site):
    Selling(Direct(site.deployment))
    jane, omar = Person(site, JANE), Person(site, OMAR)
    blank = jane.open("/query")
    assert blank.texts(".sources summary .clip") == [
        "sales.companies",
        "sales.deals",
        "contacts",
        "bol_shipments",
        "trade",
        "unloaded",
    ]
    assert "close_date" in blank.texts(".sources dt")
    sql = "SELECT me() AS \"<b>\", '</script></noscript><i>', tags\nFROM sales.deals WHERE id = 1"
    page = blank.press("Run", {"SQL": sql})
    assert (page.response.request.method, page.response.url.params["sql"]) == ("GET", sql)
    assert rows_of(page) == [[JANE, "</script></noscript><i>", '["Hot"]']]
    assert not page.html.select("main b, main i")
    assert rows_of(omar.open(page.response.url))[0][0] == OMAR
    assert (site.log[-1]["tool"], site.log[-1]["member"], site.log[-1]["rows"]) == ("page.query", OMAR, 1)

    long = blank.press("Run", {"SQL": f"SELECT 7 -- {'é' * 2000}"})
    assert (long.response.url.query, rows_of(long)) == (b"", [["7"]])
    assert "too long for an address" in long.text
    for wrong, words in [
        ("\nSELECT * FROM salaries", "The names to write are listed under Sources."),
        ("SELECT id FROM bol_shipments LIMIT 3", "this dataset's rows come a page at a time"),
        ("SELECT 1 FROM bol_shipments, sales.deals", "can't be joined"),
        (" ", "this SQL is empty"),
        ("SELECT 1 --" + "x" * 17_000, "SQL exceeds 16 KiB"),
    ]:
        refused = blank.press("Run", {"SQL": wrong, "Name": "Typed"})
        assert (refused.status, words in refused.texts("[role=alert]")[0]) == (400, True), refused.text
        assert refused.filled("Run")[2]["sql"] == [wrong.replace("\n", "\r\n")]
        assert refused.filled("Run")[2]["name"] == ["Typed"]
    assert rows_of(blank.press("Run", {"SQL": "WITH bol_shipments AS (SELECT 5) SELECT * FROM bol_shipments"})) == [
        ["5"]
    ]


def test_a_metered_query_waits_for_a_click_and_each_row_is_charged_once(site):
    jane = Person(site, JANE)
    assert len(rows_of(jane.open("/").follow("bol_shipments"))) == 240
    waiting = jane.open("/").follow("contacts")
    assert (rows_of(waiting), left_of(waiting)) == ([], ["300"])
    assert "waits for you" in waiting.text
    form = waiting.filled("Run", {"SQL": "SELECT full_name FROM contacts ORDER BY id"})
    first, again = jane.send(*form), jane.send(*form)
    assert (len(rows_of(first)), left_of(first), rows_of(again), left_of(again)) == (100, ["200"], [], ["200"])
    second = first.press("Next rows")
    assert "Rows 101 to 200. More rows match." in second.text
    refused = second.press("Download as CSV")
    assert (refused.status, left_of(refused)) == (429, ["100"])
    few = refused.press("Run", {"SQL": "SELECT full_name FROM contacts ORDER BY id LIMIT 30"})
    assert csv_of(few)[1:] == rows_of(first)[:30]
    assert (site.log[-1]["tool"], site.log[-1]["rows"]) == ("page.query.export", 30)
    assert left_of(few.press("Download as CSV")) == ["40"]
    last = jane.open("/").follow("contacts").press("Run")
    assert (len(rows_of(last)), left_of(last)) == (40, ["0"])
    assert last.press("Run").status == 429


def test_a_row_filter_holds_on_the_page_and_in_a_download_also_on_a_view_with_a_join(make_site, engine):
    engine.write(
        """CREATE OR REPLACE VIEW tablegate.joined_owners AS SELECT a.owner AS owner, b.n AS n
           FROM (SELECT arrayJoin(['jane@example.com', 'omar@example.com']) AS owner) a CROSS JOIN (SELECT 1 AS n) b"""
    )
    declared = 'source = "joined_owners"\nrow_filter = "owner = {member}"\ncolumns = { owner = "String" }'
    site = make_site(f"[datasets.apart]\n{declared}\n[datasets.joinable]\njoinable = true\n{declared}")
    for name in ("joinable", "apart"):
        page = Person(site, OMAR).open("/").follow(name)
        assert rows_of(page) == csv_of(page)[1:] == [[OMAR]]
    assert site.deployment.without_prewhere


def test_a_download_has_every_row_with_its_type_and_no_formula(site, monkeypatch):
    jane = Person(site, JANE)
    values = """'=1+1' AS "=head", -5 AS n, toDecimal64('1.25', 2), toDate('2025-01-31'),
        toDateTime('2025-01-31 10:00:00'), toDateTime('2025-01-31 10:00:00', 'Asia/Tokyo'),
        [1, 2], (';=1+1', 1), [today()] = [], 9007199254740993, NULL, true"""
    page = jane.open(query_address(f"SELECT {values} FROM (SELECT arrayJoin(range(1500)))"))
    head, row, *rest = csv_of(page)
    assert (head[0], len(rest), len(rows_of(page))) == ("'=head", 1499, 500)
    assert row[:6] == ["'=1+1", "-5", "1.25", "2025-01-31", "2025-01-31T10:00:00Z", "2025-01-31 10:00:00"]
    assert row[6:] == ["[1,2]", '[";\'=1+1",1]', "0", "9007199254740993", "", "true"]
    book = CalamineWorkbook.from_filelike(io.BytesIO(page.press("Download as an Excel workbook").response.content))
    cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1]
    assert list(map(str, cells[:5])) == ["=1+1", "-5.0", "1.25", "2025-01-31", "2025-01-31 10:00:00"]
    assert cells[9:] == ["9007199254740993", "", True]
    early = jane.open(query_address("SELECT toDateTime64('1900-01-01 10:00:00', 3)"))
    book = CalamineWorkbook.from_filelike(io.BytesIO(early.press("Download as an Excel workbook").response.content))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1] == ["1900-01-01 10:00:00"]
    monkeypatch.setattr(downloading, "MOST_ROWS", 1499)
    assert "A download takes 1,499 rows" in page.press("Download as CSV").text
    assert site.deployment.state.query("exports") == []
