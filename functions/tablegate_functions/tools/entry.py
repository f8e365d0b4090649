"""What Lambda may send a tool's function: a request on its own route, a wake, or a call that the router has signed."""

from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate_functions.environment import Event, Handler
from tablegate_functions.signing import if_signed, own_signer
from tablegate_functions.starting import is_ahead, reading_secrets
from tablegate_functions.tools.function import ToolFunction

_QUERYING = {"QueryDatasets", "RunQueries", "WriteTables"}


def build(run: str, deployment: Deployment) -> Handler:
    signer = own_signer()
    with reading_secrets(signer.load, deployment.read_password):
        resolve_name(run)
    function = ToolFunction(deployment, run.partition(":")[2])
    route = Once(lambda: _route(function))
    if is_ahead():
        route()

    def handle(event: Event, context: Any) -> Event:
        match event:
            # Whoever sent it, the route checks its token.
            case {"requestContext": _}:
                return route()(event, context)
            # From a router that is still starting. It needs no signature, as it names nobody and gives nothing.
            case {"wake": _}:
                # The call itself will report an engine that can't be reached.
                with suppress(EngineError, Refusal):
                    if function.rights & _QUERYING:
                        deployment.engine.connect()
                return {}
        return if_signed(deployment, signer, event, function.answer)

    return handle


def _route(function: ToolFunction) -> Handler:
    # Imported here, because most calls come from the router and need no HTTP.
    from tablegate_functions.http import behind_api_gateway
    from tablegate_functions.tools.route import tool_app

    return behind_api_gateway(tool_app(function))
