"""Each store when a write fails for want of room. tests/slow/test_full_disk.py fills a real disk."""

import errno
import io
import json
import os
import sqlite3
import threading

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.access.quotas import Quota, charge
from tablegate.errors import Refusal
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.files import FolderFiles
from tablegate.stores.state import Key, Put, StateUnavailable
from tablegate.tools.call import Call
from tablegate_local import log_file, sqlite_state
from tablegate_local.disk import RESERVE_BYTES, WORKING_BYTES, Disk
from tablegate_local.embedded import embedded_engine
from tablegate_local.sqlite_state import SqliteState
from tests.support.site import JANE

NO_ROOM = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_failed_upload_leaves_no_bytes(tmp_path):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise NO_ROOM
            return super().read(3)

    with pytest.raises(Refusal, match="disk is full"):
        FolderFiles(tmp_path).put("table/file", Failing(b"content"))
    assert not list((tmp_path / "table").iterdir())


def test_a_count_that_cannot_be_stored_is_refused_after_the_reserve_is_spent(tmp_path):
    state = SqliteState(tmp_path / "state.sqlite")
    (tmp_path / "reserve").write_bytes(bytes(2**18))
    state._writer.rows("PRAGMA max_page_count = 1")
    with pytest.raises(Refusal, match="disk is full"):
        charge(state, [Quota("q" * 10_000, JANE, 100, 10**6)], 1)
    assert (tmp_path / "reserve").stat().st_size == 0
    # A write's last step must not be taken for one that never began.
    with pytest.raises(StateUnavailable):
        state.commit(Put(Key("a", "b"), {"text": "x" * 10_000}))


@pytest.mark.parametrize("calls, is_told", [(2, False), (3, True)])
def test_lines_wait_whole_for_room_and_the_audit_tells_of_lost_ones(local, monkeypatch, calls, is_told):
    def write_a_little(file, text, write=os.write):
        if not text.startswith(b"{"):
            raise NO_ROOM
        return write(file, text[:9])

    def call():
        with Call(local.deployment, OPERATOR, "test").logged():
            pass

    with monkeypatch.context() as full:
        full.setattr(log_file, "_MOST_WAITING_LINES", 2)
        full.setattr(os, "write", write_a_little)
        for _ in range(calls):
            call()
    assert local.folder.log_path.read_bytes() == b"" and "are missing" in local.run("audit", "--since", "1h")
    call()
    assert len(list(map(json.loads, local.folder.log_path.read_text().splitlines()))) == 3
    assert ("are missing" in local.run("audit", "--since", "1h")) == is_told


def test_taking_back_half_a_line_leaves_another_writers_line_whole(tmp_path, monkeypatch):
    ours, theirs = (log_file.LogFile(tmp_path / "calls.jsonl", Disk(tmp_path), lambda: False) for _ in range(2))
    other = threading.Thread(target=theirs.write, args=[{"tool": "theirs"}])

    def write_half_then_let_the_other_in(file, text, write=os.write):
        if threading.current_thread() is other:
            return write(file, text)
        if text.startswith(b"{"):
            return write(file, text[:9])
        other.start()
        other.join(0.05)
        raise NO_ROOM

    with monkeypatch.context() as full:
        full.setattr(os, "write", write_half_then_let_the_other_in)
        ours.write({"tool": "ours"})
        other.join()
    ours.catch_up()
    assert [json.loads(line)["tool"] for line in (tmp_path / "calls.jsonl").open()] == ["theirs", "ours"]


def test_a_restore_is_advised_only_for_a_damaged_file(local, monkeypatch, tmp_path):
    with monkeypatch.context() as unopenable:
        connect = sqlite3.connect
        unopenable.setattr(sqlite_state.sqlite3, "connect", lambda *_, **more: connect(tmp_path / "no/file", **more))
        said = local.run("member", "list", fails=True)
    assert "unable to open" in said and "backup" not in said
    for path in local.folder.path.glob("state.sqlite*"):
        path.unlink()
    (local.folder.path / "state.sqlite").write_bytes(b"something else" * 100)
    assert "Restore a backup" in local.run("member", "list", fails=True)


@pytest.mark.parametrize("code, given_up", [(243, WORKING_BYTES), (241, 0)])
def test_a_write_that_finds_no_room_makes_some_for_its_marker(tmp_path, monkeypatch, code, given_up):
    def fail(engine, sql):
        raise EngineError(code, "")

    monkeypatch.setattr(Engine, "write", fail)
    monkeypatch.setattr(Disk, "free_bytes", 0)
    (tmp_path / "reserve").write_bytes(bytes(RESERVE_BYTES))
    with pytest.raises(EngineError):
        embedded_engine(tmp_path, Disk(tmp_path)).write("INSERT")
    assert (tmp_path / "reserve").stat().st_size == RESERVE_BYTES - given_up


def test_a_cell_cannot_pass_for_a_full_disk():
    assert EngineError(75, "errno: 28, strerror: No space left on device").refusal().code == "disk_full"
    assert EngineError(6, "Cannot parse 'No space left on device'").refusal().code == "query_failed"
