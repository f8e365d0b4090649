"""Random and damaged input for the SQL guard and the cell parsers. Anything but a coded refusal is a find.

python -m benchmarks.fuzz [--seconds 600] [--seed 0]
"""

import argparse
import random
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic_core import to_json

from tablegate.cells.base import BadCell, CellType, Workspace
from tablegate.cells.column import Column
from tablegate.cells.types import CELL_TYPES, cell_type
from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.errors import Refusal
from tablegate.queries.tools import guard_own_view
from tablegate.sql.statement import dataset_source
from tablegate.sql.table import parse_filter
from tablegate.tables.rows.markdown import media_in
from tests.sql.random_sql import RandomSql
from tests.sql.sample_table import FIELDS, guard_select
from tests.sql.test_properties import TABLE_COLUMNS

SLOW_SECONDS = 0.5
PIECES = [
    *"0159-+.,eE:/@#() \n\t\"'\\%_x\x00\ud800²٣ßİ\u0301🚀[]!<>",
    *["2025-02-28", "1e308", "9007199254740993", "0.0001", "https://", "a@example.com", "Open", "true", "nan", "#fff"],
]
TAGS = ["$select", "$multi_select", "$person", "$relation", "$file", "$agent", "record_id", "table_session", "label"]


def any_text(chance: random.Random) -> str:
    text = "".join(chance.choices(PIECES, k=chance.choice([1, 1, 2, 3, 8])))
    return text * chance.choice([1] * 60 + [40, 5000])


def any_value(chance: random.Random, depth: int = 0) -> Any:
    makers: list[Callable[[], Any]] = [
        *[lambda: any_text(chance)] * 4,
        lambda: chance.choice([None, True, 0, -0.0, 5e-324, 1.7e308, float("inf"), float("nan"), 10**400, -(2**53)]),
        lambda: round(chance.uniform(-1, 1) * 10 ** chance.randrange(22), chance.randrange(6)),
        lambda: chance.randrange(10 ** chance.randrange(1, 22)),
        lambda: [any_value(chance, depth + 1) for _ in range(chance.randrange(3))],
        lambda: {chance.choice(TAGS): any_value(chance, depth + 1) for _ in range(chance.randrange(3))},
    ]
    return chance.choice(makers if depth < 3 else makers[:-2])()


def try_cell(cell: CellType, value: Any) -> None:
    try:
        to_json(cell.store(value))
        if isinstance(value, str):
            to_json(cell.store(cell.from_text(value)))
    except BadCell as bad:
        to_json(bad.message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, shipments = random.Random(options.seed), load_config(DEFAULT_CONFIG).datasets["bol_shipments"]
    datasets, tables = RandomSql(options.seed), RandomSql(options.seed, TABLE_COLUMNS)
    workspace = Workspace(lambda: {"a@example.com": True}, ["Open"])
    cells = [cell_type(Column(2, 2, "A", kind, ["Open", "a, b"], "tbl"), workspace) for kind in CELL_TYPES]
    tries: Counter[str] = Counter()
    finds: dict[str, str] = {}
    end = time.monotonic() + options.seconds
    while time.monotonic() < end:
        items, tail = tables.parts()
        cases: list[partial[Any]] = [
            partial(
                guard_own_view,
                datasets.damaged(datasets.query()),
                dataset_source("bol_shipments", shipments),
                shipments,
            ),
            partial(guard_select, tables.damaged(tail), [*items, any_text(chance)][: chance.randrange(1, 9)], FIELDS),
            partial(parse_filter, f"WHERE {tables.condition(2)} {chance.choice(['', any_text(chance)])}", FIELDS),
            partial(media_in, any_text(chance)[:4000]),
            *(partial(try_cell, cell, any_value(chance)) for cell in cells),
        ]
        for case in cases:
            tries[case.func.__name__] += 1
            started = time.process_time()
            try:
                with suppress(Refusal):
                    case()
            except Exception:
                finds.setdefault(traceback.format_exc(-1)[:300], ascii(case.args[:2])[:300])
            if time.process_time() - started > SLOW_SECONDS:
                finds.setdefault(
                    f"slow: {case.func.__name__} {type(case.args[0]).__name__}", ascii(case.args[:2])[:300]
                )
    print(", ".join(f"{count:,} of {name}" for name, count in tries.items()), f"and {len(finds)} finds")
    for fault, example in finds.items():
        print(f"\n{fault}\n{example}")
    raise SystemExit(bool(finds))


if __name__ == "__main__":
    main()
