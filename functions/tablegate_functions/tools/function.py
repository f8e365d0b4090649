"""What makes a tool a Lambda function: it answers the router's invoke, and its own HTTP route."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import Any

from tablegate.access.caller import Caller
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.catalogue import Catalogue
from tablegate_functions.environment import Event, Handler

_function_at = cache(resolve_name)


class ToolFunction:
    def __init__(self, deployment: Deployment, function: str | None = None) -> None:
        """It serves the tools that have this function, or else all of them."""
        self.deployment = deployment
        self._catalogue = Catalogue(deployment.config)
        self._function = function
        self.route = Once(self._make_route)

    def __call__(self, event: Event, context: Any = None) -> Event:
        # API Gateway makes the top level of its event, so nothing that a request holds can pass for an invoke.
        if "requestContext" in event:
            return self.route()(event, context)
        # Sent by a router that is still starting, ahead of its first call.
        if "wake" in event:
            # The call itself will report an engine that can't be reached.
            with suppress(EngineError, Refusal):
                if {"QueryDatasets", "RunQueries", "WriteTables"}.intersection(event["wake"]):
                    self.deployment.engine.connect()
            return {}
        try:
            caller = Caller(**event["caller"])
            answer = self.run(event["tool"], lambda: event["arguments"], caller, event["request_id"], over_mcp=True)
            return {"answer": answer}
        except Refusal as refusal:
            return refusal.answer(event["request_id"])

    def run(
        self, name: str, arguments: Callable[[], Any], caller: Caller, request_id: str, over_mcp: bool = False
    ) -> Any:
        known = self._catalogue.named(name)
        call = Call(self.deployment, caller, known.name if known else "unknown", request_id, over_mcp=over_mcp)
        with call.logged():
            tool = call.tool = self._catalogue.find(name, caller)
            if self._function not in (None, tool.function):
                remedy = f"Call it at /tools/{tool.listed_name}."
                raise Refusal("unknown_tool", "That tool is not served at this address.", remedy)
            answer = _function_at(tool.run)(call, tool.arguments.parse(arguments()))
            require_answer_fits(answer)
        return answer

    def _make_route(self) -> Handler:
        # Imported here, because most calls come from the router and need no HTTP.
        from tablegate_functions.http import behind_api_gateway
        from tablegate_functions.tools.route import tool_app

        return behind_api_gateway(tool_app(self))
