import operator
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.errors import Refusal
from tablegate.queries.tools import guard_own_view
from tablegate.sql.quoting import quote_name, quote_text
from tablegate.sql.renaming import rename_field
from tablegate.sql.statement import dataset_source
from tablegate.sql.tokens import scan
from tablegate.stores.engine_errors import EngineError
from tests.sql.random_sql import RandomSql
from tests.sql.sample_table import FIELDS, guard_select, select

SHIPMENTS = load_config(DEFAULT_CONFIG).datasets["bol_shipments"].model_copy(update={"cut": {}})
TABLE_COLUMNS = {
    "number": ["id", "cost", "score", "done", "length(tags)"],
    "text": ["company_name", "หมายเหตุ"],
    "date": ["due", "today()", "toDate(created_at)"],
}


def answer(engine, sql):
    try:
        result = engine.read(sql)
    except EngineError:
        return None
    return result.rows


def corrected(sql):
    """With the functions that give the right answer in every script, and for no rows."""
    suffixes = {"LOWER": "UTF8", "UPPER": "UTF8", "MIN": "OrNull", "MAX": "OrNull", "AVG": "OrNull"}
    for token in reversed(scan(sql)):
        if token.key in suffixes:
            sql = sql[: token.start] + token.text.lower() + suffixes[token.key] + sql[token.end :]
    return sql


def accepted(sql_maker, count, damaged=False):
    for _ in range(count):
        sql = sql_maker.damaged(sql_maker.query()) if damaged else sql_maker.query()
        with suppress(Refusal):
            yield sql, guard_own_view(sql, dataset_source("bol_shipments", SHIPMENTS), SHIPMENTS)


def test_an_accepted_query_gets_the_engines_own_answer(engine):
    compared = 0
    for sql, query in accepted(RandomSql(1), 500):
        own = answer(engine, corrected(sql).replace("bol_shipments", "tablegate.bol_shipments") + "\nLIMIT 300")
        if own is not None:
            assert answer(engine, query.sql(300, 0)) == own, sql
            compared += 1
    assert compared > 150


def test_no_answer_changes_when_only_a_hidden_column_does(engine):
    engine.write("CREATE TABLE tablegate.twin AS tablegate.bol_shipments")
    engine.write(
        "INSERT INTO tablegate.twin"
        " SELECT * REPLACE (-1 - declared_value AS declared_value) FROM tablegate.bol_shipments"
    )
    twin = SHIPMENTS.model_copy(update={"source": "twin"})
    queries = [*accepted(RandomSql(2), 200), *accepted(RandomSql(3), 1000, damaged=True)]
    assert sum("declared_value" in sql for sql, _ in queries) > 30
    for sql, query in queries:
        other = guard_own_view(sql, dataset_source("bol_shipments", twin), twin)
        assert answer(engine, query.sql(300, 0)) == answer(engine, other.sql(300, 0)), sql


def test_damaged_table_sql_raises_nothing_but_refusals():
    sql_maker = RandomSql(4, TABLE_COLUMNS)
    passed = 0
    for _ in range(1000):
        items, tail = sql_maker.parts()
        items = [sql_maker.damaged(item) if sql_maker.chance(0.2) else item for item in items]
        tail = sql_maker.damaged(tail) if sql_maker.chance(0.7) else tail
        for text in (tail, *items):
            rename_field(text, FIELDS[5], "Price", FIELDS, items)
        with suppress(Refusal):
            guard_select(tail, items, FIELDS)
            passed += 1
    assert passed > 50


def exact_expression(rng, depth):
    """SQL over the sample's second row, and its value."""
    if not depth:
        literal = rng.choice(["0.1", "1.005", "-7", "255", "4294967296", "9223372036854775807", "123456789.123456789"])
        return rng.choice([("cost", Fraction("19.99")), ("id", Fraction(2)), (literal, Fraction(literal))])
    (left, a), (right, b) = exact_expression(rng, depth - 1), exact_expression(rng, rng.randrange(depth))
    sign, calculate = rng.choice([("+", operator.add), ("-", operator.sub), ("*", operator.mul), ("*", operator.mul)])
    return f"({left} {sign} {right})", calculate(a, b)


def test_integer_and_decimal_arithmetic_in_a_table_is_exact_or_an_error(table):
    rng = random.Random(5)
    exact = 0
    for _ in range(150):
        sql, value = exact_expression(rng, rng.randint(1, 4))
        with suppress(Refusal, EngineError):
            assert Fraction(Decimal(select(table, "id = 2", [sql])[1][0][0])) == value, sql
            exact += 1
    assert exact > 110


@settings(max_examples=60)
@given(text=st.text(st.sampled_from("\\'\"`\0\n\x7f%_x4é{}$;-/*") | st.characters(codec="utf-8"), min_size=1))
def test_quoted_text_reads_back_the_same_in_the_engine_and_in_the_guard(engine, text):
    result = engine.read(f"SELECT {quote_text(text)} AS {quote_name(text)}")
    assert (result.names, result.rows) == ([text], [[text]])
    assert [token.text for token in scan(f"{quote_text(text)} {quote_name(text)}")[:-1]] == [text, text]


@pytest.mark.parametrize("escaped", [*"abefnrtv0N\\'\"`/=%_qé \n\t", "x41", "xC3\\xBC"])
def test_an_escape_means_what_it_means_to_the_engine(engine, escaped):
    literal = f"'<\\{escaped}>'"
    assert [[scan(literal)[0].text]] == engine.read(f"SELECT {literal}").rows
