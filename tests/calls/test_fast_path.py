"""A tools/call that skips the SDK's transport gets the answer that the transport would have given."""

import json
import re

import pytest
from mcp_types.version import SUPPORTED_PROTOCOL_VERSIONS

from benchmarks.measuring import mcp_request
from tablegate_functions.router import transport

CALLS = [
    {"name": "dureach_trade_query", "arguments": {"sql": "SELECT 'Köln', 1 / 0, id FROM bol_shipments ORDER BY id"}},
    {"name": "dureach_trade_query", "arguments": {"sql": "DROP TABLE bol_shipments"}},
    {"name": "nirvai_list_resources"},
    {"name": "nirvai_list_resources", "arguments": None},
    {"name": "nothing", "arguments": {}},
]


@pytest.mark.parametrize("revision", SUPPORTED_PROTOCOL_VERSIONS)
def test_both_paths_give_the_same_response(site, monkeypatch, revision):
    token, direct, taken = site.token(), transport.call_directly, []

    async def watched(*arguments):
        taken.append(await direct(*arguments))
        return taken[-1]

    async def never(*arguments):
        return None

    def responses(path):
        monkeypatch.setattr(transport, "call_directly", path)
        for params in CALLS:
            headers, body = mcp_request(token, revision, "tools/call", params)
            response = site.http.post("/mcp", content=body, headers=headers)
            text = re.sub(r'(request_id\\?":\s?\\?")\w+', r"\1", response.text)
            yield response.status_code, response.headers["content-type"], json.loads(text)

    assert list(responses(watched)) == list(responses(never))
    assert len(taken) == len(CALLS) and all(taken)
