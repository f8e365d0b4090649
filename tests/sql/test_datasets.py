import json

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate.sql.quoting import quote_name

CONTACTS, TRADE = "dureach.contacts.query", "dureach.trade.query"

# Each column's type, its value in SQL, and that value on the wire.
OWN_COLUMNS = {
    "Unit Price": ("Decimal(18, 2)", "'19.99'", "19.99"),
    "ชื่อ": ("LowCardinality(Nullable(String))", "'-nan'", "-nan"),
    'a."b\\': ("Int128", "-9007199254740992", "-9007199254740992"),
    "from": ("DateTime", "'2025-01-31 10:00:00'", "2025-01-31 10:00:00"),
    "all": ("Date32", "'1950-06-01'", "1950-06-01"),
    "symmetric": ("Bool", "true", True),
    "2024_ids": ("Array(Nullable(UInt64))", "[9007199254740993, 1, NULL]", ["9007199254740993", 1, None]),
    "size": ("Enum8('Int64' = 1)", "'Int64'", "Int64"),
    "ratios": ("Map(String, Array(Float64))", "map('-nan', [0 / 0, 1e20])", {"-nan": ["nan", 1e20]}),
    "pair": (
        "Tuple(UInt64, Float64, Float64, String)",
        "(9007199254740993, 0 / 0, 1e20, '-nan')",
        ["9007199254740993", "nan", 1e20, "-nan"],
    ),
    "extra": ("JSON", """'{"n": 9007199254740993}'""", {"n": "9007199254740993"}),
    "huge": ("Float64", "1e20", 1e20),
}


def declared(view, source, types):
    columns = "".join(f"{json.dumps(name)} = {json.dumps(kind)}\n" for name, kind in types.items())
    return f'[datasets.{view}]\nsource = "{source}"\n[datasets.{view}.columns]\n{columns}'


@pytest.fixture(scope="module")
def own_config(engine):
    types = {name: kind for name, (kind, _, _) in OWN_COLUMNS.items()}
    definitions = ", ".join(f"{quote_name(name)} {kind}" for name, kind in types.items())
    engine.write(f"CREATE TABLE tablegate.`own-types` ({definitions}) ENGINE = MergeTree ORDER BY tuple()")
    engine.write(f"INSERT INTO tablegate.`own-types` SELECT {', '.join(sql for _, sql, _ in OWN_COLUMNS.values())}")
    return declared("own", "own-types", types)


def metered(rows):
    return DEFAULT_CONFIG.read_text().replace("daily_rows = 5000", f"daily_rows = {rows}")


def test_a_users_own_names_and_types_come_back_without_loss(make_site, own_config):
    assistant = make_site(own_config).assistant()
    sql = """SELECT * FROM own WHERE from > '2025-01-31' AND 1 BETWEEN symmetric AND `Unit Price`
        AND length(2024_ids) = 3 AND ชื่อ != '' ORDER BY "all" """
    answer = assistant.call("own.query", sql=sql)
    assert answer["columns"] == [{"name": name, "type": kind} for name, (kind, _, _) in OWN_COLUMNS.items()]
    assert json.dumps(answer["rows"]) == json.dumps([[wire for _, _, wire in OWN_COLUMNS.values()]])
    assert "1970" in assistant.refusal("own.query", sql="SELECT * FROM own WHERE from > '1950-06-01'")["message"]
    assert assistant.call("own.query", sql="""SELECT count() FROM own WHERE "all" = '1950-06-01'""")["rows"] == [[1]]


def test_large_integers_and_infinities_are_strings(assistant):
    sql = "SELECT 9007199254740993, 9007199254740991, 1/0, -1/0 FROM bol_shipments WHERE id = 1"
    assert assistant.call(TRADE, sql=sql)["rows"] == [["9007199254740993", 9007199254740991, "inf", "-inf"]]


@pytest.mark.parametrize(("matching", "has_more"), [(50, False), (51, True)])
def test_has_more_is_true_only_when_more_rows_match(assistant, matching, has_more):
    answer = assistant.call(TRADE, sql=f"SELECT id FROM bol_shipments WHERE id <= {matching}", limit=50)
    assert (len(answer["rows"]), answer["has_more"]) == (50, has_more)


def test_no_match_gives_typed_columns_and_no_rows(assistant):
    assert assistant.call(TRADE, sql="SELECT id, count(/* all */ *) FROM bol_shipments WHERE id = 0 GROUP BY id") == {
        "columns": [{"name": "id", "type": "UInt64"}, {"name": "count( *)", "type": "UInt64"}],
        "rows": [],
        "page": 1,
        "limit": 25,
        "has_more": False,
    }


def test_the_last_page_says_to_narrow_the_query(assistant):
    sql = "SELECT id FROM bol_shipments ORDER BY id"
    assert "Narrow" in assistant.call(TRADE, sql=sql, page=20, limit=1)["hint"]
    assert "hint" not in assistant.call(TRADE, sql=sql, page=19, limit=1)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM contacts ORDER BY country",
        "SELECT city, job_title FROM contacts ORDER BY city IS NULL DESC",
        "SELECT full_name, count() AS n FROM contacts GROUP BY full_name ORDER BY n",
        "SELECT DISTINCT country, full_name FROM contacts ORDER BY length(country)",
        "SELECT 1 AS one, full_name FROM contacts GROUP BY one, full_name ORDER BY one",
    ],
)
def test_pages_neither_repeat_nor_skip_tied_rows(assistant, engine, sql):
    everything = engine.read(sql.replace("FROM ", "FROM tablegate.")).rows
    pages = [assistant.call(CONTACTS, sql=sql, page=page, limit=23) for page in range(1, len(everything) // 23 + 2)]
    assert len(pages) > 2
    assert sorted((row for page in pages for row in page["rows"]), key=str) == sorted(everything, key=str)


@pytest.mark.parametrize(
    ("condition", "mentions"),
    [
        ("actual_arrival_date = '2024-02-30'", "does not exist"),
        ("'1950-01-01' < actual_arrival_date + 1", "1970-01-01"),
        ("actual_arrival_date IN ('2024-01-01', '2200-01-01')", "2149-06-06"),
        ("actual_arrival_date BETWEEN '2024-01-01' AND lower('2024-04-31')", "does not exist"),
        ("actual_arrival_date > toDate(20240101)", "in quotes"),
        ("actual_arrival_date > toDate(2024-01-01)", "in quotes"),
        ("actual_arrival_date > 2024-01-01", "in quotes"),
        ("actual_arrival_date > toDate(coalesce(NULL, '2023-02-29'))", "does not exist"),
        ("median(id) > 1", "'median' is not allowed.Use"),
        ("actual_arrival_date > '01/02/2024'", "year first"),
        ("nvl(id, 1) = 1", "Did you mean 'coalesce'"),
        ("shiper_name = 'x'", "Did you mean 'shipper_name'"),
        ("id > 1 LIMIT 5", "`limit`"),
        ("id > 1 GROUP BY id WITH TOTALS", "WITH TOTALS"),
        ("CASE WHEN id THEN 1 END", "CASE"),
        ("id = 1; SELECT 1", "second statement"),
    ],
)
def test_a_refusal_names_its_cause(assistant, condition, mentions):
    error = assistant.refusal(TRADE, sql=f"SELECT id FROM bol_shipments WHERE {condition}")
    assert (error["code"], error["field"]) == ("validation_error", "sql")
    assert mentions in error["message"] + error["remedy"]


def test_cut_text_stays_cut_through_a_value_of_mixed_types(assistant):
    sql = "SELECT coalesce(actual_arrival_date, product_desc) FROM bol_shipments ORDER BY length(product_desc) DESC"
    rows = assistant.call(TRADE, sql=sql, limit=50)["rows"]
    assert max(len(value) for (value,) in rows) == 300


def test_a_missing_source_or_column_says_what_to_do(make_site):
    config = declared("late", "not_loaded", {"id": "UUID"}) + declared("stale", "contacts", {"emails": "String"})
    assistant = make_site(config).assistant()
    late, stale = (assistant.refusal(f"{view}.query", sql=f"SELECT * FROM {view}") for view in ("late", "stale"))
    assert late["code"] == stale["code"] == "unavailable"
    assert "tablegate dataset load late" in late["remedy"]
    assert "tablegate doctor" in stale["remedy"]
