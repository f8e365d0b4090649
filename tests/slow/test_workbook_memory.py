import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.workbooks import xls

READ = """
import re, sys
from tablegate.reading.files import Hints, Request, open_table
with open(sys.argv[1], "rb") as file, open_table(file, "a.xls", Request(Hints(), ["a", "b"])) as table:
    print(table.read(["a"]).count, re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's account of memory")
def test_an_xls_file_takes_no_memory_for_the_space_between_its_cells(tmp_path):
    far = [["a"], *[[]] * 65_000, [None] * 255 + [1]]
    (path := tmp_path / "far.xls").write_bytes(xls(Data=[["a", "b"], [1, 2]], One=far, Two=far))
    rows, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", READ, path]).split())
    assert rows == 1 and kilobytes < 400_000
