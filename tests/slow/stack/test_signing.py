"""What someone can do who may invoke the stack's functions, and has nothing else."""

import json
import secrets
import time

import pytest

from tablegate_functions import signing
from tablegate_functions.router import invoke as invoking
from tablegate_functions.signing import ASK_FOR_CONFIG, SIGNATURE_SECONDS, Signer, own_signer
from tablegate_local.checks.aws import deployed_config
from tests.stack.template import EVENTS, ROOT, Template, source
from tests.support.site import ADMIN, OMAR

ADMINS = {"email": ADMIN, "role": "admin", "scopes": ["read"], "token_id": "x", "client": "x"}
CALL = {"tool": "search_tools", "arguments": {"query": "insert"}, "caller": ADMINS, "request_id": "1"}


def is_turned_away(stack, function, event):
    answer = stack.invoke(function, event)
    assert (stack.log[-1]["tool"] == "invoke") == ("turned_away" in answer)
    return answer.keys() == {"error", "turned_away"} and stack.log[-1]["member"] == ""


def store_key(stack, key):
    secret = stack.template.outputs["SigningSecret"]
    stack.client("secretsmanager").put_secret_value(SecretId=secret, SecretString=json.dumps({"key": key}))


def test_a_call_counts_only_as_it_was_signed_with_the_stacks_key(stack):
    signed = stack.signed(CALL)
    assert "answer" in stack.invoke("SearchTools", signed)
    changes = [{"caller": ADMINS | {"email": OMAR}}, {"arguments": {"query": "undo"}}, {"tool": "get_workspace"}]
    changes += [{"signed_at": signed["signed_at"] + 1}, {"signed_at": "now"}, {"signed_at": 10**400}, {"more": 1}]
    changes += [{"signature": each} for each in ("", "é", None)]
    others = [Signer(lambda key=key: key).signed(CALL) for key in ("sam local", "")]
    for event in [CALL, {}, [], None, "wake", *others, *(signed | each for each in changes)]:
        assert is_turned_away(stack, "SearchTools", event), event


@pytest.mark.parametrize("seconds", [SIGNATURE_SECONDS + 5, -SIGNATURE_SECONDS - 5])
def test_a_signature_of_another_time_is_turned_away(stack, monkeypatch, seconds):
    then = time.time() - seconds
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        signed = stack.signed(CALL)
    assert is_turned_away(stack, "SearchTools", signed)


def test_the_configuration_is_told_only_for_a_signature_and_a_wake_does_nothing(stack):
    assert "contacts" in stack.invoke("Router", stack.signed(ASK_FOR_CONFIG))["datasets"]
    assert is_turned_away(stack, "Router", ASK_FOR_CONFIG) and is_turned_away(stack, "SearchTools", ASK_FOR_CONFIG)
    stack.log.clear(), stack.clickhouse.statements.clear()
    assert stack.invoke("SearchTools", CALL | {"wake": ["RunQueries"]}) == {}
    assert stack.log == stack.clickhouse.statements == []
    tokenless = EVENTS["SearchTools"] | {"headers": {"host": "127.0.0.1"}}
    assert stack.invoke("SearchTools", tokenless | stack.signed(CALL))["statusCode"] == 401


def test_a_changed_key_is_taken_up_by_whichever_side_is_behind(stack, monkeypatch):
    monkeypatch.setattr(invoking, "_RETRY_WITHIN_SECONDS", 3600)
    assistant = stack.assistant()
    assistant.call("search_tools", query="insert")
    old = stack.signed(CALL)
    store_key(stack, secrets.token_hex())
    # The tool is behind here, and then the router.
    assert "answer" in stack.invoke("SearchTools", stack.signed(CALL))
    assert is_turned_away(stack, "SearchTools", old)
    stack.log.clear()
    assistant.call("search_tools", query="insert")
    assert [line["tool"] for line in stack.log] == ["invoke", "search_tools"]

    store_key(stack, "")
    assert is_turned_away(stack, "SearchTools", Signer(lambda: "").signed(CALL))
    assistant.call("search_tools", query="insert")
    store_key(stack, secrets.token_hex())


def test_doctor_says_why_the_router_turned_its_question_away(stack, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.variables("Router")["AWS_ENDPOINT_URL"])
    outputs, config = stack.template.outputs, stack.deployment.config
    assert list(deployed_config(outputs, config)) == []
    [fault] = deployed_config({"RouterFunction": outputs["RouterFunction"]}, config)
    assert "earlier Tablegate" in fault.problem
    monkeypatch.setattr(signing, "SIGNATURE_SECONDS", -1)
    [fault] = deployed_config(outputs, config)
    assert "turned away" in fault.problem and "clock" in fault.remedy


def test_only_sam_local_can_do_without_the_secret(monkeypatch):
    for name, value in json.loads((ROOT / "events/local/environment.json").read_text())["Parameters"].items():
        monkeypatch.setenv(name, value)
    with pytest.raises(RuntimeError, match="TABLEGATE_SIGNING_SECRET"):
        own_signer()
    monkeypatch.setenv("AWS_SAM_LOCAL", "true")
    assert own_signer().verified(own_signer().signed(CALL))
    assert source()["Globals"]["Function"]["Environment"]["Variables"]["TABLEGATE_SIGNING_SECRET"] == {
        "!Ref": "SigningSecret"
    }
    for function in Template().functions.values():
        assert function["Environment"]["TABLEGATE_SIGNING_SECRET"] == "SigningSecret"
        assert "AWS_SAM_LOCAL" not in function["Environment"]


def test_a_stacks_own_secret_counts_even_with_sams_variable(stack, monkeypatch):
    for name, value in (stack.variables("SearchTools") | {"AWS_SAM_LOCAL": "true"}).items():
        monkeypatch.setenv(name, value)
    assert own_signer().verified(Signer(lambda: "sam local").signed(CALL)) is None
    assert own_signer().verified(stack.signed(CALL))


def test_no_tool_acts_for_an_unsigned_caller(stack):
    tools = stack.template.functions.keys() - {"Router", "OAuth", "Web"}
    for function in tools:
        event = EVENTS[function]
        call = CALL | {"tool": event["rawPath"].removeprefix("/tools/"), "arguments": json.loads(event["body"])}
        assert is_turned_away(stack, function, call)
        assert "turned_away" not in stack.invoke(function, stack.signed(call))
    assert len(tools) > 10


def test_awkward_values_keep_their_signature_on_the_way_and_a_warm_call_reads_no_secret(stack):
    assistant = stack.assistant()
    assistant.call("search_tools", query="insert")
    stack.needs.clear()
    awkward = {"z": [1.0, -0.0, 1e22, 5e-324, 0.1 + 0.2, 2**80], "a": '\\"\x00\u2028€😀', "signature": {"": None}}
    assert assistant.refusal("search_tools", query=awkward)["code"] == "validation_error"
    assert {need.action for _, need in stack.needs} == {"dynamodb:BatchGetItem", "lambda:InvokeFunction"}


def test_a_function_that_starts_before_it_may_read_the_key_recovers(make_stack, monkeypatch):
    stack = make_stack()
    assistant, [statement] = stack.assistant(), stack.template.policies("Router")["ReadSigningKey"]
    # First a new router lacks the key, and then a new tool.
    for tool, arguments in (("search_tools", {"query": "insert"}), ("get_workspace", {})):
        with monkeypatch.context() as patch:
            patch.setitem(statement, "Resource", "another")
            stack._handlers.pop("Router" if tool == "search_tools" else "GetWorkspace", None)
            error = assistant.refusal(tool, **arguments)
        assert error["code"] == "unavailable" and "SigningSecret can't be read" in error["message"]
        assistant.call(tool, **arguments)
