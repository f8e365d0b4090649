"""Every verb, page and command at the usual size, at ten times that, and with the stores 5 ms away.

    python -m benchmarks.scale [--keep DIR]

Work on one row should take about as long at both sizes, and work on every row at most ten times as long.
"""

import argparse
import itertools
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import (
    ADMIN,
    Client,
    Refused,
    free_port,
    make_demo,
    memory_mib,
    milliseconds,
    print_heading,
    print_row,
    running,
    serve_command,
    signed_in,
    tablegate,
)
from benchmarks.tables import deal, make_deals
from tablegate.queries.addresses import query_address
from tablegate.tools.aliases import VERBS

Timings = dict[str, float | str]
GROW_CONTACTS = """
    INSERT INTO tablegate.contacts SELECT contacts.* REPLACE (generateUUIDv4(number) AS id)
    FROM tablegate.contacts CROSS JOIN numbers({copies}) AS copies
"""


def timed(actions: dict[str, Callable[[], object]], rounds: int) -> Timings:
    timings: Timings = {}
    for name, action in actions.items():
        try:
            timings[name] = median(milliseconds(action) for _ in range(rounds))
        except Refused as refused:
            timings[name] = f"refused: {refused}"
    return timings


def grow(client: Client, size: int) -> None:
    table, chance = make_deals(client, 100_000 * size), random.Random(1)
    for _ in range(1000 * size):
        client.run(
            "db.update",
            table_session=table,
            records=[{"id": chance.randrange(100_000 * size) + 1, "values": {"Seats": 1}}],
        )
    space = client.run("db.create_database", name="Many")["space_id"]
    columns = [{"name": f"c{n}", "type": "number" if n % 2 else "text"} for n in range(20 * size)]
    for n in range(100 * size):
        client.run("db.create_table", space_id=space, name=f"Table {n}", columns=columns[:20])
    wide = client.run("db.create_table", space_id=space, name="Wide", columns=columns)["table_session"]
    for _ in range(5):
        client.run("db.insert", table_session=wide, records=wide_records(size))


def wide_records(size: int) -> list[dict[str, Any]]:
    return [{f"c{n}": row + n if n % 2 else f"v{row}" for n in range(20 * size)} for row in range(1000)]


def time_calls(client: Client, open_page: Callable[[str], str], size: int) -> Timings:
    def table_named(words: str) -> Callable[..., Any]:
        table = client.call("nirvai_list_resources", search=words)["tables"][0]["table_session"]
        return lambda verb="", **args: client.run(f"db.{verb}", table_session=table, **args) if verb else table

    def query(sql: str) -> Callable[[], object]:
        return lambda: client.call("dureach_contacts_query", sql=sql)

    def edit(*changes: dict[str, Any]) -> None:
        deals("edit", changes=changes, dry_run=False, acknowledge=deals("edit", changes=changes)["plan_id"])

    deals, wide, chance, counter = (
        table_named("Benchmark Deals"),
        table_named("Wide"),
        random.Random(2),
        itertools.count(),
    )
    space, page = client.call("nirvai_describe", ref=wide())["space_id"], f"/tables/{deals()}"
    batch, wide_batch = [deal(chance) for _ in range(1000)], wide_records(size)
    written = deals("update", condition="WHERE id <= 1000", values={"Seats": 2})["activity_id"]
    proposal = VERBS["db.propose"].example
    types, paid = itertools.cycle(["text", "number"]), itertools.cycle([True, False])
    companies = client.call("nirvai_describe", ref=deals())["columns"][9]["table_session"]
    joined = f"""SELECT c.name, sum(d.value) AS total FROM {deals()} d JOIN {companies} c ON d.company = c.id
                 WHERE d.stage = 'Won' GROUP BY 1 ORDER BY total DESC LIMIT 10"""
    small_writes = [deals("update", condition=f"id = {n + 9}", values={"Seats": -1})["activity_id"] for n in range(7)]

    def execute(alias: str, **args: Any) -> object:
        return client.plain("nirvai_execute", alias=alias, args={"table_session": deals(), **args})

    quick: dict[str, Callable[[], object]] = {
        "Dataset: filtered count": query("SELECT count() FROM contacts WHERE country = 'DE' AND full_name != 'x'"),
        "Dataset: sorted page": query("SELECT full_name, city FROM contacts WHERE country = 'DE' ORDER BY full_name"),
        "Dataset: groups": query("SELECT city, count() AS n FROM contacts GROUP BY city ORDER BY n DESC"),
        "run_query, a join": lambda: client.call("run_query", sql=joined),
        "show_query, the same": lambda: client.call("show_query", sql=joined),
        "Plain HTTP: the same": lambda: client.plain("run_query", sql=joined),
        "Page: the same": lambda: open_page(str(query_address(joined))),
        "describe_sources": lambda: client.call("describe_sources"),
        "nirvai_list_resources": lambda: client.call("nirvai_list_resources"),
        "nirvai_describe, wide table": lambda: client.call("nirvai_describe", ref=wide()),
        "nirvai_describe, a write": lambda: client.call("nirvai_describe", kind="activity", ref=written),
        "get_workspace": lambda: client.call("get_workspace"),
        "search_tools": lambda: client.call("search_tools", query="add a row"),
        "db.select, first page": lambda: deals("select"),
        "db.select, by id": lambda: deals("select", condition="WHERE id = 77777"),
        "Plain HTTP: select by id": lambda: execute("db.select", condition="WHERE id = 77777"),
        "db.select, filter and sort": lambda: deals("select", condition="WHERE stage = 'Open' ORDER BY value DESC"),
        "db.select, totals": lambda: deals(
            "select", condition="GROUP BY stage", columns=["stage", "sum(value) AS total"]
        ),
        "db.select, wide table": lambda: wide("select"),
        "db.insert, one": lambda: deals("insert", records=batch[:1]),
        "Plain HTTP: insert one": lambda: execute("db.insert", records=batch[:1]),
        "db.insert, 1,000 from a query": lambda: deals("insert", sql=f"SELECT name FROM {companies}"),
        "db.insert, 1,000": lambda: deals("insert", records=batch),
        "db.insert, 1,000 wide": lambda: wide("insert", records=wide_batch),
        "db.insert, upsert 1,000": lambda: deals(
            "insert", records=[{"Name": f"U{n}"} for n in range(1000)], upsert_on=["Name"]
        ),
        "db.update, by id": lambda: deals("update", records=[{"id": 5, "values": {"Seats": next(counter)}}]),
        "db.update, 1,000 by $expr": lambda: deals(
            "update", condition="id <= 1000", values={"Value": {"$expr": "round(value * 1.1, 2)"}}
        ),
        "db.undo, one cell": lambda: client.run("db.undo", activity_ids=[small_writes.pop()]),
        "db.update, by name": lambda: deals("update", condition="WHERE name = 'U1'", values={"Seats": next(counter)}),
        "db.update, 1,000 wide": lambda: wide(
            "update", records=[{"id": n + 1, "values": row | {"c1": next(counter)}} for n, row in enumerate(wide_batch)]
        ),
        "db.update_rich": lambda: deals("update_rich", record_id=5, body=f"Note {next(counter)}"),
        "db.get_rich": lambda: deals("get_rich", record_id=5),
        "db.edit, add a column": lambda: edit({"op": "add", "column": {"name": f"x{next(counter)}", "type": "text"}}),
        "db.create_database": lambda: client.run("db.create_database", name="More"),
        "db.create_table": lambda: client.run(
            "db.create_table", space_id=space, name="More", columns=[{"name": "A", "type": "text"}]
        ),
        "db.propose": lambda: client.run("db.propose", **proposal),
        "Page: home": lambda: open_page("/"),
        "Page: table": lambda: open_page(page),
        "Page: table, searched": lambda: open_page(f"{page}?search=777"),
        "Page: wide table": lambda: open_page(f"/tables/{wide()}"),
        "Page: record": lambda: open_page(f"{page}/records/5"),
        "Page: feed": lambda: open_page("/activity"),
        "Page: one write": lambda: open_page(f"/activity/{written}"),
        "Page: a restore's preview": lambda: open_page(f"/activity/{written}/restore"),
        "Page: space": lambda: open_page(f"/spaces/{space}"),
        "Page: settings": lambda: open_page("/settings"),
    }
    slow: dict[str, Callable[[], object]] = {
        "db.update, 100,000": lambda: deals("update", condition="WHERE id <= 100000", values={"Paid": next(paid)}),
        "db.edit, plan and apply a retype": lambda: edit(
            {"op": "retype", "column": "Seats", "to": {"type": next(types)}}
        ),
        "Page: export": lambda: open_page(f"{page}/export"),
    }
    return timed(quick, 7) | timed(slow, 2)


def time_commands(data: Path) -> Timings:
    def command(line: str) -> Callable[[], object]:
        return lambda: tablegate(data, *line.split())

    with tempfile.TemporaryDirectory() as scratch:
        lines = [
            "member list",
            f"token create {ADMIN}",
            "space list",
            "quota show",
            "audit --since 2020-01-01",
            "doctor",
            f"backup {scratch}/copy",
        ]
        return timed({f"`{re.split(' [^a-z]| admin', line)[0]}`": command(line) for line in lines}, 1)


def prepare(data: Path, size: int) -> None:
    client = Client(port := free_port(), make_demo(data))
    program = "import chdb, sys; chdb.connect(sys.argv[1]).query(sys.argv[2])"
    subprocess.run(
        [sys.executable, "-c", program, data / "clickhouse", GROW_CONTACTS.format(copies=10 * size - 1)], check=True
    )
    with running(serve_command(data, port)):
        signed_in(client, data)
        grow(client, size)


def measure(prepared: Path, size: int, module: str = "tablegate_local") -> Timings:
    if not prepared.exists():
        prepare(prepared, size)
    with tempfile.TemporaryDirectory() as scratch:
        data = shutil.copytree(prepared, Path(scratch, "data"), symlinks=True, ignore=shutil.ignore_patterns("run"))
        client = Client(port := free_port(), tablegate(data, "token", "create", ADMIN, "--scopes", "read,write,create"))
        with running([sys.executable, "-m", module, *serve_command(data, port)[3:]]) as server:
            timings = time_calls(client, signed_in(client, data), size)
            timings["`serve`'s peak memory, MiB"] = float(memory_mib(server.pid, "VmHWM"))
            return timings | time_commands(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="Keep the two data folders here, and use them again if they exist.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        usual, tenfold = (measure(folder / f"size-{size}", size) for size in (1, 10))
        distant = measure(folder / "size-1", 1, "benchmarks.distant_serve")
    print_heading("Milliseconds", "Usual", "Ten times", "Ratio", "Usual, 5 ms away")
    for name, small in usual.items():
        large = tenfold[name]
        ratio = large / small if isinstance(small, float) and isinstance(large, float) else ""
        print_row(name, small, large, ratio, distant[name])


if __name__ == "__main__":
    main()
