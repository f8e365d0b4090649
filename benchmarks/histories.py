"""The four laws of history, on many more random histories than the tests try.

python -m benchmarks.histories [--first 0] [--count 5000]
"""

import argparse
import traceback
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tablegate.access.members import add_member
from tablegate.tables.undo import rewinding
from tablegate.tables.upkeep.installing import ROWS, create_layout
from tablegate_local.folder import DataFolder
from tests.support.site import ADMIN, JANE, OMAR
from tests.tables.histories import check


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=5000)
    options, finds, usual = parser.parse_args(), [], rewinding.STEP_ROWS
    with TemporaryDirectory() as folder:
        deployment = DataFolder(Path(folder)).deployment()
        for email, role in ((ADMIN, "admin"), (JANE, "member"), (OMAR, "member")):
            add_member(deployment.state, email, "admin" if role == "admin" else "member")
        with closing(deployment.engine) as engine:
            create_layout(engine)
            for seed in range(options.first, options.first + options.count):
                # One history in ten takes everything back in steps of three rows.
                rewinding.STEP_ROWS = usual if seed % 10 else 3
                try:
                    check(deployment, seed, 7)
                except Exception:
                    finds.append(seed)
                    print(traceback.format_exc(), flush=True)
                engine.write(f"TRUNCATE TABLE {ROWS}")
    print(f"{options.count:,} histories, with finds at the seeds {finds}")
    raise SystemExit(bool(finds))


if __name__ == "__main__":
    main()
