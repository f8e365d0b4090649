"""Import, export, audit, erase, backup and restore, through the page and the command line.

Run it with `python -m benchmarks.operations`. Each time stands beside the plainest way to touch the same bytes.
"""

import csv
import io
import json
import re
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, Assistant
from tests.support.tables import DEAL_COLUMNS, Sheet
from tests.web.person import Person


def timed(action):
    started = time.perf_counter()
    return action(), time.perf_counter() - started


def report(what, seconds, floor=None, more=""):
    ratio = f"{seconds / floor[1]:6.1f} times {floor[0]}" if floor else ""
    print(f"{what:<34}{seconds:7.2f} s {ratio} {more}")


def command(data, *arguments):
    result, seconds = timed(lambda: tablegate(data, *arguments))
    assert result.returncode == 0, result.stderr
    return seconds


def parsing(content):
    return "csv.reader", timed(lambda: list(csv.reader(io.StringIO(content.decode()))))[1]


def resident_mib(process, field):
    """Linux only."""
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


def pages(data, rows):
    lines = (f"Deal {n},Won,{n}.25,{n % 997},2025-{n % 12 + 1:02}-{n % 28 + 1:02},\n" for n in range(rows))
    content = ("Name,Stage,Value,Seats,Due,Tags\n" + "".join(lines)).encode()
    with serving(data) as served, Assistant(f"{served.url}/mcp", served.token) as assistant:
        sheet, person = Sheet.create(assistant, DEAL_COLUMNS), Person(served)
        person.sign_in(tablegate(data, "login-link", ADMIN).stdout.strip())
        form = person.open(f"/tables/{sheet.id}/import")
        preview, seconds = timed(lambda: form.press("Preview", {"A file of up to 50 MB": ("deals.csv", content)}))
        report(f"preview {rows:,} rows", seconds, parsing(content), "")
        page, seconds = timed(lambda: preview.press("Import"))
        assert f"Imported {rows:,} rows" in page.text, page.text
        report(f"import {rows:,} rows", seconds, parsing(content), f"({len(content) / 2**20:.1f} MiB)")
        sheet.update("WHERE true", {"Tags": ["Urgent", "Big, slow"], "Deal Owner": ADMIN})
    # A new process, so that its peak memory is the export's own.
    with serving(data) as served:
        person = Person(served)
        person.sign_in(tablegate(data, "login-link", ADMIN).stdout.strip())
        person.open(f"/tables/{sheet.id}")
        before = resident_mib(served.process, "VmHWM")
        answer, seconds = timed(lambda: person.http.get(f"/tables/{sheet.id}/export"))
        assert answer.content.count(b"\n") == rows + 1
        grown = resident_mib(served.process, "VmHWM") - before
        more = f"({len(answer.content) / 2**20:.1f} MiB, peak memory +{grown} MiB)"
        report(f"export {rows:,} rows", seconds, parsing(answer.content), more)
    return sheet.id


def folder(data, table_id, rows):
    archive = data.with_suffix(".tar.gz")
    tar = "tar", timed(partial(subprocess.run, ["tar", "czf", f"{data}.plain", "-C", data, "."], check=True))[1]
    report(f"backup {rows:,} rows", command(data, "backup", archive), tar)
    report(f"restore {rows:,} rows", command(data.with_suffix(".new"), "restore", archive))
    report(f"erase 1 of {rows:,} rows", command(data, "erase", table_id, 5, "--yes"))
    many = range(6, min(rows, 1005) + 1)
    report(f"erase {len(many):,} of {rows:,} rows", command(data, "erase", table_id, *many, "--yes"))


def audit(data, count):
    path = data / "logs" / "calls.jsonl"
    line = json.loads(path.read_text().splitlines()[-1]) | {"tool": "query", "columns": ["name", "city", "country"]}
    line |= {"timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"), "wrote": False}
    members = [ADMIN, *(f"member{n}@example.com" for n in range(19))]
    with path.open("w") as file:
        file.writelines(json.dumps(line | {"member": members[n % 20], "rows": n % 50}) + "\n" for n in range(count))
    with path.open("rb") as file:
        floor = "json.loads", timed(lambda: all(map(json.loads, file)))[1]
    report(f"audit {count:,} lines", command(data, "audit", "--since", "7d"), floor)
    report(f"audit {count:,} lines, one member", command(data, "audit", "--since", "7d", "--member", ADMIN), floor)


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or ("100", "100000")):
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch, "data")
            folder(data, pages(data, rows), rows)
            audit(data, rows * 10)
