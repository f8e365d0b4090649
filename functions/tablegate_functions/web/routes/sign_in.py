"""Signing in by a link, and signing out."""

from urllib.parse import quote, unquote

from tablegate.access.credentials import LINK_SECONDS, verify
from tablegate.errors import Refusal
from tablegate_functions.web import sessions
from tablegate_functions.web.visit import Page, Route, Visit, redirect, with_cookies

# The link is made elsewhere and can't know where its user was going, so the browser remembers.
_WANTED_COOKIE = "tablegate_next"


def show(visit: Visit) -> Page:
    """Opening a link spends nothing, since chats and mail scanners open links too."""
    deployment, link = visit.deployment, visit.query["link"]
    remembered = unquote(sessions.read_cookie(deployment, visit.request.cookies, _WANTED_COOKIE))
    wanted = sessions.safe_return(visit.query["next"] or (remembered if link else ""))
    if verified := verify(deployment.state, link, ["link"]):
        return visit.page("link.html", email=verified.member.email, link=link, wanted=wanted)
    if visit.session_if_any and not link:
        return redirect(wanted, _remember(visit, "/"))
    return _ways_in(visit, wanted, is_spent=bool(link))


def sign_in(visit: Visit) -> Page:
    wanted = sessions.safe_return(visit.form["next"])
    if member := sessions.spend_link(visit.deployment, visit.form["link"]):
        return redirect(wanted, sessions.start_session(visit.deployment, member), _remember(visit, "/"))
    return _ways_in(visit, wanted, is_spent=True)


def _ways_in(visit: Visit, wanted: str, is_spent: bool) -> Page:
    spent = Refusal("unauthorized", "That link has expired or was already used.", "A link works once, for 15 minutes.")
    has_provider = visit.deployment.identity_provider is not None
    page = visit.page("login.html", refusal=spent if is_spent else None, wanted=wanted, has_provider=has_provider)
    return page if wanted == "/" else with_cookies(page, _remember(visit, wanted))


def _remember(visit: Visit, wanted: str) -> str:
    seconds = 0 if wanted == "/" else LINK_SECONDS
    return sessions.set_cookie(visit.deployment, _WANTED_COOKIE, quote(wanted, safe="/"), seconds)


def sign_out(visit: Visit) -> Page:
    return redirect("/login", sessions.end_session(visit.deployment, visit.session))


ROUTES = [
    Route("GET", "/login", show, needs_sign_in=False),
    Route("POST", "/login", sign_in, needs_sign_in=False),
    Route("POST", "/logout", sign_out),
]
