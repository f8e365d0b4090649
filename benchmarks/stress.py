"""Sixteen mixed clients on loopback, while the stores fail at random and the server is killed.

    python -m benchmarks.stress [--seconds 300]

It fails if an acknowledged write is lost or repeated, an update, undo or restore is torn, a quota is overdrawn, a
change of sharing isn't in force at once, or a call gets an internal error.
The kills stop half-way, so that the second half shows whether memory stays flat.
"""

import argparse
import http.client
import json
import random
import re
import secrets
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.measuring import (
    Client,
    Refused,
    free_port,
    make_demo,
    memory_mib,
    running,
    serve_command,
    signed_in,
    tablegate,
    when_listening,
)
from tablegate.access.caller import OPERATOR
from tablegate.tables.model.gate import open_table
from tablegate.tables.spaces.sharing import share
from tablegate.tools.call import Call
from tablegate_local.folder import DataFolder

CLIENTS = 16
GROUPS, GROUP_ROWS = 4, 100
PASSING = {"unavailable", "OUTCOME_UNKNOWN", "TABLE_BUSY", "rate_limited", "UNFINISHED"}
GUEST = "guest@example.com"
QUOTA_ROWS_A_SECOND = 100


class Worker:
    def __init__(self, number: int, client: Client, tables: dict[str, str]) -> None:
        self.seen: Counter[str] = Counter()
        self.inserted: dict[str, list[int]] = {}
        self._name, self._client, self._tables = f"w{number}", client, tables
        self._chance = random.Random(number)

    def work_until(self, end: float) -> None:
        while time.monotonic() < end:
            self._chance.choice(self.jobs())()

    def jobs(self) -> list[Callable[[], object]]:
        return [self.insert, self.update_group, self.read_groups, self.increment, self.compute, self.undo, self.query]

    def compute(self) -> None:
        records = [{"id": 2, "values": {"N": {"$expr": "n - 1"}}}]
        self._run("counter", "db.update", records=records, idempotency_key=self._new_key())
        self.seen["computed"] += 1

    def undo(self) -> None:
        args = {"activity_ids": [self.update_group()], "idempotency_key": self._new_key()}
        self._persist(lambda: self._client.run("db.undo", **args), "ALREADY_UNDONE", "NOTHING_TO_UNDO")
        self.seen["undos"] += 1

    def insert(self) -> None:
        key = self._new_key()
        self.inserted[key] = self._run("log", "db.insert", records=[{"Key": key}] * 3, idempotency_key=key)[
            "inserted_ids"
        ]

    def update_group(self, table: str = "") -> Any:
        # A restore is refused if the table was written to after its preview, so the others mostly leave that one alone.
        table = table or self._chance.choices(["groups", "restored"], [19, 1])[0]
        mark, group = self._chance.randrange(10**9), self._chance.randrange(GROUPS)
        change = {"condition": f"WHERE team = {group}", "values": {"A": mark, "B": str(mark)}}
        answer = self._run(table, "db.update", **change, expect_count=GROUP_ROWS, idempotency_key=self._new_key())
        return answer["activity_id"]

    def read_groups(self) -> None:
        table, columns = self._chance.choice(["groups", "restored"]), ["a", "b", "count() AS n"]
        rows = self._run(table, "db.select", condition="GROUP BY team, a, b", columns=columns)["rows"]
        assert [(row["n"], row["b"]) for row in rows] == [(GROUP_ROWS, str(row["a"])) for row in rows], f"torn: {rows}"
        assert len(rows) == GROUPS

    def increment(self) -> None:
        count = self._run("counter", "db.select")["rows"][0]["N"]
        change = {"condition": f"WHERE n = {count}", "values": {"N": count + 1}}
        self.seen["increments"] += self._run("counter", "db.update", **change, idempotency_key=self._new_key())[
            "updated_count"
        ]

    def query(self) -> None:
        answer = self._persist(
            lambda: self._client.call("dureach_contacts_query", sql="SELECT id FROM contacts", limit=17)
        )
        self.seen["dataset rows"] += len(answer["rows"]) if answer else 0

    def _new_key(self) -> str:
        self.seen["writes"] += 1
        return f"{self._name}-{self.seen['writes']}"

    def _run(self, table: str, alias: str, **args: Any) -> Any:
        return self._persist(lambda: self._client.run(alias, table_session=self._tables[table], **args))

    def _persist(self, call: Callable[[], Any], *final: str) -> Any:
        give_up_at = time.monotonic() + 90
        while time.monotonic() < give_up_at:
            self.seen["calls"] += 1
            try:
                return call()
            except Refused as refused:
                code = json.loads(refused.text)["error"]["code"]
                self.seen[code] += 1
                if code in ("quota_exceeded", *final):
                    return None
                assert code in PASSING, refused.text
            except (OSError, http.client.HTTPException):
                time.sleep(0.1)
        raise TimeoutError("no answer for 90 seconds")


class Restorer(Worker):
    """The tables' owner, on the pages."""

    open_page: Callable[..., str]

    def jobs(self) -> list[Callable[[], object]]:
        return [self.restore]

    def restore(self) -> None:
        address = f"/activity/{self.update_group('restored')}/restore"
        try:
            fields = dict(re.findall(r'name="(csrf|seen)" value="(\w+)"', self.open_page(address)))
            self.open_page(address, fields | {"once": secrets.token_hex(16)})
            self.seen["restores"] += 1
        except Refused as refused:
            assert not refused.text.endswith("500"), refused.text
        except (OSError, http.client.HTTPException):
            time.sleep(0.1)


class Guest(Worker):
    """Is let into the space and out of it."""

    operator: Call

    def jobs(self) -> list[Callable[[], object]]:
        return [self.come_and_go]

    def come_and_go(self) -> None:
        tier, table = self._chance.choice(["none", "read", "rows"]), self._tables["log"]
        share(self.operator, open_table(self.operator, table).home.space_id, GUEST, tier)
        self.seen["changes of sharing"] += 1
        rows = self._persist(lambda: self._client.run("db.select", table_session=table), "TABLE_NOT_FOUND")
        assert bool(rows) == (tier != "none")
        args = {"table_session": table, "records": [{"Key": (key := self._new_key())}], "idempotency_key": key}
        write = self._persist(lambda: self._client.run("db.insert", **args), "TABLE_NOT_FOUND", "PERMISSION_DENIED")
        assert bool(write) == (tier == "rows")
        self.inserted |= {key: write["inserted_ids"]} if write else {}


def make_tables(client: Client) -> dict[str, str]:
    space = client.run("db.create_database", name="Stress", private=True)["space_id"]

    def table(types: dict[str, str], records: list[dict[str, Any]]) -> str:
        columns = [{"name": name, "type": kind} for name, kind in types.items()]
        made: str = client.run("db.create_table", space_id=space, name="Stress", columns=columns)["table_session"]
        client.run("db.insert", table_session=made, records=records)
        return made

    teams = [{"Team": n % GROUPS, "A": 0, "B": "0"} for n in range(GROUPS * GROUP_ROWS)]
    return {
        "log": table({"Key": "text"}, [{}]),
        "groups": table({"Team": "number", "A": "number", "B": "text"}, teams),
        "restored": table({"Team": "number", "A": "number", "B": "text"}, teams),
        "counter": table({"N": "number"}, [{"N": 0}, {"N": -1}]),
    }


def disturb(data: Path, port: int, end: float, workers_done: Callable[[], bool]) -> tuple[int, list[int]]:
    """Gives the number of kills, and the last server's memory every ten seconds."""
    command = [sys.executable, "-m", "benchmarks.faulty_serve", *serve_command(data, port)[3:]]
    last_kill, chance, kills, memory = (time.monotonic() + end) / 2, random.Random(0), 0, []
    while time.monotonic() < last_kill:
        with running(command) as server:
            time.sleep(chance.uniform(3, 9))
            server.kill()
        kills += 1
    with running(command) as server:
        while not workers_done():
            time.sleep(10)
            memory.append(memory_mib(server.pid))
    return kills, memory


def verify(client: Client, tables: dict[str, str], workers: list[Worker], quota: int) -> Counter[str]:
    seen = sum((worker.seen for worker in workers), Counter())
    stored: dict[str, list[int]] = {}
    page = {"truncated": True, "next_offset": 1}
    while page["truncated"]:
        page = client.run("db.select", table_session=tables["log"], condition=f"LIMIT 500 OFFSET {page['next_offset']}")
        for row in page["rows"]:
            stored.setdefault(row["Key"], []).append(row["id"])
    assert stored == {key: ids for worker in workers for key, ids in worker.inserted.items()}, (
        "an insert was lost or repeated"
    )
    counts = [row["N"] for row in client.run("db.select", table_session=tables["counter"])["rows"]]
    assert counts == [seen["increments"], -1 - seen["computed"]]
    assert seen["dataset rows"] <= quota
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CLIENTS) as threads:
        data, port, quota = Path(folder), free_port(), seconds * QUOTA_ROWS_A_SECOND
        token = make_demo(data, quota)
        with running(serve_command(data, port)):
            tables = when_listening(lambda: make_tables(Client(port, token)))
            restorer = Restorer(1, Client(port, token), tables)
            restorer.open_page = signed_in(Client(port, token), data)
        tablegate(data, "member", "add", GUEST)
        guest = Guest(0, Client(port, tablegate(data, "token", "create", GUEST, "--scopes", "read,write")), tables)
        guest.operator = Call(DataFolder(data).deployment(), OPERATOR, "benchmark")
        workers = [guest, restorer, *(Worker(n, Client(port, token), tables) for n in range(2, CLIENTS))]
        end = time.monotonic() + seconds
        jobs = [threads.submit(worker.work_until, end) for worker in workers]
        kills, memory = disturb(data, port, end, lambda: all(job.done() for job in jobs))
        for job in jobs:
            job.result()
        with running(serve_command(data, port)):
            seen = when_listening(lambda: verify(Client(port, token), tables, workers, quota))
    print(f"Every check held through {kills} kills. The quota was {quota:,} rows.")
    print(", ".join(f"{count:,} {what}" for what, count in seen.most_common()))
    print(f"Memory in MiB, every ten seconds after the last kill: {memory}")


if __name__ == "__main__":
    main()
