"""The style sheets, the scripts and the icons."""

from tablegate_functions.http import not_found
from tablegate_functions.web.visit import Page, Route, Visit

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def send(visit: Visit, version: str, name: str) -> Page:
    if name not in visit.renderer.static:
        raise not_found()
    # The version is a hash of them all, so a copy never goes stale.
    headers = {"cache-control": "public, max-age=31536000, immutable"} if version == visit.renderer.version else {}
    media_type = _TYPES.get(name.rpartition(".")[2], "text/plain")
    return Page(visit.renderer.static[name], headers=headers, media_type=media_type)


ROUTES = [Route("GET", "/static/{version}/{name:path}", send, needs_sign_in=False)]
