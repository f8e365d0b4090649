"""The style sheets, the script and the icons."""

from tablegate_functions.http import not_found
from tablegate_functions.web.visit import Page, Route, Visit

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def send(visit: Visit, name: str) -> Page:
    if name not in visit.renderer.static:
        raise not_found()
    # Pages ask for each with a hash of them all, so a copy never goes stale.
    headers = {"cache-control": "public, max-age=31536000, immutable"}
    return Page(visit.renderer.static[name], headers=headers, media_type=_TYPES[name.rpartition(".")[2]])


ROUTES = [Route("GET", "/static/{name}", send, needs_sign_in=False)]
