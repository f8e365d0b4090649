"""What one member's heavy work costs another, and what it takes of `serve`'s memory.

    python -m benchmarks.fairness [--rounds 3] [--only time,memory]

Idle and busy spells alternate. Whoever is refused sends again at once, heeding no retry_after. Linux only.
"""

import argparse
import json
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import (
    Client,
    Refused,
    free_port,
    make_demo,
    memory_mib,
    milliseconds,
    p95,
    print_heading,
    print_row,
    running,
    serve_command,
    signed_in,
    tablegate,
    when_listening,
)

HEAVY = "heavy@example.com"
IDLE_SECONDS = 1
Work = Callable[[Client, int], object]


def slow_query(client: Client, n: int) -> object:
    """No two are the same, so that the engine's cache of conditions doesn't help."""
    likes = " OR ".join(f"concat(full_name, job_title, '{each}') ILIKE '%é{n}%{each}_'" for each in range(200))
    return client.call("run_query", sql=f"SELECT count() FROM contacts WHERE {likes}")


def long_sql(client: Client, n: int) -> object:
    """Its time goes on the guard, in Python. It is refused at its last word."""
    terms = ", ".join(f"abs({each} + {n}) * 2 + length('{each}') AS c{each}" for each in range(190))
    return client.call("run_query", sql=f"SELECT {terms} FROM contacts WHERE unknown")


def small_query(client: Client, n: int) -> object:
    return client.call("run_query", sql=f"SELECT count() FROM contacts WHERE full_name = 'x{n}'")


def wide_grouping(client: Client, n: int) -> object:
    counts = ", ".join(f"uniqExact(concat(full_name, '{n}.{each}'))" for each in range(250))
    return client.call("run_query", sql=f"SELECT id, {counts} FROM contacts GROUP BY id ORDER BY 2", limit=1)


# Each with its clients, and the seconds of a spell.
LOADS: dict[str, tuple[Work, int, float]] = {
    "slow queries": (slow_query, 11, 6),
    "senders of long SQL": (long_sql, 11, 1.5),
    "senders of small queries": (small_query, 16, 1.5),
}


def outcome(work: Work, client: Client, n: int) -> str:
    try:
        work(client, n)
    except Refused as refused:
        return str(json.loads(refused.text)["error"]["code"])
    return "answered"


def make_table(client: Client, rows: int) -> str:
    space = client.run("db.create_database", name=f"Fairness {time.time_ns()}")["space_id"]
    made = client.run("db.create_table", space_id=space, name="Notes", columns=[{"name": "Text", "type": "text"}])
    for _ in range(rows // 1000):
        client.run("db.insert", table_session=made["table_session"], records=[{"Text": "a"}] * 1000)
    return str(made["table_session"])


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.token = folder, make_demo(folder)
        tablegate(folder, "member", "add", HEAVY)
        tablegate(folder, "quota", "set", HEAVY, "contacts_daily", 10**9)
        self.heavy_token = tablegate(folder, "token", "create", HEAVY, "--scopes", "read,write,create")
        self._numbers = count()

    @contextmanager
    def serving(self) -> Iterator[tuple[Client, int]]:
        """The other member's client, and the server's process id."""
        self.port = free_port()
        with running(serve_command(self.folder, self.port)) as server:
            client = Client(self.port, self.token)
            when_listening(lambda: client.http("GET", "/health", {}))
            yield client, server.pid

    def heavy(self) -> Client:
        return Client(self.port, self.heavy_token)

    @contextmanager
    def kept_running(self, work: Work, clients: int, outcomes: Counter[str]) -> Iterator[None]:
        is_over = threading.Event()

        def keep_on(client: Client) -> None:
            while not is_over.is_set():
                outcomes[outcome(work, client, next(self._numbers))] += 1

        with ThreadPoolExecutor(clients) as threads:
            each_one = [threads.submit(keep_on, self.heavy()) for _ in range(clients)]
            try:
                yield
            finally:
                is_over.set()
        for each in each_one:
            each.result()


def in_words(outcomes: Counter[str]) -> str:
    return ", ".join(f"{number} {code}" for code, number in outcomes.most_common())


def compare_times(bench: Bench, rounds: int) -> None:
    with bench.serving() as (client, _):
        table, page, numbers = make_table(client, 1000), signed_in(client, bench.folder), count()
        counting = "SELECT count() FROM contacts WHERE country = 'DE' AND full_name != 'x{}'"
        select: dict[str, Any] = {"alias": "db.select", "args": {"table_session": table, "condition": "WHERE id = 7"}}
        small: dict[str, Callable[[], object]] = {
            "Select of one row, MCP": lambda: client.call("nirvai_execute", **select),
            "The same, plain HTTP": lambda: client.plain("nirvai_execute", **select),
            "Insert of one row": lambda: client.run("db.insert", table_session=table, records=[{"Text": "b"}]),
            "Count of a dataset": lambda: client.call("run_query", sql=counting.format(next(numbers))),
            "A table's page": lambda: page(f"/tables/{table}"),
        }

        def sample(times: dict[str, list[float]], seconds: float) -> None:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                for name, call in small.items():
                    times[name].append(milliseconds(call))
                    time.sleep(0.01)

        sample(defaultdict(list), 1)
        for load, (work, clients, seconds) in LOADS.items():
            idle, busy = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
            outcomes = Counter[str]()
            for _ in range(rounds):
                sample(idle, IDLE_SECONDS)
                with bench.kept_running(work, clients, outcomes):
                    sample(busy, seconds)
            print_heading(f"Beside {clients} {load}", "Idle, ms", "Beside them, ms", "p50 ratio", "p95 ratio")
            for name in small:
                alone, beside = median(idle[name]), median(busy[name])
                print_row(name, alone, beside, beside / alone, p95(busy[name]) / p95(idle[name]))
            print(f"\nTheir own calls: {in_words(outcomes)}")


def compare_memory(bench: Bench) -> None:
    with bench.serving(), ThreadPoolExecutor(4) as threads:
        tables = list(threads.map(lambda _: make_table(bench.heavy(), 100_000), range(4)))

    def large_update(client: Client, n: int) -> object:
        return client.run("db.update", table_session=tables[n], condition="WHERE true", values={"Text": "x" * 1000})

    print_heading("One member, at once", "Memory before, MiB", "Peak, MiB", "Seconds", "Outcomes")
    for name, work, calls in (("GROUP BYs with 250 uniqExact", wide_grouping, 6), ("large updates", large_update, 4)):
        with bench.serving() as (_, pid), ThreadPoolExecutor(calls) as threads:
            before, started = memory_mib(pid), time.monotonic()
            outcomes = Counter(threads.map(outcome, [work] * calls, [bench.heavy() for _ in range(calls)], count()))
            taken = time.monotonic() - started
            print_row(f"{calls} {name}", before, memory_mib(pid, "VmHWM"), taken, in_words(outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="time,memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        if "time" in options.only:
            compare_times(bench, options.rounds)
        if "memory" in options.only:
            compare_memory(bench)


if __name__ == "__main__":
    main()
