"""Every tool of a workspace, and the one rule for who may list, find and call each."""

from tablegate.access.caller import Caller
from tablegate.config import Config, listed_name
from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.tools.contract import Tool
from tablegate.tools.dataset import dataset_tool
from tablegate.tools.discovery import DISCOVERY_TOOLS
from tablegate.tools.queries import QUERY_TOOLS
from tablegate.tools.tables import TABLE_TOOLS

BUILT_IN_TOOLS = [*QUERY_TOOLS, *TABLE_TOOLS, *DISCOVERY_TOOLS]


class Catalogue:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.tools = [
            *(dataset_tool(name, view, config.datasets[view]) for view, name in config.dataset_tools.items()),
            *BUILT_IN_TOOLS,
        ]
        self._by_name = {name: tool for tool in self.tools for name in (tool.name, tool.listed_name)}

    def usable_by(self, caller: Caller) -> list[Tool]:
        return [tool for tool in self.tools if self._exists_for(caller, tool) and _in_scope(caller, tool)]

    def named(self, name: str) -> Tool | None:
        return self._by_name.get(name)

    def find(self, name: str, caller: Caller) -> Tool:
        tool = self.named(name)
        if tool is None or not self._exists_for(caller, tool):
            hint = did_you_mean(listed_name(name[:100]), (tool.listed_name for tool in self.usable_by(caller)))
            raise Refusal(
                "unknown_tool", f"There is no tool {shown(name)}.{hint}", "List the tools to see their names."
            )
        if not _in_scope(caller, tool):
            caller.require_scope(tool.scopes[0])
        return tool

    def _exists_for(self, caller: Caller, tool: Tool) -> bool:
        if tool.dataset:
            return caller.reads(tool.dataset, self._config.datasets[tool.dataset])
        return bool(self._config.databases) or not tool.needs_databases


def _in_scope(caller: Caller, tool: Tool) -> bool:
    return any(scope in caller.scopes for scope in tool.scopes)
