"""Access that lasts only as long as the identity provider vouches for it."""

import gzip
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tablegate.access.credentials import DAY
from tablegate.access.encryption import Cipher
from tablegate.access.members import add_member, set_active
from tablegate.access.vouching import ASK_SECONDS, RETRY_SECONDS
from tablegate.errors import Refusal
from tablegate.stores.state import Put
from tablegate_functions.oauth.confirming import confirm_those_due, keep_confirming
from tablegate_local.folder import KEY_FILE, STATE_FILE
from tablegate_local.sqlite_state import SqliteState
from tests.oauth.flow import App, Browser, oauth_error, works
from tests.support.oidc_provider import CLIENT_ID, OidcProvider
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, JANE, OMAR, Assistant


@pytest.fixture
def provider():
    with OidcProvider("s3cret", "client_secret_post") as provider:
        yield provider


@pytest.fixture
def site(make_site, provider):
    return make_site(identity_provider=provider.settings)


class Holder(App):
    """A member with a sign-in through the provider, a connected client and a token."""

    def __init__(self, site, email=JANE):
        super().__init__(site, None)
        self.browser.sign_in_at_provider(email)
        self.tokens, self.token = self.connect(), site.token(email, days=90)

    def access(self):
        """Whether the sign-in and the token work, and the status of a refresh."""
        is_in, works_now = self.browser.get("/settings").status_code == 200, works(self.site, self.token)
        if (answer := self.refresh(self.tokens)).is_success:
            self.tokens = answer.json()
            assert works(self.site, self.tokens["access_token"])
        return is_in, works_now, answer.status_code


EVERYTHING, PAUSED, CUT_OFF = (True, True, 200), (False, False, 503), (False, False, 400)


@pytest.mark.parametrize("scopes", [[], ["offline_access"]])
def test_a_disabled_member_is_cut_off_at_the_next_round_and_the_others_stay(site, provider, pass_time, scopes):
    provider.scopes += scopes
    jane, omar, by_link = Holder(site), Holder(site, OMAR), Browser(site, JANE)
    provider.disabled.add(JANE)
    confirm_those_due(site.deployment)
    pass_time(ASK_SECONDS - 600)
    assert (jane.access(), provider.renewed) == (EVERYTHING, [])
    pass_time(600)
    confirm_those_due(site.deployment)
    assert [line["access"][0]["whom"] for line in site.log if line["tool"] == "oauth.confirm"] == [JANE]
    assert not works(site, jane.tokens["access_token"])
    assert (jane.access(), by_link.get("/").status_code) == (CUT_OFF, 303)
    assert "no longer vouches" in site.post("get_workspace", jane.token).json()["error"]["message"]
    assert Browser(site, ADMIN).get("/settings").text.count("paused until") == 1
    for _ in range(3):
        pass_time(DAY / 2)
        confirm_those_due(site.deployment)
    assert omar.access() == EVERYTHING
    provider.disabled.clear()
    Browser(site).sign_in_at_provider(JANE)
    assert jane.access() == (False, True, 400)


def test_a_provider_that_is_down_pauses_everyone_after_a_day_until_it_is_back(site, provider, pass_time):
    jane, omar = Holder(site), Holder(site, OMAR)
    provider.down = True
    provider.disabled.add(OMAR)
    pass_time(DAY - 600)
    confirm_those_due(site.deployment)
    assert jane.access() == EVERYTHING
    assert [line["error"] for line in site.log if line["tool"] == "oauth.confirm"] == ["unavailable"] * 2
    pass_time(600)
    assert not works(site, jane.tokens["access_token"])
    assert jane.access() == omar.access() == PAUSED
    provider.down = False
    pass_time(RETRY_SECONDS)
    keep_confirming(site.deployment)
    assert (jane.access(), omar.access()) == (EVERYTHING, CUT_OFF)


def test_a_wrong_secret_is_not_taken_for_a_disabled_account(site, provider, pass_time):
    jane = Holder(site)
    site.deployment.identity_provider = replace(provider.settings, read_secret=lambda: "wrong")
    pass_time(ASK_SECONDS)
    confirm_those_due(site.deployment)
    assert (site.log[-1]["error"], jane.access()) == ("forbidden", EVERYTHING)


def test_with_no_rounds_a_burst_of_refreshes_asks_the_provider_once(site, provider, pass_time):
    jane, omar, start = Holder(site), Holder(site, OMAR), threading.Barrier(10)
    provider.disabled.add(OMAR)
    pass_time(DAY)
    with ThreadPoolExecutor(10) as threads:
        statuses = list(threads.map(lambda _: (start.wait(), jane.refresh(jane.tokens))[1].status_code, range(10)))
    assert (statuses, provider.renewed) == ([200] * 10, [JANE])
    assert (jane.access(), omar.access()) == (EVERYTHING, CUT_OFF)


def test_where_the_provider_gives_no_refresh_token_a_sign_in_is_good_for_a_day(site, provider, pass_time):
    omar = Holder(site, OMAR)
    provider.gives_refresh_tokens = False
    jane = Holder(site)
    omar.browser.sign_in_at_provider(OMAR)
    pass_time(DAY)
    confirm_those_due(site.deployment)
    assert (jane.access(), omar.access()) == (CUT_OFF, EVERYTHING)
    jane.browser.sign_in_at_provider(JANE)
    assert jane.access() == EVERYTHING


def test_the_state_holds_no_token_that_the_provider_would_take(site, provider, pass_time):
    Holder(site)
    for renewed in ([], [JANE], [JANE, JANE]):
        [live], [account] = provider._refresh_tokens, site.deployment.state.query("oauth-accounts")
        assert live not in str(account) and provider.renewed == renewed
        pass_time(ASK_SECONDS)
        confirm_those_due(site.deployment)


def test_a_folders_key_outlasts_serve_and_a_backup_holds_neither_it_nor_a_token(provider, tmp_path):
    data, archive = tmp_path / "data", tmp_path / "backup.tar.gz"
    settings = {"ISSUER": provider.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": provider.secret}
    variables = os.environ | {f"TABLEGATE_OIDC_{name}": value for name, value in settings.items()}
    with serving(data, env=variables) as first:
        Browser(first).sign_in_at_provider(ADMIN)
        assert tablegate(data, "backup", archive).returncode == 0
    held, [live] = gzip.decompress(archive.read_bytes()), provider._refresh_tokens
    assert b"oauth-accounts" in held and live.encode() not in held and (data / KEY_FILE).read_bytes() not in held
    state = SqliteState(data / STATE_FILE)
    # With the key, and then without.
    for _ in range(2):
        [account] = state.query("oauth-accounts")
        state.commit(Put(account.key, account.data | {"ask_at": 0}))
        with serving(data, env=variables) as served, Assistant(f"{served.url}/mcp", first.token) as assistant:
            assert assistant.tools() and provider.renewed == [ADMIN]
        (data / KEY_FILE).unlink()


@pytest.mark.parametrize("stored", [None, "", "é", "gAAAAAB"])
def test_a_token_that_cannot_be_decrypted_counts_as_none(site, provider, pass_time, stored):
    jane, state = Holder(site), site.deployment.state
    if stored is None:
        site.deployment.cipher = Cipher(lambda: "the key of another machine")
    else:
        [account] = state.query("oauth-accounts")
        state.commit(Put(account.key, account.data | {"refresh_token": stored}))
    pass_time(DAY - 600)
    confirm_those_due(site.deployment)
    assert jane.access() == EVERYTHING
    pass_time(600)
    confirm_those_due(site.deployment)
    assert jane.access() == CUT_OFF
    assert provider.renewed == [line for line in site.log if line["tool"] == "oauth.confirm"] == []
    Browser(site).sign_in_at_provider(JANE)
    pass_time(DAY)
    assert jane.refresh(jane.tokens).is_success and provider.renewed == [JANE]


def out_of_reach():
    raise Refusal("unavailable", "The key can't be read.", "Try again.")


@pytest.mark.parametrize(("read_key", "meanwhile"), [(lambda: "another", CUT_OFF), (out_of_reach, PAUSED)])
def test_nothing_is_lost_while_the_key_is_away(site, pass_time, read_key, meanwhile):
    jane, own = Holder(site), site.deployment.cipher
    site.deployment.cipher = Cipher(read_key)
    pass_time(DAY)
    confirm_those_due(site.deployment)
    assert jane.access() == meanwhile
    site.deployment.cipher = own
    confirm_those_due(site.deployment)
    assert jane.access() == EVERYTHING


def test_a_link_is_good_for_a_day_and_for_good_once_there_is_no_provider(site, provider, pass_time):
    jane, never_there = Holder(site), site.token(OMAR, days=90)
    provider.down = True
    for later in (PAUSED, EVERYTHING):
        pass_time(DAY)
        jane.browser = Browser(site, JANE)
        assert jane.access() == EVERYTHING
        pass_time(DAY)
        assert jane.access() == later
        site.deployment.identity_provider = None
    assert works(site, never_there)


def test_a_paused_token_can_be_revoked(site, provider, pass_time):
    jane = Holder(site)
    pass_time(DAY - 600)
    tokens = jane.refresh(jane.tokens).json()
    pass_time(600)
    jane.post("/revoke", token=tokens["access_token"])
    assert oauth_error(jane.refresh(tokens)) == (400, "invalid_grant")


@pytest.mark.parametrize("change", ["another provider", "joining again"])
def test_a_token_from_before_a_change_is_dropped_unsent(site, provider, pass_time, change):
    state = site.deployment.state
    Holder(site)
    if change == "another provider":
        site.deployment.identity_provider = replace(provider.settings, issuer=f"{provider.issuer}/other")
    else:
        set_active(state, JANE, False)
        add_member(state, JANE)
    pass_time(DAY)
    confirm_those_due(site.deployment)
    assert state.query("oauth-accounts") == provider.renewed == []
    assert works(site, site.token()) == (change == "joining again")


def test_a_refusal_does_not_end_a_sign_in_that_came_meanwhile(site, provider, pass_time, monkeypatch):
    jane = Holder(site)

    def refuse_late(party, token):
        jane.browser.sign_in_at_provider(JANE)

    monkeypatch.setattr("tablegate_functions.oauth.relying_party.RelyingParty.renew", refuse_late)
    pass_time(ASK_SECONDS)
    confirm_those_due(site.deployment)
    assert jane.access() == EVERYTHING
