"""What API Gateway and Lambda do for a stack, in one process: route each request to its function."""

import asyncio
from concurrent.futures import Executor

from starlette import routing
from starlette.types import ASGIApp, Receive, Scope, Send

from tablegate.deployment import Deployment
from tablegate_functions.http import Deferred
from tablegate_functions.paths import OAUTH_PATHS, ROUTER_PATHS, TOOL_PATH
from tablegate_functions.router.server import Router
from tablegate_functions.tools.function import ToolFunction
from tablegate_functions.tools.route import tool_app


def gateway(deployment: Deployment, threads: Executor) -> ASGIApp:
    tools = ToolFunction(deployment)
    router = Router(
        deployment, lambda tool, event: asyncio.get_running_loop().run_in_executor(threads, tools.answer, event)
    )
    oauth, pages = (Deferred(f"tablegate_functions.{part}.handler", deployment) for part in ("oauth", "web"))
    apps = dict.fromkeys(ROUTER_PATHS, router.app) | {TOOL_PATH: tool_app(tools)} | dict.fromkeys(OAUTH_PATHS, oauth)
    routes = [routing.Route(*each) for each in apps.items()]
    return _with_paths_as_on_aws(routing.Router(routes, redirect_slashes=False, default=pages))


def _with_paths_as_on_aws(app: ASGIApp) -> ASGIApp:
    """An HTTP API decodes a path once, as uvicorn has, and then ends it at the first "?"."""

    async def cutting(scope: Scope, receive: Receive, send: Send) -> None:
        scope["path"] = scope["path"].partition("?")[0]
        await app(scope, receive, send)

    return cutting
