"""Codes, access tokens and refresh tokens."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.access.credentials import DAY, list_credentials
from tablegate.access.grants import GRACE_SECONDS, MOST_TOKENS, end_grant, list_grants
from tablegate.access.members import add_member, set_active
from tablegate.stores.state import Put, StateUnavailable
from tests.oauth.flow import App, oauth_error, works
from tests.support.site import JANE, OMAR, Assistant

INVALID_GRANT = (400, "invalid_grant")


def stored_tokens(site):
    return list_credentials(site.deployment.state, ["access", "refresh"])


def test_an_access_token_calls_tools_as_the_person_under_the_clients_name(app):
    with Assistant(f"{app.site.url}/mcp", app.connect()["access_token"]) as assistant:
        assert assistant.call("dureach_contacts_query", sql="SELECT city FROM contacts", limit=1)["rows"]
    assert (app.site.log[-1]["member"], app.site.log[-1]["client"]) == (JANE, "Helper")


def test_a_reused_code_is_refused_and_ends_what_it_gave(app):
    code = app.code()
    tokens = app.refresh(app.redeem(code).json()).json()
    assert works(app.site, tokens["access_token"])
    assert oauth_error(app.redeem(code)) == INVALID_GRANT
    assert not works(app.site, tokens["access_token"])
    assert oauth_error(app.refresh(tokens)) == oauth_error(app.redeem(code)) == INVALID_GRANT


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "https://assistant.example/other"}, "invalid_request"),
        ({"redirect_uri": None}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"code_verifier": ["one", "two"]}, "invalid_request"),
        ({"grant_type": "client_credentials"}, "unsupported_grant_type"),
    ],
)
def test_a_code_needs_its_own_verifier_redirect_and_resource(app, change, error):
    code = app.code()
    assert oauth_error(app.redeem(code, **change)) == (400, error)
    assert app.redeem(code).status_code == 200


def test_one_client_cannot_use_or_revoke_what_was_given_to_another(app):
    other, tokens = App(app.site), app.connect()
    assert oauth_error(other.redeem(app.code(), code_verifier=app.verifier)) == INVALID_GRANT
    assert oauth_error(other.refresh(tokens)) == INVALID_GRANT
    other.post("/revoke", token=tokens["refresh_token"])
    assert works(app.site, tokens["access_token"])


def test_no_kind_of_token_passes_for_another(app):
    tokens = app.connect()
    assert not works(app.site, tokens["refresh_token"])
    for token in (tokens["access_token"], app.site.token(), app.code()):
        assert oauth_error(app.refresh({"refresh_token": token})) == INVALID_GRANT


def test_a_token_is_refused_by_another_server_on_the_same_store(app, make_site):
    tokens, other = app.connect(), make_site(state=app.site.deployment.state)
    assert not works(other, tokens["access_token"])
    assert oauth_error(app.refresh(tokens, resource=f"{other.url}/mcp")) == (400, "invalid_target")
    assert works(app.site, tokens["access_token"])


def test_a_grant_from_the_servers_old_address_is_not_refreshed(app, make_site):
    tokens = app.connect()
    app.site = make_site(state=app.site.deployment.state)
    assert oauth_error(app.refresh(tokens)) == INVALID_GRANT


def test_a_refresh_can_narrow_the_scope_but_not_widen_it(app):
    tokens = app.connect(scope=["read", "write"])
    assert oauth_error(app.refresh(tokens, scope="read create")) == (400, "invalid_scope")
    narrowed = app.refresh(tokens, scope="read").json()
    assert (narrowed["scope"], app.refresh(narrowed).json()["scope"]) == ("read", "read write")


def test_a_code_cannot_be_redeemed_for_more_than_was_allowed(app):
    assert app.redeem(app.code(scope=["read"]), scope="read write").json()["scope"] == "read"


def test_refresh_tokens_rotate_and_reusing_any_old_one_ends_the_grant(site, pass_time):
    app = App(site)
    issued = [app.connect()]
    for _ in range(4):
        issued.append(app.refresh(issued[-1]).json())
    pass_time(GRACE_SECONDS + 1)
    assert all(works(site, tokens["access_token"]) for tokens in issued)
    assert oauth_error(app.refresh(issued[1])) == INVALID_GRANT
    assert oauth_error(app.refresh(issued[-1])) == INVALID_GRANT
    assert stored_tokens(site) == list_grants(site.deployment.state, JANE) == []


def test_codes_and_tokens_expire(app, pass_time):
    code, tokens = app.code(), app.connect()
    pass_time(301)
    assert oauth_error(app.redeem(code)) == INVALID_GRANT
    assert works(app.site, tokens["access_token"])
    pass_time(tokens["expires_in"] - 300)
    assert not works(app.site, tokens["access_token"])
    tokens = app.refresh(tokens).json()
    assert works(app.site, tokens["access_token"])
    pass_time(30 * DAY + 1)
    assert oauth_error(app.refresh(tokens)) == INVALID_GRANT


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_either_token_ends_both_and_no_other_grant(app, kind):
    tokens, others = app.connect(), app.connect()
    assert [app.post("/revoke", token=tokens[kind]).status_code for _ in range(2)] == [200, 200]
    assert not works(app.site, tokens["access_token"])
    assert oauth_error(app.refresh(tokens)) == INVALID_GRANT
    assert works(app.site, others["access_token"])


def test_a_member_sees_their_own_grants_and_can_end_one(site):
    app, state = App(site), site.deployment.state
    tokens, omars = app.connect(scope=["read"]), App(site, OMAR).connect()
    (grant,) = list_grants(state, "Jane@Example.com")
    assert (grant.client_name, grant.redirect_host, grant.scopes) == ("Helper", "assistant.example", ["read"])
    newer = app.refresh(tokens).json()
    end_grant(state, grant)
    assert [works(site, each["access_token"]) for each in (tokens, newer, omars)] == [False, False, True]


def test_a_removed_member_loses_everything_even_if_they_join_again(site):
    app, state = App(site), site.deployment.state
    tokens, code, page = app.connect(), app.code(), app.consent_page()
    for change in (lambda: set_active(state, JANE, False), lambda: add_member(state, JANE)):
        change()
        assert not works(site, tokens["access_token"])
        assert oauth_error(app.refresh(tokens)) == oauth_error(app.redeem(code)) == INVALID_GRANT
        assert app.browser.answer(page).headers["location"].startswith("/login?")
        assert list_grants(state, JANE) == []


def test_a_token_request_must_be_a_form(app):
    answer = app.site.http.post("/token", json={"grant_type": "refresh_token"})
    assert oauth_error(answer) == (400, "invalid_request")
    assert "x-www-form-urlencoded" in answer.json()["error_description"]


def at_once(times, use, secret):
    start = threading.Barrier(times)

    def race(_):
        start.wait()
        return use(secret)

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(race, range(times)))


def test_of_racing_uses_of_a_code_only_one_gets_tokens_and_the_rest_end_them(make_site, state):
    app = App(make_site(state=state))
    assert sorted(answer.status_code for answer in at_once(4, app.redeem, app.code())) == [200, 400, 400, 400]
    assert stored_tokens(app.site) == []


def test_ten_refreshes_at_once_all_leave_working_tokens_and_a_late_one_ends_them(site, pass_time):
    app = App(site)
    first = app.connect()
    siblings = [answer.raise_for_status().json() for answer in at_once(10, app.refresh, first)]
    # Each use within the grace leaves its end where it was.
    pass_time(GRACE_SECONDS - 30)
    siblings.append(app.refresh(first).raise_for_status().json())
    pass_time(31)
    assert len({each["refresh_token"] for each in siblings}) == 11
    later = [app.refresh(each).raise_for_status().json() for each in siblings]
    assert all(works(site, each["access_token"]) for each in siblings + later)
    assert oauth_error(app.refresh(first)) == INVALID_GRANT
    assert stored_tokens(site) == []


def test_the_grace_gives_nothing_once_the_grant_has_ended(app):
    first = app.connect()
    app.post("/revoke", token=app.refresh(first).json()["access_token"])
    assert oauth_error(app.refresh(first)) == INVALID_GRANT


def test_a_grant_keeps_its_newest_tokens_and_can_still_be_ended(site):
    app = App(site)
    first = app.connect()
    siblings = [app.refresh(first).json() for _ in range(MOST_TOKENS + 1)]
    assert len(stored_tokens(site)) == 2 * MOST_TOKENS
    assert oauth_error(app.refresh(siblings[0])) == INVALID_GRANT
    app.post("/revoke", token=app.refresh(siblings[1]).json()["access_token"])
    assert stored_tokens(site) == []


@pytest.mark.parametrize("landed", [True, False])
def test_a_refresh_survives_a_batch_that_the_store_did_not_confirm(app, monkeypatch, landed):
    tokens, state = app.connect(), app.site.deployment.state
    commit = state.commit

    def fail_once(*changes):
        if landed or len(changes) == 1:
            commit(*changes)
        if len(changes) > 1:
            monkeypatch.setattr(state, "commit", commit)
            raise StateUnavailable

    monkeypatch.setattr(state, "commit", fail_once)
    assert works(app.site, app.refresh(tokens).json()["access_token"])


def test_a_grant_of_the_first_format_is_refreshed_and_its_spent_tokens_have_no_grace(site):
    app, state = App(site), site.deployment.state
    spent = app.connect()
    tokens = app.refresh(spent).json()
    for item in [*state.query("grants"), *state.query("oauth-spent")]:
        newer = ("only", "used_at", "withdrawn", "grace_until")
        state.commit(Put(item.key, {name: value for name, value in item.data.items() if name not in newer}))
    assert "Helper" in app.browser.get("/settings").text
    app.connect(scope=["read"])
    assert app.refresh(tokens).json()["scope"] == "read"
    assert oauth_error(app.refresh(spent)) == INVALID_GRANT


@pytest.mark.parametrize("interrupted", ["refresh", "ending"])
def test_ending_a_grant_leaves_no_token_whichever_side_of_a_race_it_falls_on(
    make_site, state, monkeypatch, interrupted
):
    app = App(make_site(state=state))
    tokens, commit, statuses = app.connect(), state.commit, []
    (grant,) = list_grants(state, JANE)
    steps = [lambda: statuses.append(app.refresh(tokens).status_code), lambda: end_grant(state, grant)]
    first, between = steps if interrupted == "refresh" else reversed(steps)

    def commit_late(*changes):
        if any(change.key == grant.key for change in changes):
            monkeypatch.setattr(state, "commit", commit)
            between()
        commit(*changes)

    monkeypatch.setattr(state, "commit", commit_late)
    first()
    assert statuses == [400 if interrupted == "refresh" else 200]
    assert stored_tokens(app.site) == list_grants(state, JANE) == []
