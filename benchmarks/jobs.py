"""Computed updates against a constant one, and rows from a query against an import of the same rows.

    python -m benchmarks.jobs [--rows 100000]

The function runs in a process of its own, as on Lambda, with the engine behind an HTTP front in this one.
"""

import argparse
import csv
import io
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import ADMIN, Client, interleaved, memory_mib, milliseconds, print_heading, print_row
from benchmarks.tables import make_deals
from tablegate.deployment import Once
from tablegate.queries.copying import MOST_COPIED_BYTES, MOST_COPIED_CELLS, MOST_COPIED_ROWS
from tablegate.stores.clickhouse import Engine
from tablegate.tables.exchange.importing import import_rows
from tablegate.tables.exchange.mapping import Choices
from tablegate.tables.exchange.uploads import Upload
from tablegate.tables.upkeep.installing import create_layout
from tablegate_local.folder import DataFolder
from tests.support.clickhouse_front import ClickHouseFront
from tests.support.site import Site
from tests.support.tables import Direct, Sheet

# For each: its column, two constants, and its formula for a round's number.
UPDATES: dict[str, tuple[str, list[object], Callable[[int], object]]] = {
    "`round(value * 1.1, 2)`": ("Value", [1, 2], lambda n: {"$expr": "round(value * 1.1 + id, 2)"}),
    "`round(seats * 1.1, 2)`": ("Seats", [1, 2], lambda n: {"$expr": "round(seats * 1.1 + id, 2)"}),
    "`concat(name, id)`": ("Name", ["A deal", "An offer"], lambda n: {"$expr": "concat(name, toString(id))"}),
    "Through a link": ("Name", ["A deal", "An offer"], lambda n: {"$expr": "company.name"}),
    "`$add`": ("Tags", [["Urgent"], []], lambda n: {"$add": ["Renewal"]}),
    "An option, by `if`": ("Stage", ["Lead", "Open"], lambda n: {"$expr": "if(paid, 'Won', 'Lost')"}),
    "100,000 different emails": ("Contact", ["a@a.org", "b@b.org"], lambda n: {"$expr": "toString(id) || '@a.org'"}),
}
COPIED = ["Name", "Stage", "Seats", "Value", "Due", "Contact"]


def updates(sheet: Sheet) -> None:
    print_heading("An update of every row", "Constant, ms", "Computed, ms", "Ratio")
    for name, (column, constants, formula) in UPDATES.items():
        rounds = [
            [milliseconds(partial(sheet.update, "true", {column: each})) for each in (constants[n % 2], formula(n))]
            for n in range(4)
        ]
        constant, computed = map(median, zip(*rounds[1:], strict=True))
        print_row(name, constant, computed, computed / constant)


def inserts(sheet: Sheet) -> None:
    described = (cell.describe() for cell in sheet.table().schema.cells if cell.column.name in COPIED)
    target = Sheet.create(
        sheet.runner, [{key: each.get(key) for key in ("name", "type", "options")} for each in described]
    )
    file, last = io.StringIO(), 0
    csv.writer(file).writerow(COPIED)
    while rows := sheet.rows(f"id > {last} LIMIT 500", *COPIED):
        csv.writer(file).writerows(row.values() for row in rows)
        last += len(rows)
    content, call = file.getvalue().encode(), sheet.runner.call
    actions: dict[str, Callable[[int], object]] = {
        "An import": lambda n: import_rows(call(), target.id, Upload("a.csv", content + b"\n" * n), Choices()),
        "A query": lambda n: target.run("insert", sql=f"SELECT {', '.join(COPIED)} FROM {sheet.id}"),
    }
    _print(f"{last:,} rows of {len(COPIED)} columns", interleaved(actions, 3))


def largest_upsert(sheet: Sheet) -> None:
    """At the limits of both cells and bytes. The second time, every row matches."""
    count, width = MOST_COPIED_CELLS // MOST_COPIED_ROWS, MOST_COPIED_BYTES // MOST_COPIED_CELLS - 4
    wide = Sheet.create(sheet.runner, [{"name": f"c{n}", "type": "text"} for n in range(count)])
    for filler in "ab":
        texts = ", ".join(f"leftPad(toString(id), {width}, '{filler if n else 0}') AS c{n}" for n in range(count))
        wide.run("insert", sql=f"SELECT {texts} FROM {sheet.id}", upsert_on=["c0"])


def function(job: Callable[[Sheet], None], folder: Path, url: str, deals: str) -> None:
    engine = Once(lambda: Engine.over_http(lambda: url, lambda: url))
    job(Sheet(Direct(replace(DataFolder(folder).deployment(), open_engine=engine), ADMIN), deals))
    print(f"\nThe function's peak memory in {job.__name__}: {memory_mib(os.getpid(), 'VmHWM')} MiB", flush=True)


def _print(heading: str, times: dict[str, list[float]]) -> None:
    print_heading(heading, "ms", "Ratio")
    for name, each in times.items():
        print_row(name, median(each), median(each) / median(next(iter(times.values()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site = Site(DataFolder(folder).deployment())
        create_layout(site.deployment.engine)
        deals = make_deals(Client(int(site.url.rpartition(":")[2]), site.token(ADMIN)), rows)
        site.close()
        site.deployment.engine.close()
        with ClickHouseFront(folder / "clickhouse") as front:
            for job in (inserts, largest_upsert, updates):
                process = multiprocessing.get_context("spawn").Process(
                    target=function, args=(job, folder, front.url, deals)
                )
                process.start()
                process.join()


if __name__ == "__main__":
    main()
