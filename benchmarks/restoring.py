"""Taking writes back: a restore against one update of the same rows, and an undo that is too large for one block.

python -m benchmarks.restoring [--rows 100000] [--writes 1000]
"""

import argparse
import os
import random
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.measuring import ADMIN, Client, memory_mib, milliseconds, print_heading, print_row
from benchmarks.tables import make_deals
from tablegate.tables.undo import restoring
from tablegate.tables.upkeep.installing import create_layout
from tablegate_local.folder import DataFolder
from tests.support.site import Refused, Site
from tests.support.tables import Direct, Sheet


def restore(site: Site, rows: int, writes: int) -> None:
    client, owner = Client(int(site.url.rpartition(":")[2]), site.token(ADMIN)), Direct(site.deployment, ADMIN)
    sheet, chance = Sheet(owner, make_deals(client, rows)), random.Random(0)
    first = sheet.update("true", {"Seats": -1})
    for number in range(writes - 1):
        sheet.update(f"id = {chance.randrange(rows) + 1}", {"Name": f"Renamed {number}"})
    seen = []
    actions: dict[str, Callable[[], object]] = {
        "One update of every row": lambda: sheet.update("true", {"Seats": -2}),
        "The preview": lambda: seen.append(owner.preview(first).seen),
        "The restore": lambda: restoring.restore(owner.call(), first["activity_id"], seen[-1]),
    }
    rounds = [{name: milliseconds(action) for name, action in actions.items()} for _ in range(5)]
    times = {name: [each[name] for each in rounds] for name in actions}
    print_heading(f"{rows:,} rows, after {writes:,} writes", "ms", "Ratio")
    for name, each in times.items():
        print_row(name, median(each), median(each) / median(times["One update of every row"]))


def undo_in_steps(site: Site, rows: int) -> None:
    """The rows have grown since the write, so that one block can no longer hold them."""
    owner = Direct(site.deployment, ADMIN)
    sheet = Sheet.create(owner, [{"name": name, "type": "text"} for name in ("Name", "Notes")])
    for _ in range(rows // 1000):
        sheet.insert(*[{"Name": "Right"}] * 1000)
    write, calls = sheet.update("true", {"Name": "Wrong"}), 1
    for start in range(0, rows, 5000):
        sheet.update(f"id > {start} AND id <= {start + 5000}", {"Notes": os.urandom(6000).hex()})
    Path("/proc/self/clear_refs").write_text("5")
    before = memory_mib(os.getpid())

    def undo() -> None:
        nonlocal calls
        try:
            owner.undo(write)
        except Refused as refused:
            assert refused.code == "UNFINISHED", refused.error
            calls += 1
            undo()

    took = milliseconds(undo)
    assert sheet.values("count()", "name = 'Right'") == [rows]
    print_heading("An undo of rows of 12 KB", "Seconds", "Calls", "More memory at the peak, MiB")
    print_row(f"{rows:,}", took / 1000, calls, memory_mib(os.getpid(), "VmHWM") - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--writes", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        deployment = DataFolder(Path(folder)).deployment()
        with closing(deployment.engine), closing(Site(deployment)) as site:
            create_layout(deployment.engine)
            restore(site, options.rows, options.writes)
            for rows in (options.rows // 4, options.rows):
                undo_in_steps(site, rows)


if __name__ == "__main__":
    main()
