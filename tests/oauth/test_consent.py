"""The authorization request and its consent page."""

import re
from html import unescape
from urllib.parse import urlsplit

import pytest

from tests.oauth.flow import REDIRECT, App, Browser, onward, query_of, works
from tests.support.site import JANE, OMAR
from tests.web.person import link_for


def test_consent_sends_the_person_back_with_a_code_their_state_and_the_issuer(app):
    page = app.consent_page(state="a&b=c +/é")
    assert all(words in page.text for words in ("Helper", "<strong>assistant.example</strong>", JANE))
    back = app.browser.answer(page).headers["location"]
    assert back.startswith(f"{REDIRECT}?code=")
    assert (query_of(back)["state"], query_of(back)["iss"]) == ("a&b=c +/é", app.site.url)
    assert [app.site.log[-1][name] for name in ("tool", "member", "client")] == ["oauth.consent", JANE, "Helper"]


def test_with_no_identity_provider_a_sign_in_link_carries_on_to_consent(app):
    browser = Browser(app.site)
    assert urlsplit(str(browser.get(app.address(), follow_redirects=True).url)).path == "/login"
    fields = re.findall(
        r'name="(\w+)" value="([^"]*)"', browser.get(link_for(app.site, OMAR), follow_redirects=True).text
    )
    page = browser.post("/login", data={name: unescape(value) for name, value in fields}, follow_redirects=True)
    assert OMAR in page.text
    code = query_of(browser.answer(page).headers["location"])["code"]
    assert works(app.site, app.redeem(code).json()["access_token"])


def test_consent_is_asked_again_for_a_client_that_was_let_in_before(app):
    app.connect()
    assert app.consent_page().status_code == 200


def test_cancelling_gives_no_code(app):
    answer = query_of(app.browser.answer(app.consent_page(), decision="deny").headers["location"])
    assert answer == {"error": "access_denied", "state": "the client's state", "iss": app.site.url}


def test_a_person_can_narrow_the_scopes(app):
    tokens = app.connect(scope=["write"])
    assert tokens["scope"] == "write"
    refusal = app.site.post("dureach_contacts_query", tokens["access_token"], sql="SELECT city FROM contacts")
    assert refusal.json()["error"]["code"] == "scope_required"


@pytest.mark.parametrize("ticked", [[], ["read", "write"], ["destructive"]])
def test_the_form_gives_neither_nothing_nor_more_than_was_asked_for(app, ticked):
    answer = app.browser.answer(app.consent_page(scope="read"), scope=ticked)
    assert (answer.status_code, answer.headers.get("location")) == (400, None)


def test_a_client_cannot_ask_for_more_than_it_registered_for(shared_site):
    page = App(shared_site, scope="read").consent_page(scope="read write")
    assert query_of(onward(page))["error"] == "invalid_scope"


def test_openid_scopes_that_clients_ask_of_every_server_are_passed_over(app):
    tokens = app.redeem(app.code({"scope": "openid offline_access read"})).json()
    assert tokens["scope"] == app.refresh(tokens, scope="read offline_access").json()["scope"] == "read"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"scope": "read destructive"}, "invalid_scope"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
    ],
)
def test_a_faulty_request_is_explained_and_never_redirects_by_itself(app, change, error):
    page = Browser(app.site).get(app.address(**change))
    assert (page.status_code, page.headers.get("location")) == (400, None)
    assert onward(page).startswith(f"{REDIRECT}?error={error}&")


@pytest.mark.parametrize(
    "redirect",
    [
        "https://other.example/callback",
        "https://assistant.example:8443/callback",
        "https://assistant.example.other.example/callback",
        "http://assistant.example/callback",
        f"{REDIRECT}/more",
        f"{REDIRECT}/../other",
        f"{REDIRECT}?to=other",
        f"{REDIRECT}#part",
        "//other.example",
    ],
)
def test_a_changed_redirect_is_refused_with_no_way_there(app, redirect):
    page = app.consent_page(redirect_uri=redirect)
    assert (page.status_code, page.headers.get("location"), onward(page)) == (400, None, "/")


def test_a_request_changed_after_the_page_was_shown_is_checked_again(app):
    form = {"csrf": app.consent_page().text.split('name="csrf" value="')[1][:64], "scope": "read", "decision": "allow"}

    def send(address):
        return app.browser.post(address.replace("/authorize", "/oauth/consent"), data=form).status_code

    assert send(app.address(redirect_uri="https://other.example/callback")) == 400
    assert send(app.address(resource="https://other.example/mcp")) == 400
    assert send(app.address() + "&redirect_uri=https://other.example/callback") == 400
    assert send(app.address()) == 303


@pytest.mark.parametrize(
    ("registered", "asked", "shown"),
    [
        ("https://claude.ai/api/mcp/auth_callback", None, "claude.ai"),
        ("https://assistant.example?tenant=7", None, "assistant.example"),
        ("https://аpple.example/callback", None, "xn--pple-43d.example"),
        ("cursor://anysphere.cursor-mcp/oauth/callback", None, "cursor://anysphere.cursor-mcp"),
        ("com.example.app:/callback", None, "com.example.app:"),
        ("http://127.0.0.1:33418", "http://127.0.0.1:59656/", "127.0.0.1:59656"),
        ("http://localhost/callback", "http://localhost:7777/callback", "localhost:7777"),
        ("http://[::1]:7000/callback", "http://[::1]:7001/callback", "[::1]:7001"),
    ],
)
def test_hosted_and_desktop_clients_connect_and_their_address_is_shown(shared_site, registered, asked, shown):
    app = App(shared_site, redirect_uris=[registered])
    app.redirect = asked or registered
    assert f"<strong>{shown}</strong>" in app.consent_page().text
    assert works(shared_site, app.connect()["access_token"])


def test_a_loopback_redirect_may_change_only_its_port(shared_site):
    app = App(shared_site, redirect_uris=["http://127.0.0.1:7000/callback"])
    others = ["http://127.0.0.1:7001/other", "http://127.0.0.1:7000@other.example/callback"]
    assert [app.consent_page(redirect_uri=other).status_code for other in others] == [400, 400]


def test_a_client_with_one_redirect_may_leave_out_what_is_optional(app):
    code = app.code({"redirect_uri": None, "resource": None, "state": None})
    assert works(app.site, app.redeem(code, redirect_uri=None).json()["access_token"])


def test_a_forged_form_is_refused(app):
    page, others_page = app.consent_page(), Browser(app.site, OMAR).get(app.address())
    answers = [
        app.browser.answer(page, csrf=""),
        app.browser.answer(others_page),
        app.browser.answer(page, headers={"origin": "https://other.example"}),
        app.browser.answer(page, headers={"origin": "null"}),
        app.browser.answer(page, headers={"host": "other.example"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 5


def test_a_bearer_token_cannot_give_consent(app):
    bearer = {"authorization": f"Bearer {app.site.token()}"}
    answer = Browser(app.site).answer(app.consent_page(), headers=bearer)
    assert answer.headers["location"].startswith("/login?")


def test_a_clients_name_stays_text_and_the_page_cannot_be_framed(shared_site):
    page = App(shared_site, client_name="<script>x</script>\u202e\n" + "y" * 500).consent_page()
    assert f"<bdi>&lt;script&gt;x&lt;/script&gt; {'y' * 41}</bdi>" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_a_client_on_our_own_host_is_never_handed_a_working_session(site, decision):
    app = App(site, redirect_uris=["http://127.0.0.1:1/callback"])
    back = app.browser.answer(app.consent_page(), decision=decision).headers["location"]
    assert back.startswith(app.redirect)
    assert "cookie" not in app.browser.build_request("GET", back).headers
    assert app.browser.get("/settings").status_code == 200
