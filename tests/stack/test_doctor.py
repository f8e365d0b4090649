import re

import pytest
from click.testing import CliRunner

from tablegate.stores.clickhouse import Engine
from tablegate.tables.upkeep.installing import LAYOUT_COMMENT
from tablegate_local.checks import rows_table
from tablegate_local.checks.rows_table import RowsTable, table_faults
from tablegate_local.cli import main
from tablegate_local.folder import DataFolder
from tests.support.site import ADMIN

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


def test_a_rows_table_of_another_shape_is_faulted_point_by_point(engine, monkeypatch):
    engine.write("CREATE DATABASE IF NOT EXISTS stack_tests")
    engine.write(
        "CREATE TABLE stack_tests.tablegate_rows (id UInt64, day Date) ENGINE = MergeTree "
        "PARTITION BY day ORDER BY id TTL day + 30 SETTINGS fsync_after_insert = 1 COMMENT 'Tablegate format 2'"
    )
    engine.write("CREATE MATERIALIZED VIEW stack_tests.copy ENGINE = Null AS SELECT id FROM stack_tests.tablegate_rows")
    monkeypatch.setattr(rows_table, "OWN_DATABASE", "stack_tests")
    problems = [fault.problem for fault in rows_table.layout(engine, "")]
    wanted = "format 2", "Replacing", "ordered by (id)", "partitioned", "TTL", "copy", "directory", "merge", "dedup"
    assert len(problems) == len(wanted) and all(map(str.__contains__, problems, wanted))


def test_clouds_replicas_pass_with_a_deduplication_window_and_others_never():
    # The embedded engine can't replicate, so this is what a server says of such a table.
    full = (
        "ReplicatedReplacingMergeTree('/tables/{uuid}', '{replica}', version) ORDER BY (table_id, sheet, revision, id)"
    )
    table = RowsTable(LAYOUT_COMMENT, full.partition("(")[0], full, "table_id, sheet, revision, id", "", [])
    [fault] = table_faults(table)
    assert "replicas of your own" in fault.problem
    full = full.replace("Replicated", "Shared")
    cloud = table._replace(engine=full.partition("(")[0], engine_full=full)
    assert not list(table_faults(cloud))
    [fault] = table_faults(cloud._replace(engine_full=f"{full} SETTINGS replicated_deduplication_window = 0"))
    assert "MODIFY SETTING replicated_deduplication_window" in fault.remedy
