"""An OpenID Connect provider on loopback, which signs in whoever types an email address."""

import base64
import hashlib
import logging
import secrets
import threading
import time
from functools import cache
from html import escape
from urllib.parse import urlencode

from joserfc import jwt
from joserfc.jwk import RSAKey
from pydantic_core import to_json
from werkzeug.serving import make_server
from werkzeug.utils import redirect
from werkzeug.wrappers import Request, Response

from tablegate.access.identity import IdentityProvider

CLIENT_ID = "tablegate-tests"


@cache
def signing_key(name, kid=None):
    return RSAKey.generate_key(2048, {"kid": kid or name})


def s256(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


class OidcProvider:
    """Change `id_claims`, `userinfo_claims` (None leaves a claim out), `signs_with` or `down` to make it misbehave."""

    def __init__(self, secret="", secret_method="client_secret_basic"):
        self.secret, self.secret_method = secret, secret_method
        self.id_claims, self.userinfo_claims = {}, {}
        self.signs_with = self.publishes = signing_key("first")
        self.down, self.gives_refresh_tokens, self.scopes = False, True, ["openid", "email"]
        # Emails, and the email of each renewal. A refresh token works once.
        self.disabled, self.renewed, self._refresh_tokens = set(), [], {}
        self._codes, self._people = {}, {}
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        # By name, so that a browser takes it for another site than Tablegate, as a real provider is.
        self.issuer = f"http://localhost:{self._server.server_port}/pool"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def settings(self):
        return IdentityProvider(self.issuer, CLIENT_ID, lambda: self.secret)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        routes = {
            "/pool/.well-known/openid-configuration": self._metadata,
            "/pool/keys": lambda request: _json({"keys": [self.publishes.as_dict(private=False)]}),
            "/pool/authorize": self._authorize,
            "/pool/token": self._token,
            "/pool/userinfo": self._userinfo,
        }
        if self.down or request.path not in routes:
            return Response("A page that is not JSON", 503 if self.down else 404)
        return routes[request.path](request)

    def _metadata(self, request):
        endpoints = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
        return _json(
            {f"{name}_endpoint": f"{self.issuer}/{path}" for name, path in endpoints.items()}
            | {
                "issuer": self.issuer,
                "scopes_supported": self.scopes,
                "jwks_uri": f"{self.issuer}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
                "token_endpoint_auth_methods_supported": [self.secret_method],
            }
        )

    def _authorize(self, request):
        asked = request.args
        expected = {"client_id": CLIENT_ID, "response_type": "code", "code_challenge_method": "S256"}
        if any(asked.get(name) != value for name, value in expected.items()) or "openid" not in asked["scope"]:
            return Response("Not a sign-in request", 400)
        if not set(asked["scope"].split()) <= set(self.scopes):
            return Response("An unknown scope", 400)
        if request.method == "GET":
            form = '<label>Email <input name="email"></label><button>Sign in</button>'
            return Response(f'<form method="post" action="{escape(request.url)}">{form}</form>', mimetype="text/html")
        code = secrets.token_hex()
        self._codes[code] = asked, request.form["email"]
        return redirect(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")

    def _token(self, request):
        form, basic = request.form, request.authorization
        given = (basic.username, basic.password) if basic else (form.get("client_id"), form.get("client_secret", ""))
        if given != (CLIENT_ID, self.secret) or bool(basic) != (bool(self.secret) and "basic" in self.secret_method):
            return _json({"error": "invalid_client"}, 401)
        if form["grant_type"] == "refresh_token":
            email = self._refresh_tokens.pop(form["refresh_token"], None)
            if not email or email in self.disabled:
                return _json({"error": "invalid_grant"}, 400)
            self.renewed.append(email)
            return _json({"access_token": "unused", "token_type": "Bearer"} | self._refresh_token(email))
        asked, email = self._codes.pop(form["code"], ({}, ""))
        proof = s256(form["code_verifier"]), form["redirect_uri"]
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return _json({"error": "invalid_grant"}, 400)
        access_token, now = secrets.token_hex(), int(time.time())
        person = self._people[access_token] = {"sub": s256(email), "email": email, "email_verified": True}
        claims = person | {"iss": self.issuer, "aud": CLIENT_ID, "nonce": asked["nonce"], "iat": now, "exp": now + 300}
        header = {"alg": "RS256", "kid": self.signs_with.kid}
        id_token = jwt.encode(header, _changed(claims, self.id_claims), self.signs_with)
        answer = {"access_token": access_token, "token_type": "Bearer", "expires_in": 300, "id_token": id_token}
        is_asked_for = "offline_access" in asked["scope"] or "offline_access" not in self.scopes
        return _json(answer | (self._refresh_token(email) if self.gives_refresh_tokens and is_asked_for else {}))

    def _refresh_token(self, email):
        self._refresh_tokens[token := secrets.token_hex()] = email
        return {"refresh_token": token}

    def _userinfo(self, request):
        return _json(_changed(self._people[request.authorization.token], self.userinfo_claims))


def _changed(claims, changes):
    return {name: value for name, value in (claims | changes).items() if value is not None}


def _json(value, status=200):
    return Response(to_json(value), status, mimetype="application/json")
