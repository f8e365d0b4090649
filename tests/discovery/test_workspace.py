from tablegate.access.quotas import charge, quota_for
from tablegate.discovery import workspace
from tests.support.site import JANE, OMAR

CONFIG = """
[datasets.contacts]
tool = "crm.contacts.query"
source = "contacts"
description = "People."
daily_rows = 100
columns = { id = "UUID" }
[datasets.payroll]
source = "payroll"
readers = ["omar@example.com"]
columns = { id = "UUID" }
[databases.line-data]
name = "Line data"
containers.readings = { table_name = "line-readings", partition_key_path = "/id" }
[databases.vault]
readers = ["omar@example.com"]
"""


def test_the_workspace_shows_what_the_caller_may_read(make_site):
    site = make_site(CONFIG)
    omar = site.assistant(OMAR)
    space_id = omar.run("db.create_database", name="Sales")["space_id"]
    charge(site.deployment.state, [quota_for(site.deployment.config, "contacts", JANE, {})], 30)

    assert site.assistant(JANE, ["read"]).call("get_workspace") == {
        "Caller": {"Email": JANE, "Role": "member", "Groups": []},
        "Databases": [{"Lookup": "line-data", "Name": "Line data", "ContainerCount": 1}],
        "Datasets": [
            {
                "Name": "contacts",
                "Tool": "crm_contacts_query",
                "Description": "People.",
                "Quota": {"Name": "contacts_daily", "DailyRows": 100, "Remaining": 70},
            }
        ],
        "Spaces": [{"SpaceId": space_id, "Name": "Sales", "Owner": OMAR}],
    }
    seen = omar.call("get_workspace")
    assert [database["Name"] for database in seen["Databases"]] == ["Line data", "vault"]
    assert [dataset["Tool"] for dataset in seen["Datasets"]] == ["crm_contacts_query", "payroll_query"]


def test_kinds_choose_the_parts_and_a_wrong_one_is_refused(site):
    jane = site.assistant()
    assert jane.call("get_workspace", kinds=["Databases"]) == {"Databases": []}
    assert list(jane.call("get_workspace", kinds='["spaces", "DATASETS"]')) == ["Datasets", "Spaces"]
    assert list(jane.call("get_workspace", kinds=[])) == ["Caller", "Databases", "Datasets", "Spaces"]
    error = jane.refusal("get_workspace", kinds=["Tables"])
    assert error["field"] == "kinds[0]"
    assert "'Databases', 'Datasets' or 'Spaces'" in error["message"]


def test_a_cut_list_of_spaces_says_so(site, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_SPACES", 1)
    jane = site.assistant()
    jane.run("db.create_database", name="Sales")
    assert "Note" not in jane.call("get_workspace")
    jane.run("db.create_database", name="Support")
    answer = jane.call("get_workspace")
    assert len(answer["Spaces"]) == 1
    assert "1 of 2 spaces" in answer["Note"]


def test_every_discovery_tool_needs_the_read_scope(make_site):
    writer = make_site(CONFIG).assistant(scopes=["write"])
    for tool in ("database_read_containers", "get_workspace", "retrieve_inventory", "search_tools"):
        assert tool not in writer.tools()
        assert writer.refusal(tool)["code"] == "scope_required"
