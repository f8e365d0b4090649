"""The `tablegate` command, in processes of its own."""

import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.browsing import pages_url

COMMAND = [sys.executable, "-m", "tablegate_local"]


def tablegate(data, *arguments, command=COMMAND):
    return subprocess.run([*command, *map(str, arguments), "--data", str(data)], capture_output=True, text=True)


@contextmanager
def serving(data, *arguments, command=COMMAND, **options):
    """Gives `url`, `token` (on a first run), what it `printed`, and the `process`."""
    line = [*command, "serve", "--port", "0", *arguments, "--data", str(data)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            printed = ""
            while "is ready at" not in printed:
                more = process.stdout.readline()
                assert more, f"serve ended: {printed}"
                printed += more
            token = re.search(r"Token: +(\S+)", printed)
            url = re.search(r"MCP URL: (\S+)/mcp", printed)[1]
            yield SimpleNamespace(
                url=url, pages_url=pages_url(url), token=token and token[1], printed=printed, process=process
            )
        finally:
            process.terminate()
