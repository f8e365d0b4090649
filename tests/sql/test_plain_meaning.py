"""Where the engine's own reading is not what the asker means."""

import random

import pytest

from tablegate.config import Dataset
from tablegate.errors import Refusal
from tablegate.sql.fields import FILTERED, Field, Source
from tablegate.sql.quoting import quote_text
from tablegate.sql.row_filter import guard_row_filter
from tablegate.sql.statement import dataset_source
from tablegate.sql.table import guard_tree, parse_select
from tablegate.sql.texts import sort_key
from tablegate.tables.storage import sources
from tests.sql import shop
from tests.sql.sample_table import FIELDS, TABLE, select

SALES = "(SELECT arrayJoin([(4, 'Rome'), (8, 'ROME'), (12, NULL)]) AS t, t.1 AS price, t.2 AS city) AS sales"
ODD, EVEN = "SELECT arrayJoin([3, 1, 1]) AS n", "SELECT arrayJoin([2, 4]) AS n"
KEYS = "(SELECT arrayJoin([0, 1, 1]) AS k)"


@pytest.fixture
def rows(engine, shop_sources):
    return lambda sql: engine.read(shop.guarded(sql, shop_sources, whole_in=0).sql(100, 0)).rows


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT price * 2 AS price FROM @ WHERE sales.price > 10", [24]),
        ("SELECT -price AS price FROM @ ORDER BY price", [-12, -8, -4]),
        ("SELECT price % 8 AS price, price + 1 FROM @ GROUP BY price HAVING price > 0", [4]),
        ("SELECT lower(city) AS city FROM @ WHERE city = 'rome' GROUP BY city", ["rome"]),
        ("SELECT coalesce(city, '?') AS city FROM @ WHERE city IS NULL", ["?"]),
        ("SELECT nullIf(price, 4) AS price FROM @ WHERE price IS NOT NULL", [8, 12]),
        ("SELECT toInt8(n) AS n FROM (SELECT '7' AS n) WHERE n > 5", [7]),
        (f"{ODD} UNION ALL {EVEN} ORDER BY n DESC LIMIT 3", [4, 3, 2]),
        (f"({ODD}) UNION ({EVEN}) ORDER BY 1 LIMIT 2 OFFSET 1", [2, 3]),
        (f"{ODD} UNION SELECT e.n FROM ({EVEN}) AS e ORDER BY e.n", [1, 2, 3, 4]),
        (f"WITH 2 AS few, odd AS ({ODD}) SELECT n FROM odd UNION SELECT few ORDER BY n LIMIT few", [1, 2]),
        (f"SELECT count() FROM ({ODD} UNION ALL {EVEN} LIMIT 1)", [1]),
        (f"SELECT sum(n) FROM ({ODD} UNION ALL ({EVEN} ORDER BY n LIMIT 1))", [7]),
        (f"SELECT sum(n) FROM ({ODD} ORDER BY n LIMIT 1 UNION ALL {EVEN} ORDER BY n LIMIT 1)", [3]),
        (f"SELECT sum(n) FROM ({ODD} UNION ALL SELECT TOP 1 n FROM ({EVEN}) ORDER BY n)", [7]),
        (
            "WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r WHERE n < 3 LIMIT 1) SELECT max(n) FROM r",
            [3],
        ),
        (f"{ODD} EXCEPT SELECT 3", [1]),
        (f"{ODD} EXCEPT ALL SELECT 3", [1, 1]),
        (f"{ODD} INTERSECT {ODD} ORDER BY n", [1, 3]),
        (f"{ODD} INTERSECT ALL {ODD} ORDER BY n", [1, 1, 3]),
        (f"SELECT k FROM {KEYS} GROUP BY ROLLUP(k) ORDER BY k", [0, 1, None]),
        (f"SELECT k, countIf(k = 0) FROM {KEYS} WHERE k != 0 GROUP BY CUBE(k) ORDER BY k", [1, None]),
        (f"SELECT k, k > 0, nullIf(k, 0) FROM {KEYS} GROUP BY ROLLUP(k) ORDER BY k", [0, 1, None]),
        (f"SELECT count() FROM {KEYS} GROUP BY ROLLUP(k) HAVING k = 0 AND k IS NOT NULL", [1]),
        (f"SELECT count() FROM {KEYS} GROUP BY ROLLUP(k) HAVING k IS NULL", [3]),
        (f"SELECT k, grouping(k) AS g FROM {KEYS} GROUP BY ROLLUP(k) ORDER BY g, k", [0, 1, 0]),
        (f"SELECT ifNull(k, 9), grouping(k) AS g FROM {KEYS} GROUP BY ROLLUP(k) ORDER BY g, k", [0, 1, 9]),
        ("SELECT uniq(arrayJoin(range(100001)))", [100001]),
        ("SELECT median(arrayJoin(range(100002)))", [50000.5]),
        ("SELECT quantilesIf(0.5)(n, n > 0) FROM (SELECT arrayJoin(range(100002)) AS n)", [[50001]]),
        ("SELECT median(toDateTime('2024-01-01') + arrayJoin(range(86401)))", ["2024-01-01 12:00:00"]),
        ("SELECT uniqMerge(s) FROM (SELECT uniqState(arrayJoin([1, 2])) AS s)", [2]),
    ],
)
def test_a_query_means_what_it_plainly_says(rows, sql, expected):
    assert [row[0] for row in rows(sql.replace("@", SALES))] == expected


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("SELECT price * 2 AS price FROM @ WHERE price > 10", "write sales.price"),
        ("SELECT sales.price * 2 AS price, price * 3 FROM @", "write sales.price"),
        ("SELECT intDiv(price, 10) AS price, max(price) FROM @ GROUP BY price", "write sales.price"),
        ("SELECT lower(city) AS city FROM @ WHERE city IN ('Rome')", "write sales.city"),
        ("SELECT if(city IS NULL, '?', city) AS city FROM @ WHERE city IS NULL", "write sales.city"),
        ("SELECT lower(city) AS city FROM @ WHERE city != lower(city)", "write sales.city"),
        ("SELECT upper(city) AS city FROM @ WHERE startsWith(city, 'Ro')", "write sales.city"),
        ("SELECT toString(price) AS price FROM @ WHERE price > '9'", "write sales.price"),
        (f"SELECT if(k = 0, 9, k) FROM {KEYS} GROUP BY ROLLUP(k)", "key IS NULL"),
        (f"SELECT n FROM (SELECT k, count() AS n FROM {KEYS} GROUP BY ROLLUP(k)) WHERE k = 0", "key IS NULL"),
        ("SELECT 1 AS n UNION ALL SELECT price FROM @ ORDER BY price LIMIT 1", "in brackets"),
        ("SELECT 1 AS n UNION ALL SELECT price FROM @ GROUP BY price ORDER BY count()", "in brackets"),
    ],
)
def test_what_could_mean_two_things_is_refused_with_what_to_write(rows, sql, says):
    with pytest.raises(Refusal) as refused:
        rows(sql.replace("@", SALES))
    assert says in refused.value.remedy


@pytest.mark.parametrize(
    ("condition", "columns", "expected"),
    [
        ("company_name < 'b'", ["company_name"], ["Acme"]),
        ("stage BETWEEN 'p' AND 'v'", ["stage"], ["Über"]),
        ("", ["min(stage)", "max(stage)", "maxIf(stage, id > 9)"], ["Open", "Won", None]),
        ("id = 5", ["least(stage, company_name, 'Zoo')", "greatest(stage, company_name, 'a')"], ["Über", "Über"]),
        ("id = 5", ["left(stage, id - 4)", "right(stage, length(stage) - 1)", "length(stage)"], ["Ü", "ber", 5]),
        ("id = 5", ["position(stage, 'e') AS p", "substring(stage, p, char_length(stage) - 3)"], [4, "e"]),
    ],
)
def test_a_tables_text_is_compared_as_it_is_sorted_and_cut_between_characters(table, condition, columns, expected):
    assert select(table, condition, columns)[1] == [expected]


def test_a_datasets_text_is_cut_between_characters_and_a_hash_between_bytes(engine):
    engine.write("CREATE OR REPLACE VIEW default.accented AS SELECT 'Émile Zoë' AS name")
    people = {"people": dataset_source("people", Dataset(source="default.accented", columns={"name": "String"}))}
    cuts = "left(name, 1), right(upper(name), 1), left(splitByChar(' ', name)[1], 2)"
    cuts += ", substring(name, position(name, 'Z'))"
    sql = f"SELECT {cuts}, length(left(unhex(hex(name)), 1)) FROM (SELECT * FROM people)"
    assert engine.read(shop.guarded(sql, people).sql(9, 0)).rows == [["É", "Ë", "Ém", "Zoë", 1]]


def test_a_datasets_text_is_turned_and_padded_by_characters_and_an_array_key_needs_grouping(engine):
    engine.write("CREATE OR REPLACE VIEW default.lower AS SELECT 'émile zoë' AS name, ['a'] AS tags")
    columns = {"name": "String", "tags": "Array(String)"}
    people = {"people": dataset_source("people", Dataset(source="default.lower", columns=columns))}
    sql = "SELECT initcap(name), reverse(name), lpad(name, 10, '.'), reverse(splitByChar(' ', name)) FROM people"
    expected = ["Émile Zoë", "ëoz elimé", ".émile zoë", ["zoë", "émile"]]
    assert engine.read(shop.guarded(sql, people).sql(9, 0)).rows == [expected]
    with pytest.raises(Refusal, match="can't be NULL"):
        shop.guarded("SELECT tags, count() FROM people GROUP BY ROLLUP(tags)", people)


def test_a_count_of_bytes_from_a_subquery_cuts_at_the_same_place(table):
    deals = {"deals": Source("deals", FIELDS, sources.rows(TABLE), is_table=True)}
    sql = "SELECT substring(stage, p) FROM (SELECT stage, position(stage, 'e') AS p FROM deals WHERE id = 5)"
    assert table.read(shop.guarded(sql, deals).sql(9, 0)).rows == [["er"]]


@pytest.mark.parametrize(
    "letters",
    [
        "aAbBeEéÉöÖoøsz019 _-,.'@&/(+",
        "аАеЕёЁєжиИіїйЙкя",
        "αΑβεζσΣω",
        "かきカキんア",
        ["ก", "ขา", "เก", "แค่", "ไข่", "ไข", "ดี", "น้ำ", "โต", " ", "a"],
    ],
)
def test_the_key_of_a_text_has_the_order_of_unicodes_collation(engine, letters):
    chooser = random.Random(1)
    words = {"".join(chooser.choices(letters, k=chooser.randint(1, 4))) + "x" for _ in range(300)}
    rows = f"SELECT arrayJoin([{', '.join(map(quote_text, sorted(words)))}]) AS x ORDER BY "
    assert engine.read(rows + sort_key("x")).rows == engine.read(f"{rows} x COLLATE 'en'").rows


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("created_at = '2025-01-31'", 5),
        ("toDate('2025-01-31') != created_at", 0),
        ("created_at IN ('2025-01-30', '2025-01-31T10:00:00.5Z')", 5),
        ("created_at NOT IN ('2025-01-30', '2025-01-31T10:00:00Z')", 5),
        ("created_at <= '2025-01-31'", 5),
        ("toDate('2025-01-30') >= created_at", 0),
        ("created_at BETWEEN '2025-01-01' AND toDate(created_at)", 5),
        ("created_at NOT BETWEEN '2025-01-01' AND '2025-01-31'", 0),
        ("score > 4", 1),
    ],
)
def test_a_saved_view_keeps_working_and_its_day_is_the_whole_day(table, condition, count):
    asked = parse_select(condition, ["score * 2 AS score"], FIELDS)
    query = guard_tree(asked, FIELDS, is_saved=True)
    assert len(table.read(query.sql(sources.matching(TABLE, query), 50, 0)).rows) == count
    with pytest.raises(Refusal, match=r"midnight|could mean either"):
        guard_tree(asked, FIELDS)


@pytest.mark.parametrize(
    "text",
    [
        "has({groups}, region)",
        "region IN {groups}",
        "NOT (region NOT IN ({groups}))",
        "indexOf({groups}, region) > 0",
        "hasAny([region], {groups})",
        "notEmpty(arrayIntersect({groups}, [region]))",
        "arrayExists(g -> has([region], g), {groups})",
        "arrayExists(g -> region LIKE concat(g, '%'), {groups})",
        "has(arrayMap(g -> upper(g), {groups}), region)",
        "has({groups}, 'Emea') AND id < 4",
        "region IN ({groups}[1], {groups}[2])",
    ],
)
def test_a_filters_groups_match_in_any_letter_case(engine, text):
    source = Source("", [Field("id", "id", "", "integer", type_name="UInt8")], "")
    regions = r"(1, 'EMEA'), (2, 'emea'), (3, 'STRASSE'), (4, 'apac'), (5, NULL), (6, '\xFF')"
    for groups, ids in ((["Emea", "Straße"], [[1], [2], [3]]), ([], [])):
        condition = guard_row_filter(text, source, groups=groups).sql
        rows = f"values('id UInt8, region Nullable(String)', {regions}) AS {FILTERED}"
        assert engine.read(f"SELECT id FROM {rows} WHERE {condition}").rows == ids


@pytest.mark.parametrize(
    "text",
    [
        "NOT multiSearchAny(region, {groups})",
        "denied[{member}] = 0",
        "NOT arrayExists(g -> denied[g] = 1, {groups})",
        "NOT arrayExists((r, g) -> match(r, g), regions, {groups})",
    ],
)
def test_a_filter_that_would_match_groups_in_one_letter_case_is_refused(text):
    with pytest.raises(Refusal, match="one letter case"):
        guard_row_filter(text, Source("", [], ""))


def test_a_filter_takes_no_name_of_the_clock_for_a_column():
    text = "at < localtimestamp AND at < current_timestamp AND day <= current_date"
    assert sorted(guard_row_filter(text, Source("", [], "")).columns) == ["at", "day"]
