import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate_local.loading import provenance, reloading

PEOPLE = "Id,Full Name,Salary\n1,Özlem,10.50\n2,Jane,7.25\n"
MORE = "salary;ID;full_name;remark\n1,5;3;Omar;new\n"
KILLED_BEFORE_THE_SWAP = """
import os, signal, sys
from tablegate_local.cli import main
from tablegate_local.loading import reloading
reloading.append_rows = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def declare(operator, source):
    operator.config.write_text(
        f'[datasets.{operator.name}]\nsource = "{source}"\ncolumns = {{ id = "UInt8", full_name = "String" }}\n'
    )


def test_an_assistant_can_query_the_chosen_columns_of_an_added_file(operator, make_site):
    output = operator.add(PEOPLE, "--columns", "id, Full Name", "--description", 'The "staff".')
    assert "full_name  String" in output
    assert "Start `tablegate serve`" in output
    assert operator.config.read_text().startswith(DEFAULT_CONFIG.read_text())
    assert f"{operator.name}_query" in operator.run("list")
    assistant = make_site(operator.config.read_text()).assistant()
    answer = assistant.call(f"{operator.name}.query", sql=f"SELECT * FROM {operator.name} ORDER BY id")
    assert answer["rows"] == [[1, "Özlem"], [2, "Jane"]]


@pytest.mark.parametrize("who", ["operator", "remote_operator"])
def test_a_load_adds_rows_or_replaces_them(request, who):
    operator = request.getfixturevalue(who)
    operator.add(PEOPLE)
    assert "no such column: remark" in operator.load(MORE)
    assert operator.table()["salary"][1] == ["10.5", "7.25", "1.5"]
    operator.load(MORE, "--replace")
    assert operator.table()["full_name"][1] == ["Omar"]
    assert operator.tables() == [operator.name]


def test_a_failed_add_leaves_nothing_behind(operator, monkeypatch):
    assert "Line 4 has 2 cells" in operator.add(PEOPLE + "3,Omar\n", fails=True)
    assert "Did you mean 'salary'?" in operator.add(PEOPLE, "--columns", "salery", fails=True)
    assert "can't be loaded as 'Int64) x'" in operator.add(PEOPLE, "--type", "id=Int64) x", fails=True)
    assert "of: id, full_name, salary" in operator.run("add", operator.name, operator.file(PEOPLE), fails=True)

    def refuse(path, _):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "replace", refuse)
    assert "Permission denied" in operator.add(PEOPLE, fails=True)
    assert operator.tables() == []
    assert operator.config.read_text() == DEFAULT_CONFIG.read_text()
    assert not list(operator.folder.glob(".*"))


@pytest.mark.parametrize(
    ("name", "words"),
    [("contacts", "already a dataset"), ("my data", "can't be a dataset's name"), ("tablegate_rows", "history")],
)
def test_a_name_that_is_taken_or_unusable_is_refused(operator, name, words):
    assert words in operator.run("add", name, operator.file(PEOPLE), "--all-columns", fails=True)


def test_a_bad_file_changes_nothing(operator):
    operator.add(PEOPLE)
    before = operator.table()
    assert "Line 4, column 'id': 'x' is not a number" in operator.load(PEOPLE + "x,Omar,1\n", "--replace", fails=True)
    assert "--type 'id=Int64'" in operator.load(PEOPLE + "007,Omar,1\n", fails=True)
    assert "Did you mean 'salery'?" in operator.load(PEOPLE.replace("Salary", "Salery"), fails=True)
    assert "no rows" in operator.load("id,full_name,salary\n", "--replace", fails=True)
    assert operator.table() == before


def test_a_replacement_takes_its_types_from_the_configuration(operator):
    operator.add(PEOPLE)
    assert "Nullable(Decimal(18, 2))" in operator.load(PEOPLE + "3,Omar,\n", fails=True)
    operator.config.write_text(operator.config.read_text().replace('"Decimal(18, 2)"', '"Nullable(Float64)"'))
    operator.load(PEOPLE + "3,Omar,\n", "--replace")
    assert operator.table()["salary"] == ("Nullable(Float64)", [10.5, 7.25, None])


def test_a_declared_dataset_gets_its_table_from_its_first_load(operator):
    declare(operator, operator.name)
    operator.load(PEOPLE)
    assert operator.table() == {"id": ("UInt8", [1, 2]), "full_name": ("String", ["Özlem", "Jane"])}


def test_nothing_is_written_outside_tablegates_own_database(operator):
    declare(operator, "acme.people")
    assert "writes only in the ClickHouse database tablegate" in operator.load(PEOPLE, fails=True)


def test_an_existing_table_is_declared_with_its_own_types(operator):
    operator.run("add", operator.name, "--source", "tablegate.contacts", "--columns", "city,id")
    assert load_config(operator.config).datasets[operator.name].columns == {"city": "Nullable(String)", "id": "UUID"}
    assert "no table or view" in operator.run("add", "x", "--source", "acme.nothing", "--all-columns", fails=True)
    assert "history" in operator.run("add", "x", "--source", "tablegate.tablegate_rows", "--all-columns", fails=True)


def test_readers_see_the_old_rows_or_the_new(operator):
    operator.add(PEOPLE)
    seen, done = set(), threading.Event()

    def read():
        while not done.wait(0.001):
            try:
                seen.add(len(operator.table()["id"][1]))
            except Exception as error:
                seen.add(error)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for content in (MORE, PEOPLE) * 2:
            operator.load(content, "--replace")
    finally:
        done.set()
        reader.join()
    assert seen == {1, 2}


def test_a_killed_load_lands_nothing_and_the_next_clears_up(remote_operator):
    operator = remote_operator
    operator.add(PEOPLE)
    arguments = ["dataset", "load", operator.name, operator.file(MORE), "--data", operator.folder]
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_SWAP, *arguments], env=os.environ)
    assert killed.returncode == -signal.SIGKILL
    assert (operator.table()["id"][1], len(operator.tables())) == ([1, 2], 2)
    operator.load(MORE)
    assert (operator.table()["id"][1], len(operator.tables())) == ([1, 2, 3], 1)


def test_of_two_loads_at_once_neither_loses_rows_that_it_reported(remote_operator, monkeypatch):
    operator, append_rows = remote_operator, reloading.append_rows
    operator.add(PEOPLE)

    def overtaken(*arguments):
        monkeypatch.setattr(reloading, "append_rows", append_rows)
        operator.load("id,full_name,salary\n4,Ann,1\n")
        append_rows(*arguments)

    monkeypatch.setattr(reloading, "append_rows", overtaken)
    assert "Another load" in operator.load(MORE, fails=True)
    assert operator.table()["id"][1] == [1, 2, 4]
    operator.load(MORE)


def test_a_row_that_another_program_inserts_during_a_load_is_kept(operator, monkeypatch):
    operator.add(PEOPLE)
    append_rows = reloading.append_rows

    def beside_another(*arguments):
        operator.engine.write(f"INSERT INTO tablegate.{operator.name} VALUES (9, 'Other', 1)")
        append_rows(*arguments)

    monkeypatch.setattr(reloading, "append_rows", beside_another)
    operator.load(MORE)
    assert operator.table()["id"][1] == [1, 2, 3, 9]


def test_a_load_that_is_cut_short_after_its_rows_landed_is_not_repeated(operator, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    operator.add(PEOPLE)
    with monkeypatch.context() as patch:
        patch.setattr(reloading, "note_load", interrupted)
        operator.load(MORE, fails=True)
    operator.load("id,full_name,salary\n4,Ann,1\n")
    assert "was cut short" in operator.load(MORE, fails=True)
    assert operator.table()["id"][1] == [1, 2, 3, 4]


def test_amounts_in_another_currency_are_added_only_when_that_is_meant(operator):
    operator.add("id,price\n1,€5\n")
    operator.load("id,price\n2,6\n")
    assert "is in $, and the dataset's rows are in €" in operator.load("id,price\n3,$7\n", fails=True)
    operator.load("id,price\n3,7 EUR\n")
    operator.load("id,price\n4,$8\n", "--type", "price=Int64")
    assert operator.table()["price"][1] == [5, 6, 7, 8]
    operator.load("id,price\n5,£9\n", "--replace")


def test_a_file_is_loaded_twice_only_when_that_is_meant(operator):
    operator.add(PEOPLE)
    operator.load(MORE)
    assert all("--again" in operator.load(each, fails=True) for each in (PEOPLE, MORE))
    operator.load(MORE, "--again")
    assert operator.table()["id"][1] == [1, 2, 3, 3]
    operator.load(MORE, "--replace")
    operator.load(PEOPLE)
    assert operator.table()["id"][1] == [1, 2, 3]


def test_a_file_that_has_grown_is_not_added_to_its_own_beginning(operator):
    operator.run("add", operator.name, path := operator.file("id\n1"), "--all-columns")
    path.write_text("id\n10\n")
    operator.run("load", operator.name, path)
    for grown in ("id\n1\n2\n", "id\n10\n11"):
        assert "begins with a file that" in operator.load(grown, fails=True)
    operator.load("id\n10\n11", "--replace")
    operator.load("id\n1\n2\n")
    assert operator.table()["id"][1] == [1, 2, 10, 11]


def test_the_first_of_very_many_files_is_still_remembered(operator):
    operator.add(PEOPLE)
    with operator.engine.operator() as client:
        marks = [provenance.Identity("", str(number), 0).mark("") for number in range(10_000)]
        lines = [line for line in provenance.comment_of(client, operator.name) if not line.startswith("came from")]
        provenance._write(client, f"tablegate.{operator.name}", lines + marks)
    operator.load(MORE)
    assert "--again" in operator.load(PEOPLE, fails=True)


def test_columns_with_nearly_one_name_are_never_swapped(operator):
    operator.add('Price ($),Price (%),#,"{a`""\\?","{a`""\\!"\n1,2,3,4,5\n')
    operator.load('Price (%),Price ($),#,"{a`""\\!","{a`""\\?"\n2,1,3,5,4\n')
    table = operator.table()
    assert list(table)[:3] == ["Price ($)", "Price (%)", "#"]
    assert [values for _, values in table.values()] == [[n, n] for n in range(1, 6)]


def test_add_gives_full_sql_unless_the_dataset_is_metered(operator):
    operator.run("add", "open_one", "--source", "tablegate.contacts", "--columns", "city")
    operator.run("add", "metered_one", "--source", "tablegate.contacts", "--columns", "city", "--daily-rows", 9)
    datasets = load_config(operator.config).datasets
    assert [(datasets[name].sql, datasets[name].is_joinable) for name in ("open_one", "metered_one", "contacts")] == [
        ("full", True),
        ("narrow", False),
        ("narrow", False),
    ]


def test_a_whole_database_is_declared_with_its_comments_and_again_for_what_is_new(operator):
    database = operator.name

    def create(table, shape="(id UInt8) ENGINE = Memory"):
        operator.engine.write(f"CREATE TABLE {database}.`{table}` {shape}")

    operator.engine.write(f"CREATE DATABASE {database}")
    create("orders", "(id UInt8, `net sum` Decimal(9, 2) COMMENT 'in \"euros\"') ENGINE = Memory COMMENT 'Sales.'")
    for table in ("contacts", "2024-totals", "a b"):
        create(table)
    create("sink", "(id UInt8) ENGINE = Null")
    assert "--all-columns" in operator.run("add", "--database", database, fails=True)
    assert "own records" in operator.run("add", "--database", "tablegate", "--all-columns", fails=True)
    assert "no database" in operator.run("add", "--database", "nothing", "--all-columns", fails=True)
    said = operator.run("add", "--database", database, "--all-columns")
    assert all(words in said for words in ("Added 3 datasets", "a b is left out", "sink is left out"))
    create("later")
    assert "Added 1 dataset." in operator.run("add", "--database", database, "--all-columns")
    config = load_config(operator.config)
    assert list(config.datasets)[2:] == ["_2024_totals", f"{database}_contacts", "orders", "later"]
    orders = config.datasets["orders"]
    assert (orders.description, orders.notes, config.tools_for("orders")) == (
        "Sales.",
        {"net sum": 'in "euros"'},
        ["run_query"],
    )
