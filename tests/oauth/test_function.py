"""The handler as Lambda calls it: API Gateway's events, an https address and DynamoDB."""

import json
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
from hypothesis import given, settings
from hypothesis import strategies as st

from tablegate.access.credentials import authenticate
from tablegate.access.members import add_member
from tablegate_functions.http import behind_api_gateway
from tablegate_functions.oauth.handler import build
from tests.oauth.flow import App, query_of
from tests.support.oidc_provider import OidcProvider
from tests.support.site import JANE

URL = "https://tablegate.example"


def through_api_gateway(app):
    handler = behind_api_gateway(app)

    def send(request):
        headers, address = dict(request.headers), urlsplit(str(request.url))
        event = {
            "version": "2.0",
            "rawPath": address.path,
            "rawQueryString": address.query,
            "cookies": headers.pop("cookie", "").split("; "),
            "headers": headers,
            "requestContext": {"http": {"method": request.method, "path": address.path, "sourceIp": "192.0.2.1"}},
            "body": request.read().decode(),
        }
        response = json.loads(json.dumps(handler(event, None)))
        cookies = [("set-cookie", cookie) for cookie in response.get("cookies", [])]
        headers = [*response["headers"].items(), *cookies]
        return httpx2.Response(response["statusCode"], headers=headers, text=response["body"])

    return httpx2.Client(base_url=URL, mounts={URL: httpx2.MockTransport(send)}, verify=False)


def test_a_member_connects_a_client_to_a_stack(make_deployment, dynamo_state):
    add_member(dynamo_state, JANE)
    with OidcProvider() as provider:
        http = through_api_gateway(
            build(make_deployment(state=dynamo_state, public_url=URL, identity_provider=provider.settings))
        )
        at_provider = http.get("/oauth/login").headers["location"]
        assert query_of(at_provider)["redirect_uri"] == f"{URL}/oauth/callback"
        http.get(http.post(at_provider, data={"email": JANE}).headers["location"])
    assert [(cookie.name, cookie.secure) for cookie in http.cookies.jar] == [("__Host-tablegate_session", True)]

    app = App(SimpleNamespace(url=URL, pages_url=URL, http=http), email=None)
    app.browser.send = http.send
    app.browser.cookies = http.cookies
    token = app.refresh(app.connect()).json()["access_token"]
    assert authenticate(dynamo_state, f"Bearer {token}", f"{URL}/mcp", "").email == JANE
    assert http.get("/.well-known/oauth-authorization-server").json()["issuer"] == URL


ODD = st.text(max_size=20) | st.sampled_from(["x" * 2000, "\0", "http://[", "a://[x]", "http://℀/", "%", "a:\r\nb"])


def test_an_odd_parameter_is_never_a_fault(app):
    code = app.code()
    names = ["client_id", "redirect_uri", "scope", "resource", "state", "code_challenge", "code_verifier", "grant_type"]

    @settings(max_examples=60)
    @given(st.sampled_from(names), ODD)
    def check(name, value):
        metadata = {"redirect_uris": [value if name == "redirect_uri" else app.redirect], "client_name": value}
        answers = [
            app.consent_page(**{name: value}),
            app.redeem(code, **{name: value}),
            app.redeem(value),
            app.post("/revoke", token=value),
            app.site.http.post("/register", json=metadata),
        ]
        assert max(answer.status_code for answer in answers) < 500

    check()
