"""`doctor --stack`: each check fails when its subject is broken, and the round trip leaves no trace."""

import re

import pytest
from click.testing import CliRunner

from tablegate.stores import clickhouse, clickhouse_http
from tablegate.tables.rows import files
from tablegate.tables.storage.journal import Intent
from tablegate.tables.upkeep import probing
from tablegate.tables.upkeep.probing import delete_probes_rows, has_probes_rows
from tablegate_functions import http
from tablegate_functions.oauth import endpoints
from tablegate_functions.router import server as router
from tablegate_local.checks.round_trip import RoundTrip
from tablegate_local.cli import main
from tests.stack.test_doctor import faulty, verdicts
from tests.support.site import ADMIN, JANE, OMAR
from tests.support.tables import Sheet
from tests.web.person import Person

ROUND_TRIP = DISCOVERY, TOOL, WRITE, FILE = [
    f"Round trip: {each}" for each in ("the 401 and its discovery", "a tool call", "a write, made once", "a file")
]


@pytest.fixture(autouse=True)
def without_earlier_rows(engine):
    delete_probes_rows(engine)


@pytest.fixture
def sound_stack(make_stack):
    return make_sound(make_stack)


@pytest.fixture(scope="module")
def stack(make_stack):
    return make_sound(make_stack)


def make_sound(make_stack):
    stack = make_stack("\n[databases.spare]\n")
    stack.config.write_text(stack.config.read_text().replace('"/pk"', '"/pk"\nttl_seconds = 1'))
    for email in (JANE, OMAR, "sample@example.com"):
        stack.command("invite", email)
    return stack


def test_a_sound_stack_passes_and_each_later_change_is_found(sound_stack):
    stack = sound_stack
    assert set(verdicts(stack.command("doctor", as_administrator=True).output).values()) == {"ok"}

    local = stack.folder / "local.toml"
    local.write_text(stack.config.read_text().replace("daily_rows = 5000", "daily_rows = 50"))
    dynamodb, grants = stack.client("dynamodb"), stack.clickhouse.grants
    dynamodb.update_time_to_live(
        TableName=stack.name, TimeToLiveSpecification={"Enabled": False, "AttributeName": "expires_at"}
    )
    dynamodb.update_continuous_backups(
        TableName=stack.name, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": False}
    )
    stack.command("member", "add", "ada@example.com")
    grants["tablegate_dataset_reader"].add("SELECT(texts) ON tablegate.tablegate_rows")
    grants["tablegate_table_writer"].remove("CREATE TEMPORARY TABLE ON *.*")
    grants["tablegate_query_reader"].add("INSERT ON tablegate.tablegate_rows")
    stack.concurrency = 10
    del stack.clickhouse.hashes["tablegate_table_reader"]
    output = stack.command("doctor", "--config", local, config=False, as_administrator=True, fails=True).output
    for said in (
        "differs from the local one in datasets.contacts.daily_rows.",
        f"aws dynamodb update-time-to-live --table-name {stack.name}",
        "Point-in-time recovery is off.",
        "state declares TTLSeconds as expiry on, and its table has expiry off.",
        f"tablegate invite ada@example.com --stack {stack.name}",
        "tablegate_dataset_reader has more than it needs: SELECT(texts) ON tablegate.tablegate_rows.",
        "tablegate_table_writer lacks CREATE TEMPORARY TABLE ON *.*.",
        "tablegate_table_reader: Authentication failed",
        "tablegate_query_reader has more than it needs: INSERT ON tablegate.tablegate_rows.",
        "runs 10 functions at once",
    ):
        assert said in output
    assert len(faulty(output).difference(ROUND_TRIP)) == 9
    stack.command("setup", "--create-users", as_administrator=True)
    assert not [each for each in faulty(stack.command("doctor", fails=True).output) if "ClickHouse" in each]


def test_a_dead_clickhouse_does_not_stop_the_other_checks(sound_stack):
    sound_stack.clickhouse.die()
    output = sound_stack.command("doctor", fails=True).output
    assert faulty(output) == {"ClickHouse server", TOOL, WRITE, FILE}
    assert [verdicts(output)[each] for each in ("Tables' rows", "Database local", DISCOVERY)] == ["skipped", "ok", "ok"]
    assert "Check that Lambda can reach ClickHouse" in output


def doctor(stack, fails=False):
    return stack.command("doctor", as_administrator=True, fails=fails).output


def everything_stored(stack):
    items = stack.client("dynamodb").scan(TableName=stack.name)["Items"]
    objects = stack.client("s3").list_objects_v2(Bucket=stack.name).get("Contents", [])
    return {(item["pk"]["S"], item["sk"]["S"]) for item in items} | {each["Key"] for each in objects}


def rewrite_statements(stack, monkeypatch, pattern, replacement, only_with_data=False):
    run = stack.clickhouse.run

    def rewriting(body, parameters):
        is_chosen = "external" in parameters or not only_with_data
        return run(re.sub(pattern, replacement, body) if is_chosen else body, parameters)

    monkeypatch.setattr(stack.clickhouse, "run", rewriting)


def without_a_route_for_discovery(stack, monkeypatch):
    monkeypatch.setitem(stack.template.routes, "ANY /.well-known/{name+}", "Web")


def with_another_address_in_the_metadata(stack, monkeypatch):
    respond = endpoints.json_response
    monkeypatch.setattr(endpoints, "json_response", lambda found: respond(found | {"issuer": "https://old.example"}))


def open_to_anyone(stack, monkeypatch):
    check = router.bearer_caller
    monkeypatch.setattr(router, "bearer_caller", lambda *given: check(*given) if "authorization" in given[1] else None)


def with_a_function_that_lacks_its_secret(stack, monkeypatch):
    monkeypatch.delitem(stack._handlers, "RunQuery", raising=False)
    monkeypatch.setattr(stack, "_handlers", dict(stack._handlers))
    secret = stack.template.functions["Web"]["Environment"]["TABLEGATE_WRITER_SECRET"]
    monkeypatch.setitem(stack.template.functions["RunQuery"]["Environment"], "TABLEGATE_READER_SECRET", secret)


def forgetting_idempotency_keys(stack, monkeypatch):
    monkeypatch.setattr(Intent, "answer_key", None)


def ignoring_deduplication_tokens(stack, monkeypatch):
    rewrite_statements(
        stack, monkeypatch, rb"SETTINGS insert_deduplication_token = '[^']*'", b"SETTINGS async_insert = 0"
    )


def decoding_paths_twice(stack, monkeypatch):
    monkeypatch.setattr(http, "quote", lambda path: path)


def with_question_marks_in_paths(stack, monkeypatch):
    monkeypatch.setattr(files, "_QUESTION_MARK", "?")


@pytest.mark.parametrize(
    ("break_it", "found", "said"),
    [
        (without_a_route_for_discovery, {DISCOVERY}, "oauth-protected-resource/mcp answered 404"),
        (with_another_address_in_the_metadata, {DISCOVERY}, "gives issuer as https://old.example"),
        (open_to_anyone, {DISCOVERY}, "not 401"),
        (with_a_function_that_lacks_its_secret, {TOOL}, "run_query answered"),
        (forgetting_idempotency_keys, {WRITE}, "made twice"),
        (ignoring_deduplication_tokens, {"Deduplication", WRITE}, "landed after it had been given up"),
        (decoding_paths_twice, {FILE}, "answered 404"),
        (with_question_marks_in_paths, {FILE}, "answered 404"),
    ],
)
def test_each_step_of_the_round_trip_finds_its_own_fault_and_still_clears_up(stack, monkeypatch, break_it, found, said):
    before = everything_stored(stack)
    break_it(stack, monkeypatch)
    output = doctor(stack, fails=True)
    assert (faulty(output), said in output) == (found, True), output
    assert everything_stored(stack) == before


PEERS = b"(SELECT 'main' AS cluster, arrayJoin(['one', 'two']) AS host_name, host_name = 'one' AS is_local)"


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    [(rb"^SELECT version\(\)$", b"SELECT '26.2.4.23'", "26.7 or later"), (rb"system\.clusters", PEERS, "with two.")],
)
def test_setup_and_doctor_refuse_an_old_server_and_a_cluster(stack, monkeypatch, pattern, replacement, said):
    rewrite_statements(stack, monkeypatch, pattern, replacement)
    stack.clickhouse.statements.clear()
    assert said in stack.command("setup", as_administrator=True, fails=True).output
    assert not [sql for _, sql in stack.clickhouse.statements if "CREATE" in sql]
    output = doctor(stack, fails=True)
    assert faulty(output) == {"ClickHouse server"} and said in output


def test_a_stacks_server_is_refused_to_another_stack_and_to_a_folder(sound_stack, make_stack, tmp_path):
    server = sound_stack.clickhouse
    second, hashes = make_stack(parameters={"ClickHouseUrl": server.address}, set_up=False), dict(server.hashes)
    second.clickhouse, line = server, ("setup", "--admin", ADMIN, "--create-users")
    assert "another stack may use it" in second.command(*line, as_administrator=True, fails=True).output
    assert server.hashes == hashes
    second.command(*line, "--take-over", as_administrator=True)
    assert server.hashes != hashes
    (tmp_path / "a.csv").write_text("a\n1\n")
    line = ["dataset", "add", "a", str(tmp_path / "a.csv"), "--all-columns", "--data", str(tmp_path / "data")]
    assert (
        "names a stack's ClickHouse"
        in CliRunner().invoke(main, line, env={"TABLEGATE_CLICKHOUSE_URL": server.url}).output
    )


def test_clickhouse_clouds_own_replicas_are_accepted(stack, monkeypatch):
    rewrite_statements(stack, monkeypatch, rb"system\.clusters", PEERS)
    rewrite_statements(stack, monkeypatch, rb"getSetting\('cloud_mode'\)", b"true")
    stack.command("setup", as_administrator=True)


def test_a_server_that_stays_silent_is_waited_for_once(sound_stack, monkeypatch):
    def silent(url, settings):
        tries.append(url)
        raise clickhouse.EngineError(None, "timed out", is_silent=True)

    tries, connect = [], clickhouse_http.server_client
    monkeypatch.setattr(clickhouse, "WAKING_SECONDS", 0)
    monkeypatch.setattr(clickhouse, "server_client", lambda *to: (connect if sound_stack._running else silent)(*to))
    assert (faulty(doctor(sound_stack, fails=True)), len(tries)) == ({"ClickHouse server"}, 1)


def test_nobody_sees_the_round_trip_while_it_is_there(stack, engine, monkeypatch):
    Sheet.create(stack.assistant(), [{"name": "Name", "type": "text"}], [{"Name": "Real"}])
    admin, assistant, close, during = Person(stack, ADMIN), stack.assistant(ADMIN), RoundTrip.close, []

    def seen():
        pages = [admin.open(path).text for path in ("/", "/activity", "/activity/mark", "/settings")]
        tools = [assistant.call("nirvai_list_resources", kind=kind) for kind in ("databases", "activity")]
        tools += [assistant.call(name) for name in ("get_workspace", "describe_sources")]
        return [re.sub(r"just now|\d+ \w+ ago", "", page) for page in pages], tools

    def look_first(round_trip):
        [probe] = probing.stored_probes(stack.deployment.state)
        refusal = assistant.refusal("nirvai_execute", alias="db.select", args={"table_session": probe.table_id})
        pages = [admin.open(path).status for path in (f"/spaces/{probe.space_id}", f"/tables/{probe.table_id}")]
        during.extend([seen(), refusal["code"], pages, has_probes_rows(engine)])
        close(round_trip)

    before, stored = seen(), everything_stored(stack)
    monkeypatch.setattr(RoundTrip, "close", look_first)
    doctor(stack)
    assert during == [before, "TABLE_NOT_FOUND", [404, 404], True]
    assert everything_stored(stack) == stored and not has_probes_rows(engine)


@pytest.mark.parametrize("at", ["/mcp", "/uploads", "/files"])
def test_an_interrupted_doctor_clears_up(stack, engine, monkeypatch, at):
    before, send = everything_stored(stack), RoundTrip._send

    def interrupting(round_trip, method, address, status, **parts):
        response = send(round_trip, method, address, status, **parts)
        if address.endswith(at) and status != 401:
            raise KeyboardInterrupt
        return response

    monkeypatch.setattr(RoundTrip, "_send", interrupting)
    assert "Aborted" in doctor(stack, fails=True)
    assert everything_stored(stack) == before and not has_probes_rows(engine)


def test_what_a_killed_doctor_left_disturbs_no_command_and_goes_with_the_next(stack, engine, monkeypatch):
    before, listings = everything_stored(stack), [(each, "list") for each in ("member", "token", "space")]
    listed = [stack.command(*each).output for each in listings]
    with monkeypatch.context() as killed:
        killed.setattr(RoundTrip, "close", lambda round_trip: None)
        output = stack.command("doctor").output
    assert verdicts(output)["Clearing up"] == "skipped" and "ALTER DELETE" in output
    assert everything_stored(stack) > before and has_probes_rows(engine)
    assert [stack.command(*each).output for each in listings] == listed
    with monkeypatch.context() as alone:
        # The tests' engine also holds the tables of other workspaces.
        rewrite_statements(stack, alone, rb"GROUP BY table_id", b"AND table_id LIKE '%doctor%' GROUP BY table_id")
        stack.command("reconcile", as_administrator=True)
    doctor(stack)
    assert everything_stored(stack) == before and not has_probes_rows(engine)


def test_a_doctor_that_another_has_displaced_reports_no_fault(stack, monkeypatch):
    before, write = everything_stored(stack), RoundTrip._write

    def displaced(round_trip):
        probing.stored_probes(stack.deployment.state)[0].remove(stack.deployment)
        write(round_trip)

    monkeypatch.setattr(RoundTrip, "_write", displaced)
    assert "taken over" in doctor(stack) and everything_stored(stack) == before
