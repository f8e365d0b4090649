"""A data folder as it is at one moment, while others go on using it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tablegate.sql.quoting import quote_name
from tablegate.stores.clickhouse import Engine
from tablegate_local.folder import CONFIG_FILE, SNAPSHOT, STATE_FILE, DataFolder, good_config

_PASSING = ("files/exports", "files/imports", "clickhouse/tmp", "clickhouse/status", "clickhouse/shadow")


def take_snapshot(folder: DataFolder, engine: Engine) -> Path:
    """Within the folder's turn, at whose end it goes. Large files are linked, not copied: they never change.

    The engine's tables are frozen while the state can't change. That is what a crash at that moment would have left,
    and the next start settles any write that was under way.
    """
    snapshot, own = folder.run_path / SNAPSHOT, folder.path / "clickhouse"
    folder.require_room_for("A backup", folder.state_bytes)
    snapshot.mkdir()
    with engine.operator() as client, closing(sqlite3.connect(folder.path / STATE_FILE, isolation_level=None)) as state:
        listed = "SELECT database, name, data_paths[1] FROM system.tables WHERE engine LIKE '%MergeTree'"
        tables = client.query(listed).result_rows
        with _writers_held(folder):
            state.execute("BEGIN")
            state.execute("SELECT 1 FROM items LIMIT 1").fetchall()
            for database, name, _ in tables:
                client.command(f"ALTER TABLE {quote_name(database)}.{quote_name(name)} FREEZE WITH NAME '{SNAPSHOT}'")
        with closing(sqlite3.connect(snapshot / STATE_FILE)) as copy:
            state.backup(copy)
    of_tables = {Path(path).resolve() for _, _, path in tables}

    def left_out(parent: str, names: list[str]) -> list[str]:
        # Besides the parts, a table has a log of the writes that it would turn away as repeats. That may be newer.
        is_table, here = Path(parent).resolve() in of_tables, Path(parent).relative_to(folder.path)
        return [name for name in names if f"{here}/{name}" in _PASSING or (is_table and not name.endswith(".txt"))]

    shutil.copytree(own, snapshot / own.name, symlinks=True, ignore=left_out)
    if (frozen := own / "shadow" / SNAPSHOT).exists():
        shutil.copytree(frozen, snapshot / own.name, copy_function=_link, dirs_exist_ok=True)
    for name in (each for each in ("files", "logs") if (folder.path / each).exists()):
        shutil.copytree(folder.path / name, snapshot / name, ignore=left_out, copy_function=_link)
    shutil.copyfile(good_config(folder.path, folder.served_config_path), snapshot / CONFIG_FILE)
    if folder.has_served:
        (snapshot / "address").write_text(folder.address)
    return snapshot


@contextmanager
def _writers_held(folder: DataFolder) -> Iterator[None]:
    """By SQLite's own lock, which ends with this process."""
    with closing(sqlite3.connect(folder.path / STATE_FILE, timeout=30, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


def _link(source: str, destination: str) -> None:
    # An upload that was refused is removed again.
    with suppress(FileNotFoundError):
        try:
            os.link(source, destination)
        except OSError:
            # Its folder may be a link to another disk.
            shutil.copy2(source, destination)
