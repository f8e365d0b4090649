import json

import pytest
from werkzeug import Response

from tablegate.stores import control_plane
from tablegate.stores.control_plane import ControlPlane
from tests.containers.cloud import declare
from tests.support.site import ADMIN, JANE, OMAR

READ = "database_read_containers"
LINE_DATA = """
[databases.line-data]
name = "Line data"
[databases.line-data.containers.readings]
table_name = "line-readings"
partition_key_path = "/DeviceId"
partition_key_type = "number"
ttl_seconds = 2592000
[databases.line-data.containers.parts]
table_name = "plant-000"
partition_key_path = "/id"
[databases.empty]
"""
GUARDED = """
[databases.open.containers]
parts = { table_name = "plant-000", partition_key_path = "/id" }
recipes = { table_name = "plant-001", partition_key_path = "/id", readers = ["jane@example.com"] }
[databases.vault]
readers = ["Jane@example.com"]
containers.keys = { table_name = "line-secrets", partition_key_path = "/id", readers = ["omar@example.com"] }
[databases.board]
readers = []
"""


def test_containers_come_back_as_declared_with_default_fields_absent(cloud_site, cloud):
    site = cloud_site(LINE_DATA)
    jane = site.assistant(scopes=["read"])
    answer = jane.call(READ, databaseLookup="line-data")

    assert {operation for operation, _ in cloud.requests} == {"DescribeTable", "DescribeTimeToLive"}
    size = cloud.client.describe_table(TableName="line-readings")["Table"]["TableSizeBytes"]
    known = {"Known": True, "Exists": True, "Status": "ACTIVE", "Drift": []}
    assert answer == {
        "DatabaseLookup": "line-data",
        "Containers": [
            {
                "Lookup": "readings",
                "TableName": "line-readings",
                "PartitionKeyPath": "/DeviceId",
                "PartitionKeyType": "number",
                "TTLSeconds": 2592000,
                "Inventory": known | {"ItemCount": 1, "SizeBytes": size, "TTLAttribute": "ExpiresAt"},
            },
            {
                "Lookup": "parts",
                "TableName": "plant-000",
                "PartitionKeyPath": "/id",
                "Inventory": known | {"ItemCount": 0, "SizeBytes": 0},
            },
        ],
    }
    assert site.post(READ, site.token(), databaseLookup="line-data").json() == answer
    assert jane.call(READ, databaseLookup="empty") == {"DatabaseLookup": "empty", "Containers": []}
    for arguments in ({}, {"databaseLookup": "line-data"}):
        assert jane.call("retrieve_inventory", **arguments)["Containers"] == [
            {"DatabaseLookup": "line-data"} | {field: each[field] for field in ("Lookup", "TableName", "Inventory")}
            for each in answer["Containers"]
        ]


def test_a_wrong_key_or_expiry_setting_shows_as_drift(cloud_site):
    jane = cloud_site("""
        [databases.line.containers]
        key = { table_name = "plant-000", partition_key_path = "/Id" }
        sort-key = { table_name = "plant-000", partition_key_path = "/at" }
        flag = { table_name = "plant-000", partition_key_path = "/id", partition_key_type = "boolean" }
        kept = { table_name = "plant-000", partition_key_path = "/id", ttl_seconds = 60 }
        lost = { table_name = "line-readings", partition_key_path = "/DeviceId" }
    """).assistant()
    containers = jane.call(READ, databaseLookup="line")["Containers"]
    assert {
        each["Lookup"]: [(drift["Field"], drift["Declared"], drift["Actual"]) for drift in each["Inventory"]["Drift"]]
        for each in containers
    } == {
        "key": [("PartitionKeyPath", "/Id", "/id")],
        "sort-key": [("PartitionKeyPath", "/at", "/id")],
        "flag": [("PartitionKeyType", "boolean", "text")],
        "kept": [("TTLSeconds", "expiry on", "expiry off")],
        "lost": [("PartitionKeyType", "text", "number"), ("TTLSeconds", "expiry off", "expiry on")],
    }


def test_a_table_that_is_being_deleted_is_known_and_not_asked_for_its_expiry(cloud_site, cloud):
    cloud.interfere = lambda *_: Response(json.dumps({"Table": {"TableStatus": "DELETING"}}))
    inventory = cloud_site(LINE_DATA).assistant().call("retrieve_inventory")["Containers"][0]["Inventory"]
    assert (inventory["Known"], inventory["Status"], inventory["Drift"]) == (True, "DELETING", [])
    assert {operation for operation, _ in cloud.requests} == {"DescribeTable"}


def test_a_missing_or_blank_lookup_is_refused(make_site):
    site = make_site(LINE_DATA)
    jane = site.assistant()
    for arguments in ({}, {"databaseLookup": None}, {"databaseLookup": ""}, {"databaseLookup": " \t"}):
        error = jane.refusal(READ, **arguments)
        assert (error["code"], error["status"]) == ("DATABASE_LOOKUP_REQUIRED", 400)
    assert site.post(READ, site.token()).status_code == 400
    assert "databaseLookup" in jane.refusal(READ, lookup="line-data")["message"]
    assert jane.tools()[READ].input_schema["required"] == ["databaseLookup"]


@pytest.mark.parametrize("tool", [READ, "retrieve_inventory"])
def test_an_unreadable_database_looks_like_one_that_does_not_exist(cloud_site, cloud, tool):
    site = cloud_site(GUARDED)
    omar = site.assistant(OMAR)
    errors = [omar.refusal(tool, databaseLookup=each) | {"request_id": ""} for each in ("vault", "vaul", "board", "x")]
    assert all(error == errors[0] for error in errors)
    assert (errors[0]["code"], errors[0]["status"]) == ("DATABASE_NOT_FOUND", 404)
    assert 'get_workspace with kinds: ["Databases"]' in errors[0]["remedy"]
    assert site.post(tool, site.token(OMAR), databaseLookup="vault").status_code == 404
    assert cloud.requests == []


def test_one_rule_decides_what_every_tool_shows(cloud_site):
    site = cloud_site(GUARDED)
    # The admin goes first, so that the others are answered from a cache that holds everything.
    for email, readable in {
        ADMIN: {"open": ["parts", "recipes"], "vault": ["keys"], "board": []},
        JANE: {"open": ["parts", "recipes"], "vault": []},
        OMAR: {"open": ["parts"]},
    }.items():
        assistant = site.assistant(email)
        databases = assistant.call("get_workspace", kinds=["Databases"])["Databases"]
        assert {each["Lookup"]: each["ContainerCount"] for each in databases} == {
            lookup: len(containers) for lookup, containers in readable.items()
        }
        for lookup, containers in readable.items():
            assert [each["Lookup"] for each in assistant.call(READ, databaseLookup=lookup)["Containers"]] == containers
        assert [
            (each["DatabaseLookup"], each["Lookup"]) for each in assistant.call("retrieve_inventory")["Containers"]
        ] == [(lookup, container) for lookup, containers in readable.items() for container in containers]


def test_with_no_database_the_tool_is_neither_listed_found_nor_callable(site):
    admin = site.assistant(ADMIN)
    assert READ not in str(admin.tools())
    for query in (READ, "which containers expire", ""):
        assert READ not in json.dumps(admin.call("search_tools", query=query))
    with pytest.raises(Exception, match="There is no tool"):
        admin.call(READ, databaseLookup="line-data")
    assert site.post(READ, site.token(ADMIN), databaseLookup="line-data").status_code == 404
    assert admin.call("retrieve_inventory") == {"Containers": []}


def test_with_a_database_the_tool_is_listed_and_found_with_its_meta(make_site):
    jane = make_site(LINE_DATA).assistant()
    meta = {"openx/azi-kind": "database", "openx/azi-effect": "read", "openx/azi-load": "open-panel"}
    assert jane.tools()[READ].meta == meta
    assert jane.call("search_tools", query=READ)["tools"][0]["_meta"] == meta


def test_answers_are_remembered_only_briefly(cloud_site, cloud, monkeypatch):
    site = cloud_site(declare(["plant-000"]))
    jane = site.assistant()
    assert jane.call("retrieve_inventory") == jane.call("retrieve_inventory")
    assert len(cloud.requests) == 2

    monkeypatch.setattr(control_plane, "CACHE_SECONDS", 0)
    site.deployment.control_plane = ControlPlane(cloud.endpoint)
    assert jane.call("retrieve_inventory") == jane.call("retrieve_inventory")
    assert len(cloud.requests) == 6
