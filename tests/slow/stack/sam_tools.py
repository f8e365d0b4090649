"""The programs of requirements/sam.txt, kept away from any account and from Docker."""

import json
import os
import platform
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from tests.stack.template import ROOT

TOOLS = Path(os.environ.get("SAM_TOOLS", ROOT / ".aws-sam/tools")).absolute()
THIS_PLATFORM = f"{platform.machine()}-manylinux_2_28"


# Below the range that outgoing connections take theirs from, one of which could get in before the server does.
_PORTS = count(20_000 + os.getpid() % 10_000)


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


class Sam:
    def __init__(self, folder):
        assert (TOOLS / "bin/sam").exists(), f"Install requirements/sam.txt in a Python 3.13 environment at {TOOLS}."
        self.folder = folder
        # Otherwise SAM asks PyPI for its newest version.
        (folder / "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time(), "telemetryEnabled": False}))
        self.variables = os.environ | {
            "PATH": os.pathsep.join([str(TOOLS / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "__SAM_CLI_APP_DIR": str(folder),
            "UV_PYTHON_DOWNLOADS": "never",
            "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        }

    def run(self, *arguments, fails=False, **variables):
        result = subprocess.run(
            [TOOLS / "bin/sam", *arguments],
            cwd=ROOT,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert bool(result.returncode) == fails, result.stdout[-6000:]
        return result.stdout

    def build(self, name, **options):
        self.run("build", "--build-dir", self.folder / name, **options)
        return self.folder / name


@contextmanager
def running(command, port, log, **options):
    """A server in a process group of its own, once it listens."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        give_up_at = time.monotonic() + 60
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < give_up_at, log.read_text()
            time.sleep(0.02)
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, 9)
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
