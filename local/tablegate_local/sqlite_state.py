"""State in one SQLite file, which `serve` and the commands can use at the same time."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from tablegate.errors import Refusal
from tablegate.stores.state import (
    ABSENT,
    ANY,
    FORMAT,
    Added,
    Change,
    Conflict,
    Delete,
    Item,
    Key,
    Put,
    State,
    StateUnavailable,
    name_range,
    require_known_format,
)

_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS items (
        pk TEXT NOT NULL, sk TEXT NOT NULL, data TEXT, stamp TEXT, tally INTEGER, expires_at INTEGER,
        PRIMARY KEY (pk, sk)
    );
    PRAGMA user_version = {FORMAT};
"""
_LIVE = "(expires_at IS NULL OR expires_at > ?)"
_SELECT = "SELECT pk, sk, data, stamp, tally FROM items"


class _Connection:
    """One thread at a time waits on a lock here, which is much quicker than SQLite's own sleeping and retrying."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
        self._connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    @contextmanager
    def held(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection
            except sqlite3.OperationalError as error:
                raise StateUnavailable from error


class SqliteState(State):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = _Connection(path)
        with self._writer.held() as database:
            (stored_format,) = database.execute("PRAGMA user_version").fetchone()
            require_known_format(stored_format)
            if stored_format < FORMAT:
                database.executescript("PRAGMA journal_mode = WAL;" + _SCHEMA)
        self._reader = _Connection(path)

    def query(
        self,
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        order = "DESC" if descending else "ASC"
        sql = f"{_SELECT} WHERE pk = ? AND sk BETWEEN ? AND ? AND sk IS NOT ? AND {_LIVE} ORDER BY sk {order} LIMIT ?"
        values = (partition, *name_range(prefix, after, descending), after, time.time(), -1 if limit is None else limit)
        with self._reader.held() as database:
            return list(map(_item, database.execute(sql, values)))

    def add(self, key: Key, amount: int, cap: int, expires_at: float) -> Added:
        sql = """INSERT INTO items (pk, sk, tally, expires_at) SELECT ?1, ?2, ?3, ?5 WHERE ?3 <= ?4
                 ON CONFLICT DO UPDATE SET tally = tally + ?3, expires_at = ?5 WHERE tally + ?3 <= ?4 RETURNING tally"""
        with self._writer.held() as database:
            added = database.execute(sql, (*key, amount, cap, int(expires_at))).fetchall()
        if added:
            return Added(True, added[0][0])
        counter = self.get(key)
        return Added(False, counter.data["count"] if counter else 0)

    def sweep(self) -> None:
        """Remove what has expired, as DynamoDB does by itself."""
        with self._writer.held() as database:
            database.execute("DELETE FROM items WHERE expires_at <= ?", (time.time(),))

    def compact(self) -> None:
        """After an erasure: SQLite keeps replaced text in its write-ahead log, and expired answers until swept."""
        self.sweep()
        with self._writer.held() as database:
            database.execute("VACUUM")
            (is_blocked, _, _) = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            message = f"The records are gone, but another program is reading {self.path}, whose log can't be emptied."
            raise Refusal("unavailable", message, "Close it, then run this again.")

    def _fetch(self, keys: Sequence[Key]) -> list[Item]:
        sql, now = f"{_SELECT} WHERE pk = ? AND sk = ? AND {_LIVE}", time.time()
        with self._reader.held() as database:
            return [_item(row) for key in keys for row in database.execute(sql, (*key, now))]

    def _apply(self, changes: Sequence[Change]) -> None:
        with self._writer.held() as database, database:
            database.execute("BEGIN IMMEDIATE")
            for change in changes:
                if change.expect != ANY:
                    sql = f"SELECT stamp FROM items WHERE pk = ? AND sk = ? AND {_LIVE}"
                    found = database.execute(sql, (*change.key, time.time())).fetchone()
                    if (found[0] if found else ABSENT) != change.expect:
                        raise Conflict
                if isinstance(change, Put):
                    expires_at = None if change.expires_at is None else int(change.expires_at)
                    values = (*change.key, change.encoded.decode(), change.stamp, expires_at)
                    database.execute("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, NULL, ?)", values)
                elif isinstance(change, Delete):
                    database.execute("DELETE FROM items WHERE pk = ? AND sk = ?", change.key)


def _item(row: tuple[Any, ...]) -> Item:
    partition, name, data, stamp, tally = row
    return Item(Key(partition, name), {"count": tally} if data is None else from_json(data), stamp or "")
