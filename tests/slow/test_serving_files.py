"""`tablegate serve FILE…`, run again and again as the files and the datasets change."""

import shutil

import xlsxwriter

from tests.slow.beside import caller
from tests.support.process import serving, tablegate


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return path


def test_files_become_datasets_once_and_are_followed_only_where_nothing_else_would_go(tmp_path):
    data, orders, contacts = tmp_path / "data", tmp_path / "2024 Bestellübersicht.csv", tmp_path / "contacts.csv"
    orders.write_text("Order;Total\n1;2,50\n")
    contacts.write_text("name\nAnn\n")
    book = workbook(tmp_path / "shop.xlsx", Staff=[["name"], ["Bo"]], Stock=[["item"], ["Tea"]])
    files, name = (orders, contacts, book), "data_2024_bestellubersicht"
    with serving(data, *files) as served:
        call = caller(served)

        def rows(dataset):
            return call("run_query", sql=f"SELECT * FROM {dataset} ORDER BY 1").get("rows")

        def again(*its):
            done = tablegate(data, "serve", *(its or files))
            return done.stdout + done.stderr

        assert "Every member can read: order, total" in served.printed
        expected = {name: [[1, "2.5"]], "contacts_2": [["Ann"]], "shop_staff": [["Bo"]], "shop_stock": [["Tea"]]}
        assert {each: rows(each) for each in expected} == expected
        before = (data / "tablegate.toml").read_text()
        assert again().count("already.") == 4

        contacts.write_text("name,salary\nAnn,1\nCy,2\n")
        assert "no such column: salary" in again() and rows("contacts_2") == [["Ann"], ["Cy"]]
        assert (data / "tablegate.toml").read_text() == before
        (data / "tablegate.toml").write_text(
            before.replace("[datasets.contacts_2.columns]\n", '[datasets.contacts_2.columns]\nsalary = "Int64"\n')
        )
        assert "Reloaded contacts_2" in again() and rows("contacts_2") == [[1, "Ann"], [2, "Cy"]]

        (more := tmp_path / "more.csv").write_text("order,total\n2,1\n")
        tablegate(data, "dataset", "load", name, more)
        orders.write_text("Order;Total\n3;9,50\n")
        assert "holds other rows too" in again() and len(rows(name)) == 2
        tablegate(data, "dataset", "load", name, more, "--replace")
        assert "holds other rows too" in again() and rows(name) == [[2, "1"]]
        assert f"is {name} already" in again(shutil.copy(more, tmp_path / "moved.csv"))

        tablegate(data, "dataset", "remove", "shop_staff")
        assert "was withdrawn" in again(book) and rows("shop_staff") is None
        workbook(book, Stock=[["item"], ["Tea"]], Pay=[["name"], ["Bo"]])
        assert "(Pay) is left out" in again(book) and rows("shop_pay") is None
        contacts.write_text("name,salary\nAnn,1.5\nCy,\n")
        assert "salary is now Nullable(Decimal" in again(contacts) and rows("contacts_2") == [
            ["1.5", "Ann"],
            [None, "Cy"],
        ]
    contacts.write_text("name,salary\nAnn,much\n")
    with serving(data, contacts) as restarted:
        assert "keeps its old rows" in restarted.printed and "Line 2" in restarted.printed


def test_a_file_that_needs_an_answer_stops_it_and_one_added_with_some_columns_stays_so(tmp_path):
    data, path = tmp_path / "data", tmp_path / "days.csv"
    path.write_text("day,secret\n03/04/2025,x\n")
    stopped = tablegate(data, "serve", path, "--port", 0)
    assert (stopped.returncode, "--dates dmy" in stopped.stderr, "dataset add days" in stopped.stderr) == (
        1,
        True,
        True,
    )
    assert tablegate(data, "dataset", "add", "days", path, "--columns", "day", "--dates", "dmy").returncode == 0
    path.write_text("day,secret\n05/06/2025,x\n")
    with serving(data, path) as served:
        assert caller(served)("run_query", sql="SELECT * FROM days")["rows"] == [["2025-06-05"]]
