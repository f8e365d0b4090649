import json
import re
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import boto3
import pytest
from werkzeug import Response

from tablegate.containers.reasons import REASONS
from tablegate.stores.control_plane import ControlPlane, Fault
from tablegate.tools.call import Call
from tablegate_functions.environment import Settings, deployment_from
from tablegate_functions.tools import function as tool_function
from tablegate_local.folder import DataFolder
from tests.containers.cloud import RateLimit, declare, error

# Spread over all three pages of the listing.
MANY = [f"plant-{number:03}" for number in range(8, 248, 2)]
FEW = MANY[:3]


def inventories(assistant):
    containers = assistant.call("database_read_containers", databaseLookup="plant")["Containers"]
    return {container["TableName"]: container["Inventory"] for container in containers}


def reasons(found):
    return {table: inventory["Reason"] for table, inventory in found.items() if not inventory["Known"]}


def test_120_containers_are_described_in_parallel_from_a_slow_cloud(cloud_site, cloud):
    # One after another, these 240 calls would take two minutes, and the function's time would run out.
    cloud.interfere = lambda *_: time.sleep(0.5)
    found = inventories(cloud_site(declare(MANY)).assistant())
    assert list(found) == MANY
    assert len(found) == 120
    assert reasons(found) == {}


def test_each_failure_among_120_has_its_own_reason_and_remedy(cloud_site, cloud):
    faults = {
        ("DescribeTable", "plant-246"): error("AccessDeniedException"),
        ("DescribeTable", "mistyped"): error("AccessDeniedException"),
        ("DescribeTimeToLive", "plant-020"): error("AccessDeniedException"),
        ("DescribeTable", "plant-030"): error("ThrottlingException"),
        ("DescribeTable", "plant-040"): error("InternalServerError", 500),
    }
    cloud.interfere = lambda *request: faults.get(request)
    declared = ["absent", "mistyped", *MANY[2:]]
    site = cloud_site(declare(declared))
    found = inventories(site.assistant())

    assert list(found) == declared
    expected = {
        "absent": ("NOT_LISTED", "correct table_name"),
        "mistyped": ("NOT_LISTED", "correct table_name"),
        "plant-246": ("ACCESS_DENIED", "role dynamodb:DescribeTable"),
        "plant-020": ("ACCESS_DENIED", "role dynamodb:DescribeTimeToLive"),
        "plant-030": ("THROTTLED", "Ask again"),
        "plant-040": ("UNREACHABLE", "network"),
    }
    assert reasons(found) == {table: reason for table, (reason, _) in expected.items()}
    for table, (_, advice) in expected.items():
        assert found[table].keys() == {"Known", "Reason", "Remedy"}
        assert advice in found[table]["Remedy"]
    # The listing was read to its end, and nothing of it, nor of AWS's messages, got out.
    assert cloud.requests.count(("ListTables", None)) >= 3
    everything = json.dumps([found, site.log])
    assert set(re.findall(r"plant-\d+|line-\w+|arn:", everything)) == set(MANY[2:])


def test_a_failed_listing_spoils_nothing_and_a_mended_fault_shows_at_once(cloud_site, cloud):
    cloud.interfere = lambda operation, table: error("AccessDeniedException") if table in (None, FEW[0]) else None
    jane = cloud_site(declare([*FEW, "absent"])).assistant()
    assert reasons(inventories(jane)) == {FEW[0]: "ACCESS_DENIED", "absent": "NOT_LISTED"}
    cloud.reset()
    assert reasons(inventories(jane)) == {"absent": "NOT_LISTED"}


def test_a_rate_limit_is_waited_out(cloud_site, cloud):
    limit = RateLimit(0.05)
    cloud.interfere = lambda operation, table: limit() if operation == "DescribeTimeToLive" else None
    assert reasons(inventories(cloud_site(declare(MANY[:8])).assistant())) == {}
    assert limit.throttled


def test_what_is_not_described_by_the_deadline_is_left_for_the_next_call(cloud_site, cloud, monkeypatch):
    monkeypatch.setattr(tool_function, "Call", partial(Call, time_limit=1.2))
    released = threading.Event()
    cloud.interfere = lambda operation, table: released.wait(10) and None if table == FEW[0] else None
    jane = cloud_site(declare(FEW)).assistant()
    found = inventories(jane)
    released.set()
    assert reasons(found) == {FEW[0]: "UNREACHABLE"}
    assert "too slow" in found[FEW[0]]["Remedy"]
    assert reasons(inventories(jane)) == {}


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_with_the_cloud_unreachable_the_declarations_come_back_within_5_seconds(make_site, listening):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        control_plane = ControlPlane(f"http://127.0.0.1:{dead.getsockname()[1]}")
        jane = make_site(declare(MANY), control_plane=control_plane).assistant()
        started = time.monotonic()
        found = inventories(jane)
        assert time.monotonic() - started < 5
    assert reasons(found) == dict.fromkeys(MANY, "UNREACHABLE")


@pytest.mark.parametrize(
    ("response", "reason", "advice"),
    [
        (error("ExpiredTokenException"), "ACCESS_DENIED", "Renew"),
        (Response("<html>Sign in to the proxy</html>"), "UNREACHABLE", "endpoint"),
    ],
)
def test_an_answer_that_describes_nothing_is_a_reason(cloud_site, cloud, response, reason, advice):
    cloud.interfere = lambda *_: response
    found = inventories(cloud_site(declare(FEW)).assistant())
    assert reasons(found) == dict.fromkeys(FEW, reason)
    assert advice in found[FEW[0]]["Remedy"]


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({}, None),
        ({"AWS_ENDPOINT_URL_DYNAMODB": ""}, "Set AWS_PROFILE"),
        ({"AWS_PROFILE": "mistyped"}, "names no profile"),
        ({"AWS_DEFAULT_REGION": ""}, "AWS_DEFAULT_REGION"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "credentials"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "credentials"),
        ({"AWS_ENDPOINT_URL_DYNAMODB": "127.0.0.1"}, "whole URL"),
    ],
)
def test_serve_asks_the_cloud_only_when_told_and_names_a_bad_setting(
    make_site, cloud, tmp_path, monkeypatch, variables, advice
):
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    for name, value in ({"AWS_ENDPOINT_URL_DYNAMODB": cloud.endpoint} | variables).items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)
    site = make_site(declare(FEW), control_plane=DataFolder(tmp_path).deployment().control_plane)
    found = inventories(site.assistant())
    if advice:
        assert reasons(found) == dict.fromkeys(FEW, "NOT_CONFIGURED")
        assert advice in found[FEW[0]]["Remedy"]
        assert cloud.requests == []
    else:
        assert reasons(found) == {}


def test_a_stack_asks_its_own_dynamodb_endpoint(make_site, cloud):
    settings = Settings(public_url="http://127.0.0.1", state_table="state", dynamodb_endpoint=cloud.endpoint)
    site = make_site(declare(FEW), control_plane=deployment_from(settings).control_plane)
    assert reasons(inventories(site.assistant())) == {}


def test_boto3_is_not_loaded_until_the_cloud_is_asked():
    script = (
        "import sys, tablegate.containers.inventory; from tablegate.stores.control_plane import ControlPlane;"
        "ControlPlane().describe([], 1); sys.exit('boto3' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_fault_has_a_reason():
    assert REASONS.keys() == set(Fault)
