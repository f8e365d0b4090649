"""Saving a query in a space, changing and removing it, and bringing it back."""

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.queries import saved
from tablegate.queries.addresses import query_address
from tablegate.tables.spaces.archiving import set_table_archived
from tablegate.tables.spaces.ownership import move_table
from tablegate.tables.spaces.sharing import share
from tablegate.tools.call import Call
from tests.queries.selling import COMPANIES, Selling, rename
from tests.support.site import ADMIN, JANE, OMAR
from tests.support.tables import Direct
from tests.web.person import Person
from tests.web.test_query_page import left_of, rows_of

WON = "SELECT sum(value) FROM sales.deals WHERE stage = 'Won'"


@pytest.fixture
def selling(site):
    return Selling(Direct(site.deployment))


def test_a_query_is_saved_changed_by_two_people_removed_and_brought_back(site, selling):
    jane, admin, space = Person(site, JANE), Person(site, ADMIN), f"/spaces/{selling.space}"
    form = (
        jane.open(space).follow("New query").filled("Save", {"SQL": WON, "Name": "<Won>", "Description": "Two\nlines"})
    )
    page = jane.send(*form)
    assert jane.send(*form).path == page.path
    assert (page.texts("h1"), rows_of(page), jane.open(space).texts("article h3")) == (
        ["<Won>"],
        [["107.5"]],
        ["<Won>"],
    )

    theirs = admin.open(page.path)
    tried = page.press("Run", {"SQL": WON.replace("Won", "Lost"), "Name": "Lost"})
    assert rows_of(tried) == [["3000"]]
    theirs.press("Save", {"SQL": WON.replace("Won", "Open"), "Name": "Open"})
    refused = tried.press("Save")
    assert (refused.status, f"{ADMIN} changed this query" in refused.text) == (409, True)
    page = refused.press("Save")
    assert (page.texts("h1"), rows_of(page), page.texts(".versions strong")) == (
        ["Lost"],
        [["3000"]],
        ["Open", "<Won>"],
    )
    assert page.press("Save").texts(".versions strong") == ["Open", "<Won>"]

    selling.deals.edit(rename("Value", "Amount"))
    gone = jane.open(page.path).press("Remove")
    assert (rows_of(gone), jane.open(space).texts("article h3")) == ([], [])
    assert rows_of(jane.open(space).follow("Lost").press("Bring back")) == [["3000"]]
    first = jane.open(page.path).press("Bring back version 1")
    assert (first.texts("h1"), rows_of(first), "sum(value)" in first.response.text) == (["<Won>"], [["107.5"]], False)
    first.press("Save as a new query", {"Name": "A copy"})
    assert jane.open(space).texts("article h3") == ["<Won>", "A copy"]
    assert {line["tool"] for line in site.log if line.get("saved_query") == page.path.split("/")[2]} == {
        f"page.query.{each}" for each in ("save", "remove", "restore")
    }


def test_a_query_is_hidden_while_its_table_is_archived(site, selling):
    query, jane = selling.save(WON, "Won"), Person(site, JANE)
    set_table_archived(selling.runner.call(), selling.deals.id, True)
    assert (jane.open(query.path).status, jane.open(f"/spaces/{selling.space}").texts("article")) == (404, [])
    assert "saved_queries" not in site.assistant().call("describe_sources")
    refused = jane.open("/query").press("Save", {"SQL": f"SELECT 1 FROM {selling.deals.id}", "Name": "By id"})
    assert "can't read an archived table" in refused.text
    set_table_archived(selling.runner.call(), selling.deals.id, False)
    assert rows_of(jane.open(query.path)) == [["107.5"]]


def test_a_refused_save_names_its_cause_and_keeps_what_was_typed(site, selling, monkeypatch):
    page, typed = (
        Person(site, JANE).open("/query"),
        {"SQL": WON, "Name": "Won", "Description": "Mine", "Show as": "bar"},
    )
    monkeypatch.setattr(saved, "MOST_IN_A_SPACE", 1)
    selling.save("SELECT 1")
    for wrong, words in [
        ({"SQL": "SELECT vlaue FROM sales.deals"}, "Did you mean"),
        ({"SQL": "SELECT length(1.5)"}, "doesn't fit"),
        ({"Name": " "}, "a name has 1 to 120"),
        ({"Description": "x" * 501}, "at most 500"),
        ({}, "at most 1 saved queries"),
    ]:
        refused = page.press("Save", typed | wrong)
        assert words in refused.texts("[role=alert]")[0]
        kept = refused.filled("Save")[2]
        assert [kept[name][0] for name in ("sql", "name", "description", "chart")] == list((typed | wrong).values())


def test_only_writers_change_one_and_only_readers_of_all_its_sources_see_it(site, selling):
    omar, operator, space = Person(site, OMAR), Call(site.deployment, OPERATOR, "test"), f"/spaces/{selling.space}"
    private = selling.runner.run("db.create_database", name="Layoffs", private=True)["space_id"]
    staff = selling.add("Staff", COMPANIES, ("Ann", "DE", 1), space=private)
    query = selling.save("SELECT layoffs.staff.name, me() FROM layoffs.staff", "Staff")
    metered = selling.save("SELECT count() FROM contacts", "People")
    assert omar.open(space).texts("article h3") == ["People"]
    assert [omar.open(each).status for each in (query.path, f"{query.path}/rows")] == [404, 404]
    assert omar.http.get(f"{metered.path}/rows").json()["answer"] is None
    assert left_of(omar.open(metered.path).press("Run")) == ["4,999"]

    move_table(operator, staff.id, selling.space)
    page = omar.open(query.path)
    assert rows_of(page) == [["Ann", OMAR]]
    assert "layoffs" not in (page.response.text + omar.open(f"{query.path}/rows").response.text).lower()
    assert not page.buttons("Save") + page.buttons("Remove")
    share(operator, selling.space, OMAR, "write")
    writing = omar.open(query.path)
    share(operator, selling.space, OMAR, "rows")
    assert [writing.press("Save", {"Name": "Mine"}).status, writing.press("Remove").status] == [403, 403]
    assert omar.open(query_address(WON)).buttons("Save") == []

    # An earlier version is hidden by its own sources.
    move_table(operator, staff.id, private)
    assert "Earlier versions" in Person(site, JANE).open(query.path).press("Save", {"SQL": WON, "Name": "Won"}).text
    share(operator, selling.space, OMAR, "write")
    assert omar.open(query.path).texts("h1, .versions") == ["Won"]
    method, address, fields = omar.open(query.path).filled("Remove")
    assert omar.send(method, address.replace("remove", "restore"), fields | {"version": ["1"]}).status == 400


def test_a_query_that_lost_a_value_to_an_erasure_is_not_run_until_it_is_mended(site, selling):
    sql = "SELECT count() FROM sales.deals WHERE name != '[erased]'"
    page = Person(site, JANE).open(selling.save(sql).path)
    for tried in (page, page.press("Run")):
        assert ("has been erased" in tried.text, rows_of(tried)) == (True, [])
    assert rows_of(page.press("Run", {"SQL": "SELECT 1"})) == [["1"]]
