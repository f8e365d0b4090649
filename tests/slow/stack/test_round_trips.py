"""On AWS, round trips are the latency. docs/performance.md states how many each warm call makes."""

import re
from functools import partial
from itertools import count

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.access.members import change_member
from tablegate.queries.addresses import query_address
from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage import turns
from tablegate.tools.aliases import VERBS
from tablegate.tools.call import Call
from tests.stack.template import ROOT
from tests.support.site import JANE, OMAR
from tests.support.tables import DEAL_COLUMNS, Sheet
from tests.web.person import Person

STATED = {
    name: int(trips)
    for name, trips in re.findall(
        r"^\| (.+?) \| (\d+) \|$",
        (ROOT / "docs/performance.md").read_text().partition("## Round trips")[2].partition("\n## ")[0],
        re.MULTILINE,
    )
}


def calls_of(assistant, person):
    sheet = Sheet.create(assistant, records=[{"Name": "One"}])
    link = {"name": "Deal", "type": "relation", "table_session": sheet.id}
    through = {"name": "Won", "condition": "deal.stage = 'Won'"}
    links = Sheet.create(assistant, [link, {"name": "Hours", "type": "number"}], [{"Deal": 1}], [through])
    space = assistant.call("nirvai_describe", ref=sheet.id)["space_id"]
    [database] = assistant.call("get_workspace", kinds=["Databases"])["Databases"]
    view = [{"op": "view", "view": {"name": "All"}}]
    spelt = assistant.call("nirvai_describe", ref=sheet.id)["space"]
    named = Sheet.create(assistant, name="Named")
    joined = f'SELECT count() FROM "{spelt}".named, {sheet.id}, {links.id}, {named.id}'
    named.insert({})
    saved = person.open("/query").press("Save", {"SQL": joined, "Name": "Joined"})
    new, undoable = count(), [named.update("true", {"Name": name}) for name in "ab"]
    return {
        "A metered dataset query": lambda: assistant.call("dureach_contacts_query", sql="SELECT count() FROM contacts"),
        "An unmetered dataset query": lambda: assistant.call(
            "dureach_trade_query", sql="SELECT count() FROM bol_shipments"
        ),
        "`run_query`, of a metered dataset": lambda: assistant.call("run_query", sql="SELECT count() FROM companies"),
        "`run_query`, of any number of tables by name": lambda: assistant.call("run_query", sql=joined),
        "`show_query`, of the same": lambda: assistant.call("show_query", sql=joined),
        "The page `/query`, of the same": lambda: person.open(query_address(joined)),
        "A saved query's chart on a space's page": lambda: person.open(f"{saved.path}/rows"),
        "`describe_sources`, of a page": lambda: assistant.call("describe_sources"),
        "`nirvai_list_resources`": lambda: assistant.call("nirvai_list_resources"),
        "`nirvai_describe`, of a table": lambda: assistant.call("nirvai_describe", ref=links.id),
        "`db.select`": sheet.rows,
        "`db.select`, with links": links.rows,
        "`db.get_rich`": lambda: sheet.run("get_rich", record_id=1),
        "`db.insert`": lambda: sheet.insert({"Name": "More"}),
        "`db.insert`, of 100 with people": lambda: sheet.insert(*[{"Deal Owner": JANE}] * 100),
        "`db.insert`, of 100 with links": lambda: links.insert(*[{"Deal": 1}] * 100),
        "`db.insert`, as an upsert": lambda: sheet.insert({"Name": "One", "Seats": next(new)}, upsert_on=["Name"]),
        "`db.update`, by id": lambda: sheet.update("WHERE id = 1", {"Seats": next(new)}),
        "`db.update`, by another condition": lambda: sheet.update("WHERE name = 'One'", {"Seats": next(new)}),
        "A table's page, with links and totals": lambda: person.open(f"/tables/{links.id}?totals=1"),
        "A record's page, with links and history": lambda: person.open(f"/tables/{links.id}/records/1"),
        "A record's page, with records that link to it": lambda: person.open(f"/tables/{sheet.id}/records/1"),
        "`db.update`, with `$expr`": lambda: sheet.update("WHERE id = 1", {"Seats": {"$expr": "seats + 1"}}),
        "`db.insert`, from a table": lambda: sheet.run("insert", sql=f"SELECT name FROM {sheet.id} LIMIT 1"),
        "`db.undo`": lambda: assistant.run("db.undo", activity_ids=[undoable.pop()["activity_id"]]),
        "`db.update_rich`": lambda: sheet.run("update_rich", record_id=1, body=f"Note {next(new)}"),
        "`db.edit`, converting no cells": lambda: sheet.run("edit", changes=view, dry_run=False),
        "`db.create_database`": lambda: assistant.run("db.create_database", name="More"),
        "`db.create_table`": lambda: assistant.run(
            "db.create_table", **VERBS["db.create_table"].example | {"space_id": space}
        ),
        "`db.propose`": lambda: assistant.run("db.propose", **VERBS["db.propose"].example),
        "`get_workspace`": lambda: assistant.call("get_workspace"),
        "`search_tools`": lambda: assistant.call("search_tools", query="add a row"),
        "`database_read_containers`, cached": lambda: assistant.call(
            "database_read_containers", databaseLookup=database["Lookup"]
        ),
        "`retrieve_inventory`, cached": lambda: assistant.call("retrieve_inventory"),
    }


@pytest.fixture
def counted(stack, monkeypatch):
    # The delays that keep the trips apart would make every write look like a slow one.
    monkeypatch.setattr(turns, "FRESH_SECONDS", 60)

    def trips(call, warm_up=None):
        (warm_up or call)()
        stack.trips.in_series, stack.trips.latency = 0, 0.15
        call()
        stack.trips.latency = 0
        return stack.trips.in_series

    return trips


def test_each_warm_call_makes_the_round_trips_that_the_manual_states(stack, counted):
    made = {name: counted(call) for name, call in calls_of(stack.assistant(), Person(stack, JANE)).items()}
    assert made["A metered dataset query"] == 3
    assert made == STATED


def test_a_look_at_a_table_costs_its_records_pages_no_round_trip(stack, counted):
    jane, person = stack.assistant(), Person(stack, JANE)
    sheet = Sheet.create(jane, records=[{"Name": "One"}])
    Sheet.create(jane, [{"name": "Deal", "type": "relation", "table_session": sheet.id}], [{"Deal": 1}])
    table, record = (partial(person.open, f"/tables/{sheet.id}{part}") for part in ("", "/records/1"))
    assert counted(record) == counted(record, warm_up=table)


def test_sharing_adds_no_round_trip_even_to_a_functions_first_look_at_a_table(stack, counted):
    jane, omar, operator = stack.assistant(), stack.assistant(OMAR), Call(stack.deployment, OPERATOR, "test")
    space = jane.run("db.create_database", name="Pay", private=True)["space_id"]
    change_member(stack.deployment.state, OMAR, groups=["payroll"])
    share(operator, space, "group:payroll", "write")
    sheet = Sheet(jane, omar.run("db.create_table", space_id=space, name="Pay", columns=DEAL_COLUMNS)["table_session"])
    assert counted(sheet.rows, warm_up=Sheet.create(jane).rows) == counted(sheet.rows) == STATED["`db.select`"]
    assert counted(lambda: sheet.insert({"Name": "More"})) == STATED["`db.insert`"]
