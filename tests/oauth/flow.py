"""An OAuth client and a person's browser, both as plain HTTP."""

import re
import secrets
from html import unescape
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2

from tests.support.browsing import AsBrowser
from tests.support.oidc_provider import s256
from tests.support.site import JANE
from tests.web.person import link_for

REDIRECT = "https://assistant.example/callback"


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def onward(page):
    """Where an error page's button leads."""
    return unescape(re.search(r'class="button large" href="([^"]*)"', page.text)[1])


def oauth_error(response):
    return response.status_code, response.json()["error"]


def register(site, **metadata):
    defaults = {"client_name": "Helper", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
    return site.http.post("/register", json=defaults | metadata)


def works(site, token):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"authorization": f"Bearer {token}", "accept": "application/json"}
    status = site.http.post("/mcp", json=request, headers=headers).status_code
    assert status in (200, 401)
    return status == 200


class Browser(httpx2.Client):
    """Follows no redirect by itself, so nothing is ever sent to a client's address."""

    def __init__(self, site, email=None):
        super().__init__(base_url=site.pages_url, transport=AsBrowser())
        if email:
            self.post("/login", data=query_of(link_for(site, email)))

    def sign_in_at_provider(self, email, start="/oauth/login"):
        """Gives the page that the sign-in ends on."""
        form = self.get(start, follow_redirects=True)
        return self.post(form.url, data={"email": email}, follow_redirects=True)

    def answer(self, page, headers=None, **changes):
        """Send the consent page's form as it stands, but for the changes."""
        fields = {
            "csrf": re.search(r'name="csrf" value="([^"]*)"', page.text)[1],
            "once": re.search(r'name="once" value="([^"]*)"', page.text)[1],
            "scope": re.findall(r'name="scope" value="([^"]*)"', page.text),
            "decision": "allow",
        }
        action = unescape(re.search(r'action="(/oauth/consent[^"]*)"', page.text)[1])
        return self.post(action, data=fields | changes, headers=headers)


class App:
    """A client, registered unless it has a `document`, whose user is signed in. None leaves a parameter out."""

    def __init__(self, site, email=JANE, document=None, **metadata):
        self.site, self.browser = site, Browser(site, email)
        self.registration = document or register(site, **metadata).raise_for_status().json()
        self.id, self.redirect = self.registration["client_id"], self.registration["redirect_uris"][0]
        self.verifier = secrets.token_urlsafe(32)

    def address(self, **changes):
        request = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": self.redirect,
            "code_challenge": s256(self.verifier),
            "code_challenge_method": "S256",
            "state": "the client's state",
            "resource": f"{self.site.url}/mcp",
        }
        return f"/authorize?{urlencode(_given(request | changes))}"

    def consent_page(self, **changes):
        return self.browser.get(self.address(**changes))

    def code(self, request=None, **form):
        return query_of(self.browser.answer(self.consent_page(**request or {}), **form).headers["location"])["code"]

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": self.redirect}
        return self.post("/token", **{"grant_type": "authorization_code"} | form | changes)

    def connect(self, **form):
        return self.redeem(self.code(**form)).raise_for_status().json()

    def refresh(self, tokens, **changes):
        return self.post("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def post(self, path, auth=None, **form):
        return self.site.http.post(path, data=_given({"client_id": self.id} | form), auth=auth)


def _given(parameters):
    return {name: value for name, value in parameters.items() if value is not None}
