"""The table tools, through the official client."""

import json

import pytest

from tablegate.tools.aliases import VERBS
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.support.tables import DEAL_COLUMNS, Sheet


def test_an_assistant_finds_learns_reads_and_writes_a_table_but_cannot_delete(site):
    assistant = site.assistant()
    Sheet.create(assistant, records=[{"Name": "40", "Stage": "Open"}])

    [listed] = assistant.call("nirvai_list_resources", kind="databases", search="deals")["tables"]
    assert (listed["name"], listed["space"], listed["tier"]) == ("Deals", "Sales", "full")
    described = assistant.call("nirvai_describe", kind="databases", ref=listed["table_session"])
    assert described["columns"][1] == {
        "name": "Stage",
        "key": "stage",
        "type": "status",
        "options": ["Open", "Won", "Lost"],
    }
    assert described["columns"][-1]["assignees"] == [ADMIN, JANE, OMAR]
    assert [column["name"] for column in described["read_only_columns"]] == ["id", "created_at", "updated_at"]
    deals = Sheet(assistant, listed["table_session"])

    added = deals.insert({"name": "Big", "stage": {"$select": "won"}}, {"Name": "Bad", "Stage": "Not Won"})
    assert (added["inserted_ids"], added["inserted_count"]) == ([2], 1)
    [error] = added["row_errors"]
    assert error.pop("message")
    assert error == {"row": 1, "code": "INVALID_OPTION", "column": "Stage", "allowed": ["Open", "Won", "Lost"]}

    updated = deals.update("WHERE stage = 'WON'", {"deal_owner": "Omar@Example.com"}, expect_count=1)
    assert updated["activity_url"] == f"{site.url}/activity/{updated['activity_id']}"
    assert assistant.call("nirvai_describe", kind="activity", ref=updated["activity_id"])["changes"] == [
        {"record_id": 2, "action": "updated", "cells": [{"column": "Deal Owner", "before": None, "after": OMAR}]}
    ]

    assert deals.run("update_rich", record_id=2, body="# Notes")["version"] == 1
    assert deals.run("get_rich", record_id=2) == {"body": "# Notes", "media": [], "version": 1}

    retype = [{"op": "retype", "column": "name", "to": {"type": "number"}}]
    plan = deals.run("edit", changes=retype)
    assert (plan["destructive"], plan["applied"], plan["plan"][0]["cells_lost"]) == (True, False, 1)
    assert deals.refusal("edit", changes=retype, dry_run=False)["code"] == "ACKNOWLEDGEMENT_REQUIRED"
    assert deals.run("edit", changes=retype, dry_run=False, acknowledge=plan["plan_id"])["applied"]
    assert deals.rows("", "NAME", "stage") == [{"NAME": 40, "stage": "Open"}, {"NAME": None, "stage": "Won"}]

    assert deals.refusal("delete", condition="WHERE true")["code"] == "DELETE_WITHHELD"


def test_objects_sent_as_strings_are_decoded_but_a_cells_text_is_not(site):
    assistant = site.assistant()
    deals = Sheet.create(assistant)
    args = json.dumps({"table_session": deals.id, "records": json.dumps([{"Name": '{"a":1}'}])})
    assert assistant.call("nirvai_execute", alias="db.insert", args=args, description="")["inserted_count"] == 1
    assert deals.values("Name") == ['{"a":1}']


def test_many_tables_are_listed_in_pages_without_their_columns(site):
    assistant = site.assistant()
    space = assistant.run("db.create_database", name="Wide")["space_id"]
    columns = [{"name": f"Column {n}", "type": "text"} for n in range(40)]
    made = {
        assistant.run("db.create_table", space_id=space, name="Same", columns=columns)["table_session"]
        for _ in range(300)
    }
    listed, page = [], {"next_cursor": "0"}
    while page["next_cursor"]:
        page = assistant.call("nirvai_list_resources", kind="databases", cursor=page["next_cursor"])
        assert len(page["tables"]) <= 50
        assert "Column" not in json.dumps(page)
        listed += [table["table_session"] for table in page["tables"]]
    assert sorted(listed) == sorted(made)


def test_a_name_in_place_of_an_id_gives_the_ids_of_the_tables_so_named(site):
    assistant = site.assistant()
    ids = {Sheet.create(assistant).id, Sheet.create(assistant).id}
    error = Sheet(assistant, "deals").refusal("select")
    assert error["code"] == "TABLE_NOT_FOUND"
    assert {table["table_session"] for table in error["tables"]} == ids


def test_every_verbs_example_fits_its_own_schema(site):
    assistant = site.assistant()
    for alias, verb in VERBS.items():
        described = assistant.call("nirvai_describe", kind="actions", ref=alias)
        assert described["schema"]["type"] == "object"
        assert "$ref" not in json.dumps(described)
        verb.arguments.parse(described["example"]["args"])


@pytest.mark.parametrize("email, tier", [(JANE, "full"), (ADMIN, "write"), (OMAR, "read")])
def test_every_verb_needs_both_its_scope_and_its_tier(site, email, tier):
    owner = site.assistant()
    deals = Sheet.create(owner, records=[{"Name": "One"}])
    space = owner.call("nirvai_describe", ref=deals.id)["space_id"]
    table = {"table_session": deals.id}
    view = {"op": "view", "view": {"name": "All"}}
    calls = [
        ("db.select", "read", False, table),
        ("db.get_rich", "read", False, table | {"record_id": 1}),
        ("db.insert", "write", True, table | {"records": [{"Name": "Two"}]}),
        ("db.update", "write", True, table | {"condition": "WHERE true", "values": {"Seats": 1}}),
        ("db.update_rich", "write", True, table | {"record_id": 1, "body": "Text"}),
        ("db.edit", "write", True, table | {"changes": [view]}),
        ("db.edit", "write", True, table | {"changes": [view], "dry_run": False}),
        ("db.create_database", "create", False, {"name": "Mine"}),
        ("db.create_table", "create", True, {"space_id": space, "name": "More", "columns": DEAL_COLUMNS}),
        ("db.propose", "create", False, VERBS["db.propose"].example),
        ("db.delete", "destructive", True, table),
    ]
    # Whose write it is decides db.undo, and test_undoing_many.py has that.
    assert {alias for alias, *_ in calls} == VERBS.keys() - {"db.undo"}
    for scopes in (["read"], ["write"], ["create"], ["read", "write", "create"]):
        assistant = site.assistant(email, scopes)
        for alias, scope, needs_write_tier, args in calls:
            expected = "PERMISSION_DENIED" if needs_write_tier and tier == "read" else None
            expected = expected if scope in scopes else "DELETE_WITHHELD" if alias == "db.delete" else "scope_required"
            try:
                assistant.run(alias, **args)
                code = None
            except Refused as refused:
                code = refused.code
            assert code == expected, (alias, scopes)
    assert (deals.values("Seats")[0] is None) == (tier == "read")


def test_the_log_names_tables_and_columns_but_holds_no_value_or_sql(site):
    deals = Sheet.create(site.assistant(), records=[{"Name": "SECRET"}])
    deals.rows("WHERE name = 'SECRET'", "stage AS secret_alias")
    deals.refusal("select", condition="WHERE secret_column = 'SECRET'")
    line = site.log[-2]
    assert (line["verb"], line["table"], sorted(line["columns"]), line["rows"]) == (
        "db.select",
        deals.id,
        ["Name", "Stage"],
        1,
    )
    assert site.log[-1]["error"] == "UNKNOWN_COLUMN"
    assert "secret" not in json.dumps(site.log).lower()


def test_only_its_author_learns_of_a_proposal_and_it_builds_nothing(site):
    assistant = site.assistant()
    proposed = assistant.run("db.propose", **VERBS["db.propose"].example)
    status = assistant.call("nirvai_describe", kind="proposals", ref=proposed["proposal_id"])
    assert status["packages"] == [{"name": "Sales", "status": "open", "tables": [{"name": "Deals"}]}]
    assert assistant.call("nirvai_list_resources")["spaces"] == []
    error = site.assistant(ADMIN).refusal("nirvai_describe", kind="proposals", ref=proposed["proposal_id"])
    assert error["code"] == "PROPOSAL_NOT_FOUND"


def test_a_call_over_4_mib_is_refused_with_its_limit(site):
    deals = Sheet.create(site.assistant())
    assert "4 MiB" in deals.refusal("insert", records=[{"Name": "x" * 60_000}] * 75)["message"]
    assert deals.insert(*[{"Name": "x" * 60_000}] * 65)["inserted_count"] == 65
    assert deals.refusal("select", condition="LIMIT 50")["code"] == "result_too_large"


def test_a_write_larger_than_an_answer_can_still_be_described(site):
    assistant = site.assistant()
    sheet = Sheet.create(assistant, [{"name": f"c{n}", "type": "text"} for n in range(18)])
    written = sheet.insert({f"c{n}": "x" * 60_000 for n in range(18)}, {"c0": "small"})["activity_id"]
    page = assistant.call("nirvai_describe", kind="activity", ref=written)
    assert [cell["shortened"] for cell in page["changes"][0]["cells"]] == [True] * 18
    page = assistant.call("nirvai_describe", kind="activity", ref=written, cursor=page["next_cursor"])
    assert page["changes"][0]["cells"] == [{"column": "c0", "before": None, "after": "small"}]
