"""Finding the `serve` of a data folder, and starting one if none runs."""

import fcntl
import os
import socket
import subprocess
import threading
import time
from multiprocessing.connection import Connection
from urllib.parse import urlsplit

from tablegate.errors import Refusal
from tablegate_local.channel import Serving, attach
from tablegate_local.target import Target
from tablegate_local.welcome import TOKEN_VARIABLE, own_command

_START_SECONDS = 50


class Attachment:
    """While there is one, a `serve` that was started for it keeps running."""

    def __init__(self, target: Target) -> None:
        self._target, self._folder = target, target.require_folder()
        self._lock = threading.Lock()
        self._attached: tuple[Serving, Connection] | None = None

    def address(self) -> str:
        """Never that of one that has ended, whose port another program may have taken."""
        with self._lock:
            if not self._attached or self._attached[1].poll():
                self._attached = attach(self._folder.run_path) or self._start()
            return self._attached[0].address

    def _start(self) -> tuple[Serving, Connection]:
        run, give_up_at = self._folder.run_path, time.monotonic() + _START_SECONDS
        with (run / "start.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = None
            while not (attached := attach(run)):
                if (process and process.poll() is not None) or time.monotonic() > give_up_at:
                    if process and not (run / "serve.log").stat().st_size:
                        # It had no room even to say why.
                        self._folder.disk.require_room()
                    said = (run / "serve.log").read_text().strip() if process else "Another command has its ClickHouse."
                    raise Refusal("unavailable", f"`tablegate serve` didn't start. {said[-1000:]}", "")
                if not process and not self._folder.is_claimed:
                    process = self._spawn()
                time.sleep(0.02)
            return attached

    def _spawn(self) -> "subprocess.Popen[bytes]":
        command = [*own_command(self._target, "serve"), "--while-used", "--port", str(self._port())]
        variables = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        with (self._folder.run_path / "serve.log").open("wb") as log:
            # In a session of its own, since other clients may still need it when this one is ended.
            return subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    def _port(self) -> int:
        """The one that it last had, so that links keep working, or else any."""
        try:
            with socket.create_server(("127.0.0.1", urlsplit(self._folder.address).port or 0)) as trial:
                return int(trial.getsockname()[1])
        except OSError:
            return 0
