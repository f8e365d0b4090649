"""What a person's browser opens on the way from their assistant and back."""

from pathlib import Path

from tablegate.deployment import Deployment
from tablegate_functions.http import Application
from tablegate_functions.oauth import consent
from tablegate_functions.oauth.sign_in import CALLBACK_PATH, SignIn
from tablegate_functions.web.application import pages_app
from tablegate_functions.web.rendering import Renderer
from tablegate_functions.web.visit import Route


def build(deployment: Deployment) -> Application:
    sign_in = SignIn(deployment)
    routes = [
        Route("GET", "/authorize", consent.ask, needs_sign_in=False),
        Route("POST", "/oauth/consent", consent.decide, needs_sign_in=False),
        Route("GET", "/oauth/login", sign_in.begin, needs_sign_in=False),
        Route("GET", CALLBACK_PATH, sign_in.finish, needs_sign_in=False),
    ]
    return pages_app(deployment, Renderer(Path(__file__).parent / "templates"), routes, "stopped.html")
