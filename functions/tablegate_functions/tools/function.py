"""A tool's function, on Lambda and under `serve`. It believes the caller that it is given."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from tablegate.access.caller import Caller
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.catalogue import Catalogue
from tablegate_functions.environment import Event

_function_at = cache(resolve_name)


class ToolFunction:
    def __init__(self, deployment: Deployment, function: str | None = None) -> None:
        """It serves the tools that have this function, or else all of them."""
        self.deployment = deployment
        self._catalogue = Catalogue(deployment.config)
        self._function = function

    @property
    def rights(self) -> set[str]:
        return {right for tool in self._catalogue.tools if tool.function == self._function for right in tool.rights}

    def answer(self, event: Event) -> Event:
        """For a call from the router."""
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
