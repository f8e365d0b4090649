"""Signing in by a link, and signing out."""

from tablegate.access.credentials import verify
from tablegate.errors import Refusal
from tablegate_functions.web import sessions
from tablegate_functions.web.once import secret_of_sending
from tablegate_functions.web.signing_in import NOT_DONE, note_signing_out, remember, remembered, ways_in
from tablegate_functions.web.visit import Page, Route, Visit, redirect

_SPENT = Refusal("unauthorized", "That link has expired or was already used.", "A link works once, for 15 minutes.")


def show(visit: Visit) -> Page:
    """Opening a link spends nothing, since chats and mail scanners open links too."""
    link = visit.query["link"]
    wanted = sessions.safe_return(visit.query["next"] or (remembered(visit) if link else ""))
    if verified := verify(visit.deployment.state, link, ["link"]):
        return visit.page("link.html", email=verified.member.email, link=link, wanted=wanted)
    if visit.session_if_any and not link:
        return redirect(wanted, remember(visit, "/"))
    return ways_in(visit, wanted, _SPENT if link else NOT_DONE if visit.query["unsent"] else None)


def sign_in(visit: Visit) -> Page:
    wanted = sessions.safe_return(visit.form["next"])
    if cookie := sessions.spend_link(visit.deployment, visit.form["link"], secret_of_sending(visit)):
        return redirect(wanted, cookie, remember(visit, "/"))
    return ways_in(visit, wanted, _SPENT)


def sign_out(visit: Visit) -> Page:
    if not visit.session_if_any:
        return redirect("/login", note_signing_out(visit, True))
    visit.session.require_csrf(visit.form[sessions.CSRF_FIELD])
    return redirect("/login", sessions.end_session(visit.deployment, visit.session), note_signing_out(visit, True))


ROUTES = [
    Route("GET", "/login", show, needs_sign_in=False),
    Route("POST", "/login", sign_in, needs_sign_in=False),
    Route("POST", "/logout", sign_out, needs_sign_in=False),
]
