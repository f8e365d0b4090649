"""db.insert with sql."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.access.members import change_member
from tablegate.config import DEFAULT_CONFIG
from tablegate.queries import copying
from tablegate.tables.spaces.sharing import share
from tablegate_local.operations.summary import summarise
from tests.access.test_sharing import operator, outcome, space_of
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import DEALS, Sheet, make_sheet

LEADS = [{"name": "Name", "type": "text"}, {"name": "Company Name", "type": "text"}]
DATASETS = "".join(
    f'[datasets.{name}]\nsource = "contacts"\nsql = "full"\n{more}\ncolumns = {{ full_name = "String" }}\n'
    for name, more in {
        "of_sales": 'readers = ["group:sales"]',
        "filtered": 'row_filter = "true"',
        "short": "cut = { full_name = 2 }",
    }.items()
)


@pytest.fixture
def site(make_site):
    metered = '[datasets.people]\nsource = "contacts"\nsql = "full"\njoinable = true\ndaily_rows = 600\n'
    columns = 'columns = { full_name = "String", company_name = "String" }\n'
    return make_site(f"{DEFAULT_CONFIG.read_text()}\n{DATASETS}{metered}{columns}")


def test_many_rows_land_as_one_write_with_a_short_answer_and_are_charged_once(site):
    leads, sql = make_sheet(site, LEADS, []), "SELECT full_name AS name, company_name FROM people ORDER BY name"
    expected = leads.assistant.call("run_query", sql=sql, limit=500)
    total, left = len(expected["rows"]), expected["quotas"][0]["remaining"]
    foreseen = leads.run("db.insert", sql=sql, dry_run=True)
    assert (foreseen["inserted_count"], foreseen["quotas"][0]["remaining"], leads.rows()) == (total, left - 20, [])
    for _ in range(2):
        answer = leads.run("db.insert", sql=sql, idempotency_key="once")
        assert (answer["id_range"], answer["quotas"][0]["remaining"]) == ([1, total], left - 20 - total)
    assert total > 100 and len(json.dumps(answer)) < 400
    assert [[row["Name"], row["Company Name"]] for row in leads.rows("LIMIT 500")] == expected["rows"]
    touched = next(iter(summarise(site.log[-3:-2]).values()))
    assert {touch: total.rows for touch, total in touched.items()} == {
        ("wrote", "table", leads.id): total,
        ("read", "dataset", "people"): total,
    }
    for is_dry in (True, False):
        assert outcome(lambda: leads.run("db.insert", sql=sql, dry_run=is_dry)) == "quota_exceeded"  # noqa: B023
    assert len(leads.rows("LIMIT 500")) == total


def test_values_of_every_kind_arrive_exactly_and_bad_rows_are_counted(site):
    source, target = make_sheet(site), make_sheet(site, rows=[], name="Copy")
    assert target.run("db.insert", sql="SELECT * FROM sales.deals ORDER BY id")["inserted_ids"] == [1, 2, 3]
    assert target.rows() == source.rows()
    sql = """SELECT arrayJoin(range(200)) AS name, if(name < 150, 'won', 'Parked') AS stage, name % 2 AS signed,
                 toDecimal64(name, 2) / 4 AS value, toDate('2025-01-01') + name AS due, 'Urgent' AS tags"""
    answer = target.run("db.insert", sql=sql)
    assert (answer["inserted_count"], answer["rejected_count"], len(answer["row_errors"])) == (150, 50, 5)
    assert list(target.rows("id = 5")[0].values()) == [5, "1", "Won", "0.25", "2025-01-02", ["Urgent"], True, None]
    again = target.run("db.insert", sql=sql.replace("'won'", "'lost'"), upsert_on=["Name"], on_match="skip")
    assert (again["inserted_count"], again["skipped_count"], "results" in again) == (0, 150, False)
    target.run("db.insert", sql="SELECT full_name AS name FROM short ORDER BY length(name) DESC LIMIT 1")
    assert len(target.rows("ORDER BY id DESC")[0]["Name"]) > 2


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("SELECT full_name FROM people", "UNKNOWN_COLUMN"),
        ("SELECT 7 AS id, 'x' AS name", "PROTECTED_COLUMN"),
        ("SELECT 'a' AS name, 'b' AS Name", "validation_error"),
        ("SELECT email AS name FROM people", "validation_error"),
        ("SELECT toString(arrayJoin(range(11))) AS name", "validation_error"),
        ("SELECT toString(intDiv(1, length(full_name) * 0)) AS name FROM people", "query_failed"),
        ("DROP TABLE contacts", "validation_error"),
    ],
)
def test_a_faulty_query_writes_and_costs_nothing_and_frees_the_table(site, monkeypatch, sql, code):
    monkeypatch.setattr(copying, "MOST_COPIED_ROWS", 10)
    leads = make_sheet(site, LEADS, [])
    assert outcome(lambda: leads.run("db.insert", sql=sql)) == code
    answer = leads.run("db.insert", sql="SELECT full_name AS name FROM people LIMIT 1")
    assert (answer["inserted_ids"], answer["quotas"][0]["remaining"]) == ([1], 599)


def test_nothing_is_copied_to_where_someone_could_read_it_who_cannot_read_its_source(site):
    change_member(site.deployment.state, JANE, groups=["sales"])
    pay, target = make_sheet(site, name="Pay"), make_sheet(site, DEALS[:1], [])
    share(operator(site), space_of(pay), "everyone", "none")
    queries = [f"SELECT full_name AS name FROM {name} LIMIT 1" for name in ("of_sales", "filtered")]
    queries.append("SELECT 'x' AS name WHERE (SELECT count() FROM sales.pay) > 0")
    for who, tier, allowed in [
        ("everyone", "read", [False, False, False]),
        ("everyone", "none", [True, True, True]),
        (ADMIN, "read", [True, True, True]),
        ("group:sales", "read", [True, False, False]),
        (OMAR, "read", [False, False, False]),
    ]:
        share(operator(site), space_of(target), who, tier)
        outcomes = [outcome(lambda sql=sql: target.run("db.insert", sql=sql)) for sql in queries]
        assert outcomes == ["done" if each else "WIDER_AUDIENCE" for each in allowed], who


def test_racing_copies_that_look_at_their_own_table_add_each_row_once(site):
    leads = make_sheet(site, LEADS, [], name="Leads")
    sql = "SELECT arrayJoin(['a', 'b']) AS name WHERE name NOT IN (SELECT name FROM sales.leads)"
    sheets = [Sheet(site.assistant(), leads.id) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda sheet: sheet.run("db.insert", sql=sql), sheets))
    assert [row["Name"] for row in leads.rows()] == ["a", "b"]
