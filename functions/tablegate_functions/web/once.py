"""A form does its work once, however often it is sent. A random field tells one showing of it from the next."""

import base64
import hashlib
import secrets
from collections.abc import Callable

from pydantic_core import to_json

from tablegate.access import sendings
from tablegate_functions.web.sessions import CSRF_FIELD
from tablegate_functions.web.visit import Page, Visit, redirect

ONCE_FIELD = "once"
_RESULT_HEADER = "content-location"


def once(visit: Visit, answer: Callable[[], Page], again: Callable[[str], Page] = redirect) -> Page:
    """A response that names no result has done nothing. `again` answers a second sending, from the first's result."""
    if not visit.form[ONCE_FIELD]:
        return answer()
    # Not by its CSRF token, which changes with each sign-in.
    sending = sendings.begin(visit.deployment.state, _digest(visit, visit.session.member.email, CSRF_FIELD).hex())
    if isinstance(sending, str):
        return again(sending)
    result = None
    try:
        page = answer()
        result = page.headers.get(_RESULT_HEADER) or page.headers.get("location")
        return page
    finally:
        if result:
            sending.finish(result)
        elif visit.is_in_doubt:
            sending.give_up()
        else:
            sending.withdraw()


def with_result(page: Page, address: str) -> Page:
    """For a response that has done work, and is no redirect or one to an address that must not be kept."""
    page.headers[_RESULT_HEADER] = address
    return page


def secret_of_sending(visit: Visit) -> str:
    """The same for each sending of one form, so that a second gets what the first made, with nothing stored."""
    if not visit.form[ONCE_FIELD]:
        return secrets.token_urlsafe(32)
    return base64.urlsafe_b64encode(_digest(visit, "secret")).decode().rstrip("=")


def _digest(visit: Visit, label: str, without: str = "") -> bytes:
    form = visit.form
    texts = {name: form.every(name) for name in sorted(form) if name != without}
    files = [(upload.name, hashlib.sha256(upload.content).hexdigest()) for upload in form.uploads.values()]
    return hashlib.sha256(to_json([label, visit.address, texts, files])).digest()
