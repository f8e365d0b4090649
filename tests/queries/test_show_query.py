"""show_query, and the saved queries that describe_sources offers."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.access.credentials import DAY, issue
from tablegate.access.members import find_member
from tablegate.queries.examples import MOST_EXAMPLES
from tablegate.queries.saved import remove
from tablegate.tables.spaces.ownership import move_table
from tablegate.tools.call import Call
from tests.queries.selling import Selling, rename
from tests.queries.test_run_query import CONFIG
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


def test_it_answers_charges_logs_and_refuses_as_run_query_does(site):
    jane, sql = (
        site.assistant(scopes=["read"]),
        "SELECT country, count() AS n FROM contacts GROUP BY 1 ORDER BY 1 -- &#é",
    )
    ran = jane.call("run_query", sql=sql, limit=3)
    shown = jane.call("show_query", sql=sql, limit=3, title="By <country>", chart="bar")
    url = urlsplit(shown.pop("url"))
    assert (url.path, parse_qs(url.query)) == ("/query", {"sql": [sql], "chart": ["bar"], "title": ["By <country>"]})
    left = [{"name": "contacts_daily", "remaining": 294}]
    assert shown == ran | {"title": "By <country>", "chart": "bar", "quotas": left}
    first, second = ({name: line[name] for name in ("sources", "rows")} for line in site.log[-2:])
    assert (first, site.log[-1]["tool"]) == (second, "show_query")
    assert jane.call("show_query", sql=f"SELECT 1 -- {'x' * 3000}")["url"] == f"{site.url}/query"
    for refused in (
        "SELECT * FROM salaries",
        "SELECT * FROM bol_shipments",
        "DROP TABLE contacts",
        "SELECT id FROM trade",
    ):
        errors = [
            jane.refusal(tool, sql=refused, limit=200) | {"request_id": ""} for tool in ("run_query", "show_query")
        ]
        assert errors[0] == errors[1]
    assert jane.refusal("show_query", sql="SELECT 1", chart="pie")["field"] == "chart"


def test_an_assistant_is_offered_the_saved_queries_that_work_and_whose_sources_it_can_read(site):
    selling, jane, omar = Selling(Direct(site.deployment)), site.assistant(), site.assistant(OMAR)
    selling.save("SELECT sum(value) FROM sales.deals", "Revenue", description="Every deal, also lost ones")
    selling.save("SELECT max(size) FROM sales.companies", "Largest")
    selling.save("SELECT count() FROM bol_shipments", "Shipments")
    selling.save("WITH unused AS (SELECT 1 FROM sales.companies) SELECT 2", "Two")
    selling.save("SELECT month FROM sales.deals", "Broken")
    remove(selling.runner.call(), selling.save("SELECT 1", "Removed").id)
    selling.deals.edit(rename("Value", "Amount"), {"op": "drop", "column": "Month"})

    def offered(assistant, **arguments):
        return {
            each.pop("name"): each for each in assistant.call("describe_sources", **arguments).get("saved_queries", ())
        }

    examples = offered(omar)
    assert list(examples) == ["Largest", "Revenue", "Shipments", "Two"]
    assert examples["Revenue"] == {
        "sql": "SELECT sum(amount) FROM sales.deals",
        "description": "Every deal, also lost ones",
    }
    for each in examples.values():
        assert omar.call(each.get("tool", "run_query"), sql=each["sql"])["rows"]
    assert list(offered(omar, search="LOST")) == list(offered(omar, names=["sales.deals"])) == ["Revenue"]

    private = jane.run("db.create_database", name="Secret", private=True)["space_id"]
    move_table(Call(site.deployment, OPERATOR, "test"), selling.companies.id, private)
    assert list(offered(omar)) == ["Revenue", "Shipments"]
    assert offered(jane)["Largest"]["sql"] == "SELECT max(size) FROM secret.companies"
    state = site.deployment.state
    for space, names in ((selling.space, ["Revenue"]), (private, [])):
        token = issue(state, find_member(state, JANE), "token", ["read"], DAY, only=[f"space:{space}"])
        assert [each["name"] for each in site.post("describe_sources", token).json().get("saved_queries", ())] == names

    for number in range(MOST_EXAMPLES):
        selling.save(f"SELECT {number}", f"A{number}")
    assert omar.call("describe_sources")["note"].startswith("3 more saved queries")
