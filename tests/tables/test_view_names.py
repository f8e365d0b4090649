"""A view's text never comes to mean something else because a column of its own table takes or gives up a name."""

import pytest

from tests.support.tables import Sheet

NAME = {"name": "Name", "type": "text"}


def number(name):
    return {"name": name, "type": "number"}


def add(name):
    return {"op": "add", "column": number(name)}


def rename(column, to):
    return {"op": "rename", "column": column, "to": to}


def drop(column):
    return {"op": "drop", "column": column}


def save(condition=None, columns=None):
    return {"op": "view", "view": {"name": "V", "condition": condition, "columns": columns}}


def shown(sheet):
    return [list(row.values()) for row in sheet.run("select", view="V")["rows"]]


@pytest.fixture
def deals(jane):
    companies = Sheet.create(jane, [NAME, number("Staff")], [{"Name": "Acme", "Staff": 9}], name="Companies")
    link = {"name": "Company", "type": "relation", "table_session": companies.id}
    rows = [{"Name": "a", "Company": 1, "Cost": 1, "Price": 5}, {"Name": "b", "Cost": 2, "Price": 3}]
    return Sheet.create(jane, [NAME, link, number("Cost"), number("Price")], rows)


CAPTURES = [
    (save(columns=["company.staff"]), "company.staff"),
    (save(columns=["cost * 2"]), "Cost * 2"),
    (save(columns=["name", "2024"]), "2024"),
]


@pytest.mark.parametrize(("view", "name"), CAPTURES)
@pytest.mark.parametrize("change", [add, lambda name: rename("Price", name)])
def test_a_name_that_a_view_would_misread_is_refused(deals, view, name, change):
    deals.edit(view)
    before = shown(deals)
    message = deals.refusal("edit", changes=[change(name)])["message"]
    assert f"'{name}'" in message
    assert "'V'" in message
    assert shown(deals) == before
    deals.edit({"op": "drop_view", "view": "V"}, change(name))


def test_a_column_is_not_renamed_to_an_alias_that_would_hide_it(deals):
    deals.edit(save("ORDER BY price", ["name", "cost * 2 AS total"]))
    assert "'V'" in deals.refusal("edit", changes=[rename("Price", "Total")])["message"]
    assert shown(deals) == [["b", 4], ["a", 2]]


def test_a_name_that_only_occurs_in_a_view_is_free(deals):
    deals.edit(save("name != 'total' AND cost * 2 > 2", ["*"]))
    deals.edit(add("Total"), add("cost * 2"), rename("Price", "Cost 2 more"))
    assert [row[-1] for row in shown(deals)] == [None]


@pytest.mark.parametrize("name", [name for _, name in CAPTURES])
def test_a_dropped_columns_name_is_not_read_as_sql(jane, deals, name):
    deals.edit(rename("Price", name), save(columns=["name", name]))
    write = deals.edit(drop(name))
    assert shown(deals) == [["a"], ["b"]]
    jane.undo(write)
    assert shown(deals) == [["a", 5], ["b", 3]]


@pytest.mark.parametrize(("view", "name"), CAPTURES)
@pytest.mark.parametrize("change", [drop, lambda name: rename(name, "Other")])
def test_an_undo_gives_back_no_name_that_a_later_view_would_misread(jane, deals, view, name, change):
    deals.edit(rename("Price", name))
    write = deals.edit(change(name))
    deals.edit(view)
    before = shown(deals)
    assert "the view V" in str(jane.undo(write))
    assert shown(deals) == before
    assert 5 in deals.rows()[0].values()


@pytest.mark.parametrize(("view", "name"), CAPTURES)
def test_an_undo_gives_back_no_view_that_would_misread_a_later_name(jane, deals, view, name):
    deals.edit(view)
    write = deals.edit({"op": "drop_view", "view": "V"})
    deals.edit(add(name))
    assert "The view V can't go back" in str(jane.undo(write))
