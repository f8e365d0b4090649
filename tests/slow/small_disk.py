"""A filesystem that a test may fill: a tmpfs in a namespace of its own, which needs no root and ends with the test."""

import os
import subprocess
import sys
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.process import COMMAND

SIZE = 160 * 2**20
_MOUNT = f'mount -t tmpfs -o size={SIZE} tmpfs "$0" && echo mounted && exec cat'
# It reports the room that is left, but fails no write.
_STAND_IN = """
import os, pathlib, sys
from tablegate_local.cli import main
mount, real = pathlib.Path(sys.argv.pop(1)), os.statvfs
def statvfs(path):
    facts = list(real(path))
    facts[4] *= not (mount / "filler").exists()
    return os.statvfs_result(facts)
os.statvfs = statvfs
main()
"""


class SmallDisk:
    """Processes that start with `command` find it at `path`, and this one at `here`."""

    def __init__(self, path, here, command, is_real):
        self.path, self.here, self.command, self.is_real = path, here, command, is_real

    def fill(self, leaving=0):
        with (self.here / "filler").open("ab", buffering=0) as filler:
            with suppress(OSError):
                while self.is_real:
                    filler.write(bytes(2**20))
            filler.truncate(max(os.fstat(filler.fileno()).st_size - leaving, 0))

    def free(self):
        (self.here / "filler").unlink()


@contextmanager
def small_disk(path):
    path.mkdir()
    line = ["sh", "-c", 'exec unshare -rm sh -c "$0" "$1"', _MOUNT, path]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if holder.stdout.readline():
            # As on a machine with one disk, the temporary folder fills too.
            enter = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials", "env", f"TMPDIR={path}"]
            yield SmallDisk(path, Path(f"/proc/{holder.pid}/root{path}"), [*enter, *COMMAND], is_real=True)
            return
    warnings.warn("This machine allows no `unshare -rm`, so the full disk is only a stand-in.", stacklevel=1)
    yield SmallDisk(path, path, [sys.executable, "-c", _STAND_IN, str(path)], is_real=False)
