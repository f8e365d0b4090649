"""run_query and describe_sources, as an assistant uses them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate_local.operations.summary import summarise
from tests.support.site import ADMIN, JANE, OMAR
from tests.support.tables import Direct, Sheet
from tests.web.person import Person

MORE = f"""
[datasets.trade]
source = "bol_shipments"
sql = "full"
daily_rows = 100
cut = {{ product_desc = 10 }}
notes = {{ id = "the bill's number" }}
columns = {{ id = "UInt64", product_desc = "String", shipper_name = "String" }}

[datasets.salaries]
source = "contacts"
sql = "full"
tool = false
readers = ["{OMAR}"]
columns = {{ full_name = "String" }}

[datasets.unloaded]
source = "unloaded"
joinable = true
columns = {{ a = "String" }}
"""
CONFIG = DEFAULT_CONFIG.read_text().replace("daily_rows = 5000", "daily_rows = 300\njoinable = true") + MORE


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


def name_of(assistant, sheet):
    return assistant.call("describe_sources", names=[sheet.id])["sources"][0]["name"]


def left(assistant):
    datasets = assistant.call("get_workspace", kinds=["Datasets"])["Datasets"]
    return {each["Name"]: each["Quota"]["Remaining"] for each in datasets if "Quota" in each}


def test_contacts_that_are_not_in_the_crm_take_one_call(site):
    assistant = site.assistant()
    names = [
        name
        for (name,) in assistant.call("run_query", sql="SELECT full_name FROM contacts ORDER BY id LIMIT 3")["rows"]
    ]
    crm = Sheet.create(assistant, records=[{"Name": name} for name in names])
    Person(site, JANE).open(f"/tables/{crm.id}/records/1").press("Archive")
    table = name_of(assistant, crm)
    for how in (
        f"WHERE full_name NOT IN (SELECT name FROM {table})",
        f"LEFT JOIN {crm.id} t ON t.Name = full_name WHERE t.id IS NULL",
    ):
        sql = f"SELECT DISTINCT full_name FROM contacts {how} AND full_name IN {tuple(names)}"
        assert assistant.call("run_query", sql=sql)["rows"] == [[names[0]]]
    assert site.log[-1]["sources"] == {"dataset": {"contacts": ["full_name"]}, "table": {crm.id: ["Name", "id"]}}


def test_the_audit_counts_a_join_as_a_read_of_each_source(site):
    assistant = site.assistant()
    deals = Sheet.create(assistant, records=[{"Name": "A"}])
    assistant.call("run_query", sql=f"SELECT city, name FROM contacts, {deals.id} LIMIT 4")
    (touched,) = summarise(site.log[-1:]).values()
    assert {touch: (total.rows, total.columns) for touch, total in touched.items()} == {
        ("read", "dataset", "contacts"): (4, {"city"}),
        ("read", "table", deals.id): (4, {"Name"}),
    }


def test_a_table_keeps_its_own_rules_in_a_join(site):
    assistant = site.assistant()
    records = [
        {"Name": "Émile", "Stage": "Won", "Value": "0.10", "Seats": 1, "Tags": ["Urgent", "Big, slow"]},
        {"Name": "adam", "Stage": "Won", "Value": "0.20", "Seats": 2, "Tags": ["Big, slow", "Urgent"]},
        {"Name": "Zoe", "Seats": 3},
    ]
    deals = Sheet.create(assistant, records=records)
    notes = Sheet.create(
        assistant, [{"name": "Deal", "type": "relation", "table_session": deals.id}], [{"Deal": 2}], name="Notes"
    )

    def rows(sql):
        return assistant.call("run_query", sql=sql.replace("@", deals.id))["rows"]

    assert rows(
        "SELECT sum(v * 1.1), round(avg(seats) + 1) FROM (SELECT value AS v, seats FROM @ WHERE stage = 'won')"
    ) == [["0.33", 3]]
    assert rows("SELECT name FROM @ ORDER BY name") == [["adam"], ["Émile"], ["Zoe"]]
    assert rows("SELECT count() FROM @ GROUP BY tags ORDER BY 1") == [[1], [2]]
    assert rows("SELECT tag, count() FROM @ ARRAY JOIN tags AS tag WHERE tag = 'urgent' GROUP BY tag") == [
        ["Urgent", 2]
    ]
    assert rows(f'SELECT d.name, d."Deal Owner" FROM {notes.id} n JOIN @ d ON n.deal = d.id') == [["adam", None]]
    assert rows("SELECT count() FROM @ d JOIN trade ON trade.id = d.seats") == [[3]]
    labels = [each["name"] for each in assistant.call("run_query", sql=f"SELECT * FROM {notes.id}")["columns"]]
    assert labels == ["id", "deal", "created_at", "updated_at"]
    for sql in (
        "SELECT 1 FROM @ WHERE stage = 'Wno'",
        "WITH d AS (SELECT stage AS s FROM @) SELECT 1 FROM d WHERE s IN ('Wno')",
    ):
        assert assistant.refusal("run_query", sql=sql.replace("@", deals.id))["code"] == "INVALID_OPTION"
    assert "has(" in assistant.refusal("run_query", sql=f"SELECT 1 FROM {deals.id} WHERE tags = 'Urgent'")["remedy"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT value * (1 - 0.7), value = 0.3 - 0.2, toDecimal64(value, 2) * 1.1 FROM @ WHERE id = 1",
            [["0.03", 1, "0.11"]],
        ),
        ("WITH r AS (SELECT 0.7 AS k) SELECT sum(value * k) FROM @, r", [["0.21"]]),
        ("SELECT * FROM (SELECT value FROM @ UNION ALL SELECT 0.15) ORDER BY 1", [["0.1"], ["0.15"], ["0.2"], [None]]),
        ("SELECT value FROM @ INTERSECT SELECT 0.1", [["0.1"]]),
        ("SELECT count() FROM @ WHERE value * 1.0001 IN (SELECT value FROM @)", [[0]]),
        ("SELECT id FROM @ WHERE value > ALL (SELECT value FROM @ WHERE id = 1)", [[2]]),
        ("SELECT round(count() * 1.5), corr(value, id) > 0 FROM @", [["5", 1]]),
        ("SELECT lag(value, 1, 0.29) OVER (ORDER BY id) FROM @ ORDER BY id LIMIT 1", [["0.29"]]),
        (
            "SELECT count() FROM @ WHERE arrayJoin(tags) = 'urgent' AND 'urgent' IN tags "
            "AND arrayExists(x -> x = 'urgent', tags)",
            [[1]],
        ),
        ("SELECT id FROM @ WHERE tags = ['urgent', 'big, slow'] AND (stage, id) IN (('won', 1), ('open', 7))", [[1]]),
        ("SELECT count() FROM (SELECT stage FROM @ UNION ALL SELECT stage FROM @) WHERE stage = 'won'", [[2]]),
        (
            'WITH d AS (SELECT * FROM @) SELECT sum(Value) AS value FROM d GROUP BY "Deal Owner" ORDER BY Value',
            [["0.3"]],
        ),
        (
            "SELECT due FROM @ WHERE id = 1 ORDER BY due WITH FILL FROM toDate('2024-01-01')",
            [["2024-01-01"], ["2024-01-02"]],
        ),
    ],
)
def test_a_tables_values_stay_exact_and_checked_in_every_construct(site, sql, expected):
    first = {"Value": "0.10", "Stage": "Won", "Tags": ["Urgent", "Big, slow"], "Due": "2024-01-02"}
    deals = Sheet.create(Direct(site.deployment), records=[first, {"Value": "0.20"}, {}])
    assert site.post("run_query", site.token(), sql=sql.replace("@", deals.id)).json().get("rows") == expected


def test_the_total_of_a_rollup_differs_from_an_unticked_checkbox(site):
    tasks = Sheet.create(Direct(site.deployment), [{"name": "Done", "type": "checkbox"}], [{"Done": True}, {}, {}])
    sql = f"SELECT done, count() FROM {tasks.id} GROUP BY ROLLUP(done) ORDER BY 2"
    assert site.assistant().call("run_query", sql=sql)["rows"] == [[True, 1], [False, 2], [None, 3]]


def test_pages_agree_when_values_depend_on_the_order_of_reading(make_site, engine):
    engine.write(
        "CREATE OR REPLACE TABLE tablegate.scattered (n UInt64) ENGINE = MergeTree PARTITION BY n % 8 ORDER BY n"
    )
    engine.write("INSERT INTO tablegate.scattered SELECT number FROM numbers(800000)")
    site = make_site('[datasets.scattered]\nsource = "scattered"\nsql = "full"\ncolumns = { n = "UInt64" }')
    token = site.token()
    sql = "SELECT n, row_number() OVER (ORDER BY n % 1) AS place FROM scattered WHERE n % 1001 = 0 ORDER BY place"
    pages = [site.post("run_query", token, sql=sql, limit=10, offset=offset).json() for offset in range(0, 800, 10)]
    assert sorted(n for page in pages for n, _ in page["rows"]) == list(range(0, 800_000, 1001))


def test_a_name_that_two_tables_share_lists_their_ids(site):
    assistant = site.assistant()
    first = Sheet.create(assistant)
    name = name_of(assistant, first)
    second = Sheet.create(assistant)
    assert set(assistant.refusal("run_query", sql=f"SELECT * FROM {name}")["tables"]) == {first.id, second.id}
    assert {each["name"] for each in assistant.call("describe_sources", names=[name])["sources"]} == {
        first.id,
        second.id,
    }
    assert f"Did you mean '{name}'" in assistant.refusal("run_query", sql="SELECT * FROM deals")["message"]


def test_a_source_that_the_caller_may_not_read_is_as_one_that_does_not_exist(site):
    jane, omar = site.assistant(), site.assistant(OMAR)
    assert omar.call("run_query", sql="SELECT count() FROM salaries")["rows"][0][0] > 0
    assert jane.refusal("run_query", sql="SELECT * FROM salaries")["message"] == "Unknown source 'salaries'."
    assert jane.refusal("describe_sources", names=["salarie"])["message"] == "Unknown source 'salarie'."
    assert "salaries" not in json.dumps(jane.call("describe_sources"))
    assert not [tool for tool in site.assistant(ADMIN).tools() if "salaries" in tool]
    assert "dureach_trade_query" in jane.refusal("run_query", sql="SELECT * FROM bol_shipments")["message"]
    assert (
        jane.refusal("run_query", sql="SELECT * FROM contacts, unloaded")["message"]
        == "The dataset unloaded has not been loaded."
    )
    assert site.assistant(scopes=["write"]).refusal("run_query", sql="SELECT 1")["code"] == "scope_required"


def test_a_datasets_own_tool_takes_what_its_key_says_on_its_own_view(site):
    assistant = site.assistant()
    sql = "SELECT product_desc, substring(product_desc, 1, 12) FROM (SELECT * FROM trade) WHERE id = 213 LIMIT 1"
    assert [len(text) for text in assistant.call("trade_query", sql=sql)["rows"][0]] == [10, 12]
    assert "reads nothing else" in assistant.refusal("trade_query", sql="SELECT 1 FROM trade, contacts")["remedy"]
    assert "run_query" in assistant.refusal("dureach_contacts_query", sql="SELECT median(1) FROM contacts")["remedy"]


def test_each_metered_source_pays_for_rows_or_bytes_and_a_refusal_for_nothing(site):
    assistant = site.assistant()
    assistant.call("run_query", sql="SELECT trade.id FROM contacts, trade LIMIT 10")
    assert left(assistant) == {"contacts": 290, "trade": 90}
    packed = assistant.call("run_query", sql="SELECT repeat('x', 5000) FROM trade LIMIT 1")
    assert packed["quotas"] == [{"name": "trade_daily", "remaining": 70}]
    refused = assistant.refusal("run_query", sql="SELECT trade.id FROM contacts, trade LIMIT 71")
    assert (refused["code"], refused["quota"], refused["remaining"]) == ("quota_exceeded", "trade_daily", 70)
    assistant.refusal("run_query", sql="SELECT toInt8(full_name) FROM contacts")
    assert left(assistant) == {"contacts": 290, "trade": 70}


def test_calls_at_once_never_overspend_or_lose_a_refund(site):
    token = site.token()
    with ThreadPoolExecutor(8) as threads:
        calls = [
            threads.submit(site.post, "run_query", token, sql="SELECT 1 FROM contacts, trade LIMIT 30")
            for _ in range(8)
        ]
    assert [call.result().status_code for call in calls].count(200) == 3
    assert left(site.assistant()) == {"contacts": 210, "trade": 10}


def test_large_pages_end_early_over_mcp_alone_and_lose_no_row(site):
    assistant = site.assistant()
    sheet = Sheet.create(
        assistant, records=[{"Name": "x" * 9000, "Seats": 1}] * 30 + [{"Name": "y" * 65_000, "Seats": 1}]
    )
    sql, ids, offset = f"SELECT id, name FROM {sheet.id} ORDER BY seats LIMIT 40", [], 0
    while offset is not None:
        page = assistant.call("run_query", sql=sql, offset=offset)
        assert 1 <= len(page["rows"]) <= 6
        ids, offset = ids + [row[0] for row in page["rows"]], page.get("next_offset")
    assert sorted(ids) == list(range(1, 32))
    assert len(site.post("run_query", site.token(), sql=sql).json()["rows"]) == 31
    first = sheet.run("select")
    assert (first["row_count"], first["truncated"], first["next_offset"]) == (6, True, 6)
    assert sheet.run("select", condition="LIMIT 20")["row_count"] == 20


def test_an_unordered_answer_says_how_to_page(site):
    assistant, sql = site.assistant(), "SELECT arrayJoin(range(150)) AS n"
    page = assistant.call("run_query", sql=sql, limit=None, offset="")
    assert (len(page["rows"]), page["has_more"], "next_offset" in page) == (100, True, False)
    assert "ORDER BY" in page["hint"]
    assert "ORDER BY" in assistant.refusal("run_query", sql=sql, offset=100)["message"]
    assert assistant.call("run_query", sql=f"{sql} ORDER BY n", offset=149)["rows"] == [[149]]
    assert assistant.call("run_query", sql=f"SELECT n % 2, count() FROM ({sql}) GROUP BY 1 WITH TOTALS")["totals"] == [
        0,
        150,
    ]


def test_sources_come_with_their_notes_options_and_links_and_in_pages(site):
    assistant, direct = site.assistant(), Direct(site.deployment)
    deals = Sheet.create(assistant)
    space = assistant.call("nirvai_describe", ref=deals.id)["space_id"]
    link = [{"name": "Deal (main)", "type": "relation", "table_session": deals.id}]
    for number in range(70):
        direct.run("db.create_table", space_id=space, name=f"Notes {number}", columns=link)
    first = assistant.call("describe_sources", cursor="")
    second = assistant.call("describe_sources", cursor=first["next_cursor"])
    sources = {each["name"]: each for each in first["sources"] + second["sources"]}
    assert (len(sources), "next_cursor" in second) == (74, False)
    assert sources["trade"]["columns"][0] == {"name": "id", "type": "UInt64", "note": "the bill's number"}
    assert {"name": "stage", "type": "Nullable(String)", "options": ["Open", "Won", "Lost"]} in sources[
        name_of(assistant, deals)
    ]["columns"]
    (found,) = assistant.call("describe_sources", search="MAIN 69")["sources"]
    assert found["columns"][1] == {
        "name": "deal_main",
        "type": "Nullable(Int64)",
        "title": "Deal (main)",
        "links_to": name_of(assistant, deals),
    }


def test_an_unknown_key_in_a_nested_object_lists_that_objects_keys(site):
    sheet = Sheet.create(site.assistant())
    assert (
        sheet.refusal("edit", changes=[{"op": "drop", "colum": "Due"}])["remedy"]
        == "That object's keys are: op, column."
    )
    assert "id, values" in sheet.refusal("update", records=[{"id": 1, "value": {}}])["remedy"]
