"""run_query beside mcp-clickhouse on model-written queries, and a join of typed tables beside one written by hand.

python -m benchmarks.full_sql [--only peer,join,planner]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.measuring import (
    ADMIN,
    Client,
    Refused,
    interleaved,
    milliseconds,
    p95,
    print_heading,
    print_row,
    tablegate,
)
from benchmarks.peer import Bench
from tablegate.errors import Refusal
from tablegate.sql.fields import Field, Source
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.storage import sources
from tablegate.tables.storage.unfiltered import ROWS, present
from tablegate.tables.upkeep.installing import create_layout
from tests.sql import sample_table, shop
from tests.sql.costly import LARGEST

_LOAD = """import sys, chdb; from tests.sql import shop
with chdb.connect(sys.argv[1]) as engine: [engine.query(each) for each in shop.statements()]"""


def add_shop(data: Path) -> None:
    # In a process of its own, since one process can open only one folder.
    subprocess.run([sys.executable, "-c", _LOAD, data / "clickhouse"], check=True)
    tablegate(data, "dataset", "add", "--database", "default", "--all-columns")


def compare_with_peer() -> None:
    print_heading("Engine", "Quotas", "Queries", "Peer, ms", "Tablegate, ms", "p50 ratio", "p95 ratio")
    written = [sql for path in sorted(shop.FOLDER.glob("written_*.sql")) for sql in shop.queries(path)][::2]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        bench = Bench(Path(folder), exits, add_shop)
        for quotas, engine in product(("None", "On every source"), ("chdb", "HTTP")):
            for name in shop.tables() if quotas != "None" else ():
                tablegate(Path(folder) / "ours", "quota", "set", ADMIN, f"{name}_daily", 10**9)
            with bench.ours(engine) as ours, bench.theirs(engine) as theirs:
                own, peer = Client(ours.port, ours.token), Client(theirs.port, theirs.token)
                usable = []
                for sql in written:
                    with suppress(Refused):
                        is_whole = not own.call("run_query", sql=sql, limit=500)["has_more"]
                        usable += [sql] * (is_whole and '"error"' not in peer.text(str(theirs.tool), query=sql)[:40])
                actions: dict[str, Callable[[int], object]] = {
                    "peer": lambda n: peer.text(str(theirs.tool), query=usable[n % len(usable)]),  # noqa: B023
                    "ours": lambda n: own.text("run_query", sql=usable[n % len(usable)], limit=500),  # noqa: B023
                }
                times = interleaved(actions, len(usable), warm_up=0)
                slow, fast = median(times["peer"]), median(times["ours"])
                print_row(engine, quotas, len(usable), slow, fast, fast / slow, p95(times["ours"]) / p95(times["peer"]))


def compare_join(engine: Engine) -> None:
    create_layout(engine)
    tables = {name: replace(sample_table.TABLE, id=name) for name in ("deals", "firms")}
    for name in tables:
        texts = "map(2, concat('Name ', toString(number)), 3, ['Open', 'Won'][1 + number % 2])"
        cells = f"{texts}, map(11, 1 + cityHash64(number) % 100000), map(4, number / 4) FROM numbers(100000)"
        engine.write(f"INSERT INTO {ROWS} (table_id, id, texts, numbers, amounts) SELECT '{name}', number + 1, {cells}")
    fields = [*sample_table.FIELDS, Field("firm", "firm", "toInt64(arrayElementOrNull(numbers, 11))", "integer")]
    named = {name: Source(name, fields, sources.rows(table), is_table=True) for name, table in tables.items()}
    sql = "SELECT f.stage, count(), sum(d.cost) FROM deals d JOIN firms f ON d.firm = f.id GROUP BY 1 ORDER BY 1"
    deals = (
        f"SELECT toUInt64(numbers[11]) AS firm, amounts[4] AS cost FROM {present(tables['deals'])} WHERE NOT archived"
    )
    firms = f"SELECT id, texts[3] AS stage FROM {present(tables['firms'])} WHERE NOT archived"
    by_hand = f"SELECT stage, count(), sum(cost) FROM ({deals}) d JOIN ({firms}) f ON firm = f.id GROUP BY 1 ORDER BY 1"
    actions: dict[str, Callable[[int], object]] = {
        "by hand": lambda _: engine.read(by_hand).rows,
        "guarded": lambda _: engine.read(shop.guarded(sql, named, whole_in=0).sql(101, 0)).rows,
    }
    assert actions["by hand"](0) == actions["guarded"](0)
    times = {name: median(each) for name, each in interleaved(actions, 60, warm_up=5).items()}
    print_heading("Two tables of 100,000 rows", "By hand, ms", "Guarded, ms", "Ratio")
    print_row("Join and group", times["by hand"], times["guarded"], times["guarded"] / times["by hand"])


def time_planner(engine: Engine) -> None:
    """Each costly shape at the largest size that the guard accepts."""
    create_layout(engine)
    named = shop.load(engine) | {"deals": Source("deals", sample_table.FIELDS, sources.rows(sample_table.TABLE), True)}

    def is_accepted(sql: str) -> bool:
        try:
            return bool(shop.guarded(sql, named, whole_in=0))
        except Refusal:
            return False

    def plan(sql: str) -> None:
        with suppress(EngineError):
            engine.read(f"EXPLAIN PIPELINE {sql}")

    print_heading("Shape", "Size", "Guard, ms", "Refusal of twice that, ms", "Planner, ms")
    for name, make in LARGEST.items():
        size = 1
        for step in (2**power for power in range(12, -1, -1)):
            size += step * is_accepted(make(size + step))
        guard, refusal = (milliseconds(partial(is_accepted, make(each))) for each in (size, 2 * size + 1))
        print_row(
            name, size, guard, refusal, milliseconds(partial(plan, shop.guarded(make(size), named, 0).sql(101, 0)))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="peer,join,planner")
    only = parser.parse_args().only
    if "peer" in only:
        compare_with_peer()
    with tempfile.TemporaryDirectory() as folder, closing(Engine.embedded(Path(folder))) as engine:
        if "join" in only:
            compare_join(engine)
        if "planner" in only:
            time_planner(engine)


if __name__ == "__main__":
    main()
