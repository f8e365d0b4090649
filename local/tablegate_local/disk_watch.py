"""What `serve` does about its disk between calls."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tablegate_local.disk import FLOOR_BYTES, MIB
from tablegate_local.folder import DataFolder

_LOOK_SECONDS = 1


def keep_watching_disk(folder: DataFolder, tell: Callable[[str], None]) -> None:
    full = f"The disk of {folder.path} is full. Reads go on. Writes need {FLOOR_BYTES // MIB} MiB to be free."

    def watch() -> None:
        was_full = False
        while True:
            # Its output may be closed, or on that very disk.
            with suppress(OSError):
                folder.log.catch_up()
                folder.disk.refill_reserve()
                if folder.disk.is_full != was_full:
                    was_full = not was_full
                    tell(full if was_full else "The disk has room again.")
            time.sleep(_LOOK_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
