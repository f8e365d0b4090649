"""The page that asks for a sign-in, and remembering where its visitor was going."""

from urllib.parse import quote, unquote

from tablegate.access.credentials import DAY
from tablegate.errors import Refusal
from tablegate_functions.web import sessions
from tablegate_functions.web.unsent import Unsent, page_of_form, unsent_form
from tablegate_functions.web.visit import Page, Visit, redirect, with_cookies

# The link is made elsewhere and can't know where its user was going, so the browser remembers.
_WANTED_COOKIE = "tablegate_next"
# Long enough to ask someone for a link, or to outlast a sign-in that took too long.
_WANTED_SECONDS = 60 * 60
# The provider has a session of its own, and would let the next person at this browser straight in.
_SIGNED_OUT_COOKIE = "tablegate_signed_out"
NOT_DONE = Refusal(
    "unauthorized", "You aren't signed in any more, so that was not done.", "Sign in, and send it again."
)


def ask_to_sign_in(visit: Visit) -> Page:
    if visit.request.method != "POST":
        return redirect(sessions.sign_in_address(visit.address))
    if unsent := unsent_form(visit):
        return ways_in(visit, page_of_form(visit), NOT_DONE, unsent)
    return redirect(f"/login?next={quote(page_of_form(visit), safe='/')}&unsent=1")


def ways_in(visit: Visit, wanted: str, refusal: Refusal | None, unsent: Unsent | None = None) -> Page:
    has_provider = visit.deployment.identity_provider is not None
    page = visit.page("login.html", refusal=refusal, wanted=wanted, has_provider=has_provider, unsent=unsent)
    return page if wanted == "/" else with_cookies(page, remember(visit, wanted))


def remember(visit: Visit, wanted: str) -> str:
    seconds = 0 if wanted == "/" else _WANTED_SECONDS
    return sessions.set_cookie(visit.deployment, _WANTED_COOKIE, quote(wanted, safe="/"), seconds)


def remembered(visit: Visit) -> str:
    return unquote(sessions.read_cookie(visit.deployment, visit.request.cookies, _WANTED_COOKIE))


def note_signing_out(visit: Visit, is_out: bool) -> str:
    return sessions.set_cookie(visit.deployment, _SIGNED_OUT_COOKIE, "1", 365 * DAY if is_out else 0)


def has_signed_out(visit: Visit) -> bool:
    return bool(sessions.read_cookie(visit.deployment, visit.request.cookies, _SIGNED_OUT_COOKIE))
