"""Reading and writing one row, and 16 writers on one table, beside an earlier version.

    python -m benchmarks.small_calls PYTHON [--rows 10000]

PYTHON has that version installed, such as 738df8e. Both serve the same rows on the embedded engine.
"""

import argparse
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from benchmarks.measuring import (
    ADMIN,
    TABLEGATE,
    Client,
    free_port,
    interleaved,
    milliseconds,
    print_heading,
    print_row,
    running,
    when_listening,
)
from benchmarks.tables import deal, make_deals

WRITERS, BURSTS, BURST_SECONDS = 16, 3, 5


class Server(NamedTuple):
    connect: Callable[[], Client]
    client: Client
    table: str

    def run(self, verb: str, **args: Any) -> Any:
        return self.client.run(verb, table_session=self.table, **args)


@contextmanager
def served(command: list[str], rows: int) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        port, data = free_port(), ["--data", Path(folder) / "data"]
        subprocess.check_output([*command, "member", "add", ADMIN, "--role", "admin", *data])
        token = subprocess.check_output([*command, "token", "create", ADMIN, "--scopes", "read,write,create", *data])
        with running([*command, "serve", "--port", port, *data]):
            connect = partial(Client, port, token.decode().strip())
            when_listening(partial((client := connect()).call, "get_workspace"))
            yield Server(connect, client, make_deals(client, rows))


def unlinked(number: int) -> dict[str, Any]:
    return deal(random.Random(number)) | {"Company": None}


def one_row_calls(rows: int) -> dict[str, Callable[[Server, int], object]]:
    def some_id(number: int) -> int:
        return number * 7919 % rows + 1

    nine = [name for name in unlinked(0) if name != "Company"]
    return {
        "Select by id": lambda at, n: at.run("db.select", condition=f"id = {some_id(n)}", columns=nine),
        "The same, with a link": lambda at, n: at.run("db.select", condition=f"id = {some_id(n)}"),
        "Insert": lambda at, n: at.run("db.insert", records=[unlinked(n)]),
        "The same, with a link ": lambda at, n: at.run("db.insert", records=[deal(random.Random(n))]),
        "Update by id": lambda at, n: at.run("db.update", records=[{"id": some_id(n), "values": {"Seats": -n}}]),
        "Update by condition": lambda at, n: at.run(
            "db.update", condition=f"id = {some_id(n)}", values={"Name": f"Renamed {n}", "Stage": "Won"}
        ),
    }


def burst(server: Server) -> list[float]:
    """The time of each insert."""
    until = time.monotonic() + BURST_SECONDS

    def write(number: int) -> list[float]:
        writer, times = server._replace(client=server.connect()), []
        while time.monotonic() < until:
            times.append(milliseconds(partial(writer.run, "db.insert", records=[unlinked(number + len(times))])))
        return times

    with ThreadPoolExecutor(WRITERS) as threads:
        return [each for times in threads.map(write, range(WRITERS)) for each in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_args()
    with ExitStack() as exits:
        commands = {"before": [options.python, *TABLEGATE[1:]], "now": TABLEGATE}
        servers = {side: exits.enter_context(served(command, options.rows)) for side, command in commands.items()}
        print_heading(f"One of {options.rows:,} rows", "Before, ms", "Now, ms", "Ratio")
        for name, call in one_row_calls(options.rows).items():
            times = interleaved({side: partial(call, server) for side, server in servers.items()}, 200, warm_up=5)
            before, now = map(median, times.values())
            print_row(name.strip(), before, now, now / before)
        times, seconds = {side: [] for side in servers}, dict.fromkeys(servers, 0.0)
        for side in [*servers] * BURSTS:
            started = time.monotonic()
            times[side] += burst(servers[side])
            seconds[side] += time.monotonic() - started
        print_heading(f"{WRITERS} writers", "Before", "Now", "Ratio")
        for name, measure in {
            "Inserts a second": lambda side: len(times[side]) / seconds[side],
            "p99, ms": lambda side: quantiles(times[side], n=100)[-1],
        }.items():
            before, now = map(measure, servers)
            print_row(name, before, now, now / before)


if __name__ == "__main__":
    main()
