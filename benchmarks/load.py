"""Time `tablegate dataset add` on a large CSV against the engine's own load, then query the dataset over MCP.

    python benchmarks/load.py [--rows 1000000] [--runs 4] [--json]

Each load is a new process on a new folder, and the best run counts. The engine infers the file's types from its first
rows and reads it from disk, which is the least that a load can do.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

TABLEGATE = [sys.executable, "-m", "tablegate_local"]
ENGINE = [sys.executable, "-c", "import chdb, sys; chdb.connect(sys.argv[1]).query(sys.argv[2])"]
ORDERS = """
    SELECT
        number + 1 AS id,
        concat('Customer ', hex(cityHash64(number % 90000))) AS customer,
        leftPad(toString(cityHash64(number, 1) % 99999), 5, '0') AS zip,
        ['München', 'Lyon', 'São Paulo', 'Leeds', NULL][1 + number % 5] AS city,
        toDate('2022-01-01') + toUInt16(cityHash64(number, 2) % 1000) AS ordered_on,
        toDecimal64(cityHash64(number, 3) % 500000, 2) / 100 AS total,
        1 + cityHash64(number, 4) % 40 AS quantity,
        toBool(number % 3) AS paid,
        concat('Deliver to gate ', toString(number % 70), ', then call') AS note
    FROM numbers({rows})
    INTO OUTFILE '{path}'
    SETTINGS output_format_decimal_trailing_zeros = 1, format_csv_null_representation = ''
    FORMAT {form}
"""


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(process.communicate()[1])
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def count_over_mcp(data: Path) -> tuple[int, float]:
    """The dataset's rows as an assistant counts them, and the seconds from starting `serve` to that answer."""
    start = time.perf_counter()
    command = [*TABLEGATE, "serve", "--port", "0", "--data", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = {}
            for line in server.stdout or ():
                label, _, value = line.partition(": ")
                printed[label] = value.strip()
                if line.startswith("Tablegate is ready"):
                    break
            call = {"name": "orders_query", "arguments": {"sql": "SELECT count(*) FROM orders"}}
            request = urllib.request.Request(
                printed["MCP URL"],
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode(),
                {
                    "Authorization": f"Bearer {printed['Token']}",
                    "Content-Type": "application/json",
                    "Accept": "application/json, text/event-stream",
                },
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return json.load(answer)["result"]["structuredContent"]["rows"][0][0], time.perf_counter() - start
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--json", action="store_true", help="JSON Lines in place of CSV")
    options = parser.parse_args()
    form, suffix = ("JSONEachRow", "jsonl") if options.json else ("CSVWithNames", "csv")
    os.environ.pop("TABLEGATE_CLICKHOUSE_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch), Path(scratch, f"orders.{suffix}")
        # An installed Tablegate has its bytecode cached, so both sides get a cache, which the first run fills.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        measure([*ENGINE, str(folder / "maker"), ORDERS.format(rows=options.rows, path=path, form=form)])
        load = f"CREATE TABLE orders ENGINE = MergeTree ORDER BY () AS SELECT * FROM file('{path}', {form})"
        add = [*TABLEGATE, "dataset", "add", "orders", str(path), "--all-columns", "--data"]
        runs = [
            (measure([*ENGINE, str(folder / f"engine{run}"), load]), measure([*add, str(folder / f"data{run}")]))
            for run in range(options.runs)
        ]
        engine, ours = (min(side) for side in zip(*runs, strict=True))
        counted, seconds = count_over_mcp(folder / "data0")
        if counted != options.rows:
            sys.exit(f"The query counted {counted:,} rows, not {options.rows:,}.")
        print(f"{counted:,} rows, {path.stat().st_size / 2**20:.0f} MiB of {suffix}")
        print(f"engine alone  {engine[0]:6.2f} s {engine[1]:6.0f} MiB")
        print(f"dataset add   {ours[0]:6.2f} s {ours[1]:6.0f} MiB")
        print(f"ratio         {ours[0] / engine[0]:6.2f}")
        print(f"then `serve` starts and answers a count over MCP in {seconds:.2f} s")


if __name__ == "__main__":
    main()
