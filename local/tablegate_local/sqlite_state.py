"""State in one SQLite file, which `serve` and the commands can use at the same time."""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from tablegate.errors import Refusal, disk_full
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
from tablegate_local.disk import Disk

_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS items (
        pk TEXT NOT NULL, sk TEXT NOT NULL, data TEXT, stamp TEXT, tally INTEGER, expires_at INTEGER,
        PRIMARY KEY (pk, sk)
    );
    PRAGMA user_version = {FORMAT};
"""
_WAIT_SECONDS = 10
_LIVE = "(expires_at IS NULL OR expires_at > ?)"
_SELECT = "SELECT pk, sk, data, stamp, tally FROM items"
# A failed sync is not among them, since its change may have been applied.
_PERHAPS_FULL = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}
# A write begins with its entry in the journal, and an export or an upload with its note.
_OF_CONTENT = ("activity", "exports", "imports")

T = TypeVar("T")


class _NoRoom(StateUnavailable):
    """Unlike a write that is turned away at its start, this may be the last step of one whose rows have landed."""

    def __init__(self) -> None:
        refusal = disk_full()
        Refusal.__init__(self, refusal.code, refusal.message, refusal.remedy)


class _Connection:
    """One thread at a time waits on a lock here, which is much quicker than SQLite's own sleeping and retrying."""

    def __init__(self, path: Path, disk: Disk) -> None:
        self._lock, self._disk = threading.Lock(), disk
        self._connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        self.run(lambda database: database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"))

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """`work` changes all or nothing, and may be run again."""
        with self._lock:
            try:
                return self._disk.insisting(lambda: work(self._connection), self._lacks_room)
            except sqlite3.OperationalError as error:
                raise _NoRoom if self._lacks_room(error) else StateUnavailable from error

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self.run(lambda database: database.execute(sql, values).fetchall())

    def close(self) -> None:
        self._connection.close()

    def _lacks_room(self, error: Exception) -> bool:
        code = getattr(error, "sqlite_errorcode", None)
        return code == sqlite3.SQLITE_FULL or (code in _PERHAPS_FULL and self._disk.is_full)


class SqliteState(State):
    def __init__(self, path: Path) -> None:
        self.path, self._disk = path, Disk(path.parent)
        # Set for an erasure, whose entry in the journal is not turned away.
        self.may_fill_disk = False
        self._writer = _Connection(path, self._disk)
        [(stored_format,)] = self._writer.rows("PRAGMA user_version")
        require_known_format(stored_format)
        if stored_format < FORMAT:
            self._writer.run(lambda database: database.executescript("PRAGMA journal_mode = WAL;" + _SCHEMA))
        self._reader = _Connection(path, self._disk)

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
        return list(map(_item, self._reader.rows(sql, values)))

    def add(self, key: Key, amount: int, cap: int, expires_at: float) -> Added:
        sql = """INSERT INTO items (pk, sk, tally, expires_at) SELECT ?1, ?2, ?3, ?5 WHERE ?3 <= ?4
                 ON CONFLICT DO UPDATE SET tally = tally + ?3, expires_at = ?5 WHERE tally + ?3 <= ?4 RETURNING tally"""
        if added := self._writer.rows(sql, (*key, amount, cap, int(expires_at))):
            return Added(True, added[0][0])
        counter = self.get(key)
        return Added(False, counter.data["count"] if counter else 0)

    def sweep(self) -> None:
        """Remove what has expired, as DynamoDB does by itself."""
        self._writer.rows("DELETE FROM items WHERE expires_at <= ?", (time.time(),))

    def compact(self) -> None:
        """After an erasure: SQLite keeps replaced text in its write-ahead log, and expired answers until swept."""
        self.sweep()
        self._writer.rows("VACUUM")
        give_up_at = time.monotonic() + _WAIT_SECONDS
        # SQLite waits for readers, but not for another's checkpoint, which a writer starts once the log is this long.
        while self._writer.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > give_up_at:
                message = f"The records are gone, but another program reads {self.path}, whose log must be emptied."
                raise Refusal("unavailable", message, "Close it, then run this again.")
            time.sleep(0.05)

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _fetch(self, keys: Sequence[Key]) -> list[Item]:
        sql, now = f"{_SELECT} WHERE pk = ? AND sk = ? AND {_LIVE}", time.time()
        return self._reader.run(
            lambda database: [_item(row) for key in keys for row in database.execute(sql, (*key, now))]
        )

    def _apply(self, changes: Sequence[Change]) -> None:
        if self._disk.is_full and not self.may_fill_disk and self._begins_content(changes):
            raise disk_full()
        self._writer.run(lambda database: _transact(database, changes))

    def _begins_content(self, changes: Sequence[Change]) -> bool:
        """All else goes on, on the reserve if need be: ending a write, signing in, and taking access away."""
        keys = [each.key for each in changes if isinstance(each, Put) and each.key.partition in _OF_CONTENT]
        return None in self.get_many(keys)


def _transact(database: sqlite3.Connection, changes: Sequence[Change]) -> None:
    with database:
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
