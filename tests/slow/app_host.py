"""A chat in Chromium that shows Tablegate's MCP App. Run `npm install` in this folder first."""

import subprocess
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
# What a host allows a view that declares nothing, less 'self' and data: addresses.
POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
EVERYTHING = {"openLinks": {}, "serverTools": {}}


@cache
def _bundle():
    command = [FOLDER / "node_modules/.bin/esbuild", "--bundle", "--log-level=error", FOLDER / "app_host.mjs"]
    return subprocess.check_output(command, text=True)


class Chat:
    """Its tab gets the view, and the view its rows, through the MCP client alone."""

    def __init__(self, tab, assistant):
        self.tab, self._assistant, self.opened, self.calls = tab, assistant, [], []
        (view,) = assistant.resource(assistant.tools()["show_query"].meta["ui"]["resourceUri"])
        headers = {"content-security-policy": POLICY}
        tab.route("**/view", lambda route: route.fulfill(body=view.text, content_type="text/html", headers=headers))
        tab.route("**/chat", lambda route: route.fulfill(body="<body style='margin: 0'>", content_type="text/html"))
        tab.expose_function("callTool", lambda given: self._call(given["name"], given["arguments"]))
        tab.expose_function("openLink", lambda url: self.opened.append(url) or {})
        tab.goto("/chat")
        tab.add_script_tag(content=_bundle())

    def _call(self, tool, arguments):
        self.calls.append((tool, arguments))
        return self._assistant.result(tool, **arguments).model_dump(mode="json", by_alias=True, exclude_none=True)

    def show(self, sql, context=None, capabilities=EVERYTHING, without=(), **arguments):
        """Gives the view's frame, once it has drawn the result."""
        given = {"sql": sql, **arguments}
        result = {name: value for name, value in self._call("show_query", given).items() if name not in without}
        shown = {"hostContext": context or {}, "capabilities": capabilities, "input": given, "result": result}
        self.tab.evaluate("showApp", shown | {"address": "/view"})
        frame = self.tab.frames[-1]
        frame.locator(".answer, [role=alert]").first.wait_for()
        return frame
