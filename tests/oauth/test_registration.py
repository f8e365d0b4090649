"""Discovery, and clients that register themselves."""

import pytest

from tablegate.access import clients
from tablegate.access.credentials import DAY
from tablegate.stores.state import StateUnavailable
from tests.oauth.flow import App, oauth_error, register

SERVER_METADATA = "/.well-known/oauth-authorization-server"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"


def test_a_refused_call_leads_to_every_endpoint(shared_site):
    site = shared_site
    challenge = site.http.post("/mcp", json={}).headers["www-authenticate"]
    resource = site.http.get(challenge.split('"')[1]).json()
    assert resource == site.http.get(RESOURCE_METADATA).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{site.url}/mcp", [site.url])

    server = site.http.get(SERVER_METADATA).json()
    assert server["issuer"] == site.url
    assert server["scopes_supported"] == resource["scopes_supported"] == ["read", "write", "create"]
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert server["authorization_response_iss_parameter_supported"] is True
    assert server["client_id_metadata_document_supported"]
    endpoints = [server[f"{name}_endpoint"] for name in ("authorization", "token", "registration", "revocation")]
    assert endpoints == [site.url + path for path in ("/authorize", "/token", "/register", "/revoke")]


@pytest.mark.parametrize("header", [{"host": "other.example"}, {"origin": "https://other.example"}])
@pytest.mark.parametrize("path", [RESOURCE_METADATA, SERVER_METADATA, "/register", "/token", "/revoke", "/mcp"])
def test_a_foreign_host_or_origin_is_refused(shared_site, path, header):
    response = shared_site.http.request("GET" if "well-known" in path else "POST", path, headers=header)
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers


def test_a_client_in_a_web_page_works_from_an_allowed_origin(make_site):
    site, origin = make_site('allowed_origins = ["https://app.example"]'), {"origin": "https://app.example"}
    answers = [site.http.request(*request, headers=origin) for request in [("OPTIONS", "/token"), ("POST", "/token")]]
    assert [answer.status_code for answer in answers] == [204, 400]
    assert {answer.headers["access-control-allow-origin"] for answer in answers} == {"https://app.example"}


@pytest.mark.parametrize(
    "uri",
    [
        "http://assistant.example/callback",
        "http://localhost.assistant.example/callback",
        "https://claude.ai@assistant.example/callback",
        "https://assistant.example/callback#part",
        "JavaScript:alert(1)",
        "data:text/html,hello",
        "file:///tmp/callback",
        "microsoft-edge:https://assistant.example/callback",
    ],
)
def test_a_redirect_that_could_leak_a_code_or_mislead_is_not_registered(shared_site, uri):
    assert oauth_error(register(shared_site, redirect_uris=[uri])) == (400, "invalid_redirect_uri")


def test_a_registration_is_small(shared_site):
    many = [f"https://assistant.example/{number}" for number in range(11)]
    assert oauth_error(register(shared_site, redirect_uris=many)) == (400, "invalid_redirect_uri")
    assert register(shared_site, client_name="x" * 20_000).status_code == 413


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"\xff", b'{"redirect_uris": ["nowhere"]}'])
def test_a_malformed_registration_is_refused(shared_site, body):
    assert oauth_error(shared_site.http.post("/register", content=body)) == (400, "invalid_client_metadata")


@pytest.mark.parametrize(
    ("wish", "given"), [("openid write read", "read write"), ("destructive", "read write create"), ("read", "read")]
)
def test_a_client_is_told_which_scopes_it_may_ask_for(shared_site, wish, given):
    assert register(shared_site, scope=wish).json()["scope"] == given


def test_registrations_are_rationed_by_the_hour(site, monkeypatch, pass_time):
    monkeypatch.setattr(clients, "HOURLY_PER_NETWORK", 2)
    pass_time(clients.HOUR - clients.time.time() % clients.HOUR)
    answers = [register(site) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [201, 201, 429]
    assert 3500 < int(answers[-1].headers["retry-after"]) <= 3600
    pass_time(clients.HOUR)
    assert register(site).status_code == 201


def test_one_network_cannot_spend_everyones_ration(state, monkeypatch, pass_time):
    monkeypatch.setattr(clients, "HOURLY_PER_NETWORK", 1)
    monkeypatch.setattr(clients, "HOURLY_IN_ALL", 2)
    pass_time(clients.HOUR - clients.time.time() % clients.HOUR)
    addresses = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "192.0.2.1", "192.0.2.2"]
    assert [clients.may_register(state, address) for address in addresses] == [True, False, False, True, False]


def test_a_client_that_nobody_let_in_expires_and_one_in_use_stays(site, pass_time):
    unused, used = App(site), App(site)
    tokens = used.connect()
    pass_time(8 * DAY)
    assert "registration has expired" in unused.consent_page().text
    assert oauth_error(unused.redeem("any")) == (401, "invalid_client")
    for _ in range(14):
        tokens = used.refresh(tokens).raise_for_status().json()
        pass_time(29 * DAY)


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_a_confidential_client_needs_its_secret(shared_site, method):
    app = App(shared_site, token_endpoint_auth_method=method)
    code = app.code()

    def redeem(secret):
        proof = {"auth": (app.id, secret), "client_id": None} if "basic" in method else {"client_secret": secret}
        return app.redeem(code, **proof)

    assert [oauth_error(redeem(secret)) for secret in ("", "wrong")] == [(401, "invalid_client")] * 2
    assert redeem(app.registration["client_secret"]).status_code == 200


def test_no_secret_is_stored_or_logged(site):
    app = App(site, token_endpoint_auth_method="client_secret_post")
    secret, code = app.registration["client_secret"], app.code()
    first = app.redeem(code, client_secret=secret).json()
    second = app.refresh(first, client_secret=secret).json()
    kept = b"".join(file.read_bytes() for file in site.deployment.state.path.parent.glob("state.sqlite*"))
    kept += repr(site.log).encode()
    assert app.id.encode() in kept
    tokens = [each[name] for each in (first, second) for name in ("access_token", "refresh_token")]
    assert not [each for each in (secret, code, *tokens) if each.encode() in kept]


@pytest.mark.parametrize(
    ("fault", "error"),
    [(StateUnavailable(), (503, "temporarily_unavailable")), (RuntimeError("private"), (500, "server_error"))],
)
def test_a_fault_in_the_store_is_logged_and_does_not_tell_a_client_to_start_over(app, monkeypatch, fault, error):
    def fail(*changes):
        raise fault

    tokens = app.connect()
    with monkeypatch.context() as patch:
        patch.setattr(app.site.deployment.state, "commit", fail)
        answers = [register(app.site), app.refresh(tokens)]
    assert [oauth_error(answer) for answer in answers] == [error] * 2
    assert "private" not in answers[1].text
    assert app.site.log[-1]["request_id"] in answers[1].text
    assert app.refresh(tokens).status_code == 200
