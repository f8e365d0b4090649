"""Tokens and connected clients that reach only some spaces, datasets and containers."""

import re

import pytest

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import DAY, mint
from tablegate.access.members import find_member
from tablegate.config import DEFAULT_CONFIG
from tests.access.test_sharing import space_of
from tests.oauth.flow import App
from tests.support.site import ADMIN, JANE, Assistant, Refused
from tests.web.crm import DEALS, PACKAGES, make_sheet
from tests.web.person import Person

CONTAINERS = "".join(
    f'[databases.lines.containers.{name}]\ntable_name = "{name}"\npartition_key_path = "/id"\n'
    for name in ("readings", "devices")
)


@pytest.fixture
def site(make_site):
    return make_site(f"{DEFAULT_CONFIG.read_text()}\n{CONTAINERS}")


def reach_of(assistant):
    seen = assistant.call("get_workspace")
    containers = assistant.call("retrieve_inventory")["Containers"]
    return [
        [each[key] for each in part]
        for part, key in ((seen["Spaces"], "Name"), (seen["Datasets"], "Name"), (containers, "Lookup"))
    ]


def test_a_token_from_the_settings_page_reaches_and_creates_only_where_it_was_ticked(site):
    sheet, admin = make_sheet(site), Person(site, ADMIN)
    other = sheet.assistant.run("db.create_database", name="Staff")["space_id"]
    page = admin.open("/settings").press(
        "Make a token", {"write": True, "create": True, "Sales": True, "contacts": True}
    )
    assert "Only Sales, contacts" in page.text
    with Assistant(f"{site.url}/mcp", re.search(r"tg_[\w-]{60}", page.text)[0]) as limited:
        assert reach_of(limited) == [["Sales"], ["contacts"], []]
        assert [name for name in limited.tools() if "dureach" in name] == ["dureach_contacts_query"]
        own = limited.call("nirvai_describe", ref=sheet.id)["space_id"]
        assert limited.run("db.create_table", space_id=own, name="More", columns=DEALS)["table_session"]
        for code, alias, args in [
            ("SPACE_NOT_FOUND", "db.create_table", {"space_id": other, "name": "More", "columns": DEALS}),
            ("PERMISSION_DENIED", "db.create_database", {"name": "More"}),
            ("PERMISSION_DENIED", "db.propose", {"packages": PACKAGES}),
        ]:
            with pytest.raises(Refused, match=code):
                limited.run(alias, **args)


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        (["database:lines"], [[], [], ["readings", "devices"]]),
        (["container:lines/devices", "dataset:bol_shipments"], [[], ["bol_shipments"], ["devices"]]),
        ([], [["Sales"], ["contacts", "bol_shipments"], ["readings", "devices"]]),
    ],
)
def test_a_connected_client_keeps_its_limit_through_a_refresh(site, only, expected):
    make_sheet(site)
    app = App(site, JANE)
    assert all(f'value="{key}"' in app.consent_page().text for key in only)
    with Assistant(f"{site.url}/mcp", app.refresh(app.connect(only=only)).json()["access_token"]) as client:
        assert reach_of(client) == expected


@pytest.mark.parametrize("only", ["", "space:spc_0000000000000000"])
def test_a_limit_that_names_nothing_is_refused_and_never_taken_for_none(site, only):
    app = App(site, JANE)
    assert app.browser.answer(app.consent_page(), only=only).status_code == 400


def test_a_limited_token_learns_of_no_idempotency_key_beyond_its_reach(site):
    open_one, other, state = make_sheet(site), make_sheet(site), site.deployment.state
    secret, token = mint(find_member(state, JANE), "token", SCOPES, DAY, only=[f"space:{space_of(open_one)}"])
    state.commit(token.put())
    other.run("db.insert", records=[{"Name": "x"}], idempotency_key="payroll")
    with Assistant(f"{site.url}/mcp", secret) as limited:
        given = {"table_session": open_one.id, "records": [{"Name": "y"}], "idempotency_key": "payroll"}
        assert limited.run("db.insert", **given) == limited.run("db.insert", **given)
