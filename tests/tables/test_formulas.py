"""Updates that work a value out, updates that expect one, upserts that keep what is there, and dry runs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.site import OMAR, Refused
from tests.support.tables import Direct, Sheet

COLUMNS = [
    {"name": "Name", "type": "text"},
    {"name": "Price", "type": "currency", "min": 0},
    {"name": "Count", "type": "number"},
    {"name": "Stars", "type": "rating"},
    {"name": "Due", "type": "date"},
    {"name": "Done", "type": "checkbox"},
    {"name": "Stage", "type": "status", "options": ["Lead", "Customer"]},
    {"name": "Tags", "type": "multi_select", "options": ["Hot", "New", "VIP"]},
    {"name": "Mail", "type": "email"},
]
ROWS = [
    {"Name": "Ann", "Price": "19.99", "Count": 2, "Stars": 5, "Due": "2025-01-31", "Tags": ["VIP", "Hot"]},
    {"Name": "Bob", "Price": "0.05", "Count": 0, "Stars": 1, "Stage": "Customer", "Mail": "BOB@example.com"},
    {},
]


def expr(text):
    return {"$expr": text}


@pytest.fixture
def sheet(jane):
    return Sheet.create(jane, COLUMNS, ROWS)


def as_condition(sheet, values, **more):
    return sheet.run("update", condition="true", values=values, **more)


def as_records(sheet, values, **more):
    return sheet.run("update", records=[{"id": each, "values": values} for each in (1, 2, 3)], **more)


@pytest.mark.parametrize("update", [as_condition, as_records])
def test_each_kind_of_cell_is_worked_out_from_the_row_as_it_was(jane, sheet, update):
    before = sheet.rows()
    for values, expected in [
        ({"Price": expr("round(price * 1.1, 2)")}, ["21.99", "0.06", None]),
        ({"Price": expr("count")}, ["2", "0", None]),
        ({"Price": expr("round(price / 3, 2)")}, ["6.66", "0.02", None]),
        ({"Count": expr("stars"), "Stars": expr("count")}, [5, 1, None]),
        ({"Count": expr("coalesce(count, 0) * -1"), "Name": "x"}, [-2, 0, 0]),
        ({"Count": expr("price")}, [19.99, 0.05, None]),
        ({"Name": expr("if(count > 0, upper(name) || '!', '')")}, ["ANN!", None, None]),
        ({"Name": expr("count")}, ["2", "0", None]),
        ({"Due": expr("due + INTERVAL 1 MONTH")}, ["2025-02-28", None, None]),
        ({"Due": expr("'1950-03-04'")}, ["1950-03-04"] * 3),
        ({"Done": expr("price > 1")}, [True, False, False]),
        ({"Stage": expr("if(stars > 3, 'customer', NULL)")}, ["Customer", None, None]),
        ({"Mail": expr("lower(mail)")}, [None, "bob@example.com", None]),
        ({"Price": expr("NULL")}, [None] * 3),
        ({"Tags": {"$add": ["new", "hot"]}}, [["VIP", "Hot", "New"], ["New", "Hot"], ["New", "Hot"]]),
        ({"Tags": {"$remove": "vip", "$add": ["Hot"]}}, [["Hot"]] * 3),
        ({"Tags": {"$remove": ["VIP", "Hot"]}}, [None] * 3),
    ]:
        foreseen, write = update(sheet, values, dry_run=True), update(sheet, values)
        assert sheet.values(next(iter(values))) == expected, values
        changed = [row for row, old in zip(sheet.rows(), before, strict=True) if row != old]
        assert write["changed_count"] == foreseen["changed_count"] == len(changed), values
        for row, change in zip(changed, foreseen["changes"], strict=True):
            old = before[change["record_id"] - 1]
            assert old | {cell["column"]: cell["after"] for cell in change["cells"]} == row, values
        jane.undo(write)
        assert sheet.rows() == before


@pytest.mark.parametrize("update", [as_condition, as_records])
def test_one_result_that_fails_its_columns_check_stops_all_and_names_the_row(sheet, update):
    before = sheet.rows()
    for name, text, code, record_id in [
        ("Price", "price * 1.0002", "INVALID_VALUE", 1),
        ("Price", "price - 1", "OUT_OF_RANGE", 2),
        ("Price", "price * 1000000000000000000", "OUT_OF_RANGE", 1),
        ("Stars", "stars + 1", "OUT_OF_RANGE", 1),
        ("Count", "count / count", "INVALID_VALUE", 2),
        ("Count", "if(id = 3, 9007199254740993, 1)", "OUT_OF_RANGE", 3),
        ("Count", "name", "INVALID_VALUE", 1),
        ("Stage", "if(id = 2, 'Lost', 'Lead')", "INVALID_OPTION", 2),
        ("Mail", "name", "INVALID_VALUE", 1),
    ]:
        with pytest.raises(Exception, match=f"Record {record_id}, {name}") as refused:
            update(sheet, {name: expr(text), "Done": True})
        assert (refused.value.code, refused.value.error["record_id"]) == (code, record_id), text
    assert sheet.rows() == before


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"Count": expr("sum(count)")}, "validation_error"),
        ({"Count": expr("1, 2")}, "validation_error"),
        ({"Count": expr("(SELECT 1)")}, "validation_error"),
        ({"Count": expr("cuont + 1")}, "UNKNOWN_COLUMN"),
        ({"Count": expr(1)}, "INVALID_VALUE"),
        ({"Count": {"$add": [1]}}, "INVALID_VALUE"),
        ({"Count": expr("1"), "count": 2}, "INVALID_VALUE"),
        ({"Tags": {"$add": ["Cold"]}}, "INVALID_OPTION"),
        ({"Tags": {"$add": ["Hot"], "$remove": ["hot"]}}, "INVALID_VALUE"),
        ({"id": expr("id + 1")}, "PROTECTED_COLUMN"),
    ],
)
def test_a_mistaken_formula_is_refused_even_when_no_row_matches(sheet, values, code):
    assert sheet.refusal("update", condition="false", values=values)["code"] == code


def test_each_record_has_formulas_of_its_own_and_no_row_need_match(sheet):
    records = [{"id": 1, "values": {"Count": expr("10 % count")}}, {"id": 2, "values": {"Due": expr("today()")}}]
    sheet.run("update", records=[*records, {"id": 3, "values": {"Count": 7}}])
    assert sheet.values("Count") == [0, 0, 7]
    for values in ({"Count": expr("count + 1")}, {"Tags": {"$add": ["Hot"]}}):
        assert sheet.update("id > 9", values)["updated_count"] == 0
        assert sheet.refusal("update", records=[{"id": 9, "values": values}])["code"] == "RECORD_NOT_FOUND"
    assert "db.update" in sheet.insert({"Tags": {"$add": ["Hot"]}})["row_errors"][0]["message"]


def test_sixteen_racing_increments_add_sixteen(jane, sheet):
    def increment(number):
        own, values = Sheet(Direct(jane.deployment), sheet.id), {"Count": expr("count + 1")}
        return own.update("id = 2", values) if number % 2 else own.run("update", records=[{"id": 2, "values": values}])

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(increment, range(16)))
    assert sheet.values("Count") == [2, 16, None]


def test_expect_takes_a_cell_as_it_was_read_or_written_and_refuses_anything_else(sheet):
    (row,) = sheet.rows("id = 1", "*", "updated_at")
    also = {"price": 19.99, "tags": ["hot", "vip"], "done": None, "stage": ""}
    for number, expect in enumerate((row, also)):
        assert sheet.run("update", records=[{"id": 1, "values": {"Count": number}, "expect": expect}])["changed_count"]
    records = [{"id": 2, "values": {"Count": 9}}, {"id": 1, "values": {"Count": 9}, "expect": row}]
    error = sheet.refusal("update", records=records)
    assert (error["code"], error["changed"][0]) == ("ROW_CHANGED", {"id": 1, "column": "Count", "now": 1})
    for expect, code in (
        ({"Tags": ["Hot"]}, "ROW_CHANGED"),
        ({"Price": "x"}, "ROW_CHANGED"),
        ({"X": 1}, "UNKNOWN_COLUMN"),
    ):
        assert sheet.refusal("update", records=[{"id": 1, "values": {"Count": 9}, "expect": expect}])["code"] == code
    assert sheet.values("Count") == [1, 0, None]


@pytest.mark.parametrize(
    ("on_match", "bob", "counts"),
    [
        ("update", ("Lead", None, ["New"]), (1, 1)),
        ("fill", ("Customer", 0, ["New"]), (1, 1)),
        ("skip", ("Customer", 0, None), (0, 0)),
    ],
)
def test_an_upsert_overwrites_fills_or_skips_the_rows_that_it_matches(jane, sheet, on_match, bob, counts):
    before = sheet.rows()
    records = [{"Name": name, "Stage": "Lead", "Count": None, "Tags": ["New"]} for name in ("Bob", "Cy")]
    foreseen = sheet.insert(*records, upsert_on=["Name"], on_match=on_match, dry_run=True)
    assert [each["action"] for each in foreseen["changes"]] == ["updated"] * counts[1] + ["inserted"]
    assert foreseen["changes"][-1]["cells"][0] == {"column": "Name", "before": None, "after": "Cy"}
    assert sheet.rows() == before and "activity_id" not in foreseen
    write = sheet.insert(*records, upsert_on=["Name"], on_match=on_match)
    for answer in (foreseen, write):
        assert (answer["inserted_count"], answer["updated_count"], answer["changed_count"]) == (1, *counts)
    assert [tuple(row.values()) for row in sheet.rows("id IN (2, 4)", "Stage", "Count", "Tags")] == [
        bob,
        ("Lead", None, ["New"]),
    ]
    assert sheet.insert(*records, upsert_on=["Name"], on_match=on_match)["changed_count"] == 0
    jane.undo(write)
    assert sheet.rows() == before


def test_a_dry_run_shows_twenty_changes_needs_the_tier_and_spends_no_key(jane, sheet):
    records = [{"Count": "x"}, *({"Count": number} for number in range(30))]
    foreseen = sheet.insert(*records, dry_run=True, idempotency_key="k")
    assert (foreseen["inserted_count"], len(foreseen["row_errors"]), len(foreseen["changes"])) == (30, 1, 20)
    assert sheet.insert(*records, idempotency_key="k")["inserted_ids"][0] == 4
    assert sheet.insert({}, dry_run=True)["changes"] == [{"action": "inserted", "cells": []}]
    reader = Sheet(Direct(jane.deployment, OMAR), sheet.id)
    assert reader.refusal("insert", records=[{}], dry_run=True)["code"] == "PERMISSION_DENIED"


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("round(price * count, 2)", ["49.98", "0.9"]),
        ("price * (count * 40)", ["1999", "36"]),
        ("count * 8 - price", ["0.01", "47.85"]),
        ("round(price / count, 2)", ["8", "0.03"]),
    ],
)
def test_an_amount_and_a_number_give_the_right_cent(jane, text, amounts):
    sheet = Sheet.create(jane, COLUMNS, [{"Price": "19.99", "Count": 2.5}, {"Price": "0.15", "Count": 6}])
    sheet.update("true", {"Price": expr(text)})
    assert sheet.values("Price") == amounts


@pytest.mark.parametrize("update", [as_condition, as_records])
def test_no_character_is_cut_in_two_and_a_failure_names_its_row(jane, update):
    sheet = Sheet.create(jane, COLUMNS, [{"Name": "Ann"}, {"Name": "Émile", "Due": "2299-12-31"}, {"Name": "李明"}])
    with pytest.raises(Refused) as refused:
        update(sheet, {"Due": expr("due + 1")})
    assert refused.value.error["record_id"] == 2
    update(sheet, {"Name": expr("left(name, length(name) - 1)")})
    assert sheet.values("Name") == ["An", "Émil", "李"]
    update(sheet, {"Name": expr("substring(name, 1, 1)")})
    assert sheet.values("Name") == ["A", "É", "李"]
    assert "inside a character" in sheet.run("insert", sql="SELECT left('é', 1) AS name")["row_errors"][0]["message"]


@pytest.mark.parametrize("update", [as_condition, as_records])
def test_an_empty_cell_wipes_no_other_unless_that_is_asked_for(sheet, update):
    with pytest.raises(Refused, match="Record 1, Name: its value would be lost"):
        update(sheet, {"Name": expr("name || ' ' || mail")})
    assert sheet.values("Name") == ["Ann", "Bob", None]
    sheet.update("id > 1", {"Name": expr("name || '/' || mail")})
    update(sheet, {"Name": expr("if(mail IS NULL, NULL, name || stage)")})
    assert sheet.values("Name") == [None, "Bob/BOB@example.comCustomer", None]


def test_records_with_formulas_of_their_own_are_checked_together_and_each_only_by_its_own(jane, sheet, monkeypatch):
    def records(*texts):
        return [{"id": each, "values": {"Name": expr(text)}} for each, text in enumerate(texts, 1)]

    engine, sent = jane.deployment.engine, []
    monkeypatch.setattr(engine, "read", lambda sql, *more, read=engine.read: (sent.append(sql), read(sql, *more))[1])
    with pytest.raises(Refused, match="Record 2, Name: its value would be lost"):
        sheet.run("update", records=records("name || toString(due)", "name || ' ' || toString(due)"))
    sheet.run("update", records=records("name || toString(due)", "name || mail"))
    assert sheet.values("Name") == ["Ann2025-01-31", "BobBOB@example.com", None]
    assert sum("minIf(id" in sql for sql in sent) == 2
