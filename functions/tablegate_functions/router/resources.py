"""MCP's resources and prompts. The one resource is the app that shows a query's result, and there are no prompts."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp.shared.exceptions import MCPError

from tablegate.errors import shown

APPS_EXTENSION = "io.modelcontextprotocol/ui"
_MIME_TYPE = "text/html;profile=mcp-app"
_META = {"ui": {"prefersBorder": True}}
# A chat from before an upgrade still has the address of that time.
_ANY_VERSION = re.compile(r"ui://tablegate/query-[0-9a-f]+\.html")
_STATIC = Path(__file__).parents[1] / "web" / "static"
_IMPORT = re.compile(r'^import (?:\{[^}]*\} from )?"(.+)";\n', re.MULTILINE)
_EXPORT = re.compile("^export ", re.MULTILINE)


@cache
def view() -> str:
    """One document, made of the pages' own files: a host lets an app load nothing."""
    styles = "".join(_text(_STATIC / name) for name in ("base.css", "answer/answer.css", "answer/app.css"))
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Tablegate</title><style>{styles}</style></head>"
        f'<body><main></main><script type="module">{_joined(_STATIC / "answer/app.js", set())}</script></body></html>'
    )


@cache
def view_uri() -> str:
    """Hosts keep a view for as long as its address is the same."""
    return f"ui://tablegate/query-{hashlib.sha256(view().encode()).hexdigest()[:10]}.html"


def _joined(module: Path, included: set[Path]) -> str:
    """The module after those that it imports. They come to share one scope, so their top-level names must differ."""
    if module in included:
        return ""
    included.add(module)
    text = _text(module)
    if module.parent.name == "vendor":
        return f"{text}\n"
    imported = "".join(_joined((module.parent / name).resolve(), included) for name in _IMPORT.findall(text))
    return imported + _EXPORT.sub("", _IMPORT.sub("", text))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
    about = "The view of show_query: a chart, a grid or a figure."
    app = types.Resource(uri=view_uri(), name="query", description=about, mime_type=_MIME_TYPE, _meta=_META)
    return types.ListResourcesResult(resources=[app])


async def read_resource(context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if not _ANY_VERSION.fullmatch(params.uri):
        raise MCPError(types.INVALID_PARAMS, f"There is no resource {shown(params.uri)}.", {"uri": params.uri[:1000]})
    contents = types.TextResourceContents(uri=params.uri, mime_type=_MIME_TYPE, text=view(), _meta=_META)
    return types.ReadResourceResult(contents=[contents])


async def list_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])


async def get_prompt(context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    raise MCPError(types.INVALID_PARAMS, f"There is no prompt {shown(params.name)}.")
