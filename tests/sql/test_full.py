"""Full SQL, from the guard to the engine."""

import pytest

from tablegate.errors import Refusal
from tablegate.sql.explaining import explain
from tablegate.sql.fields import Source
from tablegate.sql.functions import listed
from tablegate.sql.recheck import recheck
from tablegate.stores.engine_errors import EngineError
from tests.sql import shop
from tests.sql.costly import LARGEST
from tests.sql.sample_table import FIELDS


@pytest.fixture
def rows(engine, shop_sources):
    def run(sql, limit=100, offset=0):
        statement = shop.guarded(sql, shop_sources, whole_in=0)
        try:
            return engine.read(statement.sql(limit, offset)).rows
        except EngineError as error:
            raise explain(error.refusal(), error.code, error.text, statement.context) from None

    return run


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT toDecimal32(1.5, 1) / toDecimal32(1.4, 1), toDecimal32(1, 1) / 0", [1.5 / 1.4, "inf"]),
        ("SELECT toDecimal32('0.01', 2) / 8", ["0.00125"]),
        (
            "SELECT toDate('1965-06-15'), toStartOfMonth(toDate(materialize('1965-06-15')))",
            ["1965-06-15", "1965-06-01"],
        ),
        ("SELECT toDate('2025-01-31') - INTERVAL 65 YEAR, '1965-06-15'::Date", ["1960-01-31", "1965-06-15"]),
        ("SELECT count() FROM customers c LEFT JOIN orders o USING (customer_id) WHERE o.order_id IS NULL", [30]),
        (
            "SELECT min(signup_date), avg(credit_limit), sum(customer_id), count() FROM customers WHERE 0",
            [None, None, 0, 0],
        ),
        ("SELECT maxIf(customer_id, 0) FROM customers GROUP BY country", [None]),
        ("SELECT lower('Ö'), upper(concat('ö', country)) FROM suppliers ORDER BY country", ["ö", "ÖBR"]),
        ("SELECT count() FROM (SELECT 1 UNION SELECT 1)", [1]),
        ("SELECT (SELECT count() FROM orders WHERE customer_id = c.customer_id) AS n FROM customers c ORDER BY n", [0]),
        (
            "SELECT (SELECT coalesce(max(total), 0) + count() + 1 FROM orders WHERE order_id = -c.id) "
            "FROM (SELECT customer_id AS id FROM customers) c",
            ["1"],
        ),
        ("SELECT (SELECT sum(total) FROM orders WHERE order_id = -c.customer_id) FROM customers c", [None]),
        ("SELECT lag(order_id) OVER (ORDER BY order_id) FROM orders ORDER BY order_id", [None]),
        (
            "SELECT NULL > ALL (SELECT 1), toDecimal32('0.29', 2) IN (0.29, 5), toUnixTimestamp(DATE '1969-12-31')",
            [None, 1, -86400],
        ),
        ("SELECT sum(total) AS total FROM orders WHERE total < 0", ["0"]),
        ("SELECT median(toDecimal32(arrayJoin([1, 2]), 0)), quantiles(0.25)(toDecimal32(1, 0))", [1.5, [1]]),
        (
            "SELECT x IN (1234567890123456.29), x = 1234567890123456.28, toDecimal32('0.29', 2) * 2 IN (0.58) "
            "FROM (SELECT toDecimal64('1234567890123456.29', 2) AS x)",
            [1, 0, 1],
        ),
        (
            "SELECT toDate('2024-03-29') - toIntervalYear(customer_id + 60), addYears(toDate('2024-03-29'), "
            "customer_id + 200) FROM customers WHERE customer_id = 1",
            ["1963-03-29", "2225-03-29"],
        ),
        ("SELECT 5 > ALL (SELECT priority FROM orders WHERE 0), 5 > ALL (SELECT priority FROM orders)", [1, 0]),
        ("WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT sum(n) FROM r", [45]),
        ("SELECT intDiv(8, priority - 1) AS x FROM orders WHERE priority > 1 AND x > 2 AND x < 8 ORDER BY x", [4]),
    ],
)
def test_the_answer_is_right_where_the_engines_default_is_not(rows, sql, expected):
    assert rows(sql)[0] == expected


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("SELECT c.nmae FROM customers c", "Unknown column 'c.nmae'. Did you mean 'name'"),
        ("SELECT city, count() FROM customers", "'city' is neither in GROUP BY"),
        ("SELECT toYear(city) FROM customers", r"toYear\('city' \(String\)\) has an argument that doesn't fit"),
        ("SELECT 1 FROM customers WHERE city = 'x' AND name = 5", r"'name' \(String\) = '5'.*String and UInt8"),
        ("SELECT toInt32(name) FROM customers", r"^toInt32\('name' \(String\)\) met a value that it can't read.$"),
        ("SELECT name FROM customers, products, suppliers", "Several sources have a column 'name'"),
        ("SELECT 1 FROM orders WHERE ordered_at = '2024-03-05'", "only at midnight"),
        ("SELECT (SELECT order_id FROM orders)", "gave several rows"),
        ("SELECT 1, 2 UNION ALL SELECT 3", "has 1 columns, and another 2"),
        ("SELECT rank() FROM orders", "window function"),
        ("SELECT toStartOfMnth(signup_date) FROM customers", "Did you mean 'toStartOfMonth'"),
        ("SELECT * FROM numbers(3)", "table function"),
        ("SELECT 1 FROM orders WHERE 0 IN system.one", "Unknown table 'system'"),
        ("SELECT arrayReduce('max', [1])", "not allowed"),
        ("SELECT CAST(name AS AggregateFunction(uniq, String)) FROM customers", "not allowed"),
        ("SELECT 1 SETTINGS join_use_nulls = 0", "SETTINGS"),
        ("SELECT 1 SETTINGS join_use_nulls = 1, max_memory_usage = 0", "SETTINGS"),
        ("SELECT 1 INTO OUTFILE 'x'", "OUTFILE"),
    ],
)
def test_a_refusal_says_what_to_mend(rows, sql, says):
    with pytest.raises(Refusal, match=says):
        rows(sql)


@pytest.mark.parametrize("shape", LARGEST)
def test_a_costly_shape_is_refused_before_it_is_planned(shop_sources, shape):
    sources = shop_sources | {"deals": Source("deals", FIELDS, "rows", is_table=True)}
    assert shop.guarded(LARGEST[shape](2), sources)
    with pytest.raises(Refusal, match=r"more than|16 KiB"):
        shop.guarded(LARGEST[shape](1500), sources)


def test_a_call_after_in_is_never_a_table_function(rows):
    assert rows("SELECT 'CSV' IN format('CSV', '1'), '1' IN (format('CSV', '1'))") == [[1, 0]]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT channel, order_id FROM orders WHERE order_id <= 60 ORDER BY priority",
        "SELECT channel, order_id FROM orders ORDER BY priority DESC LIMIT 60 OFFSET 7",
        "SELECT * FROM (SELECT channel, order_id FROM orders ORDER BY priority LIMIT 60) ORDER BY channel",
        "SELECT status, order_id FROM orders ORDER BY priority LIMIT 15 BY status",
        "SELECT customer_id, count() AS n FROM orders GROUP BY 1 ORDER BY n LIMIT 6 * 10",
    ],
)
def test_pages_neither_repeat_nor_skip(rows, sql):
    paged = [row for offset in range(0, 70, 7) for row in rows(sql, 7, offset)]
    assert paged == rows(sql)
    assert len(set(map(tuple, paged))) == 60


def test_every_listed_function_is_the_engines_and_has_no_outside_input(engine):
    found = engine.read("SELECT name, alias_to, deterministic FROM system.functions").rows
    aliases = {name.upper(): target for name, target, _ in found}
    assert {each.name for each in listed().values()} <= {name for name, target, _ in found if not target}
    assert listed().keys() <= aliases.keys()
    changing = {name for name, _, is_fixed in found if is_fixed == 0}.intersection(
        each.name for each in listed().values()
    )
    assert changing <= {"now", "now64", "today", "yesterday", "UTCTimestamp", "arrayJoin"}


@pytest.mark.parametrize(
    "printed", ["SELECT secret", 'SELECT "secret"', "SELECT file('x')", "SELECT 1 -- x", "SELECT 1; SELECT 2"]
)
def test_the_second_check_stops_a_word_that_is_not_ours(printed):
    recheck("SELECT lowerUTF8(_t1.\"name\") AS _c1, 'secret'", {"name"})
    with pytest.raises(AssertionError):
        recheck(printed, {"name"})


def test_a_name_that_two_joined_sources_have_is_not_taken_for_the_first_ones(rows):
    with pytest.raises(Refusal, match="Several sources have a column 'country'"):
        rows("SELECT country FROM customers c JOIN suppliers s ON c.customer_id = s.supplier_id")
    assert rows("SELECT country FROM customers c JOIN suppliers s ON c.country = s.country LIMIT 1")
