"""The engine over HTTP: what is sent to a server, and what is made of its silences and failures."""

import base64
import json
import threading
from contextlib import closing

import pytest

from tablegate.access.members import add_member
from tablegate.deployment import Once
from tablegate.stores import clickhouse, clickhouse_http
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.sent_tables import sent_table, taken_out
from tablegate_functions.call_log import with_metrics
from tests.support.clickhouse_front import INSERT_WITH_DATA, ClickHouseFront
from tests.support.site import JANE
from tests.support.tables import Direct, Sheet

NAME = {"name": "Name", "type": "text"}


class Front(ClickHouseFront):
    """Fails with each of `failures` in turn. For None it says nothing, as a service that is waking does."""

    def __init__(self, folder):
        super().__init__(folder)
        self.statements, self.failures, self.is_over = [], [], threading.Event()

    def run(self, body, parameters):
        # To a server, an INSERT ends where its data begins.
        statement = insert[0] if (insert := INSERT_WITH_DATA.match(body)) else body
        self.statements.append((statement.decode(), dict(parameters)))
        if self.failures:
            if (code := self.failures.pop(0)) is None:
                self.is_over.wait(60)
            raise RuntimeError(f"Code: {code}. DB::Exception")
        return super().run(body, parameters)

    def handle_error(self, request, address):
        pass


@pytest.fixture(scope="module")
def shared_front(engine, engine_folder):
    with Front(engine_folder) as front:
        yield front
        front.is_over.set()


@pytest.fixture
def front(shared_front):
    shared_front.statements, shared_front.failures = [], []
    return shared_front


@pytest.fixture
def told():
    return []


@pytest.fixture
def server(front, told):
    with closing(Engine.over_http(lambda: front.url, lambda: front.url, told.append)) as engine:
        yield engine


@pytest.fixture
def jane(server, make_deployment):
    deployment = make_deployment(open_engine=Once(lambda: server))
    add_member(deployment.state, JANE)
    return Direct(deployment)


@pytest.fixture
def impatient(monkeypatch):
    """A tool's client gives up after a second."""
    monkeypatch.setattr(clickhouse_http, "SPARE_SECONDS", 1 - clickhouse.TIME_LIMIT_SECONDS)


def test_no_cell_is_in_a_statement_and_the_server_is_told_to_log_none(front, jane):
    firms = Sheet.create(jane, [NAME], [{"Name": "Zq firm"}])
    people = Sheet.create(jane, [NAME, {"name": "Firm", "type": "relation", "table_session": firms.id}])
    people.insert({"Name": "Zq 'one'\r\n\\", "Firm": "zq FIRM"}, {"Name": "Zq two"})
    people.insert({"Name": "ZQ TWO", "Firm": 1}, upsert_on=["Name"])
    jane.undo(people.update("id = 2", {"Name": "Zq three"}))
    people.run("update_rich", record_id=1, body="Zq body")
    assert [(row["Name"], row["Firm"]["label"]) for row in people.rows()] == [
        ("Zq 'one'\r\n\\", "Zq firm"),
        ("ZQ TWO", "Zq firm"),
    ]
    ours = [(sql, settings) for sql, settings in front.statements if "tablegate_rows" in sql]
    assert not [sql for sql, _ in ours if "zq" in sql.lower() or "base64" in sql]
    assert {(settings["log_queries"], settings["log_queries_cut_to_length"]) for _, settings in ours} == {("0", "1")}


def test_numbers_and_amounts_reach_a_server_exactly(jane):
    sheet = Sheet.create(jane, records=[{"Seats": 0.1 + 0.2, "Value": "123456789012345678.0001"}, {}])
    sheet.update("id = 2", {"Seats": -5e-324, "Value": "-0.0001", "Name": {"$expr": "'a' || 'b'"}, "Stage": "Won"})
    assert [list(row.values()) for row in sheet.rows("", "Seats", "Value", "Name", "Stage")] == [
        [0.1 + 0.2, "123456789012345678.0001", None, None],
        [-5e-324, "-0.0001", "ab", "Won"],
    ]


def test_a_statement_too_long_for_a_form_field_still_runs(server):
    sql = f"SELECT name, length('{'x' * 2**17}') FROM {sent_table('name String', [['a']])}"
    assert server.read(sql).rows == [["a", 2**17]]


def test_text_that_looks_like_a_sent_table_is_left_alone():
    sql = f"SELECT 1 FROM format(JSONCompactEachRow, 'a String', base64Decode('{base64.b64encode(b'[1]').decode()}'))"
    assert taken_out(sql) == (sql, [])


def test_the_operator_reads_its_own_writes_and_has_no_time_limit(front, server):
    with server.operator() as client:
        client.command("SELECT 1")
        assert client.timeout.read_timeout > 86_400
    assert front.statements[-1][1]["select_sequential_consistency"] == "1"


def test_a_command_waits_for_a_waking_service_but_not_for_ever(front, server, told, impatient, monkeypatch):
    front.failures = [None]
    with server.operator() as client:
        assert client.command("SELECT 7") == 7
    assert len(told) == 1 and "waking" in told[0]
    monkeypatch.setattr(clickhouse, "WAKING_SECONDS", 0)
    front.failures = [None]
    with pytest.raises(EngineError) as raised:
        server.wake()
    assert "may be waking" in raised.value.refusal().message


def test_a_command_does_not_wait_for_a_server_that_refuses_it(front, server, told):
    front.failures = [516]
    with pytest.raises(EngineError):
        server.wake()
    assert not told


def test_a_write_that_never_reached_a_waking_service_is_not_left_in_doubt(front, jane, impatient):
    sheet = Sheet.create(jane, [NAME])
    front.failures = [None, 210]
    assert "may be waking" in sheet.refusal("insert", records=[{"Name": "a"}])["message"]
    assert sheet.rows() == []


def test_a_read_is_sent_again_once_when_a_replica_lags(front, server):
    server.connect()
    front.failures = [341]
    assert server.read("SELECT 1").rows == [[1]]
    front.failures = [341, 341]
    with pytest.raises(EngineError):
        server.read("SELECT 1")


@pytest.mark.parametrize(
    ("code", "answer", "faults"),
    [
        *((code, "unavailable", 1) for code in (115, 201, 285, 286, 319, 341, 394, 439, 499, 745)),
        (49, "query_failed", 1),
        (36, "query_failed", 0),
    ],
)
def test_only_a_code_that_blames_the_query_raises_no_alarm(make_deployment, capsys, code, answer, faults):
    deployment = make_deployment(log=with_metrics(lambda line: None))
    add_member(deployment.state, JANE)
    refusal = Direct(deployment).call().failed(EngineError(code, ""))
    assert (refusal.code, json.loads(capsys.readouterr().out)["Faults"]) == (answer, [faults])
    assert ("Simplify" in refusal.remedy) == (not faults)
