"""Signing people in through an OpenID Connect provider."""

import json
from urllib.parse import urlencode

import pytest

from tablegate.access.encryption import Cipher
from tablegate.access.members import add_member, set_active
from tablegate.errors import Refusal
from tablegate.stores.aws import aws_client
from tablegate_functions.environment import Settings, deployment_from
from tablegate_local.folder import KEY_FILE, DataFolder
from tests.oauth.flow import App, Browser, onward, query_of, works
from tests.support.oidc_provider import CLIENT_ID, OidcProvider, signing_key
from tests.support.site import JANE, OMAR, Site
from tests.web.person import link_for


@pytest.fixture(scope="module")
def running(make_deployment):
    with OidcProvider() as provider:
        site = Site(make_deployment(identity_provider=provider.settings))
        yield site, provider
        site.close()


@pytest.fixture
def provider(running):
    return running[1]


@pytest.fixture
def browser(running):
    return Browser(running[0])


def begin(browser, email=JANE, wanted="/settings"):
    """Go as far as the provider's redirect, and give its address."""
    at_provider = browser.get(f"/oauth/login?{urlencode({'next': wanted})}").headers["location"]
    callback = browser.post(at_provider, data={"email": email}).headers["location"]
    # The provider knows the public address, which sends a browser on to the pages' own.
    return browser.get(callback).headers["location"]


def refused(browser, callback):
    page = browser.get(callback)
    assert page.status_code == 403
    assert "tablegate_session" not in browser.cookies
    return page


def test_a_member_goes_from_a_clients_request_through_the_provider_to_a_token(running, browser):
    app = App(running[0])
    sign_in_page = browser.get(app.address(), follow_redirects=True)
    assert "/oauth/login?next=" in sign_in_page.text
    callback = begin(browser, "Omar@Example.com", sign_in_page.url.params["next"])
    page = browser.get(callback, follow_redirects=True)
    assert OMAR in page.text
    code = query_of(browser.answer(page).headers["location"])["code"]
    assert works(app.site, app.redeem(code).json()["access_token"])


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_a_provider_that_wants_a_secret_gets_it_in_its_own_way(make_site, method):
    with OidcProvider("s3cret", method) as provider:
        browser = Browser(make_site(identity_provider=provider.settings))
        assert browser.get(begin(browser)).headers["location"] == "/settings"


def test_a_forged_state_is_refused(browser):
    callback = begin(browser)
    for state in ("forged", "", "é"):
        refused(browser, f"/oauth/callback?{urlencode(query_of(callback) | {'state': state})}")
    assert browser.get(callback).status_code == 303


def test_a_sign_in_begun_in_another_browser_is_refused(running, browser):
    others, own = begin(Browser(running[0]), OMAR), begin(browser)
    refused(browser, others)
    refused(browser, f"/oauth/callback?{urlencode(query_of(others) | {'state': query_of(own)['state']})}")


def test_a_callback_works_once(browser):
    callback = begin(browser)
    browser.get(callback)
    browser.cookies.delete("tablegate_session")
    refused(browser, callback)


def test_two_tabs_can_sign_in_at_once(browser):
    callbacks = [begin(browser, wanted=wanted) for wanted in ("/settings", "/activity")]
    assert [browser.get(callback).headers["location"] for callback in callbacks] == ["/settings", "/activity"]


@pytest.mark.parametrize(
    "wanted", ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example"]
)
def test_an_off_site_return_address_is_dropped(browser, wanted):
    assert browser.get(begin(browser, wanted=wanted)).headers["location"] == "/"


def test_a_long_return_address_is_kept_or_explained(browser):
    wanted = "/authorize?state=" + "x" * 2500
    begin(browser, wanted=wanted)
    callback = begin(browser, wanted=wanted)
    assert len(browser.cookies["tablegate_attempts"]) < 4000
    assert browser.get(callback).headers["location"] == wanted
    assert "too long" in browser.get(f"/oauth/login?next=/{'x' * 4000}").text


def test_only_a_current_member_gets_in_and_anyone_else_can_try_another_account(running, browser):
    state = running[0].deployment.state
    add_member(state, "kim@example.com")
    set_active(state, add_member(state, "left@example.com").email, False)
    for email in ("stranger@example.com", "left@example.com", "\N{KELVIN SIGN}im@example.com"):
        page = refused(browser, begin(browser, email))
        assert "is not a member" in page.text
    assert query_of(browser.get(onward(page)).headers["location"])["prompt"] == "login"


@pytest.mark.parametrize(
    ("in_token", "in_userinfo", "gets_in"),
    [
        ({"email_verified": False}, {}, False),
        ({"email_verified": "false"}, {}, False),
        ({"email_verified": None}, {"email_verified": None}, False),
        ({"email_verified": None, "xms_edov": False}, {}, False),
        ({"email": None}, {"email": None}, False),
        ({"email": None}, {"sub": "someone else"}, False),
        ({"email_verified": "true"}, {}, True),
        ({"email_verified": None, "xms_edov": True}, {"email_verified": None}, True),
        ({"email": None, "email_verified": None}, {}, True),
    ],
)
def test_the_provider_must_have_verified_the_email(provider, browser, monkeypatch, in_token, in_userinfo, gets_in):
    monkeypatch.setattr(provider, "id_claims", in_token)
    monkeypatch.setattr(provider, "userinfo_claims", in_userinfo)
    assert browser.get(begin(browser)).status_code == (303 if gets_in else 403)
    assert ("tablegate_session" in browser.cookies) == gets_in


@pytest.mark.parametrize(
    "claims", [{"iss": "https://other.example"}, {"aud": "other"}, {"nonce": "other"}, {"nonce": None}, {"exp": 1000}]
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(provider, browser, monkeypatch, claims):
    monkeypatch.setattr(provider, "id_claims", claims)
    refused(browser, begin(browser))


def test_an_id_token_signed_with_another_key_is_refused(provider, browser, monkeypatch):
    monkeypatch.setattr(provider, "signs_with", signing_key("forger", kid="first"))
    refused(browser, begin(browser))


def test_a_provider_can_change_its_key(make_site):
    with OidcProvider() as provider:
        browser = Browser(make_site(identity_provider=provider.settings))
        for name in ("first", "second"):
            provider.signs_with = provider.publishes = signing_key(name)
            assert browser.get(begin(browser)).status_code == 303


def test_a_cancelled_sign_in_says_so(browser):
    state = query_of(begin(browser))["state"]
    assert "cancelled" in refused(browser, f"/oauth/callback?error=access_denied&state={state}").text


def test_a_provider_that_is_down_is_named_and_tried_again(make_site):
    with OidcProvider() as provider:
        browser = Browser(make_site(identity_provider=provider.settings))
        provider.down = True
        at_start = browser.get("/oauth/login")
        provider.down = False
        callback = begin(browser)
        provider.down = True
        for page in (at_start, browser.get(callback)):
            assert page.status_code == 503
            assert "identity provider" in page.text


@pytest.mark.parametrize("fails", ["at the start", "at the end", "by saying so", "by taking too long"])
def test_a_sign_in_that_fails_keeps_the_consent_that_waits(make_site, fails):
    with OidcProvider() as provider:
        app = App(make_site(identity_provider=provider.settings), None)
        browser = app.browser
        wanted = browser.get(app.address(), follow_redirects=True).url.params["next"]
        step = (
            f"/oauth/login?{urlencode({'next': wanted})}" if fails == "at the start" else begin(browser, wanted=wanted)
        )
        provider.down = True
        if fails == "by saying so":
            step = f"/oauth/callback?error=temporarily_unavailable&state={query_of(step)['state']}"
        if fails == "by taking too long":
            browser.cookies.delete("tablegate_attempts")
            assert query_of(onward(browser.get(step)))["next"] == wanted
            return
        page = browser.get(step)
        assert (page.status_code, "provider is down" in page.text) == (503, True)
        assert 'name="next" value="/authorize?' in browser.get(link_for(app.site, JANE), follow_redirects=True).text
        provider.down = False
        assert "Connect <bdi>Helper" in browser.sign_in_at_provider(JANE, onward(page)).text


@pytest.mark.parametrize("has_own_host", [True, False])
def test_a_client_that_was_given_localhost_connects(make_site, has_own_host):
    with OidcProvider() as provider:
        site = make_site(identity_provider=provider.settings)
        if not has_own_host:
            site.deployment.pages_host, site.pages_url = "", site.url
        app, typed = App(site, None), site.url.replace("127.0.0.1", "localhost")
        challenge = site.http.post(f"{typed}/mcp").headers["www-authenticate"]
        resource = site.http.get(challenge.split('"')[1]).json()["resource"]
        assert resource == f"{typed}/mcp"
        start = f"{typed}/oauth/login?{urlencode({'next': app.address(resource=resource)})}"
        back = app.browser.answer(app.browser.sign_in_at_provider(JANE, start)).headers["location"]
        assert works(site, app.redeem(query_of(back)["code"], resource=resource).json()["access_token"])


def test_after_signing_out_the_provider_is_told_to_ask_again(browser):
    def prompt():
        return query_of(browser.get("/oauth/login").headers["location"]).get("prompt")

    page = browser.sign_in_at_provider(JANE)
    assert prompt() is None
    browser.post("/logout", data={"csrf": page.text.split('name="csrf" value="')[1][:64]})
    assert prompt() == prompt() == "login"
    browser.sign_in_at_provider(OMAR)
    assert prompt() is None


def test_google_is_asked_for_a_refresh_token_in_its_own_words(provider, browser, monkeypatch):
    monkeypatch.setattr("tablegate_functions.oauth.relying_party._GOOGLE", provider.issuer)
    asked = query_of(browser.get("/oauth/login").headers["location"])
    assert (asked["access_type"], asked["prompt"], asked["scope"]) == ("offline", "consent", "openid email")


def test_with_no_provider_the_page_says_how_to_sign_in(shared_site):
    assert "tablegate login-link" in Browser(shared_site).get("/oauth/login").text


def test_serve_takes_the_provider_from_its_environment(tmp_path, monkeypatch):
    assert DataFolder(tmp_path).deployment().identity_provider is None
    monkeypatch.setenv("TABLEGATE_OIDC_ISSUER", "http://id.example")
    with pytest.raises(Refusal, match="needs an issuer and a client id"):
        DataFolder(tmp_path).deployment()
    monkeypatch.setenv("TABLEGATE_OIDC_CLIENT_ID", CLIENT_ID)
    with pytest.raises(Refusal, match="not an https URL"):
        DataFolder(tmp_path).deployment()
    monkeypatch.setenv("TABLEGATE_OIDC_ISSUER", "https://id.example")
    monkeypatch.setenv("TABLEGATE_OIDC_CLIENT_SECRET", "s3cret")
    provider = DataFolder(tmp_path).deployment().identity_provider
    assert (provider.issuer, provider.client_id, provider.read_secret()) == ("https://id.example", CLIENT_ID, "s3cret")


def test_a_folder_keeps_a_key_of_its_own_and_replaces_one_that_was_cut_short(tmp_path):
    def cipher(name="here"):
        return DataFolder(tmp_path / name).deployment().cipher

    encrypted, key = cipher().encrypt("token"), tmp_path / "here" / KEY_FILE
    assert key.stat().st_mode & 0o777 == 0o600
    key.write_text(key.read_text() + "\r\n")
    assert (cipher().decrypt(encrypted), cipher("elsewhere").decrypt(encrypted)) == ("token", None)
    key.write_text("")
    assert Cipher(lambda: "").decrypt(cipher().encrypt("token")) is None


def test_a_stack_takes_the_secret_from_secrets_manager_or_has_none(aws_endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws_endpoint)
    secret = json.dumps({"client_secret": "s3cret"})
    arn = aws_client("secretsmanager", timeout=30).create_secret(Name="oidc", SecretString=secret)["ARN"]
    names = {"PUBLIC_URL": "https://tablegate.example", "STATE_TABLE": "state", "OIDC_ISSUER": "https://id.example"}
    variables = {f"TABLEGATE_{name}": value for name, value in (names | {"OIDC_CLIENT_ID": CLIENT_ID}).items()}
    for setting, expected in ((arn, "s3cret"), ("", "")):
        deployment = deployment_from(Settings.read(variables | {"TABLEGATE_OIDC_SECRET": setting}))
        assert deployment.identity_provider.read_secret() == expected
