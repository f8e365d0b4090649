"""The function behind every page."""

from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from tablegate.deployment import Deployment
from tablegate_functions.environment import as_handler
from tablegate_functions.http import behind_api_gateway
from tablegate_functions.starting import is_ahead
from tablegate_functions.web.application import pages_app
from tablegate_functions.web.display import pages_renderer
from tablegate_functions.web.routes import ROUTES

# Lambda returns at most 6 MB, which the largest proposal's page is over. Packing a short page costs more than it saves.
_MOST_UNPACKED_BYTES = 2**19


def build(deployment: Deployment) -> ASGIApp:
    renderer = pages_renderer()
    if is_ahead():
        for template in renderer.environment.list_templates():
            renderer.environment.get_template(template)
    pages = pages_app(deployment, renderer, ROUTES, "refusal.html")
    return GZipMiddleware(pages, _MOST_UNPACKED_BYTES, compresslevel=1)


__getattr__ = as_handler(lambda deployment: behind_api_gateway(build(deployment)))
