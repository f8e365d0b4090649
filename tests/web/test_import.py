import csv
import datetime as dt
import io
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from tablegate.reading.workbooks import sheets as workbooks
from tablegate.tables.exchange import keeping
from tablegate.tables.exchange import sheet as sheets
from tablegate_functions.web import visit
from tests.support.files import INPUTS, workbook
from tests.support.site import JANE, OMAR
from tests.support.workbooks import xls, xlsb
from tests.web.crm import MARKUP, make_sheet
from tests.web.person import Person

FILE = "A file of up to 50 MB"
COLUMNS = [
    {"name": "Name", "type": "text"},
    {"name": "Stage", "type": "status", "options": ["Open", "Won"]},
    {"name": "Deal Value", "type": "currency"},
    {"name": "Due", "type": "date"},
    {"name": "Signed", "type": "checkbox"},
    {"name": "Done", "type": "progress"},
    {"name": "Task", "type": "text", "managed": True},
]
EUROPEAN = [
    {"name": "Name", "type": "text"},
    {"name": "Betrag", "type": "currency", "currency": "EUR"},
    {"name": "Datum", "type": "date"},
    {"name": "Bezahlt", "type": "checkbox"},
    {"name": "Status", "type": "status", "options": ["Offen", "Bezahlt"]},
    {"name": "Mail", "type": "email"},
]
GOOD = [["Müller GmbH", "1200.5", "2025-01-31"], ["Schmidt; Söhne", "99.9", "2025-04-03"]]
GOOD += [["Café Zoë", "-15", "2024-12-15"]]
UPDATE = "Update the preview"


class Importer:
    def __init__(self, site, columns=COLUMNS, rows=()):
        self.sheet = make_sheet(site, columns, rows=list(rows))
        self.person = Person(site, JANE)

    def preview(self, content, choices=None, name="deals.csv"):
        content = content if isinstance(content, bytes) else content.encode()
        page = self.person.open(f"{self.sheet.path}/import").press("Preview", {FILE: (name, content)})
        return page.press(UPDATE, choices) if choices else page

    def send(self, content, choices=None):
        return self.preview(content, choices).press("Import")

    def values(self, *columns):
        return [list(row.values()) for row in self.sheet.rows(columns=list(columns))]


@pytest.fixture
def importer(site):
    return Importer(site)


def test_the_preview_shows_what_will_be_stored_and_the_bad_rows_can_be_mended_and_sent_again(importer, site):
    content = 'name,Stage,deal_value\n"Two\nlines",open,5\n\n=Beta,Wun,-7\nGamma,Won,1,extra\nDelta,Won,"1,200.50"\n'
    preview = importer.preview(content)
    assert preview.texts("#stored tbody tr") == ["New Two lines Open 5.00", "New Delta Won 1,200.50"]
    assert preview.texts("#outcome") == ["2 rows to add, 2 that can't be imported."]
    assert importer.values("count()") == [[0]]
    page = preview.press("Import")
    assert page.texts("h1") == ["Imported 2 rows"]
    assert page.texts("tbody tr") == [
        "5 Stage 'Wun' is not an option of this column. Did you mean 'Won'?",
        "6 Line 6 has 4 cells, and the header has 3.",
    ]
    line = site.log[-1]
    assert (line["tool"], line["table"], line["rows"], line["wrote"]) == ("page.import", importer.sheet.id, 2, True)
    bad = page.follow("Download the bad rows").response.content.decode("utf-8-sig")
    assert importer.preview(bad).press("Download the bad rows").response.text.count('"Gamma","Won","1","extra"') == 1
    assert [row[1] for row in csv.reader(io.StringIO(bad))] == ["name", "'=Beta", "Gamma"]
    importer.send(bad.replace('"Wun"', "Won").replace(',"extra"', ""))
    assert importer.values("Name", "Deal Value") == [
        ["Two\nlines", "5"],
        ["Delta", "1200.5"],
        ["=Beta", "-7"],
        ["Gamma", "1"],
    ]


def test_good_cells_of_a_bad_row_mean_the_same_when_it_is_sent_again(importer):
    rows = [f"a;Won;{n},5;{n + 13}/01/2025" for n in range(15)]
    rows += ["b;Wun;1.200;03/04/2025", "c;Won;1.5;01/13/2025", "d;Won;2.5;01/14/2025"]
    bad = importer.send("\n".join(["Name;Stage;Deal Value;Due", *rows])).follow("Download the bad rows").response.text
    importer.send(bad.replace('"Wun"', "Won"))
    assert importer.values("Name", "Deal Value", "Due")[15] == ["b", "1200", "2025-04-03"]


def test_a_line_of_json_changes_only_its_own_keys_and_its_lists_are_options(site):
    tags = {"name": "Tags", "type": "multi_select", "options": ["x", "y"]}
    importer = Importer(site, [*COLUMNS, tags], [{"Name": "a", "Done": 1}, {"Name": "b", "Stage": "Won"}])
    content = '{"Name": "a", "Tags": ["x", "y"]}\n{"Name": "b", "Done": 2, "Tags": []}'
    importer.send(content, {"What to do": "update", "Match on": "Name"})
    assert importer.values("Stage", "Done", "Tags") == [[None, 1, ["x", "y"]], ["Won", 2, None]]


def test_a_workbooks_currency_counts_and_a_formula_without_a_value_stops_it(site):
    importer = Importer(site, EUROPEAN)
    rows = [["Name", "Betrag"], ["a", (5, "#,##0.00 [$€-407]")], ["b", (6, '"£"0.00')], ["c", (7, "[$$-409]0")]]
    assert importer.send(workbook(Data=rows)).texts("tbody th") == ["3", "4"]
    assert importer.values("Betrag") == [["5"]]
    book, bare = ZipFile(io.BytesIO(workbook(Data=[["Name", "Betrag"], ["a", 7]]))), io.BytesIO()
    with ZipFile(bare, "w") as changed:
        for name in book.namelist():
            changed.writestr(name, book.read(name).replace(b"<v>7</v>", b"<f>3+4</f><v></v>"))
    assert "formula in B2 has never been calculated" in importer.preview(bare.getvalue()).text


def test_a_row_that_came_after_the_preview_is_not_overwritten_unseen(importer):
    preview = importer.preview("Name,Done\na,1\n", {"What to do": "update", "Match on": "Name"})
    importer.sheet.run("db.insert", records=[{"Name": "a", "Done": 99}])
    again = preview.press("Import")
    assert "More rows would change" in again.text and importer.values("Done") == [[99]]
    again.press("Import")
    assert importer.values("Done") == [[1]]


def test_one_undo_reverses_a_whole_import(importer):
    page = importer.send("Name,Done\n" + "".join(f"Deal {number},1\n" for number in range(1500)))
    assert importer.values("count()") == [[1500]]
    page.press("Undo")
    assert importer.values("count()") == [[0]]


@pytest.mark.parametrize(
    ("name", "stored", "bad_lines"),
    [
        ("one-point-amount.csv", GOOD, ["5"]),
        ("one-bad-date.csv", GOOD, ["5"]),
        ("first-row-bad.csv", GOOD, ["2"]),
        ("stray-quote.csv", GOOD, ["5"]),
        ("windows1252.csv", GOOD, ["3", "5", "6", "6", "7"]),
        (
            "euro-sign-short-year.csv",
            [["A", "1200.5", "2025-01-31"], ["B", "99.9", "2025-01-31"], ["C", "1", "2025-01-31"]],
            [],
        ),
        (
            "bad-date-flips-column.csv",
            [[f"Miete {name}", "800", f"2025-0{n}-01"] for n, name in enumerate(["Februar", "März", "April"], 2)],
            ["5"],
        ),
    ],
)
def test_one_odd_value_is_a_bad_row_and_never_the_verdict(site, name, stored, bad_lines):
    importer = Importer(site, EUROPEAN)
    assert importer.send((INPUTS / name).read_bytes()).texts("tbody th") == bad_lines
    assert importer.values("Name", "Betrag", "Datum") == stored


def test_thin_evidence_is_a_question_for_that_column(site):
    importer = Importer(site, EUROPEAN)
    preview = importer.preview((INPUTS / "bad-amount-flips-column.csv").read_bytes())
    assert "'1.200' could be 1.200 or 1200" in preview.text and not preview.buttons("Import")
    assert preview.press(UPDATE, {"How Betrag is read": "comma"}).press("Import").texts("tbody th") == ["5"]
    assert importer.values("Betrag") == [["1200"], ["25000"], ["950"]]


def test_other_languages_signs_and_programs_are_read_and_a_foreign_currency_is_not(site):
    importer = Importer(site, EUROPEAN)
    rows = ["a,0.10000000000000001,2024-03-14T00:00:00.000Z,VERO", "b,€5,14.03.85,waar", "c,n/a,,sí", "d,$5,,no"]
    preview = importer.preview("\n".join(["Name,Betrag,Datum,Bezahlt", *rows, "e,1,2024-03-14T09:00:00Z,no"]))
    assert "years of two digits, taken for 19" in preview.text and "'n/a', taken for an empty cell" in preview.text
    assert preview.press("Import").texts("tbody th") == ["5", "6"]
    assert importer.values("Betrag", "Datum", "Bezahlt") == [
        ["0.1", "2024-03-14", True],
        ["5", "1985-03-14", True],
        [None, None, True],
    ]


def test_the_preview_offers_an_encoding_with_a_cell_that_depends_on_it(importer):
    preview = importer.preview("Name,Stage\nŁódź,Won\n".encode("cp1250"))
    assert {"£ódŸ (Western European)", "Łódź (Central European)"} <= set(preview.texts("[name=encoding] option"))
    preview.press(UPDATE, {"Encoding": "cp1250"}).press("Import")
    assert importer.values("Name") == [["Łódź"]]


@pytest.mark.parametrize("write", [xls, xlsb])
def test_a_binary_workbook_keeps_its_percentages_and_codes(importer, write):
    importer.send(write(Data=[["Name", "Done"], [(123, "00000"), (0.15, "0%")], ["b", 0.5]]))
    assert importer.values("Name", "Done") == [["00123", 15], ["b", 0.5]]


def test_a_workbook_is_read_from_the_chosen_sheet_as_its_cells_show(importer):
    header = ["Name", "Deal Value", "Due", "Signed", "Done"]
    rows = [[(1234, "00000"), 1.234, dt.date(2025, 4, 3), True, (0.125, "0%")], ["'=x", "1.234,5", "3 Apr 2025"]]
    preview = importer.preview(workbook(Old=[header, ["Old"]], New=[header, *rows]), name="deals.xlsx")
    assert "several sheets" in preview.text
    assert "Read from the sheet 'New'" in importer.preview(workbook(Notes=[["Hello"]], New=[header, *rows])).text
    preview.press(UPDATE, {"Sheet": "New"}).press("Import")
    assert importer.values(*header) == [
        ["01234", "1.234", "2025-04-03", True, 12.5],
        ["'=x", "1234.5", "2025-04-03", False, None],
    ]


def test_columns_can_be_sent_elsewhere_and_unknown_options_added(importer):
    preview = importer.preview("id,Name,Task,Stagee\n77,Alpha,x,Lost\n78,Beta,y,lost\n")
    assert "no such column. Did you mean 'Stage'?" in preview.text
    preview = preview.press(UPDATE, {"Where Stagee goes": "Stage"})
    assert "Stage: Lost." in preview.text and not preview.buttons("Import")
    preview = preview.press(UPDATE, {"Add the new options": True})
    assert [preview.press("Import").texts("h1") for _ in "ab"] == [["Imported 2 rows"]] * 2
    assert importer.values("id", "Name", "Task", "Stage") == [[1, "Alpha", None, "Lost"], [2, "Beta", None, "Lost"]]


@pytest.mark.parametrize(
    ("mode", "first"), [("update", ["Won", None, 5]), ("fill", ["Open", "1", 5]), ("skip", ["Open", "1", None])]
)
@pytest.mark.parametrize("key", ["Name", "id"])
def test_rows_that_match_on_a_key_are_updated_filled_or_skipped(site, mode, first, key):
    importer = Importer(site, rows=[{"Name": "Alpha", "Stage": "Open", "Deal Value": 1}])
    content = "id,Name,Stage,Deal Value,Done\n1,Alpha,Won,,5\n,Beta,Won,2,\n1,alpha,Won,3,\n"
    page = importer.send(content, {"What to do": mode, "Match on": key})
    assert page.texts("tbody th") == ["4"] and "Line 2 has the same" in page.text
    assert importer.values("Stage", "Deal Value", "Done") == [first, ["Won", "2", None]]


def test_nothing_is_imported_under_choices_or_columns_that_no_preview_showed(importer):
    preview = importer.preview("Name,Due\nAlpha,03.04.2025\n")
    changed = preview.press("Import", {"How Due is read": "mdy"})
    assert "nothing was imported" in changed.text and "2025-03-04" in changed.text
    importer.sheet.run("db.edit", changes=[{"op": "add", "column": {"name": "More", "type": "text"}}], dry_run=False)
    again = changed.press("Import")
    assert "nothing was imported" in again.text
    again.press("Import")
    assert importer.values("Due") == [["2025-03-04"]]


def test_a_file_lands_twice_only_when_that_is_meant(importer):
    content = "Name,Stage\nAlpha,Won\nBeta,No\n"
    request = importer.preview(content).filled("Import")
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(lambda _: importer.person.send(*request), range(4)))
    assert all("Imported 1 row" in page.text for page in pages)
    stopped = importer.send(content)
    assert "imported already" in stopped.text and importer.values("count()") == [[1]]
    stopped.press("Import", {"Add its rows once more": True}).press("Undo")
    importer.send(content)
    assert importer.values("id") == [[1], [3]]


def test_a_file_with_no_good_row_cannot_be_imported_and_its_text_stays_text(importer):
    quoted = MARKUP.replace('"', '""')
    page = importer.preview(f'Name,Stage,"{quoted}"\n' + f'Alpha,"{quoted}","{quoted}"\n' * 600, name="<img src=x>")
    assert "first 500 of 600 faults: 600 in Stage" in page.text
    assert not page.html.main.select("img, script") and not page.buttons("Import")


def test_what_is_past_a_limit_or_no_table_is_refused_by_name(importer, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_IMPORT_CELLS", 6)
    monkeypatch.setattr(visit, "MOST_FILE_BYTES", 10_000)
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 30_000)
    for content, reason in [
        ("Name,Stage\n" + "A,Won\n" * 4, "files of up to 3 rows"),
        ("Name\n" + "x" * 10_000, "over 50 MB"),
        (workbook(Data=[["Name"], ["x" * 30_000]]), "unpacks to more than"),
        (b"PK\x03\x04", "no workbook"),
        ("Name,Stage\n", "no rows"),
        ("Deal Value,deal_value\n1,2\n", "columns go to 'Deal Value'"),
    ]:
        assert reason in importer.preview(content).text
    assert "Imported 3 rows" in importer.send("Name,Stage\n" + "A,Won\n" * 3).text


def test_an_upload_is_its_senders_alone_and_goes_when_it_expires(importer, site, monkeypatch):
    preview = importer.preview("Name,Stage\nAlpha,Won\n")
    omar = Person(site, OMAR)
    assert [omar.open(path).status for path in (f"{importer.sheet.path}/import", preview.path)] == [403, 403]
    assert "no longer here" in Person(site, "admin@example.com").open(preview.path).text
    [key] = keeping.kept_for(site.deployment, importer.sheet.id)
    monkeypatch.setitem(keeping.KEPT_SECONDS, "imports", 0)
    time.sleep(0.01)
    assert "no longer here" in preview.press("Import").text
    keeping.discard_expired(site.deployment)
    with pytest.raises(Exception, match="no longer stored"):
        site.deployment.files.open(key)


def test_a_new_table_is_suggested_from_a_file_and_can_be_changed_before_it_is_made(importer):
    lines = [
        f"{n};Kunde {n};0{n}123;1.20{n},50 €;{n + 12}.01.2025;{'WAHR' if n % 2 else 'FALSCH'};{'AB'[n % 2]};a{n}@b.de"
        for n in range(9)
    ]
    content = "\n".join(["id;Name;PLZ;Betrag;Datum;Bezahlt;Status;Mail", *lines, "9;Kaputt;1;offen;;;A;"]).encode()
    form = importer.person.open(importer.sheet.path).follow("Sales").follow("New table from a file")
    preview = form.press("Preview", {FILE: ("neue_kunden.csv", content)})
    types = ["number", "text", "text", "currency", "date", "checkbox", "status", "email"]
    assert preview.texts("#mapping option[selected]") == types
    changes = {"Type of id": "", "Name of PLZ": "Zip", "Options of Status, one a line": "A\nB\nC"}
    preview = preview.press(UPDATE, changes)
    polish = form.press("Preview", {FILE: ("a.csv", ("City\n" + "Łódź\nKraków\n" * 3).encode("cp1250"))})
    assert polish.press(UPDATE, {"Encoding": "cp1250"}).texts("textarea") == ["Łódź Kraków"]
    pages = [preview.press("Create and import") for _ in range(2)]
    assert [page.texts("h1") for page in pages] == [["Imported 9 rows"]] * 2
    table = pages[0].follow("Open the table")
    assert table.path == pages[1].follow("neue kunden").path and "neue kunden" in table.text
    row = importer.sheet.assistant.run("db.select", table_session=table.path.rpartition("/")[2])["rows"][1]
    assert list(row.values()) == [2, "Kunde 1", "01123", "1201.5", "2025-01-13", True, "B", "a1@b.de"]
