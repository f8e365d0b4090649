"""How many model-written queries get the bare engine's rows through the guard, and why the others don't.

uv run python -m benchmarks.agreement [FILE.sql ...]
"""

import re
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import Error as DriverError
from pydantic_core import from_json

from tablegate.errors import Refusal
from tablegate.sql.fields import Source
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tests.sql import shop

PRINTING = {"output_format_json_quote_denormals": 1, "output_format_json_quote_decimals": 1, "max_threads": 1}
# What the corrections leave in the printed SQL.
_CORRECTED = {
    "a quotient of decimals": r"toFloat64\(|toDecimal256\(",
    "min, max or avg of no rows": r"(min|max|avg|any|quantile\w*|argM..)OrNull",
    "a correlated count of no rows": r"ifNull\(\(SELECT ",
    "lag or lead past the edge": r"(lag|lead)\(toNullable",
    "an outer join's NULLs": r"(LEFT|RIGHT|FULL) (\w+ )?JOIN",
    "a cut between characters": r"(left|right|substring)UTF8\(",
    "NULL as the key of a total": r"group_by_use_nulls",
}
# Those that show only in what was written.
_REREAD = {
    "INTERSECT or EXCEPT without duplicates": r"(?i)\b(INTERSECT|EXCEPT)[\s(]+SELECT",
    "IS NULL on the column that an alias hides": r"(?is)assumeNotNull\((\w+)\) AS \1\b.*\b\1 IS ",
}


def outcome(sql: str, engine: Engine, bare: Client, sources: dict[str, Source]) -> tuple[str, str]:
    try:
        theirs = from_json(bare.raw_query(sql, fmt="JSONCompact"))["data"]
    except (DriverError, ValueError):
        return "the engine refuses it, or it has its own FORMAT", ""
    try:
        printed = shop.guarded(sql, sources).sql(10**9, 0)
        ours = engine.read(f"{printed} SETTINGS max_threads = 1").rows
    except Refusal as refusal:
        return "REFUSED", refusal.message
    except EngineError as error:
        return "FAILED", error.text[:300]
    if shop.same_rows(ours, theirs):
        return "same rows", ""
    cells = (pair for rows in zip(ours, theirs, strict=False) for pair in zip(*rows, strict=False))
    differing = [(one, other) for one, other in cells if not shop.same_rows([[one]], [[other]])]
    detail = f"{len(ours)} rows against {len(theirs)}, and cells such as {differing[:3]}"
    # A candidate only: read the difference to be sure.
    corrections = [name for name, pattern in _CORRECTED.items() if re.search(pattern, printed)]
    corrections += [name for name, pattern in _REREAD.items() if re.search(pattern, sql)]
    return (f"differs, with {' and '.join(corrections)}" if corrections else "DIFFERS"), detail


def main(files: list[Path]) -> None:
    with TemporaryDirectory() as folder, closing(Engine.embedded(Path(folder))) as engine:
        sources = shop.load(engine)
        with engine.operator(**PRINTING) as bare:
            bare.command(f"USE {shop.DATABASE}")
            for file in files:
                counts: Counter[str] = Counter()
                for number, sql in enumerate(shop.queries(file), 1):
                    kind, detail = outcome(sql, engine, bare, sources)
                    counts[kind] += 1
                    if detail:
                        print(f"{file.name} {number}: {kind}: {detail[:400]}")
                print(f"{file.name}: {dict(counts.most_common())}")


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]] or sorted(shop.FOLDER.glob("written_*.sql")))
