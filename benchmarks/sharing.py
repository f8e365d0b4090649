"""Listing and reading among 3,000 tables in 300 shared spaces, beside a version that has no sharing.

    python -m benchmarks.sharing PYTHON

PYTHON has that version installed, such as 738df8e. It makes the workspace, and a copy of that is then shared out.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import (
    ADMIN,
    Client,
    free_port,
    interleaved,
    print_heading,
    print_row,
    running,
    serve_command,
    when_listening,
)
from tablegate.access.caller import OPERATOR
from tablegate.access.members import add_member, change_member
from tablegate.tables.model.gate import visible_spaces
from tablegate.tables.spaces.sharing import share
from tablegate.tools.call import Call
from tablegate_local.folder import DataFolder

READER = "reader@example.com"


def share_out(data: Path) -> None:
    """Half of the spaces are private, and the reader is let into every one through a group."""
    call, chance = Call(DataFolder(data).deployment(), OPERATOR, "benchmark"), random.Random(1)
    people = [add_member(call.state, f"person{n}@example.com", groups=[f"team{n % 10}"]).email for n in range(100)]
    change_member(call.state, READER, groups=["readers", "team1"])
    for number, space in enumerate(visible_spaces(call)):
        for who in ("group:readers", f"group:team{number % 10}", *chance.sample(people, 3)):
            share(call, space.space_id, who, "rows")
        share(call, space.space_id, "everyone", ("read", "none")[number % 2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    earlier = [parser.parse_args().python, "-m", "tablegate_local"]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        before, after, ports = Path(folder) / "before", Path(folder) / "after", (free_port(), free_port())

        def command(*words: str) -> str:
            return subprocess.check_output([*earlier, *words, "--data", before], text=True, cwd=folder).strip()

        command("member", "add", ADMIN, "--role", "admin"), command("member", "add", READER)
        admin, token = (command("token", "create", each, "--scopes", "read,write,create") for each in (ADMIN, READER))
        serve_earlier = [*earlier, "serve", "--data", before, "--port", ports[0]]
        with running(serve_earlier):
            maker = Client(ports[0], admin)
            when_listening(lambda: maker.call("get_workspace"))
            for number in range(3000):
                if number % 10 == 0:
                    space = maker.run("db.create_database", name=f"Space {number // 10}")["space_id"]
                columns = [{"name": "Name", "type": "text"}]
                table = maker.run("db.create_table", space_id=space, name=f"Table {number}", columns=columns)
        shutil.copytree(before, after, symlinks=True)
        share_out(after)
        exits.enter_context(running(serve_earlier)), exits.enter_context(running(serve_command(after, ports[1])))
        clients = {"before": Client(ports[0], token), "after": Client(ports[1], token)}
        calls: dict[str, Callable[[Client, int], object]] = {
            "nirvai_list_resources": lambda client, _: client.call("nirvai_list_resources"),
            "The same, with a search": lambda client, n: client.call("nirvai_list_resources", search=f"table {n}"),
            "get_workspace": lambda client, _: client.call("get_workspace"),
            "db.select": lambda client, _: client.run("db.select", table_session=table["table_session"]),
        }
        for client in clients.values():
            when_listening(partial(client.call, "get_workspace"))
        print_heading("Call", "Before, ms", "With sharing, ms", "Ratio")
        for name, call in calls.items():
            times = interleaved({side: partial(call, client) for side, client in clients.items()}, 100, warm_up=3)
            old, new = median(times["before"]), median(times["after"])
            print_row(name, old, new, new / old)


if __name__ == "__main__":
    main()
