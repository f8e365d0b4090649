"""What a released Tablegate stored opens whole, and gives the answers that it gave then."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.formats.reading import answers, caller, signed_in
from tests.support.process import serving, tablegate
from tests.support.site import JANE

FORMAT_1 = Path(__file__).with_name("1")
MADE = json.loads((FORMAT_1 / "made.json").read_text())


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(FORMAT_1 / "folder.tar.gz") as packed:
        packed.extractall(tmp_path / "data", filter="data")
    return tmp_path / "data"


@pytest.fixture
def restored(tmp_path):
    assert tablegate(tmp_path / "data", "restore", FORMAT_1 / "backup.tar.gz").returncode == 0
    return tmp_path / "data"


@pytest.mark.parametrize("source", ["folder", "restored"])
def test_it_gives_the_same_answers(request, source):
    data, expected = request.getfixturevalue(source), json.loads(json.dumps(MADE["answers"]))
    # The one answer that has changed on purpose: it named an archived row's file.
    expected[f"describe {MADE['table']}"]["files"].remove("archived.txt")
    with serving(data) as served:
        assert answers(served, data, MADE) == expected


def test_its_writes_can_be_undone_and_its_erasure_is_remembered(folder):
    assert "erased already" in tablegate(folder, "erase", MADE["table"], 4, "--yes").stdout
    with serving(folder) as served:
        jane, call = signed_in(served, folder, JANE), caller(served, MADE["tokens"]["jane"])
        for write in ("A drop", "A retype", "An update"):
            jane.open(f"/activity/{MADE['writes'][write]}").press("Undo")
        table = {"table_session": MADE["table"]}
        assert call("nirvai_execute", alias="db.insert", args=table | {"records": [{}]})["inserted_ids"] == [6]
        args = table | {"columns": ["Zip", "Notes", "rating"], "condition": "LIMIT 2"}
        assert call("nirvai_execute", alias="db.select", args=args)["rows"] == [
            {"Zip": "10115", "Notes": "Kept", "rating": 3},
            {"Zip": "SW1A", "Notes": None, "rating": None},
        ]
