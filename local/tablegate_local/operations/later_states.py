"""The other data folders of a backup's workspace, which know what was withdrawn after it."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tablegate_local.disk import write_whole
from tablegate_local.folder import STATE_FILE, config_served_from
from tablegate_local.sqlite_state import SqliteState

# The ids of the backups that were made of a folder, one a line.
_BACKUPS_FILE = "backups"


def note_backup(folder: Path, backup_id: str) -> None:
    write_whole(folder / _BACKUPS_FILE, "".join(f"{each}\n" for each in [*backups_of(folder), backup_id]).encode())


def backups_of(folder: Path) -> list[str]:
    with suppress(OSError):
        return (folder / _BACKUPS_FILE).read_text(errors="replace").split()
    return []


def data_folders_near(origin: Path | None, destination: Path) -> list[Path]:
    """The origin first. A broken folder gets moved aside, so those beside it and beside the new one count too."""
    places = [origin] if origin else []
    for parent in (each.resolve().parent for each in (*places, destination)):
        with suppress(OSError):
            places += sorted(parent.iterdir())
    return list(dict.fromkeys(place.resolve() for place in places if _is_own(place)))


def last_changed(folder: Path) -> float:
    # Reading alone can make an empty write-ahead log.
    log = folder / f"{STATE_FILE}-wal"
    files = [folder / STATE_FILE, config_served_from(folder), *[log] * (log.exists() and log.stat().st_size > 0)]
    return max(each.stat().st_mtime for each in files if each.exists())


@contextmanager
def state_of(folder: Path, scratch: Path) -> Iterator[SqliteState]:
    """A copy from one moment, so that the folder is not changed and may be in use."""
    address = f"{(folder / STATE_FILE).absolute().as_uri()}?mode=ro"
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        path = Path(temporary) / STATE_FILE
        with closing(sqlite3.connect(address, uri=True)) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
            # An emptied file would read as a workspace whose tokens were all revoked.
            copy.execute("SELECT 1 FROM items LIMIT 1").fetchall()
        with closing(SqliteState(path)) as state:
            yield state


def _is_own(folder: Path) -> bool:
    """A neighbour in a shared folder has no say in a restore."""
    with suppress(OSError):
        return (folder / STATE_FILE).stat().st_uid == os.getuid()
    return False
