"""Consenting to one client more than once."""

import pytest

from tablegate.access.connections import list_connections
from tablegate.access.credentials import verify
from tablegate.config import DEFAULT_CONFIG
from tests.oauth.flow import App, oauth_error, works
from tests.support.site import JANE, OMAR, Site
from tests.web.person import Person

CONFIG = """
[databases.line.containers.a]
table_name = "line-a"
partition_key_path = "/id"
[databases.line.containers.b]
table_name = "line-b"
partition_key_path = "/id"
"""
ALL = ["read", "write", "create"]


def access_of(app, tokens):
    verified = verify(app.site.deployment.state, tokens["access_token"], ["access"])
    return verified and (verified.credential.scopes, verified.credential.only)


def test_a_client_has_one_row_with_its_last_use_and_revoke_ends_all_of_it(site, pass_time):
    app, other, state = App(site), App(site, client_name="Other"), site.deployment.state
    laptop, phone, others = app.connect(), app.connect(), other.connect()
    pass_time(1800)
    laptop, waiting, omars = app.refresh(laptop).json(), app.code(), App(site, OMAR)
    omars.id = app.id
    kept = [others, omars.connect()]
    idle = {each.newest.client_name: each.used_at - each.created_at for each in list_connections(state, JANE)}
    assert idle["Other"] < 1800 <= idle["Helper"]
    page = Person(site, JANE).open("/settings")
    assert page.text.count("Helper") == 1 and page.text.count("last used") == 2
    assert "Revoked" in page.press("Revoke Helper").text
    assert [works(site, each["access_token"]) for each in (laptop, phone, *kept)] == [False, False, True, True]
    assert {oauth_error(each)[1] for each in (app.refresh(phone), app.redeem(waiting))} == {"invalid_grant"}


def test_a_narrower_consent_narrows_every_token_and_waiting_code_and_a_wider_one_only_its_own(app):
    other = App(app.site)
    earlier, waiting, others = app.connect(), app.code(), other.connect()
    writer = app.refresh(earlier, scope="write").json()
    app.code(scope=["read"], only=["contacts"])
    narrow = (["read"], ["dataset:contacts"])
    assert [access_of(app, each) for each in (earlier, writer, others)] == [narrow, None, (ALL, None)]
    assert access_of(app, app.connect()) == (ALL, None)
    assert oauth_error(app.refresh(writer, scope="write")) == (400, "invalid_grant")
    for answer in (app.redeem(waiting), app.refresh(writer, scope="read write")):
        assert (answer.json()["scope"], access_of(app, answer.json())) == ("read", narrow)


@pytest.fixture(scope="module")
def shared_site(make_deployment):
    site = Site(make_deployment(DEFAULT_CONFIG.read_text() + CONFIG))
    yield site
    site.close()


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        ({"scope": ["write"]}, {"scope": ["read"]}, None),
        ({"only": ["contacts"]}, {"only": ["bol_shipments"]}, None),
        ({"only": ["line"]}, {"only": ["line/a", "contacts"]}, (ALL, ["container:line/a"])),
        ({"only": ["line/b", "contacts"]}, {"only": ["line"]}, (ALL, ["container:line/b"])),
    ],
)
def test_an_earlier_connection_keeps_only_what_both_consents_allow(app, first, then, left):
    earlier = app.connect(**first)
    app.connect(**then)
    assert access_of(app, earlier) == left
    assert app.refresh(earlier).status_code == (200 if left else 400)


def test_a_refresh_that_races_a_narrower_consent_is_narrowed_too(app, monkeypatch):
    tokens, state, raced = app.connect(), app.site.deployment.state, []
    commit = state.commit

    def commit_late(*changes):
        if any(getattr(change, "data", {}).get("withdrawn") for change in changes):
            monkeypatch.setattr(state, "commit", commit)
            raced.append(app.refresh(tokens).json())
        commit(*changes)

    monkeypatch.setattr(state, "commit", commit_late)
    app.code(scope=["read"])
    assert (raced[0]["scope"], access_of(app, raced[0])) == ("read write create", (["read"], None))
