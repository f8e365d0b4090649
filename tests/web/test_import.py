from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.tables.exchange import importing
from tests.support.site import JANE, OMAR
from tests.web.crm import MARKUP, make_sheet
from tests.web.person import Person

COLUMNS = [
    {"name": "Name", "type": "text"},
    {"name": "Stage", "type": "status", "options": ["Open", "Won"]},
    {"name": "Deal Value", "type": "currency"},
    {"name": "Due", "type": "date"},
    {"name": "Signed", "type": "checkbox"},
    {"name": "Done", "type": "progress"},
    {"name": "Task", "type": "text", "managed": True},
]


class Importer:
    def __init__(self, site):
        self.sheet = make_sheet(site, COLUMNS, rows=[])
        self.person = Person(site, JANE)

    def form(self):
        return self.person.open(self.sheet.path).follow("Import CSV")

    def send(self, content, options=None):
        content = content if isinstance(content, bytes) else content.encode()
        return self.form().press("Import", {"File": ("deals.csv", content)} | (options or {}))

    def values(self, *columns):
        return [list(row.values()) for row in self.sheet.rows(columns=list(columns))]


@pytest.fixture
def importer(site):
    return Importer(site)


def test_good_rows_land_and_bad_ones_come_back_with_their_line_and_reason(importer, site):
    page = importer.send(
        'name,Stage,deal_value\n"Two\nlines",open,5\n\nBeta,Wun,01234\nGamma,Won,1,extra\nDelta,Won,"1,200.50"\n'
    )
    assert page.texts("h1") == ["Imported 2 rows"] and "2 rows didn't fit" in page.text
    option, amount, ragged = page.texts("tbody tr")
    assert option == "5 Stage 'Wun' is not an option of this column. Did you mean 'Won'?"
    assert amount.startswith("5 Deal Value '01234' is not a valid currency")
    assert ragged.startswith("6 Line 6 has 4 cells")
    line = site.log[-1]
    assert (line["tool"], line["table"], line["rows"], line["wrote"]) == ("page.import", importer.sheet.id, 2, True)
    assert importer.values("Name", "Stage", "Deal Value") == [["Two\nlines", "Open", "5"], ["Delta", "Won", "1200.5"]]


def test_one_undo_reverses_a_whole_import(importer):
    page = importer.send("Name,Done\n" + "".join(f"Deal {number},1\n" for number in range(1500)))
    assert importer.values("count()") == [[1500]]
    page.press("Undo")
    assert importer.values("count()") == [[0]]


def test_a_file_as_a_german_spreadsheet_saves_it_gives_the_same_rows(importer):
    content = "\ufeffOur deals;;;;\r\n\r\nNAME;Deal Value;Due;Signed;Done\r\nAlpha;1.200,50;31.01.2025;WAHR;12,5 %\r\n"
    assert "The header is on line 3" in importer.send(content).text
    assert importer.values("Name", "Deal Value", "Due", "Signed", "Done") == [
        ["Alpha", "1200.5", "2025-01-31", True, 12.5]
    ]


def test_a_date_that_could_be_two_days_is_asked_about(importer):
    page = importer.send("Name,Due\nAlpha,03/04/2025\n")
    assert page.status == 400 and "Line 2, column 'Due'" in page.text and "“Dates: Day first”" in page.text
    page.press("Import", {"File": ("deals.csv", b"Name,Due\nAlpha,03/04/2025\n"), "Dates": "dmy"})
    assert importer.values("Due") == [["2025-04-03"]]


def test_a_point_is_no_decimal_mark_once_the_comma_was_chosen(importer):
    page = importer.send("Name;Deal Value\nAlpha;1.5\nBeta;1.500\n", {"Decimal mark": "comma"})
    assert page.texts("tbody th") == ["2"] and importer.values("Deal Value") == [["1500"]]


def test_read_only_columns_are_skipped_with_a_notice_and_an_unknown_one_is_named(importer):
    assert "'id', 'Task', 'created_at'" in importer.send("id,Name,Task,created_at\n77,Alpha,x,2025-01-01\n").text
    assert importer.values("id", "Name", "Task") == [[1, "Alpha", None]]
    page = importer.send("Name,Stagee,Due\nBeta,Won,\n")
    assert page.status == 400 and "no column 'Stagee'. Did you mean 'Stage'?" in page.text
    assert importer.values("count()") == [[1]]
    assert "'Stagee'" in importer.send("Name,Stagee,Due\nBeta,Won,\n", {"Leave out unknown columns": True}).text
    assert importer.values("Name") == [["Alpha"], ["Beta"]]


def test_a_form_sent_twice_imports_once_and_a_new_form_imports_again(importer):
    form = importer.form()
    request = form.filled("Import", {"File": ("deals.csv", b"Name,Stage\nAlpha,Won\nBeta,No\n")})
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(lambda _: importer.person.send(*request), range(4)))
    assert len({page.text for page in pages}) == 1 and "Imported 1 row" in pages[0].text
    assert importer.values("Name") == [["Alpha"]]
    form.press("Import", {"File": ("other.csv", b"Name,Stage\nGamma,Won\n")})
    importer.send("Name,Stage\nAlpha,Won\nBeta,No\n")
    assert importer.values("Name") == [["Alpha"], ["Gamma"], ["Alpha"]]


def test_a_file_with_no_good_row_leaves_no_entry_and_its_text_stays_text(importer):
    quoted = MARKUP.replace('"', '""')
    page = importer.send("Name,Stage\n" + f'Alpha,"{quoted}"\n' * 600)
    assert page.status == 400 and "first 500 of 600 faults: 600 in Stage" in page.text
    assert not page.html.main.select("img, script")
    assert "imported" not in importer.person.open("/activity").text


def test_what_is_past_a_limit_or_no_table_is_refused_by_name(importer, monkeypatch):
    monkeypatch.setattr(importing, "MOST_IMPORT_CELLS", 6)
    for content, reason in [
        ("Name,Stage\n" + "A,Won\n" * 4, "files of up to 3 rows"),
        ("Name\n" + "x" * 4 * 2**20, "over 4 MiB"),
        ("Name,Stage\nMüller,Won\n".encode("latin-1"), "Line 2 is not UTF-8"),
        (b"PK\x03\x04", "Excel workbook"),
        ("Name,Stage\n", "no rows"),
        ("Deal Value,deal_value\n1,2\n", "'Deal Value' twice"),
    ]:
        assert reason in importer.send(content).text
    assert "Imported 3 rows" in importer.send("Name,Stage\n" + "A,Won\n" * 3).text


def test_a_reader_can_neither_open_nor_send_the_form(importer, site):
    omar, path = Person(site, OMAR), f"{importer.sheet.path}/import"
    assert omar.open(path).status == 403
    csrf = omar.open("/").html.select_one("[name=csrf]")["value"]
    assert omar.send("post", path, {"csrf": [csrf], "file": [("a.csv", b"Name\nAlpha\n")]}).status == 403
    assert importer.values("count()") == [[0]]
