"""The schemas of the tools' answers, the app as a resource, and that there are no prompts."""

import re

import pytest
from jsonschema import Draft202012Validator
from mcp.shared.exceptions import MCPError

from tablegate.config import DEFAULT_CONFIG
from tablegate.tools.catalogue import Catalogue
from tests.calls.test_protocol import LIST, rpc
from tests.queries.selling import Selling
from tests.support.tables import Direct

CONFIG = DEFAULT_CONFIG.read_text().replace("daily_rows = 5000", 'daily_rows = 5000\nsql = "full"')
CONFIG += (
    '[databases.local]\ncontainers.readings = { table_name = "readings", partition_key_path = "/Id", ttl_seconds = 9 }'
)
ODD = "SELECT NULL, 1.5, toDecimal64(1, 2), true, [[1], []], map('a', 1), (1, 'x'), country FROM contacts"
PAGED = {"sql": f"{ODD} GROUP BY country WITH TOTALS ORDER BY country", "limit": 1}
OF_A_TABLE = {"sql": "SELECT id FROM sales.deals ORDER BY id", "limit": 1}
# With the examples, these fill in every field that can be had without a cloud.
MORE = {
    "dureach_contacts_query": [PAGED, {"sql": "SELECT id FROM contacts ORDER BY id", "limit": 1, "page": 20}],
    "run_query": [PAGED, OF_A_TABLE, {"sql": ODD, "limit": 1}],
    "show_query": [PAGED | {"chart": "bar"}, OF_A_TABLE, {"sql": ODD, "limit": 1}],
    "describe_sources": [{}],
    "search_tools": [{"query": "delete rows"}, {"query": "xyzzy"}],
}
SEVERAL_SHAPES = {"nirvai_list_resources", "nirvai_describe", "nirvai_execute"}


def test_every_answer_conforms_to_its_tools_published_schema(make_site):
    site = make_site(CONFIG)
    Selling(Direct(site.deployment)).save("SELECT count() FROM sales.deals", description="All of them")
    assistant = site.assistant()
    listed = assistant.tools()
    assert {name for name, tool in listed.items() if tool.output_schema is None} == SEVERAL_SHAPES
    for tool in Catalogue(site.deployment.config).tools:
        if schema := listed[name := tool.listed_name].output_schema:
            Draft202012Validator.check_schema(schema)
            answers = [assistant.call(name, **each) for each in (tool.example, *MORE.get(name, ()))]
            checker = Draft202012Validator(schema | {"additionalProperties": False})
            assert [fault.message for each in answers for fault in checker.iter_errors(each)] == [], name
            assert not checker.is_valid(dict.fromkeys(answers[0]))
            if name in MORE:
                assert schema["properties"].keys() - {key for each in answers for key in each} <= {"next_cursor"}, name


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_app_is_a_resource_that_loads_nothing_and_no_listing_fails(site, mode):
    assistant = site.assistant(mode=mode)
    uri = assistant.tools()["show_query"].meta["ui"]["resourceUri"]
    assert [name for name, tool in assistant.tools().items() if "ui" in (tool.meta or {})] == ["show_query"]
    (view,) = assistant.resource(uri)
    assert (view.mime_type, view.text.count("</script"), "<!--" in view.text) == ("text/html;profile=mcp-app", 1, False)
    assert not re.search("^(import|export) ", view.text, re.MULTILINE)
    assert assistant.resource("ui://tablegate/query-0123456789.html")[0].text == view.text
    with pytest.raises(MCPError, match="There is no resource"):
        assistant.resource("file:///etc/hosts")
    token = site.token()
    resources, templates, prompts = (
        rpc(site, token, LIST | {"method": f"{kind}/list"}).json()["result"]
        for kind in ("resources", "resources/templates", "prompts")
    )
    assert [each["uri"] for each in resources["resources"]] == [uri]
    assert templates["resourceTemplates"] == prompts["prompts"] == []
    capabilities = assistant.client.server_capabilities
    assert capabilities.resources is not None
    assert "io.modelcontextprotocol/ui" in capabilities.extensions
