"""Tablegate beside mcp-clickhouse: the same data, the same client, one interleaved run.

    python -m benchmarks.peer [--rounds 600] [--only calls,clients,starts]

Tablegate checks a token, guards the SQL, charges a quota and logs each call. mcp-clickhouse is installed with uv into
a temporary environment of its own.
"""

import argparse
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.cold_start import cold_stack
from benchmarks.measuring import (
    HANDSHAKE_REVISION,
    NEWEST_REVISION,
    Client,
    free_port,
    interleaved,
    make_demo,
    memory_mib,
    milliseconds,
    p95,
    print_heading,
    print_row,
    running,
    serve_command,
    when_listening,
)

PEER = "mcp-clickhouse[chdb]==0.7.0"
COUNTRIES = ["DE", "US", "GB", "FR", "TH", "JP"]
ROWS = (
    "SELECT full_name, job_title, company_name, city FROM {table} WHERE country = '{country}' AND full_name != 'x{n}'"
)
QUERIES = {
    "Filtered count": "SELECT count() FROM {table} WHERE country = '{country}' AND full_name != 'x{n}'",
    "50 rows": ROWS,
    "50 rows, sorted": ROWS + " ORDER BY full_name",
}


def sql(query: str, n: int, *, for_tablegate: bool = False) -> str:
    """No two rounds send the same text, so that no cache of answers or parses helps."""
    table, limit = ("contacts", "") if for_tablegate else ("tablegate.contacts", " LIMIT 50")
    return QUERIES[query].format(table=table, country=COUNTRIES[n % len(COUNTRIES)], n=n) + limit


@dataclass(frozen=True)
class Server:
    """`tool` is the peer's. Tablegate has none."""

    port: int
    token: str
    pid: int
    tool: str | None = None

    def asker(self, query: str, revision: str = HANDSHAKE_REVISION) -> Callable[[int], tuple[int, int]]:
        """Each ask gives the bytes of the answer's text, and of the whole response."""
        client = Client(self.port, self.token, revision)

        def ask(n: int) -> tuple[int, int]:
            if self.tool:
                text = client.text(self.tool, query=sql(query, n))
            else:
                text = client.text("dureach_contacts_query", sql=sql(query, n, for_tablegate=True), limit=50)
            if '"error"' in text[:40]:
                raise RuntimeError(text)
            return len(text.encode()), client.last_bytes

        return ask


class Bench:
    """Each process gets its own copy of one demo folder, since an embedded engine can't be shared."""

    def __init__(self, folder: Path, exits: ExitStack, add_data: Callable[[Path], object] = str) -> None:
        self.folder = folder
        self.token = make_demo(folder / "ours")
        add_data(folder / "ours")
        for copy in ("theirs", "engine", "front"):
            shutil.copytree(folder / "ours" / "clickhouse", folder / copy, symlinks=True)
        subprocess.run(["uv", "-q", "venv", "--python", sys.executable, folder / "peer"], check=True)
        subprocess.run(
            ["uv", "-q", "pip", "install", "--compile-bytecode", "--python", folder / "peer", PEER], check=True
        )
        self.front_port = free_port()
        self.front_url = f"http://default:@127.0.0.1:{self.front_port}"
        exits.enter_context(
            running([sys.executable, "-m", "tests.support.clickhouse_front", folder / "front", self.front_port])
        )
        when_listening(lambda: Client(self.front_port, "").http("GET", "/", {}))

    @contextmanager
    def ours(self, engine: str) -> Iterator[Server]:
        port, url = free_port(), self.front_url if engine == "HTTP" else ""
        with running(serve_command(self.folder / "ours", port), TABLEGATE_CLICKHOUSE_URL=url) as process:
            yield _answering(Server(port, self.token, process.pid))

    @contextmanager
    def theirs(self, engine: str) -> Iterator[Server]:
        port = free_port()
        settings = {
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_TELEMETRY_MODE": "off",
            "FASTMCP_STATELESS_HTTP": "true",
            "FASTMCP_JSON_RESPONSE": "true",
            "CLICKHOUSE_MCP_SERVER_TRANSPORT": "http",
            "CLICKHOUSE_MCP_BIND_HOST": "127.0.0.1",
            "CLICKHOUSE_MCP_BIND_PORT": str(port),
            "CLICKHOUSE_MCP_AUTH_TOKEN": self.token,
        }
        if engine == "HTTP":
            connection = {"HOST": "127.0.0.1", "PORT": str(self.front_port), "USER": "default", "PASSWORD": ""}
            settings |= {f"CLICKHOUSE_{name}": value for name, value in (connection | {"SECURE": "false"}).items()}
        else:
            settings |= {
                "CHDB_ENABLED": "true",
                "CLICKHOUSE_ENABLED": "false",
                "CHDB_DATA_PATH": str(self.folder / "theirs"),
            }
        with running([self.folder / "peer" / "bin" / "mcp-clickhouse"], **settings) as process:
            tool = "run_query" if engine == "HTTP" else "run_chdb_select_query"
            yield _answering(Server(port, self.token, process.pid, tool))

    def engine_alone(self, engine: str) -> Callable[[str], object]:
        if engine == "HTTP":
            client = Client(self.front_port, "")
            return lambda text: client.http("POST", "/", {}, f"{text} FORMAT JSONCompact")
        import chdb

        connection = chdb.connect(str(self.folder / "engine"))
        return lambda text: connection.query(text, "JSONCompact").bytes()


def _answering(server: Server) -> Server:
    when_listening(lambda: server.asker("Filtered count")(0))
    return server


def compare_calls(bench: Bench, rounds: int) -> None:
    ratios = ["p50 ratio", "p95 ratio", "Added time, ratio"]
    print_heading("Engine", "Revision", "Query", "Engine alone, ms", "Peer, ms", "Tablegate, ms", *ratios)
    sizes = []
    for engine in ("chdb", "HTTP"):
        alone = bench.engine_alone(engine)
        with bench.ours(engine) as ours, bench.theirs(engine) as theirs:
            for revision in (HANDSHAKE_REVISION, NEWEST_REVISION):
                for query in QUERIES:
                    actions: dict[str, Callable[[int], object]] = {
                        "engine": lambda n: alone(sql(query, n)),  # noqa: B023
                        "peer": theirs.asker(query, revision),
                        "ours": ours.asker(query, revision),
                    }
                    times = interleaved(actions, rounds, warm_up=30)
                    base, peer, own = (median(times[name]) for name in actions)
                    tail = p95(times["ours"]) / p95(times["peer"])
                    print_row(engine, revision, query, base, peer, own, own / peer, tail, (own - base) / (peer - base))
            listing = Client(ours.port, ours.token)
            listing.request("tools/list")
            for name, server in (("Peer", theirs), ("Tablegate", ours)):
                sizes.append((engine, name, *server.asker("50 rows, sorted")(0), memory_mib(server.pid)))
    print_heading("Engine", "Server", "50 rows: text, bytes", "Whole response, bytes", "Memory, MiB")
    for row in sizes:
        print_row(*row)
    print(f"\nTablegate's tools/list: {listing.last_bytes:,} bytes")


def _calls_until(server: Server, query: str, start_at: float, seconds: float, seed: int) -> int:
    ask, calls = server.asker(query), 0
    time.sleep(max(start_at - time.time(), 0))
    while time.time() < start_at + seconds:
        ask(seed * 10**6 + calls)
        calls += 1
    return calls


def compare_clients(bench: Bench) -> None:
    print_heading("Engine", "Eight clients", "Peer, calls a second", "Tablegate", "Ratio")
    with multiprocessing.get_context("spawn").Pool(8) as pool:

        def rate(server: Server, query: str) -> float:
            start_at = time.time() + 0.2
            return sum(pool.starmap(_calls_until, [(server, query, start_at, 2, seed) for seed in range(8)], 1)) / 2

        for engine in ("chdb", "HTTP"):
            with bench.ours(engine) as ours, bench.theirs(engine) as theirs:
                for query in QUERIES:
                    rates = [(rate(theirs, query), rate(ours, query)) for _ in range(3)]
                    peer, own = (median(column) for column in zip(*rates, strict=True))
                    print_row(engine, query, round(peer), round(own), own / peer)


def compare_starts(bench: Bench, build: Path | None) -> None:
    def start(server: AbstractContextManager[Any]) -> float:
        with ExitStack() as exits:
            return milliseconds(lambda: exits.enter_context(server))

    print_heading("Start to first answer", "Peer, ms", "Tablegate, ms", "Ratio")
    with cold_stack(bench.front_url, build) as first_answer:
        for name, engine, own_start in (
            ("`serve` on chdb", "chdb", lambda: start(bench.ours("chdb"))),
            (
                "Router and SQL function, both cold",
                "HTTP",
                lambda: first_answer(sql("Filtered count", 0, for_tablegate=True)),
            ),
        ):
            pairs = [(start(bench.theirs(engine)), own_start()) for _ in range(8)][1:]
            peer, own = (median(column) for column in zip(*pairs, strict=True))
            print_row(name, round(peer), round(own), own / peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=600)
    parser.add_argument("--only", default="calls,clients,starts")
    parser.add_argument(
        "--build", type=Path, help="The output of a `sam build` for this machine. Default: the checkout."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        bench = Bench(Path(folder), exits)
        if "calls" in options.only:
            compare_calls(bench, options.rounds)
        if "clients" in options.only:
            compare_clients(bench)
        if "starts" in options.only:
            compare_starts(bench, options.build)


if __name__ == "__main__":
    main()
