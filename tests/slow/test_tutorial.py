"""docs/tutorial.md, followed from top to bottom."""

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.slow.reader import Reader, assert_shows, commands_in
from tests.support.browsing import pages_url
from tests.web.person import Person

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
STEP = re.compile(
    r"```(?P<kind>\w+)\n(?P<block>(?s:.*?))```"
    r"|Open the (?:sign-in link|`(?P<field>\w+)`).* press \*\*(?P<button>.+?)\*\*"
)


def test_every_step_gives_what_the_tutorial_shows(tmp_path):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with Reader(tmp_path, variables) as reader:
        url = f"http://127.0.0.1:{reader.port}"
        person, pressed = Person(SimpleNamespace(pages_url=pages_url(url))), []
        for step in STEP.finditer(TUTORIAL):
            if step["button"]:
                *_, address = re.findall(
                    f'"{step["field"]}":"(.*?)"' if step["field"] else r"Sign in: (.*)", reader.seen
                )
                assert person.open(address).press(step["button"]).status == 200
                pressed.append(step["button"])
            elif step["kind"] == "sh":
                assert reader.type(step["block"]) == ""
            else:
                for command, shown in commands_in(step["block"]):
                    assert_shows(reader.here(shown), reader.type(command))
    assert pressed == ["Sign in", "Create", "Undo"]
