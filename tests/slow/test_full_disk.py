"""`serve` and the commands, on a disk that something else fills to its last byte."""

import json
import re
import warnings
from functools import partial
from types import SimpleNamespace

import httpx2
import pytest

from tablegate_local.disk import FLOOR_BYTES, RESERVE_BYTES
from tests.slow.beside import eventually
from tests.slow.small_disk import small_disk
from tests.support.process import serving, tablegate
from tests.support.site import ADMIN, Assistant, Refused
from tests.support.tables import Sheet
from tests.web.person import Person

COLUMNS = [{"name": "Name", "type": "text"}, {"name": "Scan", "type": "file"}]
METERED = "SELECT city FROM cities"


@pytest.fixture
def place(tmp_path):
    """A running `serve` with a table and a metered dataset, and its reserve in place."""
    (csv := tmp_path / "cities.csv").write_text("city\nOslo\nLima\n")
    with small_disk(tmp_path / "disk") as disk:
        data, here = disk.path / "data", disk.here / "data"
        run = partial(tablegate, data, command=disk.command)
        with serving(data, command=disk.command) as served, Assistant(f"{served.url}/mcp", served.token) as assistant:
            assert run("dataset", "add", "cities", csv, "--all-columns", "--daily-rows", 10**6).returncode == 0
            sheet = Sheet.create(assistant, COLUMNS, [{"Name": "Ann"}, {"Name": "Bob"}])
            eventually(lambda: (here / "reserve").stat().st_size == RESERVE_BYTES)
            yield SimpleNamespace(**locals())


def health(served):
    answer = httpx2.get(f"{served.url}/health")
    return answer.status_code, answer.json()["status"]


def names(place, assistant=None):
    rows = (assistant or place.assistant).run("db.select", table_session=place.sheet.id)["rows"]
    return [row["Name"] for row in rows]


def refused(work):
    with pytest.raises(Refused) as refusal:
        work()
    return refusal.value.code


def logged(place, tool):
    lines = map(json.loads, (place.here / "logs/calls.jsonl").read_text().splitlines())
    return [line for line in lines if line["tool"] == tool and "error" not in line]


def kept(place):
    """All but what the stores and the log rewrite as they go."""
    found = (str(path.relative_to(place.here)) for path in place.here.rglob("*") if path.is_file())
    passing = re.compile(r"state\.sqlite|run/.*\.lock|clickhouse/(store|tmp|shadow/increment)")
    return {name for name in found if not passing.match(name)}, (place.here / "tablegate.toml").read_text()


def used(place):
    [cities] = [each for each in place.assistant.call("get_workspace")["Datasets"] if each["Name"] == "cities"]
    return cities["Quota"]["DailyRows"] - cities["Quota"]["Remaining"]


def test_reads_go_on_writes_say_why_not_and_all_comes_back(place, tmp_path):
    run, sheet, before = place.run, place.sheet, kept(place)
    place.disk.fill()
    assert health(place.served) == (503, "disk_full")
    for _ in range(40):
        assert len(place.assistant.call("cities_query", sql=METERED)["rows"]) == 2
        place.disk.fill()
    assert used(place) == 80 and len(logged(place, "cities.query")) == 40
    assert refused(lambda: sheet.run("insert", records=[{"Name": "Cy"}])) == "disk_full"
    assert refused(lambda: place.assistant.run("db.create_database", name="More")) == "disk_full"

    person = Person(place.served)
    person.sign_in(run("login-link", ADMIN).stdout.strip())
    record = person.open(f"/tables/{sheet.id}/records/1")
    fields = {"csrf": [record.html.select_one("[name=csrf]")["value"]], "column": ["Scan"], "file": [("a.pdf", b"a")]}
    assert "disk is full" in person.send("post", f"{record.path}/files", fields).text
    # A larger one waits in the temporary folder.
    place.disk.fill()
    assert "disk is full" in person.send("post", f"{record.path}/files", fields | {"file": [("b", bytes(2**22))]}).text
    assert "disk is full" in person.open(f"/tables/{sheet.id}/export").text
    for command in (
        ["dataset", "add", "more", place.csv, "--all-columns"],
        ["dataset", "load", "cities", place.csv, "--again"],
        ["backup", place.disk.path / "backup.tar.gz"],
        ["doctor"],
    ):
        done = run(*command)
        assert done.returncode == 1 and "The disk is full" in done.stdout + done.stderr, done
    assert kept(place) == before and not list(place.disk.here.glob("*backup*")) + list(place.disk.here.glob(".table*"))

    token = run("token", "create", ADMIN).stdout.strip()
    assert run("token", "revoke", token).returncode == 0
    if place.disk.is_real:
        assert run("backup", tmp_path / "elsewhere.tar.gz").returncode == 0
        assert "Erased." in run("erase", sheet.id, 2, "--yes").stdout
    place.served.process.terminate()
    place.served.process.wait()
    place.disk.fill()
    with (
        serving(place.data, command=place.disk.command) as again,
        Assistant(f"{again.url}/mcp", place.served.token) as assistant,
    ):
        left = ["Ann"] if place.disk.is_real else ["Ann", "Bob"]
        assert names(place, assistant) == left
        place.disk.free()
        assert health(again) == (200, "ok")
        assistant.run("db.insert", table_session=sheet.id, records=[{"Name": "Cy"}])
        assert names(place, assistant) == [*left, "Cy"]
        eventually(lambda: (place.here / "reserve").stat().st_size == RESERVE_BYTES)


def test_past_the_reserve_no_read_goes_uncounted_and_the_log_catches_up(place):
    if not place.disk.is_real:
        warnings.warn("No write fails on the stand-in. tests/operations/test_no_room.py covers this.", stacklevel=1)
        pytest.skip("needs `unshare -rm`")
    place.disk.fill()
    (place.here / "reserve").write_bytes(b"")
    place.disk.fill()
    answered = 0
    with pytest.raises(Refused, match="disk_full"):
        while place.assistant.call("cities_query", sql=METERED):
            answered += 1
    assert used(place) == 2 * answered
    for _ in range(30):
        assert names(place) == ["Ann", "Bob"]
    assert len(logged(place, "nirvai_execute")) < 30 and list(place.here.glob("logs/gap-*"))
    done = place.run("member", "add", "omar@example.com")
    assert "The disk is full" in done.stderr and "backup" not in done.stderr
    place.disk.free()
    # The command's own line ended with its process, so its gap stays.
    eventually(lambda: len(list(place.here.glob("logs/gap-*"))) == 1)
    assert place.run("audit", "--since", "1h").stderr.count("are missing") == 1
    assert len([line for line in logged(place, "nirvai_execute") if line["verb"] == "db.select"]) == 30

    # A load that starts with room, and would end without.
    big = place.tmp_path / "big.csv"
    big.write_text("city\n" + "".join(f"c{n * 0x9E3779B97F4A7C15 % 2**64:x}\n" for n in range(200_000)))
    place.disk.fill(leaving=FLOOR_BYTES + 2**20)
    assert "The disk is full" in place.run("dataset", "load", "cities", big).stderr
    assert len(place.assistant.call("cities_query", sql=METERED)["rows"]) == 2

    place.served.process.terminate()
    place.served.process.wait()
    (place.here / "reserve").unlink()
    place.disk.fill()
    assert "The disk is full" in place.run("serve", "--port", 0).stderr
