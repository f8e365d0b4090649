"""A form that could not be taken. What was typed into it is shown, and it can be sent again after a sign-in."""

from typing import NamedTuple
from urllib.parse import urlsplit

from tablegate_functions.web.sessions import CSRF_FIELD, safe_return
from tablegate_functions.web.visit import Visit, is_upload

# How the fields begin that people type into at any length.
_TYPED = ("cell.", "body", "name", "description", "option", "sql")


class Unsent(NamedTuple):
    # Without the CSRF token.
    fields: list[tuple[str, str]]
    typed: list[str]


def unsent_form(visit: Visit) -> Unsent | None:
    """Only one that the browser says came from these pages, or another site could put its own in front of a person."""
    if "origin" not in visit.request.headers or is_upload(visit.request):
        return None
    form = visit.form
    fields = [(name, value) for name in form if name != CSRF_FIELD for value in form.every(name)]
    return Unsent(fields, [value for name, value in fields if name.startswith(_TYPED) and value.strip()])


def page_of_form(visit: Visit) -> str:
    """A form's own address may take nothing but the form."""
    return safe_return(urlsplit(visit.request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl())
