"""Taking up a changed configuration while `serve` runs."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tablegate.config import Config
from tablegate.config_loading import load_config
from tablegate.errors import Refusal
from tablegate_local.disk import write_whole

_LOOK_SECONDS = 0.25
_SETTLED_SECONDS = 0.5


class ConfigWatch:
    def __init__(
        self, path: Path, last_good: Path, config: Config, use: Callable[[Config], None], tell: Callable[[str], None]
    ) -> None:
        self._path, self._last_good, self.config, self._use, self._tell = path, last_good, config, use, tell
        self._lock = threading.Lock()
        self._taken: bytes | None = b"\0"
        self.fault = ""

    def start(self) -> None:
        def watch() -> None:
            while True:
                time.sleep(_LOOK_SECONDS)
                self.take_up()

        threading.Thread(target=watch, daemon=True).start()

    def take_up(self) -> None:
        with self._lock:
            if (content := self._content()) == self._taken:
                return
            try:
                config, fault = load_config(self._path), ""
            except Refusal as refusal:
                config, fault = self.config, refusal.message
            if config != self.config or fault:
                # The first half of a file that is being saved can be a valid one, without its `readers`.
                time.sleep(_SETTLED_SECONDS)
            if self._content() != content:
                return
            if config != self.config:
                self._use(config)
            if content is not None and not fault:
                # A full disk must not keep a reader from being removed.
                with suppress(OSError):
                    write_whole(self._last_good, content)
            # Whoever started `serve` may have closed its output.
            with suppress(OSError):
                if fault:
                    self._tell(f"The configuration is faulty, so the last good one stays in use. {fault}")
                elif config != self.config or self.fault:
                    self._tell(f"Took up the changes in {self._path}.")
            self._taken, self.config, self.fault = content, config, fault

    def _content(self) -> bytes | None:
        with suppress(OSError):
            return self._path.read_bytes()
        return None
