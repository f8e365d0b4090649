"""Selects, inserts, upserts, updates and bodies."""

import pytest

from tablegate.access.members import set_active
from tablegate.tables.rows import updating
from tablegate.tables.rows.archiving import set_archived
from tablegate.tables.storage.journal import Intent
from tests.support.site import OMAR
from tests.support.tables import Sheet


def archive(sheet, *ids, archived=True):
    return set_archived(Intent(sheet.runner.call(), "archive"), sheet.id, ids, archived)


def test_an_answer_says_whenever_more_rows_match(jane):
    sheet = Sheet.create(jane, records=[{"Seats": n} for n in range(501)])

    def outline(condition):
        answer = sheet.run("select", condition=condition, columns=["id"])
        return answer["row_count"], answer["truncated"], answer.get("next_offset")

    assert outline("WHERE seats < 50") == (50, False, None)
    assert outline("WHERE seats < 51") == (50, True, 50)
    assert outline("LIMIT 1000") == (500, True, 500)
    assert outline("LIMIT 10 OFFSET 485") == (10, True, 495)
    assert outline("WHERE seats < 0") == (0, False, None)


def test_sums_are_exact_and_empty_cells_are_null(deals):
    assert deals.rows("", "sum(value) AS total", "count(seats) AS n", "avg(seats) AS mean") == [
        {"total": "100.3", "n": 1, "mean": 5}
    ]
    assert deals.values("id", "WHERE seats = 0 OR name = ''") == []
    assert deals.values("id", "WHERE tags IS NULL AND due IS NULL") == [3]


@pytest.mark.parametrize(
    "condition, code",
    [
        ("WHERE stauts = 'Open'", "UNKNOWN_COLUMN"),
        ("WHERE stage = 'Opn'", "INVALID_OPTION"),
        ("WHERE has(tags, 'Urgnt')", "INVALID_OPTION"),
        ("WHERE deal_owner = 'nobody@example.com'", "PERSON_NOT_FOUND"),
        ("WHERE revision > 0", "UNKNOWN_COLUMN"),
        ("WHERE table_id != ''", "UNKNOWN_COLUMN"),
        ("WHERE archived", "UNKNOWN_COLUMN"),
        ("WHERE length(texts) > 0", "UNKNOWN_COLUMN"),
        ("WHERE true) OR (true", "validation_error"),
        ("WHERE id IN (SELECT id FROM tablegate.tablegate_rows)", "validation_error"),
        ("WHERE true UNION ALL SELECT 1", "validation_error"),
        ("WHERE true SETTINGS final = 0", "validation_error"),
    ],
)
def test_a_mistyped_or_escaping_condition_is_refused_and_writes_nothing(deals, condition, code):
    assert deals.refusal("select", condition=condition)["code"] == code
    assert deals.refusal("update", condition=condition, values={"Seats": 9})["code"] == code
    assert deals.values("Seats") == [5, None, None]


def test_a_condition_never_sees_another_table_an_old_version_or_an_archived_row(jane):
    """Were any of them seen, this expression would fail on it, and the error would tell of its value."""
    other = Sheet.create(jane, records=[{"Due": "2299-12-31"}])
    sheet = Sheet.create(jane, records=[{"Due": "2299-12-31"}, {"Due": "2299-12-31"}, {"Due": "2000-01-01"}])
    probe = "WHERE due + 1000 > '1999-01-01'"
    assert other.refusal("select", condition=probe)["code"] == "query_failed"
    sheet.update("WHERE id = 1", {"Due": "2001-01-01"})
    archive(sheet, 2)
    assert sheet.values("id", probe) == sheet.values("id", f"{probe} OR true") == [1, 3]
    assert sheet.values("max(due + 1000) AS last", "") == ["2003-09-28"]
    assert sheet.update(probe, {"Seats": 1})["updated_count"] == 2


def test_a_former_members_rows_can_be_found_but_not_added_to(deals):
    set_active(deals.runner.deployment.state, OMAR, False)
    assert deals.values("id", f"WHERE deal_owner = '{OMAR}'") == [2]
    assert deals.insert({"Deal Owner": OMAR})["row_errors"][0]["code"] == "PERSON_NOT_FOUND"


def test_an_upsert_updates_only_the_cells_given_and_refuses_doubtful_keys(deals):
    deals.insert({"Name": "Twin"}, {"Name": "TWIN"}, {"Name": "Ärger"})
    records = [
        {"Name": "ALPHA", "Seats": 6},
        {"Name": "New"},
        {"Name": "new"},
        {"Seats": 1},
        {"Name": "twin"},
        {"Name": "äRGER"},
    ]
    answer = deals.insert(*records, upsert_on=["name"])
    assert answer["results"] == [
        {"row": 0, "id": 1, "action": "updated"},
        {"row": 1, "id": 7, "action": "inserted"},
        {"row": 5, "id": 6, "action": "updated"},
    ]
    assert [error["row"] for error in answer["row_errors"]] == [2, 3, 4]
    assert deals.rows("WHERE id = 1", "seats", "stage") == [{"seats": 6, "stage": "Open"}]


def test_an_upsert_on_zero_does_not_match_an_empty_cell(deals):
    keyed = [{"Stage": "Open", "Seats": 0, "Value": 0}, {"Stage": "open", "Seats": 5, "Value": 100.1}]
    results = deals.insert(*keyed, upsert_on=["stage", "seats", "value"])["results"]
    assert [(each["id"], each["action"]) for each in results] == [(4, "inserted"), (1, "updated")]
    assert deals.insert({"Tags": ["Big, slow", "Urgent"]}, upsert_on=["tags"])["results"][0]["id"] == 1


@pytest.mark.parametrize(
    "args, code",
    [
        ({"records": [{"id": 1, "values": {"Seats": 1}}, {"id": 2, "values": {"Stage": "No"}}]}, "INVALID_OPTION"),
        ({"records": [{"id": 1, "values": {"Seats": 1}}, {"id": 9, "values": {"Seats": 1}}]}, "RECORD_NOT_FOUND"),
        ({"records": [{"id": 1, "values": {"Seats": 1}}] * 2}, "validation_error"),
        ({"condition": "WHERE stage = 'Open'", "values": {"Seats": 1}, "expect_count": 1}, "COUNT_MISMATCH"),
        ({"condition": "WHERE true LIMIT 1", "values": {"Seats": 1}}, "validation_error"),
        ({"condition": " ", "values": {"Seats": 1}}, "validation_error"),
        ({"values": {"Seats": 1}}, "validation_error"),
    ],
)
def test_an_update_with_any_fault_changes_nothing(deals, args, code):
    assert deals.refusal("update", **args)["code"] == code
    assert deals.values("Seats") == [5, None, None]


def test_an_update_past_its_limits_is_refused(deals, monkeypatch):
    monkeypatch.setattr(updating, "MOST_UPDATED_BYTES", 100_000)
    assert "MiB" in deals.refusal("update", condition="WHERE true", values={"Name": "x" * 40_000})["message"]
    monkeypatch.setattr(updating, "MOST_UPDATED_ROWS", 2)
    assert "at most 2 rows" in deals.refusal("update", condition="WHERE true", values={"Seats": 1})["message"]
    assert deals.update("WHERE id < 3", {"Seats": 1})["updated_count"] == 2


def test_an_update_moves_updated_at_and_keeps_created_at(deals):
    [before] = deals.rows("WHERE id = 1", "created_at", "updated_at")
    deals.run("update", records=[{"id": 1, "values": {"Seats": None}}])
    [after] = deals.rows("WHERE id = 1", "created_at", "updated_at", "seats")
    assert before["updated_at"] == before["created_at"] == after["created_at"] < after["updated_at"]
    assert after["seats"] is None


def test_an_archived_row_is_gone_but_earlier_links_stay(jane, deals):
    notes = Sheet.create(jane, [{"name": "Deal", "type": "relation", "table_session": deals.id}], [{"Deal": 1}])
    archive(deals, 1)
    assert deals.values("id") == [2, 3]
    assert deals.update("WHERE name = 'Alpha'", {"Seats": 1})["updated_count"] == 0
    assert deals.refusal("get_rich", record_id=1)["code"] == "RECORD_NOT_FOUND"
    assert deals.insert({"Name": "Alpha"}, upsert_on=["Name"])["results"][0]["action"] == "inserted"
    assert notes.insert({"Deal": 1})["row_errors"][0]["code"] == "RELATION_RECORD_NOT_FOUND"
    link = {"table_session": deals.id, "record_id": 1}
    assert notes.values("Deal", "WHERE deal = 1") == [link | {"label": None, "archived": True}]
    archive(deals, 1, archived=False)
    assert notes.values("Deal", "WHERE deal = 1") == [link | {"label": "Alpha"}]
    assert deals.values("Seats", "WHERE id = 1") == [5]


def test_a_body_keeps_its_media_and_its_version(deals):
    body = '![plan][p] [terms](https://x.example/a.pdf) [site](https://x.example) <img src="b.png">'
    body += "\n\n[p]: a.png\n\n`![no](c.png)`"
    assert deals.run("get_rich", record_id=1)["version"] == 0
    deals.run("update_rich", record_id=1, body=body, if_version=0)
    error = deals.refusal("update_rich", record_id=1, body="![plan](a.png)")
    assert (error["code"], [each["url"] for each in error["media"]]) == (
        "MEDIA_WOULD_BE_LOST",
        ["https://x.example/a.pdf", "b.png"],
    )
    assert deals.refusal("update_rich", record_id=1, body=body, if_version=0)["code"] == "VERSION_CONFLICT"
    assert "256 KiB" in deals.refusal("update_rich", record_id=1, body="é" * 131_073)["message"]
    deals.update("WHERE id = 1", {"Name": "Renamed"})
    assert deals.run("get_rich", record_id=1)["body"] == body
    assert deals.run("update_rich", record_id=1, body="", allow_media_loss=True)["version"] == 2
    assert deals.values("Name") == ["Renamed", "Beta", "12"]


def test_the_same_key_gives_the_first_answer_and_writes_once(deals):
    first = deals.insert({"Name": "Once"}, {"Stage": "Bad"}, idempotency_key="k")
    deals.edit({"op": "drop", "column": "Stage"})
    assert deals.insert({"Name": "Once"}, {"Stage": "Bad"}, idempotency_key="k") == first
    assert deals.values("id", "WHERE name = 'Once'") == first["inserted_ids"]
    assert deals.refusal("insert", records=[{"Name": "Other"}], idempotency_key="k")["code"] == "IDEMPOTENCY_CONFLICT"
    spaces = [deals.runner.run("db.create_database", name="One", idempotency_key="s") for _ in range(2)]
    assert spaces[0] == spaces[1]


def test_a_column_named_like_a_value_is_never_mistaken_for_it(jane):
    columns = [{"name": name, "type": "number"} for name in ("2024", "Year", "True")]
    sheet = Sheet.create(jane, columns, [{"2024": 5, "Year": 2024}, {"_2024": 500, "true": 1}])
    assert "_2024" in sheet.refusal("update", condition="WHERE 2024 > 100", values={"Year": 1})["remedy"]
    assert sheet.refusal("select", columns=["sum(2024)"])["code"] == "validation_error"
    assert sheet.rows("WHERE year = 2024 OR _true = 1", "sum(_2024) + 2024e0 AS total") == [{"total": 2529}]


def test_currency_is_compared_with_its_own_read_form(deals):
    assert deals.values("id", "WHERE value = '100.10' OR value BETWEEN '-1' AND '0.1'") == [1]
    assert deals.values("id", "WHERE value IN ('0.2', '7')") == [2]


def test_upsert_keys_match_whatever_their_case_or_composition(deals):
    deals.insert({"Name": "Straße"}, {"Name": "café"})
    assert deals.insert({"Name": "STRASSE"}, {"Name": "CAFE\u0301"}, upsert_on=["Name"])["inserted_count"] == 0


@pytest.mark.parametrize(
    "body", ["A <script> tag.\n\n![a](a.png)", "<div>\n![a](a.png)\n</div>", "<IMG alt=x src=a.png>"]
)
def test_stray_html_hides_no_image_from_the_media_check(deals, body):
    deals.run("update_rich", record_id=1, body=body)
    assert deals.refusal("update_rich", record_id=1, body="")["media"] == [{"kind": "image", "url": "a.png"}]


def test_too_many_bad_cells_are_refused_with_the_first_of_them(deals):
    error = deals.refusal("insert", records=[{f"Unknown {n}": 1 for n in range(12)}] * 1000)
    assert (error["code"], error["row_errors"][0]["code"]) == ("result_too_large", "UNKNOWN_COLUMN")
    assert deals.refusal("update", records=[{"id": True, "values": {"Seats": 1}}])["code"] == "validation_error"
