"""Commands and changes of the configuration, while `serve` runs and is busy."""

import re
import stat
import subprocess

import pytest

from tests.slow.beside import busy, caller, eventually, executor, holders_of, make_tables, steps_in, succeeds
from tests.support.process import COMMAND, serving, tablegate

COUNT = "SELECT count() FROM orders"
SECRET = "Zebedee Quartermaine"


@pytest.fixture
def data(tmp_path):
    # Longer than a socket's address can be.
    return tmp_path / ("a folder with a long name " * 5)


def orders(path, rows):
    """No two files have a row in common, since one that has only grown is refused."""
    path.write_text("id,note\n" + "".join(f"{number},{path.stem} {number}\n" for number in range(rows)))
    return path


def started(data, *arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments), "--data", str(data)], stderr=subprocess.PIPE, text=True)


def test_every_command_runs_beside_sixteen_busy_clients_and_the_backup_is_of_one_moment(data, tmp_path):
    small, large = orders(tmp_path / "small.csv", 10), orders(tmp_path / "large.csv", 300_000)
    with serving(data, "--demo") as served:
        assert "now offers" in succeeds(data, "dataset", "add", "orders", small, "--all-columns")
        tables, run = make_tables(served), executor(served)
        assert run("db.insert", table_session=tables[0], records=[{"Text": SECRET}])["inserted_ids"] == [1]
        assert holders_of(SECRET, data)
        with busy(served, tables, COUNT) as (faults, landed, counts):
            assert "Loading 100%" in tablegate(data, "dataset", "load", "orders", large).stderr
            eventually(lambda: "[[300010]]" in counts)
            succeeds(data, "dataset", "load", "orders", large, "--replace")
            before = dict(landed)
            succeeds(data, "backup", tmp_path / "backup.tar.gz")
            assert "Erased." in succeeds(data, "erase", tables[0], 1, "--yes")
            assert "ok       Tables' rows" in tablegate(data, "doctor").stdout
            assert "agree with the rows" in succeeds(data, "reconcile")
            assert "Line 2" in tablegate(data, "dataset", "load", "orders", _written(tmp_path, "id,note\nx,y\n")).stderr
        assert faults.keys() <= {"TABLE_BUSY"} and counts == {"[[10]]", "[[300010]]", "[[300000]]"}
        assert steps_in(served, tables, served.token) == landed
        assert stat.S_IMODE((data / "run").stat().st_mode) == 0o700
    assert holders_of(SECRET, data) == []

    succeeds(restored := tmp_path / "restored", "restore", tmp_path / "backup.tar.gz")
    with serving(restored) as again:
        steps, run = steps_in(again, tables, served.token), executor(again, served.token)
        assert all(before[writer] <= steps[writer] <= landed[writer] for writer in landed)
        assert "will leave the feed" not in succeeds(restored, "reconcile", "--yes")
        # Each of these takes a revision that the original went on to use.
        for table in tables * 3:
            [added] = run("db.insert", table_session=table, records=[{"Text": "After"}])["inserted_ids"]
            assert run("db.select", table_session=table, condition=f"id = {added}")["rows"][0]["Text"] == "After"
        assert caller(again, served.token)("run_query", sql=COUNT)["rows"] == [[300_000]]


def _written(folder, content):
    (folder / "file.csv").write_text(content)
    return folder / "file.csv"


@pytest.mark.parametrize("killed", ["command", "serve"])
def test_killing_either_side_midway_loses_nothing(data, tmp_path, killed):
    large = orders(tmp_path / "large.csv", 1_500_000)
    with serving(data) as served:
        token, tables = served.token, make_tables(served)
        succeeds(
            data, "dataset", "add", "orders", orders(tmp_path / "ten.csv", 10), "--all-columns", "--type", "id=UInt64"
        )
        executor(served)("db.insert", table_session=tables[0], records=[{"Text": SECRET}])
    midway = {
        ("dataset", "load", "orders", large): lambda command: "Loading" in command.stderr.readline(),
        ("backup", tmp_path / "backup.tar.gz"): lambda _: (data / "run" / "snapshot").exists(),
        ("erase", tables[0], 1, "--yes"): lambda _: list(data.glob("clickhouse/store/*/*/mutation_*")),
    }
    for arguments, is_under_way in midway.items():
        with serving(data) as served:
            served.token = token
            own = make_tables(served)
            with busy(served, own, COUNT) as (faults, landed, _), started(data, *arguments) as command:
                while not is_under_way(command):
                    assert command.poll() is None, arguments
                (command if killed == "command" else served.process).kill()
                said = command.communicate()[1]
            assert faults.keys() <= {"TABLE_BUSY", *["no connection"] * (killed == "serve")}
            assert "Traceback" not in said
        with serving(data) as served:
            steps = steps_in(served, own, token)
            assert all(landed[writer] <= steps[writer] <= landed[writer] + 1 for writer in landed)
            assert caller(served, token)("run_query", sql=COUNT)["rows"] in ([[10]], [[1_500_010]])
            if arguments[0] == "erase":
                succeeds(data, *arguments)
    assert holders_of(SECRET, data) == [] and not list(tmp_path.glob(".tablegate-*"))


def test_a_backup_and_a_desktop_client_go_by_the_configuration_that_was_served(data, tmp_path):
    (strict := tmp_path / "strict.toml").write_text('agents = ["strict"]\n')
    with serving(data, "--config", strict):
        succeeds(data, "member", "list")
        succeeds(data, "backup", tmp_path / "backup.tar.gz")
    succeeds(tmp_path / "restored", "restore", tmp_path / "backup.tar.gz")
    assert (tmp_path / "restored" / "tablegate.toml").read_text() == strict.read_text()
    assert str(strict) in tablegate(data, "stdio").stderr


def test_a_changed_configuration_is_taken_up_and_a_faulty_one_widens_nothing(data, tmp_path):
    config, log = data / "tablegate.toml", tmp_path / "errors"
    with log.open("w") as errors, serving(data, orders(tmp_path / "orders.csv", 3), stderr=errors) as served:
        succeeds(data, "member", "add", "omar@example.com")
        omar = caller(served, succeeds(data, "token", "create", "omar@example.com").strip())

        def reads():
            return "rows" in omar("run_query", sql=COUNT) and "rows" in omar("orders_query", sql=COUNT)

        assert reads()
        succeeds(data, "backup", before := tmp_path / "before.tar.gz")
        wide = config.read_text()
        narrow = wide.replace("[datasets.orders]\n", "[datasets.orders]\nreaders = []\n")
        config.write_text(narrow)
        eventually(lambda: not reads())
        spoilers = [lambda: config.write_text(narrow.replace("readers", "raeders")), config.unlink]
        for faults, spoil in enumerate([*spoilers, lambda: config.write_text(narrow + "[oops")], 1):
            spoil()
            eventually(lambda: log.read_text().count("is faulty") == faults)  # noqa: B023
            doctor = tablegate(data, "doctor")
            assert (doctor.returncode, "FAULT    Configuration" in doctor.stdout, reads()) == (1, True, False)
            succeeds(data, "member", "add", f"new{faults}@example.com")
            succeeds(data, "backup", during := tmp_path / f"during{faults}.tar.gz")
            for archive, *options in ([before], [during, "--as-it-was"]):
                succeeds(restored := tmp_path / str(faults) / archive.stem / "data", "restore", archive, *options)
                assert "readers = []" in (restored / "tablegate.toml").read_text()
        assert "Mend the file" in tablegate(data, "dataset", "remove", "orders").stderr
        assert "unknown key datasets.orders.raeders" in log.read_text()
        config.write_text(
            wide.replace("[datasets.orders]", "# Of orders\n[datasets.orders]") + "\n# Of lines\n[databases.lines]\n"
        )
        eventually(reads)
        assert "now withholds it" in succeeds(data, "dataset", "remove", "orders")
        assert re.findall("# Of .*", config.read_text()) == ["# Of lines"]
        assert not reads() and "no [datasets.orders]" in tablegate(data, "dataset", "remove", "orders").stderr
        succeeds(data, "dataset", "add", "orders", "--source", "tablegate.orders", "--all-columns")
        assert omar("run_query", sql=COUNT)["rows"] == [[3]]
        assert "already runs" in tablegate(data, "serve", "--port", 0).stderr
