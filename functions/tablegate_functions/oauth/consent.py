"""The consent page. Anyone can register a client under any name, so it is shown for every authorization."""

from dataclasses import replace
from urllib.parse import urlencode

from tablegate.access import clients
from tablegate.access.connections import connect, connection_id
from tablegate.access.grants import Code, Grant, awaits_its_client
from tablegate.discovery.limiting import checked_limit, reachable
from tablegate.errors import Refusal, invalid
from tablegate.tools.admitting import in_words
from tablegate.tools.call import Call
from tablegate_functions.oauth.authorization import Authorization, read_authorization
from tablegate_functions.web.once import once, secret_of_sending, with_result
from tablegate_functions.web.rendering import POLICY_BUT_FOR_FORMS
from tablegate_functions.web.sessions import CSRF_FIELD, sign_in_address
from tablegate_functions.web.visit import Page, Visit, redirect

_MEANINGS = {
    "read": "datasets, tables and the list of databases",
    "write": "rows and columns in tables that you can edit",
    "create": "spaces, tables and proposals",
}


def ask(visit: Visit) -> Page:
    # Only a member can make Tablegate fetch an address.
    if clients.names_a_document(visit.query["client_id"]) and not visit.session_if_any:
        return _to_sign_in(visit)
    request = read_authorization(visit.deployment, visit.query)
    try:
        scopes = request.checked_scopes()
    except Refusal as refusal:
        # A link, not a redirect: else anyone could register a client and bounce visitors off this site (RFC 9700).
        back = request.way_back(error=refusal.code, error_description=refusal.message)
        label = f"Return to {clients.redirect_host(request.redirect_uri)}"
        return visit.page("stopped.html", refusal=refusal, onward=back, label=label)
    return _consent_page(visit, request, scopes) if visit.session_if_any else _to_sign_in(visit)


def decide(visit: Visit) -> Page:
    if not visit.session_if_any:
        return _to_sign_in(visit)
    visit.session.require_csrf(visit.form[CSRF_FIELD])
    deployment = visit.deployment
    request = read_authorization(deployment, visit.query)
    request.checked_scopes()
    if visit.form["decision"] != "allow":
        return redirect(request.way_back(error="access_denied"))
    secret = secret_of_sending(visit)

    def again(settings: str) -> Page:
        # A code that is used twice ends its grant.
        return redirect(request.way_back(code=secret) if awaits_its_client(deployment.state, secret) else settings)

    return once(visit, lambda: _allow(visit, request, secret), again)


def _allow(visit: Visit, request: Authorization, secret: str) -> Page:
    deployment, asked, ticked = visit.deployment, request.checked_scopes(), visit.form.every("scope")
    if not ticked or not set(ticked) <= set(asked):
        return _consent_page(visit, request, asked, invalid("scope", "Tick at least one of these, or cancel.", ""))
    try:
        only = checked_limit(visit.looking, visit.form.every("only")) if "only" in visit.form else None
    except Refusal as refusal:
        return _consent_page(visit, request, asked, refusal)

    member, client = visit.session.member, request.client
    grant = Grant(
        email=member.email,
        membership=member.membership,
        client_id=client.id,
        client_name=client.name,
        redirect_host=clients.redirect_host(request.redirect_uri),
        scopes=[scope for scope in asked if scope in ticked],
        resource=deployment.mcp_url,
        only=only,
    )
    code = Code(grant, visit.query["code_challenge"], request.redirect_uri, bool(visit.query["redirect_uri"]))
    call = Call(deployment, replace(visit.session.caller, client=client.name), "oauth.consent", visit.request_id)
    with call.logged():
        clients.keep_client(deployment.state, client.id)
        call.note_access(f"client {connection_id(client.id)}", member.email, in_words(grant.scopes, only), only)
        connect(deployment.state, code, secret)
    return with_result(redirect(request.way_back(code=secret)), "/settings#clients")


def _to_sign_in(visit: Visit) -> Page:
    return redirect(sign_in_address(f"/authorize?{urlencode(visit.query)}"))


def _consent_page(visit: Visit, request: Authorization, scopes: list[str], refusal: Refusal | None = None) -> Page:
    page = visit.page(
        "consent.html",
        client=request.client,
        host=clients.redirect_host(request.redirect_uri),
        publisher=clients.document_host(request.client.id),
        on_device=clients.stays_on_device(request.redirect_uri),
        scopes={scope: _MEANINGS[scope] for scope in scopes},
        reachable=reachable(visit.looking),
        refusal=refusal,
    )
    # Browsers hold every redirect after a form to form-action, and a client's callback may redirect anywhere.
    page.headers["content-security-policy"] = POLICY_BUT_FOR_FORMS
    return page
