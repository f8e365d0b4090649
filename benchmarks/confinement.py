"""Random full SQL on two workspaces that differ only in what is hidden. Any difference or slow query is a find.

python -m benchmarks.confinement [--seconds 600] [--seed 0]
"""

import argparse
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tablegate.stores.clickhouse import Engine
from tablegate.tables.upkeep.installing import create_layout
from tests.sql import sample_table, shop
from tests.sql.twins import RandomFullSql, Twins

SLOW_SECONDS = 1


def find_in(twins: Twins, sql: str, outcomes: Counter[str]) -> str | None:
    started = time.monotonic()
    try:
        one, other = twins.answers(sql)
    except Exception:
        return traceback.format_exc(-1)
    outcomes[one[0]] += 1
    if one != other or "HIDDEN" in repr(one):
        return f"{one!r:.200}\n{other!r:.200}"
    seconds = (time.monotonic() - started) / 2
    return f"took {seconds:.1f} s: {one[0]}" if seconds > SLOW_SECONDS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    with TemporaryDirectory() as folder, closing(Engine.embedded(Path(folder))) as engine:
        create_layout(engine)
        sample_table.fill(engine)
        twins, maker = Twins(engine, shop.load(engine)), RandomFullSql(options.seed)
        end = time.monotonic() + options.seconds
        while time.monotonic() < end:
            if find := find_in(twins, sql := maker.query(), outcomes):
                outcomes["finds"] += 1
                print(f"{sql[:600]}\n{find}\n", flush=True)
    print(dict(outcomes))
    raise SystemExit(bool(outcomes["finds"]))


if __name__ == "__main__":
    main()
