import csv
import io
import re
import tracemalloc

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablegate.deployment import Once
from tablegate.errors import Refusal
from tablegate.reading.hints import Hints
from tablegate.stores.aws import aws_client
from tablegate.stores.clickhouse import Engine
from tablegate.stores.state import Key, Put
from tablegate.tables.exchange import exporting, keeping, workbooks
from tablegate.tables.exchange.formulas import guarded, unguarded
from tablegate.tables.exchange.sheet import open_sheet
from tablegate.tables.exchange.uploads import Upload
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.browsing import Asked, selection_of
from tablegate.tables.upkeep.installing import ROWS
from tablegate_functions.environment import bucket_files
from tests.support.clickhouse_front import ClickHouseFront
from tests.support.site import JANE, OMAR, call_as
from tests.web.crm import make_sheet, make_sheet_of_every_type
from tests.web.person import Person

TEXTS = [
    *("=1+1", "+1", "-x", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "a;=1+1;", "a\n=1+1", "x;-2+cmd|'a'!A0"),
    *("'tis", "'=1", "''", "  padded  ", " ", "two\nlines", "cr\r\nlf\r", 'a "b", c', "- one\n- two", "007", "\\N"),
]
NUMBERS = [-5, -0.5, 1.234, -12.345, 1e20, 1.2345678901234567e19, 1.5e-7, 2**53, 0, 123456.789]
FORMULA = re.compile(r"\s*[-+=@＝]|[\t\r]")


def download(person, address):
    response = person.http.get(address)
    assert response.status_code == 200, response.text
    return response.content


def parsed(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def fill(site, sheet, count):
    """Straight into the engine, which is many times quicker than a hundred inserts."""
    site.deployment.engine.write(
        f"""INSERT INTO {ROWS} (table_id, id, version, edits, texts) SELECT '{sheet.id}', number + 1, 1, 1,
            map(2, concat('Deal ', toString(number + 1), ' ', hex(SHA256(toString(number))))) FROM numbers({count})"""
    )


def export_now(site, sheet):
    table = open_table(call_as(site.deployment), sheet.id)
    return exporting.export_rows(call_as(site.deployment), table, selection_of(table, Asked()))


def imported(person, sheet, content):
    return (
        person.open(f"{sheet.path}/import").press("Preview", {"A file of up to 50 MB": ("a", content)}).press("Import")
    )


@pytest.mark.parametrize("ending", ["", ".xlsx"])
def test_empty_rows_and_a_tables_links_to_itself_come_back_and_a_stale_label_is_a_bad_row(site, ending):
    def make(rows):
        sheet = make_sheet(site, [{"name": "Name", "type": "text"}], rows=rows)
        boss = {"name": "Boss", "type": "relation", "table_session": sheet.id}
        view = {"name": "Bare", "columns": ["Name", "Boss"]}
        sheet.run("db.edit", changes=[{"op": "add", "column": boss}, {"op": "view", "view": view}], dry_run=False)
        return sheet

    sheet, copy, jane = make([{"Name": "Twin"}, {}, {"Name": "Twin"}]), make([{"Name": "Old"}]), Person(site, JANE)
    sheet.run("db.update", records=[{"id": 1, "values": {"Boss": 3}}, {"id": 3, "values": {"Boss": 2}}])
    imported(jane, copy, jane.http.get(f"{sheet.path}/export{ending}?view=Bare").content)
    assert [row["Boss"] and row["Boss"]["record_id"] for row in copy.rows()] == [None, 4, None, 3]
    page = imported(jane, copy, b"Name,Boss,Boss label\nA,1,Old\nB,1,Twin\nC,99,old\nD,,Old\n")
    assert page.texts("tbody tr")[0].startswith("3 Boss Record 1 is 'Old', not 'Twin'.")
    assert [row["Boss"]["record_id"] for row in copy.rows()[4:]] == [1, 1, 1]


@pytest.mark.parametrize("ending", ["", ".xlsx"])
def test_an_export_holds_no_formula_and_imports_into_an_empty_copy_unchanged(site, ending):
    name = '=HYPERLINK("x")'
    sheet, _ = make_sheet_of_every_type(site, name)
    records = [{name: text} for text in TEXTS] + [{"number": number} for number in NUMBERS]
    records += [{name: "<r><t>x</t></r>"}, {name: "_x0041_"}]
    records += [{"currency": "-1.234"}, {"phone": "+1 555 0100"}, {"checkbox": True}, {"select": "a, b"}, {name: None}]
    assert not sheet.run("db.insert", records=records)["row_errors"]
    jane = Person(site, JANE)
    content = download(jane, f"{sheet.path}/export")
    for row in parsed(content):
        for cell in row:
            assert not FORMULA.match(cell) or re.fullmatch(r"-[0-9.]+", cell)
    for row in csv.reader(io.StringIO(content.decode(), newline=""), delimiter=";"):
        assert not any(cell.startswith(("=", "-2+")) for cell in row)

    columns = [column.stored() for column in open_table(call_as(site.deployment), sheet.id).structure.columns]
    copy = make_sheet(site, [{k: v for k, v in each.items() if k not in ("id", "slot")} for each in columns], rows=[])
    page = imported(jane, copy, jane.http.get(f"{sheet.path}/export{ending}").content)
    assert page.texts("h1") == [f"Imported {len(records) + 1} rows"]
    assert copy.rows() == sheet.rows()


@settings(max_examples=300)
@given(st.text("='+-@;\n\r\t \"(a1", max_size=8))
def test_guarding_any_text_can_be_reversed(text):
    assert unguarded(guarded(text)) == text and not FORMULA.match(guarded(text))


def test_the_export_link_gives_what_the_page_shows_and_is_logged(site):
    views = [
        {"name": "Dated", "condition": "WHERE due IS NOT NULL", "columns": ["name", "value"]},
        {
            "name": "Sums",
            "condition": "GROUP BY signed ORDER BY signed LIMIT 2",
            "columns": ["signed", "-sum(value) AS x"],
        },
    ]
    sheet, omar = make_sheet(site, views=views), Person(site, OMAR)
    link = omar.open(f"{sheet.path}?view=Dated&sort=Value").html.select_one("a[href*='/export']")["href"]
    response = omar.http.get(link)
    assert parsed(response.content) == [["Name", "Value", "id"], ["Beta's", "90", "2"], ["Alpha 100%", "1200.5", "1"]]
    assert response.headers["content-disposition"].endswith("Deals%20-%20Dated.csv")
    line = site.log[-1]
    assert (line["tool"], line["member"], line["table"], line["rows"]) == ("page.export", OMAR, sheet.id, 2)
    assert sorted(line["columns"]) == ["Due", "Name", "Value", "id"]
    assert omar.http.get(link, headers={"accept-encoding": "identity"}).content == response.content
    sums = parsed(download(omar, f"{sheet.path}/export?view=Sums"))
    assert sums == [["Signed", "x"], ["false", "-90"], ["true", "-1200.5"]]
    assert len(parsed(download(omar, f"{sheet.path}/export?search=nothing"))) == 1
    assert omar.open(f"{sheet.path}/export?archived=1").status == 403
    assert keeping.kept_for(site.deployment, sheet.id) == []


def test_a_stack_exports_100000_rows_whole_through_the_bucket(make_site, aws_endpoint, engine_folder):
    aws_client("s3", timeout=10, endpoint=aws_endpoint).create_bucket(Bucket="exports")
    with ClickHouseFront(engine_folder) as front:
        engine = Engine.over_http(lambda: front.url, lambda: front.url)
        site = make_site(
            open_files=Once(lambda: bucket_files("exports", aws_endpoint)), open_engine=Once(lambda: engine)
        )
        sheet = make_sheet(site, [{"name": "Name", "type": "text"}], rows=[])
        fill(site, sheet, 100_000)
        answer = Person(site, OMAR).http.get(f"{sheet.path}/export", follow_redirects=False)
    assert answer.status_code == 303 and not answer.content
    content = httpx2.get(answer.headers["location"], verify=False).content
    assert len(content) > 6 * 2**20
    assert [row[0] for row in parsed(content)[1:]] == [str(number) for number in range(1, 100_001)]


def test_an_export_holds_far_less_in_memory_than_its_file(site):
    sheet = make_sheet(site, [{"name": "Name", "type": "text"}], rows=[])
    export_now(site, sheet)
    site.deployment.engine.write(
        f"INSERT INTO {ROWS} (table_id, id, texts) SELECT '{sheet.id}', number + 1, map(2, repeat('x', 1000))"
        " FROM numbers(30000)"
    )
    tracemalloc.start()
    key = export_now(site, sheet)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with site.deployment.files.open(key) as file:
        assert peak * 3 < file.seek(0, 2)


def during_the_export(monkeypatch, action):
    """Run the action once, after the first rows have been read."""
    waiting, check = [action], exporting.label_links
    monkeypatch.setattr(exporting, "label_links", lambda *both: (waiting and waiting.pop()(), check(*both)))


def test_a_write_during_an_export_is_not_in_it(site, monkeypatch):
    sheet = make_sheet(site, [{"name": "Name", "type": "text"}], rows=[])
    fill(site, sheet, 30_000)
    during_the_export(monkeypatch, lambda: sheet.update("WHERE id IN (1, 30000)", Name="Changed"))
    content = download(Person(site, JANE), f"{sheet.path}/export")
    assert len(sheet.rows("WHERE name = 'Changed'")) == 2
    assert b"Changed" not in content and len(parsed(content)) == 30_001


def test_an_export_that_cannot_be_true_or_whole_is_refused_and_leaves_no_file(site, monkeypatch):
    sheet, jane = make_sheet(site), Person(site, JANE)
    during_the_export(monkeypatch, lambda: sheet.edit({"op": "drop", "column": "Due"}))
    assert "columns were changed during the export" in jane.open(f"{sheet.path}/export").text
    monkeypatch.setattr(workbooks, "MOST_WORKBOOK_CELLS", 5)
    assert "up to 5 cells" in jane.open(f"{sheet.path}/export.xlsx").text
    monkeypatch.setattr(exporting, "MOST_EXPORT_BYTES", -1)
    assert "over 256 MiB" in jane.open(f"{sheet.path}/export").text
    assert keeping.kept_for(site.deployment, sheet.id) == []


def test_an_old_export_goes_when_the_next_is_made(site):
    sheet = make_sheet(site)
    first, second = export_now(site, sheet), export_now(site, sheet)
    assert sorted(keeping.kept_for(site.deployment, sheet.id)) == sorted([first, second])
    site.deployment.state.commit(*(Put(Key("exports", each), {"at": 0}) for each in (first, second)))
    third = export_now(site, sheet)
    assert keeping.kept_for(site.deployment, sheet.id) == [third]
    with pytest.raises(Refusal):
        site.deployment.files.open(first)


def test_an_error_late_in_the_rows_gives_no_part_of_a_file(site):
    views = [{"name": "Late", "columns": ["id % (id - 29000) AS rest"]}]
    sheet = make_sheet(site, [{"name": "Name", "type": "text"}], rows=[], views=views)
    fill(site, sheet, 30_000)
    page = Person(site, JANE).open(f"{sheet.path}/export?view=Late")
    assert page.status == 422 and site.log[-1]["rows"] == 0


@pytest.mark.parametrize("ending", ["", ".xlsx"])
def test_a_views_calculated_lists_are_exported_as_text(site, ending):
    sheet = make_sheet(site, [{"name": "Name", "type": "text"}, {"name": "Due", "type": "date"}], rows=[{}])
    sheet.update("id = 1", Due="2025-01-31")
    lists = ["[-1, 2] AS numbers", "[due] AS days", "[name, 'x'] AS texts", "[toStartOfDay(due)] AS times"]
    sheet.edit({"op": "view", "view": {"name": "Lists", "columns": lists}})
    content = download(Person(site, JANE), f"{sheet.path}/export{ending}?view=Lists")
    with open_sheet(Upload("a", content), Hints(), ()) as file:
        cells = [file.plain(file.texts(column)[0]) for column in file.columns[:3]]
    assert cells == ["-1, 2", "2025-01-31", "x"]
