"""The table verbs through MCP, against the engine's own time for the same work.

    python -m benchmarks.tables [--rows 100000]

The engine's side is a statement written by hand for the same storage, with no checks around it, in the server's own
process on a table with the same rows.
"""

import argparse
import random
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import ADMIN, Client, interleaved, print_heading, print_row
from tablegate.tables.storage.layout import id_among
from tablegate.tables.upkeep.installing import ROWS, create_layout
from tablegate_local.folder import DataFolder
from tests.support.site import Site

STAGES = ["Lead", "Open", "Won", "Lost"]


def deal_columns(companies: str) -> list[dict[str, Any]]:
    return [
        {"name": "Name", "type": "text"},
        {"name": "Stage", "type": "status", "options": STAGES},
        {"name": "Seats", "type": "number"},
        {"name": "Value", "type": "currency"},
        {"name": "Due", "type": "date"},
        {"name": "Paid", "type": "checkbox"},
        {"name": "Contact", "type": "email"},
        {"name": "Tags", "type": "multi_select", "options": ["Urgent", "Renewal"]},
        {"name": "Owner", "type": "person"},
        {"name": "Company", "type": "relation", "table_session": companies},
    ]


def deal(chance: random.Random) -> dict[str, Any]:
    n = chance.randrange(10**6)
    return {
        "Name": f"Deal {n}",
        "Stage": STAGES[n % 4],
        "Seats": n % 1000,
        "Value": f"{n // 100}.{n % 100:02}",
        "Due": f"2026-{n % 12 + 1:02}-{n % 28 + 1:02}",
        "Paid": n % 3 == 0,
        "Contact": f"buyer{n}@example.com",
        "Tags": ["Urgent", "Renewal"][: n % 3],
        "Owner": ADMIN,
        "Company": n % 1000 + 1,
    }


def make_deals(client: Client, rows: int, seed: int = 0) -> str:
    """A table of ten columns, of ten types, that links to a thousand companies."""
    space = client.run("db.create_database", name="Benchmark")["space_id"]

    def create(name: str, columns: list[dict[str, Any]]) -> str:
        return str(client.run("db.create_table", space_id=space, name=name, columns=columns)["table_session"])

    companies = create("Companies", [{"name": "Name", "type": "text"}])
    client.run("db.insert", table_session=companies, records=[{"Name": f"Company {n}"} for n in range(1000)])
    table, chance = create("Deals", deal_columns(companies)), random.Random(seed)
    for start in range(0, rows, 1000):
        client.run("db.insert", table_session=table, records=[deal(chance) for _ in range(min(1000, rows - start))])
    return table


def compare(name: str, base: Callable[[int], object], measured: Callable[[int], object], rounds: int) -> None:
    times = interleaved({"base": base, "measured": measured}, rounds)
    base_ms, measured_ms = median(times["base"]), median(times["measured"])
    print_row(name, base_ms, measured_ms, measured_ms / base_ms)


def run(site: Site, rows: int) -> None:
    client, engine = Client(int(site.url.rpartition(":")[2]), site.token(ADMIN)), site.deployment.engine
    table, twin = make_deals(client, rows), make_deals(client, rows)
    companies = client.call("nirvai_describe", ref=twin)["columns"][-1]["table_session"]
    engine.write(f"OPTIMIZE TABLE {ROWS} FINAL")
    print_heading(f"{rows:,} rows", "Baseline, ms", "Through MCP, ms", "Ratio")

    def engine_select(n: int) -> object:
        where = f"NOT archived AND texts[3] = 'Open' AND numbers[4] > {n}"
        found = engine.read(
            f"SELECT id, texts, numbers, amounts FROM {present(twin)} WHERE {where}"
            " ORDER BY amounts[5] DESC, id LIMIT 51"
        )
        linked = id_among(row[2]["11"] for row in found.rows)
        return engine.read(f"SELECT id, texts[2] FROM {present(companies)} AND {linked}")

    def select(n: int) -> object:
        return client.run(
            "db.select", table_session=table, condition=f"WHERE stage = 'Open' AND seats > {n} ORDER BY value DESC"
        )

    def engine_update(n: int) -> None:
        past = "at != 0"
        engine.write(
            f"""INSERT INTO {ROWS} (table_id, revision, id, version, edits, created_at, updated_at, texts, numbers,
                                    amounts, old_numbers, changed)
                SELECT table_id, at, id, {10**6 + n}, edits + 1, created_at, now64(), if({past}, map(), texts),
                    mapUpdate(if({past}, map(), numbers), map(toUInt32(4), {n}.0)), if({past}, map(), amounts),
                    if({past}, map(toUInt32(4), numbers[4]), map()), if({past}, [4], [])
                FROM (SELECT * FROM {present(twin)} WHERE NOT archived AND id <= 100000)
                ARRAY JOIN [0, {10**6 + n}] AS at"""
        )

    def update(n: int) -> object:
        return client.run("db.update", table_session=table, condition="WHERE id <= 100000", values={"Seats": n})

    batch = [deal(random.Random(n)) for n in range(1000)]
    compare("Filter and sort, against the engine", engine_select, select, 40)
    compare("Update 100,000, against the engine", engine_update, update, 7)
    compare(
        "Insert 1,000, against inserting one",
        lambda n: client.run("db.insert", table_session=table, records=batch[n : n + 1]),
        lambda n: client.run("db.insert", table_session=table, records=batch),
        20,
    )
    retype = {"table_session": table, "changes": [{"op": "retype", "column": "Seats", "to": {"type": "text"}}]}
    plan = client.run("db.edit", **retype)["plan_id"]
    print_heading(f"{rows:,} rows", "Python's peak memory, MiB")
    for name, action in {
        "Filter and sort": lambda: select(0),
        "Update 100,000": lambda: update(0),
        "Retype a column": lambda: client.run("db.edit", **retype, dry_run=False, acknowledge=plan),
    }.items():
        tracemalloc.start()
        action()
        print_row(name, tracemalloc.get_traced_memory()[1] / 2**20)
        tracemalloc.stop()


def present(table_id: str) -> str:
    return f"{ROWS} FINAL PREWHERE table_id = '{table_id}' AND sheet = 0 AND revision = 0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        site = Site(DataFolder(Path(folder)).deployment())
        try:
            create_layout(site.deployment.engine)
            run(site, rows)
        finally:
            site.close()
            site.deployment.engine.close()


if __name__ == "__main__":
    main()
