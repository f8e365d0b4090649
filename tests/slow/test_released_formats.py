"""What a released Tablegate stored opens whole, and gives the answers that it gave then."""

import csv
import json
import re
import tarfile
from pathlib import Path

import pytest

from tests.formats.reading import answers, caller, signed_in
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, JANE, OMAR

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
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
    # What has changed on purpose: an archived row's file is not named, and groups, limits and labels are new.
    expected[f"describe {MADE['table']}"]["files"].remove("archived.txt")
    with serving(data) as served:
        found = answers(served, data, MADE)
    for name, email in (("jane", JANE), ("omar", OMAR)):
        assert found[f"token of {name}"].pop("Caller") == {"Email": email, "Role": "member", "Groups": []}
    for command, heading in (("member list", "GROUPS"), ("token list", "ONLY")):
        found[command] = re.sub(f" +{heading}", "", found[command])
    for name in (each for each in found if "downloads export" in each and found[each] != 403):
        found[name], expected[name] = (list(csv.DictReader(each[name].splitlines())) for each in (found, expected))
        assert all(bool(row.pop("relation label")) == bool(row["relation"]) for row in found[name])
    assert found == expected


def test_everyone_has_the_access_that_they_had_until_a_space_is_made_private(folder):
    with serving(folder) as served:
        admin = tablegate(folder, "token", "create", ADMIN).stdout.strip()
        tokens = {"full": MADE["tokens"]["jane"], "read": MADE["tokens"]["omar"], "write": admin}
        for tier, token in tokens.items():
            tables = caller(served, token)("nirvai_list_resources")["tables"]
            assert [each["tier"] for each in tables] == [tier] * len(MADE["answers"]["tables"]["tables"])
        omar, spaces = signed_in(served, folder, OMAR), MADE["answers"]["tables"]["spaces"]
        for space in spaces:
            assert f"created the space {space['name']}" in whole_feed(omar)
            signed_in(served, folder, JANE).open(f"/spaces/{space['space_id']}").press("Rename", {"Name": "Renamed"})
            assert tablegate(folder, "space", "share", space["space_id"], "everyone", "none").returncode == 0
            assert f"created the space {space['name']}" not in whole_feed(omar)
        assert caller(served, tokens["read"])("nirvai_list_resources")["tables"] == []


def whole_feed(person):
    page = person.open("/activity")
    text = page.text
    while "Older" in page.text:
        text += (page := page.follow("Older")).text
    return text


def test_the_table_is_restored_past_each_of_its_writes_and_back(folder):
    with serving(folder) as served:
        jane, call = signed_in(served, folder, JANE), caller(served, MADE["tokens"]["jane"])

        def rows():
            return call("nirvai_execute", alias="db.select", args={"table_session": MADE["table"]})["rows"]

        now, then = rows(), {}
        for name, write in MADE["writes"].items():
            page = jane.open(f"/activity/{write}")
            assert page.status == 200
            if "Restore the table" in page.text:
                restored = page.follow("Restore the table to just before this").press("Restore")
                then[name] = rows()
                restored.press("Undo")
                assert rows() == now, name
    assert [(row["Zip"], row["Notes"]) for row in then["A retype"][:2]] == [("10115", "Kept"), ("SW1A", None)]
    assert then["An update"][0]["rating"] == 3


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
