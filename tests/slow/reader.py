"""Someone who types a page's commands into a shell, and compares what comes back with what the page shows."""

import os
import re
import signal
import socket
import subprocess
from contextlib import ExitStack

_END = "-- the command has ended --"


def commands_in(block):
    """Of a console block: each command with its indented further lines, and the output that follows it."""
    found = re.findall(r"^\$ (.*\n(?: {4}.*\n)*)((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    assert found and block.startswith("$ "), block
    return found


def assert_shows(shown, printed):
    pattern = ".*".join(map(re.escape, shown.strip().split("…")))
    assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"The page shows:\n{shown}\nIt printed:\n{printed}"


class Reader(ExitStack):
    """Their `serve` has a free port in place of 8787. An id that a page leaves out is the last that was printed."""

    def __init__(self, folder, variables):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._options = {"cwd": folder, "env": variables, "text": True, "start_new_session": True}
        self._shell, self.seen = self._start(["bash"], stdin=subprocess.PIPE), ""

    def here(self, text):
        return text.replace("8787", str(self.port))

    def type(self, command):
        command = re.sub(r"\b(tg|tbl|spc)_…", self._last_seen, self.here(command)).rstrip()
        if "tablegate serve" in command:
            printed = self._serve(command)
        else:
            print(f'{command}\necho "{_END}$?"', file=self._shell.stdin, flush=True)
            printed, _, status = _read_until(self._shell, _END).rpartition(_END)
            assert int(status) == 0, f"{command}\n{printed}"
        self.seen += printed
        return printed

    def stop_serving(self):
        os.killpg(self._server.pid, signal.SIGINT)
        self._server.wait(30)

    def _serve(self, command):
        self._server = self._start(["bash", "-c", f"{command} --port {self.port}"])
        return _read_until(self._server, "is ready at")

    def _last_seen(self, gap):
        return re.findall(rf"(?<!link=)\b{gap[1]}_[\w-]+", self.seen)[-1]

    def _start(self, line, **more):
        process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **self._options, **more)
        self.enter_context(process)
        self.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGTERM))
        return process


def _read_until(process, words):
    printed = ""
    while words not in printed:
        printed += (line := process.stdout.readline())
        assert line, f"It ended after printing:\n{printed}"
    return printed
