"""Write what follows from the catalogue: the marked parts of template.yaml, and an event for each tool that has none.

uv run python functions/generate.py
"""

import json
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.tools.catalogue import Catalogue
from tablegate.tools.contract import Tool
from tablegate_functions.paths import TOOL_PATH

ROOT = Path(__file__).parents[1]
_GENERATED = re.compile(r"(?<=# ==== Generated from here on).*?(?=  # ==== End of what is generated)", re.DOTALL)


def functions() -> dict[str, tuple[Tool, str, str]]:
    """By logical id: its tool, its path, and its key in the router's map."""
    tools = Catalogue(load_config(DEFAULT_CONFIG)).tools
    made = {}
    for tool in tools:
        words = tool.name.split(".")[-2:] if tool.dataset else tool.function.split("_")
        key = f"{tool.function}:{tool.dataset}" if tool.dataset else tool.function
        made["".join(map(str.capitalize, words))] = tool, f"/tools/{tool.listed_name}", key
    # Every dataset that a workspace's configuration adds.
    return made | {"DatasetQuery": (tools[0], TOOL_PATH, tools[0].function)}


def template() -> str:
    loader = FileSystemLoader(ROOT / "functions")
    parts = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    generated = parts.get_template("tools.yaml.jinja").render(functions=functions())
    return _GENERATED.sub(lambda _: generated, (ROOT / "template.yaml").read_text())


def main() -> None:
    (ROOT / "template.yaml").write_text(template())
    for name, (tool, path, _) in functions().items():
        if not (file := ROOT / "events" / f"{name}.json").exists():
            event = json.loads((ROOT / "events/SearchTools.json").read_text().replace("/tools/search_tools", path))
            file.write_text(json.dumps(event | {"body": json.dumps(tool.example)}, indent=2) + "\n")


if __name__ == "__main__":
    main()
