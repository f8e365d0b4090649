"""The data folder's disk. New content stops short of filling it, and a reserve outlasts whatever else fills it."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeVar

from tablegate.errors import disk_full, is_out_of_room

MIB = 2**20
# New content leaves this much to the engine's merges, to the writes that are under way, and to what reads must note.
FLOOR_BYTES = 64 * MIB
RESERVE_BYTES = 16 * MIB
# For a process to open the stores.
WORKING_BYTES = 2 * MIB
# Little at a time, since whatever filled the disk may take what is left over.
_SLICE_BYTES = MIB // 8
_FLOOR_INODES = 256

T = TypeVar("T")


class Disk:
    """It keeps nothing in memory, so every process on a folder agrees, and room that comes back counts at once."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._reserve = folder, folder / "reserve"

    @property
    def free_bytes(self) -> int:
        facts = os.statvfs(self._folder)
        # A filesystem with no limit on files gives their number as 0.
        return 0 if facts.f_files and facts.f_favail < _FLOOR_INODES else facts.f_bavail * facts.f_frsize

    @property
    def is_full(self) -> bool:
        return self.free_bytes < FLOOR_BYTES

    def require_room(self, size: int = 0) -> None:
        """For new content."""
        if self.free_bytes - size < FLOOR_BYTES:
            raise disk_full()

    def require_writable(self) -> None:
        """For ClickHouse, which on a disk with no room at all says that it can't read its own trial file."""
        try:
            with TemporaryFile(dir=self._folder) as trial:
                trial.write(b"trial")
        except OSError as error:
            raise disk_full() if is_out_of_room(error) else error from None

    def holds(self, path: Path) -> bool:
        return path.stat().st_dev == self._folder.stat().st_dev

    def insisting(self, write: Callable[[], T], lacks_room: Callable[[Exception], bool] = is_out_of_room) -> T:
        """For a small write that reads or access depend on. It must leave nothing behind when it fails."""
        while True:
            try:
                return write()
            except Exception as error:
                if not (lacks_room(error) and self._give_up(_SLICE_BYTES)):
                    raise

    def make_room(self, size: int) -> bool:
        """Whether that much is free now. The reserve is left alone if it wouldn't be enough."""
        lacking = size - self.free_bytes
        return lacking <= 0 or (lacking <= self._reserved() and self._give_up(lacking))

    def make_working_room(self) -> None:
        if (lacking := WORKING_BYTES - self.free_bytes) > 0:
            self._give_up(lacking)

    def refill_reserve(self) -> None:
        with suppress(OSError):
            while (lacking := RESERVE_BYTES - self._reserved()) > 0 and self.free_bytes >= FLOOR_BYTES + lacking:
                self._reserve.touch(0o600)
                with self._reserve.open("ab") as file:
                    # Zeros would take no room on a disk that compresses.
                    file.write(os.urandom(min(lacking, MIB)))

    def _reserved(self) -> int:
        return self._reserve.stat().st_size if self._reserve.exists() else 0

    def _give_up(self, size: int) -> bool:
        with suppress(OSError), self._reserve.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if held := file.seek(0, os.SEEK_END):
                file.truncate(max(held - size, 0))
                return True
        return False


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """If it fails, the file is as it was."""
    if path.exists() and path.read_bytes() == content:
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
