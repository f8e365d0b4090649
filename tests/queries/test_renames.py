"""A saved query gives the same rows, in today's names, whatever is renamed. Where it can't, it says so."""

import re

import pytest

from tablegate.access.members import add_member
from tablegate.tables.spaces.ownership import move_table
from tablegate.tables.spaces.sharing import rename_space
from tests.queries.selling import Selling, rename
from tests.support.site import JANE
from tests.support.tables import Direct

QUERIES = [
    "SELECT count(stage), sum(value) AS total FROM sales.deals WHERE value > 10 GROUP BY stage ORDER BY total",
    "SELECT d.name, c.name, size FROM sales.deals d JOIN sales.companies c ON d.company = c.id ORDER BY d.id",
    "SELECT deals.name, size FROM sales.deals JOIN sales.companies ON company = sales.companies.id ORDER BY value",
    'SELECT "Close date", Value FROM Sales.Deals WHERE "Close date" > \'2025-02-01\' ORDER BY 1',
    "SELECT name FROM (SELECT name FROM (SELECT * FROM sales.deals) UNION ALL SELECT name FROM sales.companies) "
    "ORDER BY name",
    "WITH big AS (SELECT name, value FROM sales.deals WHERE value > 10) SELECT big.name FROM big ORDER BY value",
    "SELECT name, (SELECT count() FROM sales.deals WHERE company = c.id AND value > size) FROM sales.companies c "
    "ORDER BY id",
    "SELECT deals.name, size FROM sales.deals JOIN sales.companies USING (country) ORDER BY 1, 2",
    "SELECT deals.* EXCEPT (value, created_at, updated_at, stage, tags) FROM sales.deals ORDER BY id LIMIT 1",
    "SELECT count() FROM sales.deals ARRAY JOIN tags WHERE tags = 'open'",
    "SELECT name FROM sales.deals WHERE (stage IN ('Won', 'Open') AND has(tags, 'Open')) OR name = 'Won' ORDER BY id",
    "SELECT name, if(stage = 'Won', 'Won', 'No') FROM sales.deals ORDER BY indexOf(['Lost', 'Won'], stage), id",
    "SELECT CASE stage WHEN 'Won' THEN 1 ELSE 0 END, lower(stage) = 'won' FROM sales.deals ORDER BY id",
    "SELECT month, close_date + INTERVAL 1 month, toMonth(close_date) FROM sales.deals ORDER BY id -- by month",
    "SELECT arrayMap(value -> value + month, [1]), value AS name FROM sales.deals ORDER BY name",
    "SELECT COLUMNS('^value$') FROM sales.deals ORDER BY id",
]


@pytest.fixture
def selling(make_deployment):
    deployment = make_deployment()
    add_member(deployment.state, JANE)
    return Selling(Direct(deployment))


def test_each_query_keeps_its_rows_through_every_kind_of_rename_and_back(selling):
    jane, deals, companies = selling.runner, selling.deals, selling.companies
    saved = [(selling.save(sql), selling.rows(sql)) for sql in QUERIES]
    assert all(rows for _, rows in saved)

    def texts_that_give_the_same():
        texts = []
        for query, rows in saved:
            sql, fault = selling.worded(query)
            assert not fault, (query.typed_sql, sql, fault.message)
            # A * gains the columns that are added.
            assert [row[: len(rows[0])] for row in selling.rows(sql)] == rows, sql
            texts.append(sql)
        return texts

    # Each of these takes a name that some query uses for something else.
    first = deals.edit(rename("Value", "Total"), rename("Name", "Value"), rename("Month", "Order"))
    texts_that_give_the_same()
    deals.edit({"op": "add", "column": {"name": "Size", "type": "number"}}, rename("Close date", "Signed on"))
    deals.edit(rename("Country", "Land"), rename("Tags", "Labels"), rename("Stage", "Step"))
    texts_that_give_the_same()
    deals.edit({"op": "options", "column": "Step", "rename": {"Won": "It's done", "Open": "Won"}})
    companies.edit(rename("Country", "Nation"), {"op": "rename_table", "to": "Deals"})
    texts_that_give_the_same()
    deals.edit({"op": "rename_table", "to": "Orders"})
    rename_space(jane.call(), selling.space, "Revenue")
    move_table(jane.call(), companies.id, jane.run("db.create_database", name="Firms")["space_id"])
    texts = texts_that_give_the_same()
    assert (
        texts[1]
        == "SELECT d.value, c.name, c.size FROM revenue.orders d JOIN firms.deals c ON d.company = c.id ORDER BY d.id"
    )
    assert texts[3].startswith('SELECT "Signed on", Total FROM revenue.orders')
    assert [sql for sql in texts if re.search("sales|companies|country|close.date|tags|stage", sql, re.I)] == []

    rename_space(jane.call(), selling.space, "Sales")
    jane.restore(first)
    assert selling.worded(saved[0][0]).sql == QUERIES[0]


def test_a_renamed_option_never_changes_a_figure_unannounced(selling):
    conditions = [
        "stage IN (SELECT 'Won')",
        "map('Won', 1, 'Lost', 0)[stage] = 1",
        "left(stage, 1) = 'W'",
        "concat(stage, '/', country) = 'Won/DE'",
        "arrayStringConcat(tags, ',') LIKE '%Hot%'",
        "stage BETWEEN 'Open' AND 'Won'",
        "startsWith(stage, 'Won')",
        "stage = name",
    ]
    weights = "WITH p AS (SELECT 'Won' AS stage, 2 AS weight)"
    weighted = f"{weights} SELECT sum(value * weight) FROM sales.deals JOIN p USING (stage)"
    saved = [
        selling.save(sql)
        for sql in (weighted, *(f"SELECT count() FROM sales.deals WHERE {each}" for each in conditions))
    ]
    renames = {"Stage": {"Won": "Closed"}, "Tags": {"Hot": "Warm"}}
    selling.deals.edit(*({"op": "options", "column": name, "rename": its} for name, its in renames.items()))
    assert [each.typed_sql for each in saved if not selling.worded(each).fault] == []


def test_a_change_that_no_text_can_follow_is_told_and_an_undo_mends_it(selling):
    deals = selling.deals
    joined = selling.save("SELECT deals.name FROM sales.deals JOIN sales.companies c ON company = c.id")
    won = selling.save("SELECT count() FROM sales.deals WHERE stage = 'Won'")
    spelt = selling.save("SELECT count() FROM sales.deals WHERE lower(stage) LIKE 'w%'")
    worked_out = selling.save("SELECT count() FROM sales.deals WHERE toString(stage) = 'Won'")
    latest = selling.save("SELECT max(month) FROM sales.deals")
    whole = selling.save("SELECT * FROM sales.deals")
    for change, broken, words in [
        ([{"op": "drop", "column": "Name"}], joined, "column 'Name' has been dropped"),
        ([{"op": "drop", "column": "Name"}, rename("Country", "Name")], joined, "has been dropped"),
        ([{"op": "options", "column": "Stage", "remove": ["Won"]}], won, "option 'Won' has been removed"),
        ([{"op": "options", "column": "Stage", "rename": {"Won": "Done"}}], spelt, "are spelled"),
        ([{"op": "options", "column": "Stage", "rename": {"Won": "Done"}}], worked_out, "are spelled"),
        ([{"op": "retype", "column": "Month", "to": {"type": "text"}}], latest, "has been retyped"),
        ([{"op": "retype", "column": "Stage", "to": {"type": "text"}}], won, "option 'Won' has been removed"),
    ]:
        write = deals.edit(*change)
        assert words in selling.worded(broken).fault.message
        assert selling.worded(whole) == (whole.typed_sql, None)
        selling.runner.undo(write)
        assert selling.worded(broken) == (broken.typed_sql, None)


def test_a_column_that_takes_the_name_of_its_alias_is_still_told_from_it(selling):
    sql = "SELECT value * 2 AS gross FROM sales.deals WHERE gross > 30 ORDER BY id"
    saved, rows = selling.save(sql), selling.rows(sql)
    selling.deals.edit(rename("Value", "Gross"))
    today = selling.worded(saved)
    assert (today.fault, selling.rows(today.sql)) == (None, rows)
