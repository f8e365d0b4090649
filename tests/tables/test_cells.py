"""A value is stored exactly, or refused."""

import time
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablegate.cells.types import CELL_TYPES
from tablegate.stores.aws import aws_client
from tablegate.stores.files import BucketFiles
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.files import upload
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct, Sheet

OPTIONS = ["Open", 'Say "hi", twice', "ใหม่"]


@pytest.fixture(scope="module")
def sheet(staffed):
    jane = Direct(staffed())
    target = Sheet.create(jane, records=[{"Name": "Linked"}])
    extra = {"relation": {"table_session": target.id}} | {
        name: {"options": OPTIONS} for name in ("select", "status", "multi_select")
    }
    columns = [{"name": f"a {name}", "type": name, **extra.get(name, {})} for name in CELL_TYPES]
    sheet = Sheet.create(jane, [*columns, {"name": "Task", "type": "text", "managed": True}])
    sheet.target = target.id
    upload(jane.call(), open_table(jane.call(), sheet.id), 1, "quote.pdf", b"%PDF")
    return sheet


def read_back(sheet, records):
    answer = sheet.insert(*records)
    assert answer["row_errors"] == []
    return sheet.rows(f"WHERE id >= {answer['inserted_ids'][0]} LIMIT 500")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Adak"])
def test_every_type_reads_back_in_any_time_zone_and_its_read_form_can_be_written(sheet, zone, monkeypatch):
    link = {"table_session": sheet.target, "record_id": 1}
    forms = {
        "text": (" O'Neil\\ \x00\n{x:String} 🚀",) * 2,
        "number": (0.1 + 0.2,) * 2,
        "date": ("1900-01-01",) * 2,
        "checkbox": (False,) * 2,
        "email": ("Someone@Example.com",) * 2,
        "url": ("https://example.com/a?b=c#d",) * 2,
        "phone": ("+49 (30) 123-456",) * 2,
        "rating": (0,) * 2,
        "currency": ("-999999999999999999.9999",) * 2,
        "progress": (99.5,) * 2,
        "colour": ("#1A73e8",) * 2,
        "select": ({"$select": "open"}, "Open"),
        "status": ("ใหม่",) * 2,
        "multi_select": ({"$multi_select": [OPTIONS[1].upper(), "open", "Open"]}, [OPTIONS[1], "Open"]),
        "person": ({"$person": OMAR.upper()}, OMAR),
        "relation": ({"$relation": link}, link | {"label": "Linked"}),
        "file": ({"$file": "quote.pdf"}, "quote.pdf"),
        "agent": ({"$agent": "research-agent"}, "research-agent"),
    }
    assert forms.keys() == CELL_TYPES.keys()
    written, expected = ({f"a {name}": pair[side] for name, pair in forms.items()} for side in (0, 1))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        rows = read_back(sheet, [written, expected, dict.fromkeys(written)])
    time.tzset()
    stored = [{name: row[name] for name in written} for row in rows]
    assert stored == [expected, expected, dict.fromkeys(written) | {"a checkbox": False}]
    assert stored[0]["a checkbox"] is False
    for cell in open_table(sheet.runner.call(), sheet.id).schema.cells[:-1]:
        value = expected[cell.column.name]
        again = cell.from_text(cell.to_text(value))
        assert cell.holds(value, int(again) if cell.column.type == "relation" else again)


RECORDS = st.fixed_dictionaries(
    {
        "a text": st.text(min_size=1),
        "a number": st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**53), 2**53),
        "a date": st.dates(date(1900, 1, 1), date(2299, 12, 31)).map(str),
        "a currency": st.integers(1 - 10**22, 10**22 - 1).map(lambda units: f"{Decimal(units).scaleb(-4):f}"),
    }
)


@settings(max_examples=12)
@given(st.lists(RECORDS, min_size=25, max_size=25))
def test_any_value_reads_back_exactly_whether_inserted_or_updated(sheet, records):
    rows = read_back(sheet, records)
    sheet.update(f"WHERE id = {rows[0]['id']}", records[-1])
    rows += sheet.rows(f"WHERE id = {rows[0]['id']}")
    for record, row in zip([*records, records[-1]], rows, strict=True):
        assert Decimal(row.pop("a currency")) == Decimal(record["a currency"])
        assert all(row[name] == value for name, value in record.items() if name != "a currency")


BAD_CELLS = [
    ("a text", 12, "INVALID_VALUE"),
    ("a text", "é" * 32_769, "INVALID_VALUE"),
    ("a text", "\ud800", "INVALID_VALUE"),
    ("a number", 2**53 + 1, "OUT_OF_RANGE"),
    ("a number", "9007199254740993", "OUT_OF_RANGE"),
    ("a number", "0.12345678901234567890", "INVALID_VALUE"),
    ("a number", "1e999", "INVALID_VALUE"),
    ("a number", True, "INVALID_VALUE"),
    ("a number", "1,5", "INVALID_VALUE"),
    ("a number", "01234", "INVALID_VALUE"),
    ("a number", float("nan"), "INVALID_VALUE"),
    ("a date", "2025-02-30", "INVALID_VALUE"),
    ("a date", "03/04/2025", "INVALID_VALUE"),
    ("a date", "2025-03-04T23:00:00-05:00", "INVALID_VALUE"),
    ("a date", "1899-12-31", "OUT_OF_RANGE"),
    ("a checkbox", "maybe", "INVALID_VALUE"),
    ("a email", "jane at example", "INVALID_VALUE"),
    ("a url", "javascript:alert(1)", "INVALID_VALUE"),
    ("a phone", "call me", "INVALID_VALUE"),
    ("a rating", 6, "OUT_OF_RANGE"),
    ("a progress", -1, "OUT_OF_RANGE"),
    ("a currency", "1.00001", "INVALID_VALUE"),
    ("a currency", 0.1 + 0.2, "INVALID_VALUE"),
    ("a currency", 12345678901234567.89, "INVALID_VALUE"),
    ("a currency", "1e18", "OUT_OF_RANGE"),
    ("a colour", "red;x", "INVALID_VALUE"),
    ("a select", {"$person": JANE}, "INVALID_VALUE"),
    ("a multi_select", ["Open", "Shut"], "INVALID_OPTION"),
    ("a person", "nobody@example.com", "PERSON_NOT_FOUND"),
    ("a relation", {"$relation": {"record_id": 99}}, "RELATION_RECORD_NOT_FOUND"),
    ("a relation", {"$relation": {"table_session": "other", "record_id": 1}}, "RELATION_RECORD_NOT_FOUND"),
    ("a file", {"$file": "missing.pdf"}, "FILE_NOT_FOUND"),
    ("a agent", "hal", "AGENT_NOT_FOUND"),
    ("Dew", "2025-10-10", "UNKNOWN_COLUMN"),
    *((name, "x", "PROTECTED_COLUMN") for name in ("id", "Created At", "updated_at", "body", "icon", "Task")),
]


def test_each_bad_cell_has_its_code_and_no_row_lands(sheet):
    before = sheet.values("count() AS n", "")
    answer = sheet.insert(*({column: value} for column, value, _ in BAD_CELLS))
    assert [(error["row"], error["column"], error["code"]) for error in answer["row_errors"]] == [
        (row, column, code) for row, (column, _, code) in enumerate(BAD_CELLS)
    ]
    assert answer["inserted_ids"] == []
    assert sheet.values("count() AS n", "") == before


def test_every_bad_cell_of_a_row_is_reported_and_each_set_once(sheet):
    errors = sheet.insert({"a select": "x", "a rating": 9}, {"a select": "y"})["row_errors"]
    assert [(error["row"], error.get("allowed")) for error in errors] == [
        (0, OPTIONS),
        (0, {"min": 0, "max": 5}),
        (1, None),
    ]


def test_a_file_in_s3_can_be_named_by_a_cell_and_is_never_replaced(staffed, aws_endpoint):
    s3 = aws_client("s3", timeout=10, endpoint=aws_endpoint)
    s3.create_bucket(Bucket="cell-files")
    jane = Direct(staffed(open_files=lambda: BucketFiles(s3, "cell-files")))
    sheet = Sheet.create(jane, [{"name": "Quote", "type": "file"}])
    table = open_table(jane.call(), sheet.id)
    first, second = (upload(jane.call(), table, 1, "C:\\..\\quote.pdf", content) for content in (b"one", b"two"))
    assert (first.name, second.name) == ("quote.pdf", "quote (2).pdf")
    assert jane.deployment.files.open(first.store_key).read() == b"one"
    assert sheet.insert({"Quote": {"$file": second.name}})["inserted_count"] == 1
