"""The data folders that have gone on from a backup's moment, and so know what was withdrawn after it."""

import os
import secrets
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tablegate_local.disk import write_whole
from tablegate_local.folder import STATE_FILE
from tablegate_local.sqlite_state import SqliteState

# The ids of the backups that a folder's state follows from, one a line. Each backup has a copy.
BACKUPS_FILE = "backups"


def note_backup(folder: Path) -> str:
    backup_id = secrets.token_hex(8)
    write_whole(folder / BACKUPS_FILE, "".join(f"{each}\n" for each in [*_noted(folder), backup_id]).encode())
    return backup_id


def follows(folder: Path, backup_id: str) -> bool:
    return backup_id in _noted(folder)


def folders_following(backup_id: str, origin: Path, destination: Path) -> list[Path]:
    """Also beside the folder that was backed up and beside the new one, since a broken folder gets moved aside."""
    places = {origin}
    for parent in (origin.parent, destination.resolve().parent):
        with suppress(OSError):
            places.update(list(parent.iterdir()))
    return sorted({place.resolve() for place in places if _is_own(place) and follows(place, backup_id)})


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
    """A neighbour in a shared folder must not decide what is erased."""
    with suppress(OSError):
        return (folder / BACKUPS_FILE).stat().st_uid == os.getuid()
    return False


def _noted(folder: Path) -> list[str]:
    with suppress(OSError):
        return (folder / BACKUPS_FILE).read_text(errors="replace").split()
    return []
