"""The catalogue, the template, the events and the pins, held to one another."""

import json
import re

import pytest

from functions import generate
from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.stores.clickhouse import TIME_LIMIT_SECONDS as ENGINE_SECONDS
from tablegate.tools.call import TIME_LIMIT_SECONDS as CALL_SECONDS
from tablegate.tools.catalogue import Catalogue
from tablegate_functions import paths
from tablegate_functions.environment import Settings
from tablegate_functions.router.invoke import INVOKE_SECONDS
from tests.stack.answers import IS_RIGHT
from tests.stack.template import EVENTS, ROOT, Template

TEMPLATE = Template()
TOOLS = Catalogue(load_config(DEFAULT_CONFIG)).tools
INVOKED = json.loads(TEMPLATE.functions["Router"]["Environment"]["TABLEGATE_FUNCTIONS"])


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_a_tools_route_and_the_router_lead_to_one_function_that_runs_it(tool):
    function = TEMPLATE.routes[f"ANY /tools/{tool.listed_name}"]
    assert INVOKED[f"{tool.function}:{tool.dataset}" if tool.dataset else tool.function] == function
    assert TEMPLATE.functions[function]["Handler"] == f"tablegate_functions.tools.{tool.function}"


def test_each_tool_has_a_function_to_itself_and_added_datasets_share_one_more():
    assert len(set(INVOKED.values())) == len(TOOLS) + 1
    assert TEMPLATE.routes[TEMPLATE.route("POST", "/tools/orders_query")] == INVOKED["dataset_query"]
    assert TEMPLATE.functions.keys() == {*INVOKED.values(), "Router", "OAuth", "Web"}


def test_the_template_is_as_the_catalogue_gives_it():
    assert generate.template() == (ROOT / "template.yaml").read_text(), "Run: uv run python functions/generate.py"


def test_serve_and_the_api_send_the_same_paths_to_the_router_and_to_oauth():
    for function, served in (("Router", paths.ROUTER_PATHS), ("OAuth", paths.OAUTH_PATHS)):
        routed = {key.split()[1].replace("+}", ":path}") for key, each in TEMPLATE.routes.items() if each == function}
        assert routed == set(served)


def test_each_function_has_an_event_that_the_api_would_send_to_it():
    assert EVENTS.keys() == TEMPLATE.functions.keys() == IS_RIGHT.keys()
    for function, event in EVENTS.items():
        assert TEMPLATE.route(event["requestContext"]["http"]["method"], event["rawPath"]) == event["routeKey"]
        assert TEMPLATE.routes[event["routeKey"]] == function


def test_each_function_has_a_role_to_itself_and_lets_this_api_call_it():
    assert len({each["Role"] for each in TEMPLATE.functions.values()}) == len(TEMPLATE.functions)
    every = TEMPLATE.of_type("Lambda::Permission").values()
    permissions = [each for each in every if each["Principal"] == "apigateway.amazonaws.com"]
    for each in every:
        if each not in permissions:
            (target,) = TEMPLATE.of_type("Events::Rule")[each["SourceArn"].removesuffix(".Arn")]["Targets"]
            assert target["Arn"] == each["FunctionName"]
    assert {each["FunctionName"] for each in permissions} == {f"{name}.Alias" for name in TEMPLATE.functions}
    assert all(each["SourceArn"].endswith(":Api/*") for each in permissions)


def test_every_variable_is_one_that_the_functions_read():
    given = {name for each in TEMPLATE.functions.values() for name in each["Environment"]}
    assert given - {"POWERTOOLS_SERVICE_NAME"} <= {f"TABLEGATE_{name.upper()}" for name in Settings.model_fields}


def test_deadlines_nest():
    for function in INVOKED.values():
        assert ENGINE_SECONDS < CALL_SECONDS < TEMPLATE.functions[function]["Timeout"] < INVOKE_SECONDS
    assert INVOKE_SECONDS < TEMPLATE.functions["Router"]["Timeout"] < 30


def test_the_data_and_the_one_log_outlive_the_stack():
    for name in ("StateTable", "FilesBucket", "CallLogGroup"):
        assert TEMPLATE.resources[name]["DeletionPolicy"] == TEMPLATE.resources[name]["UpdateReplacePolicy"] == "Retain"
    assert {each["LoggingConfig"]["LogGroup"] for each in TEMPLATE.functions.values()} == {"CallLogGroup"}
    assert TEMPLATE.resources["CallLogGroup"]["Properties"]["RetentionInDays"] == 400


def test_only_the_functions_that_reach_clickhouse_join_a_vpc():
    inside = Template({"SubnetIds": "subnet-1,subnet-2", "SecurityGroupIds": "sg-1"})
    for name, function in inside.functions.items():
        reaches = "TABLEGATE_READER_SECRET" in function["Environment"]
        assert ("VpcConfig" in function) == ("JoinVpc" in inside.policies(name)) == reaches
        assert "VpcConfig" not in TEMPLATE.functions[name]
    assert inside.functions["Web"]["VpcConfig"]["SubnetIds"] == ["subnet-1", "subnet-2"]


def test_cognito_has_the_pages_that_can_ask_for_a_password_again():
    (domain,), (style,) = (
        TEMPLATE.of_type(f"Cognito::{kind}").values() for kind in ("UserPoolDomain", "ManagedLoginBranding")
    )
    assert (domain["ManagedLoginVersion"], style["ClientId"]) == (2, "UserPoolClient")


def test_another_identity_provider_replaces_cognito():
    other = Template({"OidcIssuer": "https://id.example", "OidcClientId": "ours"})
    assert not [each for each in other.resources.values() if "Cognito" in each["Type"]]
    for name in ("OAuth", "Web"):
        settings = Settings.read(other.functions[name]["Environment"])
        assert (settings.oidc_issuer, settings.oidc_client_id) == ("https://id.example", "ours")


def test_the_layer_pins_what_the_functions_are_tested_with_and_no_embedded_engine():
    wanted, pinned = (
        set(re.findall(r"^[\w.-]+==\S+", (ROOT / "requirements" / name).read_text(), re.MULTILINE))
        for name in ("functions.txt", "layer.txt")
    )
    assert wanted and wanted <= pinned, "Run: make -f layers/core/Makefile pins"
    assert not [pin for pin in pinned if pin.startswith("chdb")]
