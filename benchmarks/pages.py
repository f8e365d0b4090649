"""Time each page on the demo, then on a table of 100,000 rows, beside one db.select and one db.update over MCP.

python -m benchmarks.pages [--rows 100000] [--rounds 30]
"""

import argparse
import json
import re
import secrets
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import measuring
from benchmarks.measuring import Client
from benchmarks.tables import make_deals


def compare(title: str, client: Client, open_page: Callable[..., str], table: str, rounds: int) -> None:
    home, feed = open_page("/"), open_page("/activity")
    pages = {
        "Table": f"/tables/{table}",
        "Table, sorted": f"/tables/{table}?sort=Value&order=desc",
        "Table, searched": f"/tables/{table}?search=abc",
        "Table, with its totals": f"/tables/{table}?totals=1",
        "Table, sorted by a link's label": f"/tables/{table}?sort=Company",
        "Idle poll": f"/tables/{table}/mark",
        "Record": f"/tables/{table}/records/1",
        "Feed": "/activity",
        "One write": re.findall(r'"(/activity/act_\w+)">All', feed)[0],
        "Proposal": re.findall(r"/external/databases/\w+", home)[0],
        "Home": "/",
        "Settings": "/settings",
        "Database": "/databases/line-data",
    }

    def opening(address: str) -> Callable[[int], object]:
        return lambda _: open_page(address)

    actions: dict[str, Callable[[int], object]] = {"db.select": lambda _: client.run("db.select", table_session=table)}
    times = measuring.interleaved(actions | {name: opening(address) for name, address in pages.items()}, rounds)
    print_ratios(title, times, "db.select")
    compare_edits(client, open_page, table, rounds)


def compare_edits(client: Client, open_page: Callable[..., str], table: str, rounds: int) -> None:
    csrf = re.findall(r'name="csrf" value="(\w+)"', open_page("/"))[0]
    names = {row["id"]: row["Name"] for row in client.run("db.select", table_session=table)["rows"]}

    def edit(record_ids: range) -> Callable[[int], object]:
        def send(_: int) -> None:
            text, once = secrets.token_hex(4), secrets.token_hex(16)
            rows = [{"id": each, "cells": [{"slot": 2, "text": text, "was": names[each]}]} for each in record_ids]
            open_page(f"/tables/{table}/cells", {"csrf": csrf, "once": once, "rows": json.dumps(rows)})
            names.update(dict.fromkeys(record_ids, text))

        return send

    def update(number: int) -> object:
        return client.run("db.update", table_session=table, records=[{"id": 1, "values": {"Name": f"Deal {number}"}}])

    actions = {"db.update": update, "A cell's edit": edit(range(2, 3)), "A paste of 10 cells": edit(range(3, 13))}
    print_ratios("Edits", measuring.interleaved(actions, rounds), "db.update")


def print_ratios(title: str, times: dict[str, list[float]], base: str) -> None:
    measuring.print_heading(title, "p50, ms", f"Times one {base}")
    for name, each in times.items():
        median = statistics.median(each)
        measuring.print_row(name, median, median / statistics.median(times[base]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, port = Path(folder), measuring.free_port()
        client = Client(port, measuring.make_demo(data))
        with measuring.running(measuring.serve_command(data, port)):
            open_page = measuring.signed_in(client, data)
            deals = client.call("nirvai_list_resources", search="Deals")["tables"][0]["table_session"]
            compare("The demo", client, open_page, deals, options.rounds)
            compare(f"{options.rows:,} rows", client, open_page, make_deals(client, options.rows), options.rounds)


if __name__ == "__main__":
    main()
