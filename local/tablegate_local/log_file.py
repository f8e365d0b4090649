"""The call log of a data folder. A line that can't be written waits for room, and never fails its call."""

import fcntl
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import TimedRotatingFileHandler
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from tablegate_local.disk import Disk

_LOG_DAYS = 400
_MOST_WAITING_LINES = 50_000
# An empty file, which needs no room and outlasts the process: its name holds the start, and its time the end.
_GAP = "gap-%Y%m%dT%H%M%S.%f%z"
_ANY_RECORD = logging.makeLogRecord({})


class Gap(NamedTuple):
    """Calls of this period are not in the log, or not yet."""

    start: datetime
    end: datetime


def gaps_in(log_path: Path) -> Iterator[Gap]:
    for path in sorted(log_path.parent.glob("gap-*")):
        with suppress(FileNotFoundError, ValueError):
            start = datetime.strptime(path.name, _GAP).astimezone(UTC)
            yield Gap(start, max(start, datetime.fromtimestamp(path.stat().st_mtime, UTC)))


class LogFile:
    """A stack's lines, without Powertools' logger, which would take a tenth of our time on a query."""

    def __init__(self, path: Path, disk: Disk, may_roll_over: Callable[[], bool]) -> None:
        self._path, self._disk, self._may_roll_over = path, disk, may_roll_over
        self._lock = threading.Lock()
        self._handler: TimedRotatingFileHandler | None = None
        self._waiting: deque[bytes] = deque()
        self._gap: Path | None = None
        self._has_lost_lines = False

    def write(self, line: dict[str, Any]) -> None:
        now = datetime.now(UTC)
        text = to_json({"message": "call", "timestamp": now} | line) + b"\n"
        with self._lock:
            if len(self._waiting) < _MOST_WAITING_LINES or self._write_waiting():
                self._waiting.append(text)
            else:
                self._has_lost_lines = True
            if not self._write_waiting():
                self._gap = self._gap or self._path.with_name(now.strftime(_GAP))
                with suppress(OSError):
                    self._gap.touch()

    def catch_up(self) -> None:
        with self._lock:
            self._write_waiting()

    def _write_waiting(self) -> bool:
        try:
            while self._waiting:
                self._disk.insisting(self._write_first)
                self._waiting.popleft()
            if self._gap:
                self._gap.touch() if self._has_lost_lines else self._gap.unlink(missing_ok=True)
                self._gap, self._has_lost_lines = None, False
        except OSError:
            return False
        return True

    def _write_first(self) -> None:
        file, text, written = self._descriptor(), self._waiting[0], 0
        # Commands add to the same file, and a line of theirs must not come between half of ours and its removal.
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            while written < len(text):
                written += os.write(file, text[written:])
        except OSError:
            # Half a line would spoil the next one too.
            if written:
                os.ftruncate(file, os.lseek(file, 0, os.SEEK_CUR) - written)
            raise
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)

    def _descriptor(self) -> int:
        if self._handler and self._may_roll_over() and self._handler.shouldRollover(_ANY_RECORD):
            self._handler.doRollover()
        # A rollover that failed has left no file open.
        if not (self._handler and self._handler.stream):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            self._handler = TimedRotatingFileHandler(self._path, "midnight", backupCount=_LOG_DAYS, utc=True)
            return self._descriptor()
        return self._handler.stream.fileno()
