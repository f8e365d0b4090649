"""A tool as plain JSON over HTTP, under the same token, checks and quota as over MCP."""

from typing import Any

from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tablegate.errors import invalid, rate_limited
from tablegate.tools.call import Call
from tablegate_functions.http import MOST_CALL_BYTES, Application, bearer_caller, json_response, too_large
from tablegate_functions.intake import taking_in
from tablegate_functions.paths import TOOL_PATH
from tablegate_functions.tools.function import ToolFunction


def tool_app(function: ToolFunction) -> Application:
    async def answer(request: Request) -> Response:
        caller = bearer_caller(function.deployment, request.headers)
        async with taking_in(request, caller.email) as has_room:
            if not has_room:
                raise Call(function.deployment, caller, "request", request.state.request_id).failed(rate_limited())
            body = await request.body()
            call = request.path_params["name"], lambda: _arguments(body), caller, request.state.request_id
            return json_response(await run_in_threadpool(function.run, *call))

    return Application(function.deployment, [Route(TOOL_PATH, answer, methods=["POST"])])


def _arguments(body: bytes) -> Any:
    if len(body) > MOST_CALL_BYTES:
        raise too_large()
    try:
        return from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        remedy = "Send the arguments as one JSON object."
        raise invalid("arguments", f"The body is not JSON: {error}.", remedy) from None
