"""The commands that change access, and the audit of them."""

import json
import re

import pytest

from tablegate.access.credentials import authenticate
from tests.support.site import ADMIN, JANE, OMAR
from tests.support.tables import Direct, Sheet


@pytest.fixture(params=["local", "stack"])
def place(request):
    return request.getfixturevalue(request.param)


def changes_in(printed):
    lines = printed.partition("Changes of access\n")[2].splitlines()[1:]
    return [re.sub(r" \(\w+_\w+\)| [0-9a-f]{12}\b", "", " ".join(line.split()[2:])) for line in lines]


def test_the_audit_tells_who_changed_whom_to_what(place):
    run, jane = place.run, Direct(place.deployment)
    deals = Sheet.create(jane)
    sales = re.search(r"spc_\w+", run("space", "list"))[0]
    staff = jane.run("db.create_database", name="Staff", private=True)["space_id"]
    assert "in Sales, emea" in run("member", "add", "ida@example.com", "--groups", "Sales, emea,sales")
    run("member", "groups", OMAR, "sales")
    assert "Nobody is in group:slaes" in run("space", "share", staff, "group:slaes", "read")
    run("space", "share", sales, "group:sales", "ROWS")
    assert "still has rows" in run("space", "share", sales, OMAR, "none")
    assert "everyone (read), group:sales (rows)" in run("space", "list")
    run("space", "move", deals.id, staff)
    run("space", "transfer", sales, OMAR)
    run("quota", "set", "group:sales", "contacts_daily", 7)
    run("token", "create", ADMIN, "--only", f"{sales},contacts")
    run("member", "role", OMAR, "admin")
    run("member", "remove", JANE, "--transfer-to", OMAR)
    expected = [
        "operator role ida@example.com member",
        "operator groups ida@example.com Sales, emea",
        f"operator groups {OMAR} sales",
        "operator tier group:slaes read Staff",
        "operator tier group:sales rows Sales",
        "operator space Staff / Deals Staff Sales",
        f"operator owner {JANE} {OMAR} Sales",
        "operator quota ida@example.com 7 rows a day contacts",
        f"operator quota {OMAR} 7 rows a day contacts",
        f"operator token {ADMIN} read on space:{sales}, dataset:contacts",
        f"operator role {OMAR} admin",
        f"operator role {JANE} removed",
        f"operator owner {JANE} {OMAR}",
    ]
    for options, kept in [
        ((), range(13)),
        (("--table", deals.id), [3, 5, 11, 12]),
        (("--dataset", "contacts"), [7, 8, 9]),
        (("--member", "group:emea"), [0, 1, 7]),
    ]:
        assert changes_in(run("audit", "--since", "1d", *options)) == [expected[each] for each in kept], options


def test_the_audit_of_one_table_or_dataset_has_its_part_of_a_join_alone(local):
    deals = Sheet.create(Direct(local.deployment))
    line = {"member": JANE, "client": "", "tool": "run_query", "rows": 2}
    local.deployment.log(line | {"sources": {"dataset": {"contacts": ["city"]}, "table": {deals.id: ["Name"]}}})
    local.deployment.log(line | {"dataset": "bol_shipments", "columns": ["id"]})
    for option, shown, unshown in (("--table", deals.id, "contacts"), ("--dataset", "contacts", deals.id)):
        printed = local.run("audit", "--since", "1d", option, shown)
        assert shown in printed and unshown not in printed and "bol_shipments" not in printed
        assert "sources" in json.loads(local.run("audit", "--since", "1d", option, shown, "--json"))
    assert deals.id in local.run("audit", "--since", "1d", "--table", "deals", fails=True)


def test_a_limit_is_checked_against_what_its_member_reads(local):
    private = Direct(local.deployment).run("db.create_database", name="Staff", private=True)["space_id"]
    token = local.run("token", "create", JANE, "--only", f"{private}, contacts").strip()
    assert authenticate(local.deployment.state, f"Bearer {token}", "", "").only == [
        f"space:{private}",
        "dataset:contacts",
    ]
    assert "dataset:contacts" in local.run("token", "list")
    for email, only, says in [
        (OMAR, private, "is nothing that"),
        (JANE, "staff", private),
        (JANE, "contact", "'contacts'"),
        (JANE, "", "1 to 200"),
    ]:
        assert says in local.run("token", "create", email, "--only", only, fails=True)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("space", "share", "Sales", "everyone", "none"), "That is the name of spc_"),
        (("space", "share", "@", "sales", "read"), "group:NAME"),
        (("space", "share", "@", "nobody@example.com", "none"), "is not a member"),
        (("space", "share", "@", OMAR, "full"), "'none', 'read', 'rows', 'write'"),
        (("space", "transfer", "@", "group:sales"), "takes one person"),
        (("member", "groups", OMAR, "a:b"), "can't be a group's name"),
        (("quota", "show", "group:sales"), "Nobody is in"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(local, arguments, says):
    space = Direct(local.deployment).run("db.create_database", name="Sales")["space_id"]
    before = local.run("space", "list"), local.run("member", "list")
    assert says in local.run(*(space if each == "@" else each for each in arguments), fails=True)
    assert (local.run("space", "list"), local.run("member", "list")) == before
