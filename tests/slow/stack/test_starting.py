"""A function that Lambda starts ahead of any request, and the copies of its snapshot."""

import json
import os
import subprocess
import sys

import pytest

from tests.stack.answers import assert_answered
from tests.stack.template import EVENTS

# Lambda's runtime, with a fork for a snapshot. Python reseeds `random` in a fork, which a restore doesn't.
RUNTIME = """
import gc, importlib, json, os, random, sys, types
hooks, connections = [], []
sys.modules["snapshot_restore_py"] = types.SimpleNamespace(register_after_restore=hooks.append)
sys.addaudithook(lambda name, details: name == "socket.connect" and connections.append(details[1]))
module, _, name = sys.argv[1].rpartition(".")
handler = getattr(importlib.import_module(module), name)
from tablegate.stores.sent_tables import sent_value
loaded, seed, early = set(sys.modules), random.getstate(), list(connections)
for copy in range(2):
    if not os.fork():
        random.setstate(seed)
        for hook in hooks:
            hook()
        own = {"random": random.random(), "mark": sent_value("UInt8", 1), "early": early, "collects": gc.isenabled()}
        own["answer"] = handler(json.loads(sys.argv[2]), None)
        own["late"] = sorted(set(sys.modules) - loaded)
        print("copy", json.dumps(own), flush=True)
        os._exit(0)
    os.wait()
"""
LARGE = ("tablegate", "mcp", "boto", "clickhouse_connect", "starlette", "jinja2")


@pytest.mark.parametrize("function", ["Router", "ContactsQuery", "SearchTools", "Web", "OAuth"])
def test_a_snapshot_has_loaded_all_and_its_copies_share_no_chance_or_connection(stack, function):
    handler, event = stack.template.functions[function]["Handler"], json.dumps(EVENTS[function])
    variables = stack.variables(function) | {"AWS_LAMBDA_INITIALIZATION_TYPE": "snap-start"}
    variables |= {"TABLEGATE_CONFIG": str(stack.config), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    printed = subprocess.check_output([sys.executable, "-c", RUNTIME, handler, event], env=variables, text=True)
    first, second = (json.loads(line[5:]) for line in printed.splitlines() if line.startswith("copy "))
    assert first["random"] != second["random"] and first["mark"] != second["mark"]
    for copy in (first, second):
        assert_answered(function, copy["answer"])
        assert (copy["early"], copy["collects"]) == ([], True)
        assert [name for name in copy["late"] if name.startswith(LARGE)] == []
