"""The requests in the two .tsv files are model-labelled. Tune the ranker on the first only, never on the held-out."""

import json
from pathlib import Path

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate.tools.aliases import VERBS
from tablegate.tools.discovery import DISCOVERY_TOOLS
from tests.support.site import JANE, OMAR

CONFIG = f"""{DEFAULT_CONFIG.read_text()}
[databases.line-data]
[datasets.payroll]
source = "hr.payroll"
description = "Salaries and bonuses."
readers = ["omar@example.com"]
columns = {{ employee = "String", grossPay = "Float64" }}
"""


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


def found(assistant, query):
    return [tool["name"] for tool in assistant.call("search_tools", query=query)["tools"]]


def ranks(assistant, file):
    """Where each request's right tool came, from 1. None if it wasn't found."""
    places = {}
    for line in Path(__file__).with_name(file).read_text().splitlines():
        request, right = line.split("\t")
        names = found(assistant, request)
        places[request] = names.index(right) + 1 if right in names else None
    return places


def test_every_tool_and_verb_is_first_for_its_name(site):
    jane = site.assistant()
    for name in [*jane.tools(), *(alias for alias in VERBS if alias != "db.delete")]:
        assert found(jane, name) == [name]
        assert found(jane, f"how do I use `{name.upper()}`?")[0] == name
    assert found(jane, "dureach.trade.query") == ["dureach_trade_query"]


@pytest.mark.parametrize(
    ("query", "right"),
    [
        ("add a row", "db.insert"),
        ("rename a column", "db.edit"),
        ("plot revenue by month", "show_query"),
        ("undo", "db.undo"),
        ("revert my last update", "db.undo"),
        ("what changed since Monday", "nirvai_list_resources"),
        ("which containers expire", "database_read_containers"),
    ],
)
def test_a_plain_request_finds_the_right_tool_first(site, query, right):
    assert found(site.assistant(), query)[0] == right


@pytest.mark.parametrize(
    ("file", "first", "shown"), [("requests_tuned.tsv", 0.85, 0.95), ("requests_held_out.tsv", 0.6, 0.8)]
)
def test_most_everyday_requests_find_their_tool(site, file, first, shown):
    places = ranks(site.assistant(), file)
    assert sum(place == 1 for place in places.values()) >= first * len(places), places
    assert sum(place is not None for place in places.values()) >= shown * len(places), places


def test_a_result_says_enough_to_make_the_call(site):
    jane = site.assistant()
    [tool] = jane.call("search_tools", query="get_workspace")["tools"]
    assert tool["inputSchema"] == jane.tools()["get_workspace"].input_schema
    assert "Spaces" in jane.call(tool["call"]["tool"])

    [verb] = jane.call("search_tools", query="db.create_database")["tools"]
    assert "name" in verb["inputSchema"]["required"]
    assert "space_id" in jane.call(verb["call"]["tool"], **verb["call"]["example"])


def test_only_verbs_in_the_tokens_scope_are_found(site):
    reader, writer = site.assistant(scopes=["read"]), site.assistant()
    for alias, verb in VERBS.items():
        assert (alias in found(reader, alias)) == (verb.scope == "read")
    assert "'write' scope" in reader.call("search_tools", query="add a row")["note"]
    for query in ("db.delete", "delete a row"):
        answer = writer.call("search_tools", query=query)
        assert "db.delete" not in [*(tool["name"] for tool in answer["tools"]), *answer.get("available", [])]
        assert "archive" in answer["note"]


def test_a_dataset_is_found_by_its_own_words_and_by_its_readers_alone(site, make_site):
    omar, jane = site.assistant(OMAR), site.assistant(JANE)
    elsewhere = make_site(CONFIG.partition("[datasets.payroll]")[0]).assistant(JANE)
    for query in ("salary of each employee", "gross pay", "payroll.query", "payrol"):
        assert found(omar, query)[0] == "payroll_query"
        assert jane.call("search_tools", query=query) == elsewhere.call("search_tools", query=query)


def test_a_request_that_matches_nothing_gets_the_names_to_choose_from(site):
    jane = site.assistant()
    for query in ("", "  ", "the", "zzzzzz", "天気", "((*"):
        answer = jane.call("search_tools", query=query)
        assert answer["tools"] == []
        assert set(answer["available"]) == {*jane.tools(), *VERBS} - {"db.delete"}
    assert jane.refusal("search_tools", query="row " * 300)["field"] == "query"


def test_answers_and_listings_stay_small(site):
    jane = site.assistant()
    for query in ("table", "create or edit the columns and views of tables", "query"):
        answer = jane.result("search_tools", query=query)
        assert 0 < len(answer.structured_content["tools"]) <= 5
        assert len(answer.content[0].text) < 12_500
    listed = [jane.tools()[tool.name].model_dump(by_alias=True, exclude_none=True) for tool in DISCOVERY_TOOLS]
    schemas = [each.pop("outputSchema") for each in listed]
    assert max(len(json.dumps(each, separators=(",", ":"))) for each in (listed, schemas)) <= 2800
