import re
from contextlib import closing

import pytest
from click.testing import CliRunner

from tablegate.stores.clickhouse import Engine
from tablegate.tables.upkeep.installing import LAYOUT_COMMENT
from tablegate_local.checks import rows_table
from tablegate_local.checks.rows_table import RowsTable, quorum_faults, table_faults
from tablegate_local.cli import main
from tablegate_local.folder import DataFolder
from tests.support.site import ADMIN, JANE, OMAR

MISTAKES = """
[datasets.people]
source = "contacts"
readers = ["admin@exmaple.com"]
columns = { full_nam = "String", city = "String" }

[datasets.orders]
source = "orders_never_loaded"
columns = { id = "UInt64" }
"""


def verdicts(output):
    return {subject: verdict for verdict, subject in re.findall(r"^(ok|FAULT|skipped) +(.*)", output, re.MULTILINE)}


def faulty(output):
    return {subject for subject, verdict in verdicts(output).items() if verdict == "FAULT"}


@pytest.fixture
def in_folder(tmp_path, engine, engine_folder, monkeypatch):
    def open_engine(folder):
        folder.claim()
        return Engine.embedded(engine_folder)

    # A process has one embedded ClickHouse, so the data folder is pointed at the tests' own.
    monkeypatch.setattr(DataFolder, "_open_engine", open_engine)
    return lambda *line: CliRunner().invoke(main, [*line, "--data", str(tmp_path)], catch_exceptions=False)


def test_a_folders_faults_are_each_named_with_their_remedy(in_folder, tmp_path):
    (tmp_path / "tablegate.toml").write_text(MISTAKES)
    in_folder("member", "add", ADMIN)
    result = in_folder("doctor")
    assert (result.exit_code, verdicts(result.output)["Tables' rows"]) == (1, "ok")
    for said in (
        "tablegate member role EMAIL admin",
        f"admin@exmaple.com, who is not a member. Did you mean '{ADMIN}'?",
        "no column 'full_nam' in tablegate.contacts. Did you mean 'full_name'?",
        'Give it as "Nullable(String)" in [datasets.people.columns]',
        "tablegate dataset load orders FILE",
        "Found 5 faults.",
    ):
        assert said in result.output


def test_what_cannot_be_checked_while_another_command_runs_is_not_called_sound(in_folder, tmp_path):
    in_folder("member", "add", ADMIN, "--role", "admin")
    serving = DataFolder(tmp_path)
    serving.claim()
    result = in_folder("doctor")
    assert (result.exit_code, verdicts(result.output)["Dataset contacts"]) == (0, "skipped")
    assert "3 checks could not be made" in result.output


@pytest.fixture
def sound_stack(make_stack):
    stack = make_stack("\n[databases.spare]\n")
    stack.config.write_text(stack.config.read_text().replace('"/pk"', '"/pk"\nttl_seconds = 1'))
    for email in (JANE, OMAR, "sample@example.com"):
        stack.command("invite", email)
    return stack


def test_a_sound_stack_passes_and_each_later_change_is_found(sound_stack):
    stack = sound_stack
    assert set(verdicts(stack.command("doctor").output).values()) == {"ok"}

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
        "Found 9 faults.",
    ):
        assert said in output
    stack.command("setup", "--create-users", as_administrator=True)
    assert not [each for each in faulty(stack.command("doctor", fails=True).output) if "ClickHouse" in each]


def test_a_dead_clickhouse_does_not_stop_the_other_checks(sound_stack):
    sound_stack.clickhouse.die()
    output = sound_stack.command("doctor", fails=True).output
    assert {"Tables' rows", "Dataset contacts"} <= faulty(output) and verdicts(output)["Database local"] == "ok"


def test_a_rows_table_of_another_shape_is_faulted_point_by_point(engine, monkeypatch):
    engine.write("CREATE DATABASE IF NOT EXISTS stack_tests")
    engine.write(
        "CREATE TABLE stack_tests.tablegate_rows (id UInt64, day Date) ENGINE = MergeTree "
        "PARTITION BY day ORDER BY id TTL day + 30 SETTINGS fsync_after_insert = 1 COMMENT 'Tablegate format 2'"
    )
    engine.write("CREATE MATERIALIZED VIEW stack_tests.copy ENGINE = Null AS SELECT id FROM stack_tests.tablegate_rows")
    monkeypatch.setattr(rows_table, "OWN_DATABASE", "stack_tests")
    problems = [fault.problem for fault in rows_table.layout(engine, None, "")]
    wanted = "format 2", "Replacing", "ordered by (id)", "partitioned", "TTL", "copy", "directory", "merge", "dedup"
    assert len(problems) == len(wanted) and all(map(str.__contains__, problems, wanted))


def test_replicas_need_ordered_quorum_inserts_and_a_deduplication_window(engine, engine_folder):
    # The embedded engine can't replicate, so this is what a server says of such a table.
    full = (
        "ReplicatedReplacingMergeTree('/tables/{uuid}', '{replica}', version) ORDER BY (table_id, sheet, revision, id)"
    )
    table = RowsTable(LAYOUT_COMMENT, full.partition("(")[0], full, "table_id, sheet, revision, id", "", [])
    assert not list(table_faults(table))
    [fault] = table_faults(table._replace(engine_full=f"{full} SETTINGS replicated_deduplication_window = 0"))
    assert "MODIFY SETTING replicated_deduplication_window" in fault.remedy
    [fault] = quorum_faults(engine)
    assert "insert_quorum = 'auto', insert_quorum_parallel = 0" in fault.remedy
    with closing(Engine.embedded(engine_folder)) as mended:
        with mended._readers.client() as client:
            client.command("SET insert_quorum = 'auto', insert_quorum_parallel = 0")
        assert not list(quorum_faults(mended))
