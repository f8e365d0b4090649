"""SQL within 16 KiB that held the engine past its time limit, or would hold a plain parser."""

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.errors import Refusal
from tablegate.queries.tools import guard_own_view
from tablegate.sql.statement import dataset_source
from tests.sql.costly import many, nested
from tests.sql.sample_table import FIELDS, guard_select

SHIPMENTS = load_config(DEFAULT_CONFIG).datasets["bol_shipments"]


def where(condition):
    return f"SELECT count() FROM bol_shipments WHERE {condition}"


COSTLY = {
    "long-text-matched-on-every-row": (where(f"coalesce(bol_number, '{'ab' * 4000}') ILIKE '%a__x%'"), "64 bytes"),
    "long-text-against-a-column": (where(f"'{'a' * 16000}' ILIKE product_desc"), "64 bytes"),
    "pattern-with-exponential-states": (where(f"product_desc ILIKE '%a{'_' * 200}x%'"), "_ wildcards"),
    "patterns-compiled-together": (where(many("product_desc ILIKE '%#_é%'", 490, " OR ")), "_ wildcards"),
    "long-patterns": (where(many(f"product_desc ILIKE '%#_{'ék' * 500}%'", 10, " OR ")), "bytes of LIKE"),
    "chain-of-comparisons": (where(many("id+#<id+$", 700, " AND ")), "comparisons"),
    "many-sets": (f"SELECT {many('uniqExact(id+#)', 800)} FROM bol_shipments", "distinct"),
    "many-group-keys": (f"SELECT count() FROM bol_shipments GROUP BY {many('id+#', 1500)}", "GROUP BY keys"),
    "long-text-through-an-alias": (f"SELECT '{'x' * 8000}' AS a, {many('a', 2000)} FROM bol_shipments", "complex"),
    "chain-of-aliases": (f"SELECT {many('a$ a#', 1200, ',')}, id a1200 FROM bol_shipments", "complex"),
    "stars": (f"SELECT {many('*', 8000, ',')} FROM bol_shipments", "complex"),
    "long-sum": (f"SELECT id{'+1' * 8000} FROM bol_shipments", "complex"),
    "nested-calls": (where(nested("toDate(@)", 1000, "id")), "nests"),
    "run-of-nots": (where("NOT " * 4000 + "id"), "nests"),
    "run-of-minuses": (where("- " * 8000 + "id"), "nests"),
    "nested-between": (where(nested("(@ BETWEEN 0 AND 1)", 19, "id")), "complex"),
    "open-comments": (where("/*" * 8000), "never closed"),
}


@pytest.mark.parametrize(("sql", "mentions"), COSTLY.values(), ids=COSTLY)
def test_costly_sql_is_refused_with_its_cause(sql, mentions):
    with pytest.raises(Refusal, match=mentions):
        guard_own_view(sql, dataset_source("bol_shipments", SHIPMENTS), SHIPMENTS)


@pytest.mark.parametrize(
    "condition",
    [
        many("product_desc ILIKE '%word #%'", 200, " OR ") + " OR id = 1",
        many("(id = # AND id < 2)", 200, " OR "),
        f"id IN ({many('1', 8000, ',')})",
        nested("coalesce(@)", 20, "id = 1"),
    ],
    ids=["patterns", "ors", "list", "calls"],
)
def test_long_plain_sql_still_runs(engine, condition):
    assert engine.read(
        guard_own_view(where(condition), dataset_source("bol_shipments", SHIPMENTS), SHIPMENTS).sql(1, 0)
    ).rows == [[1]]


@pytest.mark.parametrize(
    "columns", [["due" + " + score" * 40], [f"due{' + id' * 7} + {n}" for n in range(100)], ["id + 1" + " " * 9000] * 2]
)
def test_a_tables_columns_cannot_multiply_into_a_huge_query(columns):
    with pytest.raises(Refusal, match=r"too complex|16 KiB"):
        guard_select("", columns, FIELDS)
