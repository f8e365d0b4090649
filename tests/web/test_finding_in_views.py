"""Searching and sorting a view by what it shows, also through links, under aliases and in groups."""

import csv
import io
from urllib.parse import urlencode

import pytest

from tests.support.site import JANE
from tests.web.crm import DEALS, make_sheet
from tests.web.person import Person, words


@pytest.fixture
def deals(site):
    """Zenith's add up to 1,800, Mango's to 1,500 and Acme's to 1,200."""
    rows = [
        {"Name": "Zenith", "Stage": "Won", "Value": "1200.5", "Due": "2020-03-01"},
        {"Name": "Acme", "Stage": "Open", "Value": "90"},
        {"Name": "Mango", "Stage": "Won"},
    ]
    firms = make_sheet(site, DEALS[:6], rows, name="Firms")
    link = {"name": "Company", "type": "relation", "table_session": firms.id}
    firms.edit({"op": "add", "column": link | {"name": "Parent"}})
    for record in (1, 2, 3):
        firms.update(f"id = {record}", Parent=record % 3 + 1)
    rows = [{"Name": f"D{n}", "Value": n * 100, "Company": n % 3 + 1, "Due": f"2025-0{n}-09"} for n in range(1, 10)]
    return make_sheet(site, [*DEALS[:6], link], rows)


def shown(site, sheet, view, **asked):
    """Each row's cells, without its id. The export must have as many rows."""
    sheet.edit({"op": "view", "view": {"name": "Mine", **view}})
    jane, query = Person(site, JANE), urlencode({"view": "Mine", **asked})
    page = jane.open(f"{sheet.path}?{query}")
    assert page.status == 200, page.texts("[role=alert]")
    rows = page.html.select("#grid tbody:not(.scripted) tr")
    assert len(list(csv.reader(io.StringIO(jane.http.get(f"{sheet.path}/export?{query}").text)))) == len(rows) + 1
    return [[words(cell) for cell in row.select("td:not(.id)")][: len(view["columns"])] for row in rows]


def test_a_search_finds_what_a_linked_column_shows(site, deals):
    view = {"columns": ["name", "company.parent", "company.value", "company.due"]}
    searches = {"Acme": "D3 D6 D9", "1,200.50": "D3 D6 D9", "€90.00": "D1 D4 D7", "1 Mar": "D3 D6 D9"}
    for search, names in searches.items():
        assert [row[0] for row in shown(site, deals, view, search=search)] == names.split(), search


@pytest.mark.parametrize(
    ("condition", "columns", "search", "expected"),
    [
        ("GROUP BY company.name", ["company.name", "count()"], "acme", [["Acme", "3"]]),
        ("GROUP BY 1", ["company.parent", "count()"], "acme", [["Acme", "3"]]),
        ("GROUP BY toStartOfQuarter(due)", ["toStartOfQuarter(due)", "count()"], "2025-04", [["2025-04-01", "3"]]),
        ("GROUP BY company", ["company", "min(name)", "count()"], "D2", [["Mango", "D2", "3"]]),
        ("GROUP BY company", ["company", "sum(id * 100)"], "1,200", [["Acme", "1,200"]]),
        ("GROUP BY 1", ["value > 200", "count()"], "true", [["true", "7"]]),
        ("GROUP BY company ORDER BY sum(value) DESC LIMIT 2", ["company"], "Acme", []),
        ("GROUP BY company ORDER BY sum(value) DESC LIMIT 1 OFFSET 1", ["company"], "n", [["Mango"]]),
    ],
)
def test_a_search_finds_whole_groups_among_those_of_the_view(site, deals, condition, columns, search, expected):
    assert shown(site, deals, {"condition": condition, "columns": columns}, search=search) == expected


def test_having_chooses_among_the_groups_that_a_limit_took(deals):
    columns = ["company.name AS firm", "sum(value) AS total"]
    deals.edit(
        {
            "op": "view",
            "view": {"name": "Top", "condition": "GROUP BY 1 ORDER BY total DESC LIMIT 2", "columns": columns},
        }
    )
    for condition, firms in {"HAVING total < 1600": ["Mango"], "HAVING count() = 3 OFFSET 1": ["Mango"]}.items():
        assert [row["firm"] for row in deals.run("db.select", view="Top", condition=condition)["rows"]] == firms


@pytest.mark.parametrize("condition", ["id <= 3", "GROUP BY 1"])
@pytest.mark.parametrize("entry", ["company.parent", "company AS firm", "company.parent AS company"])
def test_a_link_sorts_by_its_label_however_it_is_reached(site, deals, entry, condition):
    view = {"condition": condition, "columns": [entry]}
    assert shown(site, deals, view, sort=entry.split()[-1]) == [["Acme"], ["Mango"], ["Zenith"]]


def test_a_link_whose_label_is_out_of_reach_offers_no_sort(site, deals):
    columns = ["company.parent.parent", "company.parent.parent.parent", "min(company) AS least"]
    deals.edit({"op": "view", "view": {"name": "Far", "condition": "GROUP BY 1, 2", "columns": columns}})
    offered = Person(site, JANE).open(f"{deals.path}?view=Far").html.select("th:has(a[href*=sort])")
    assert [each["data-label"] for each in offered] == columns[:1]


@pytest.mark.parametrize(("ending", "first", "last"), [("OFFSET 10", 10, 120), ("LIMIT 60 OFFSET 3", 3, 63)])
def test_following_next_offset_gives_a_views_groups_once_and_ends(site, ending, first, last):
    view = {"name": "Some", "condition": f"GROUP BY name {ending}", "columns": ["name"]}
    names, found, offset = [f"{n:03}" for n in range(120)], [], 0
    sheet = make_sheet(site, DEALS[:1], [{"Name": name} for name in names], [view])
    for _ in range(3):
        answer = sheet.run("db.select", view="Some", condition=f"LIMIT 50 OFFSET {offset}")
        found += [row["name"] for row in answer["rows"]]
        if not (offset := answer.get("next_offset")):
            break
    assert (found, answer["truncated"]) == (names[first:last], False)


def test_a_row_is_its_own_record_although_an_alias_is_called_id(site, deals):
    deals.edit(
        {"op": "view", "view": {"name": "Odd", "condition": "value < 300", "columns": ["10 - id AS id", "name"]}}
    )
    page = Person(site, JANE).open(f"{deals.path}?view=Odd&with=8")
    rows = {row["data-key"]: words(row.select("td")[1]) for row in page.html.select("#grid tbody:not(.scripted) tr")}
    assert rows == {"1": "D1", "2": "D2", "8": "D8"}


def test_a_search_of_labels_is_in_the_audit(site, deals):
    Person(site, JANE).open(f"{deals.path}?search=acme")
    firms = deals.rows("id = 1")[0]["Company"]["table_session"]
    assert [line for line in site.log if line["tool"] == "page.table"][-1]["sources"]["table"] == {firms: ["Name"]}


def test_an_amount_is_found_among_two_hundred_columns_of_them(site):
    sheet = make_sheet(site, [{"name": f"c{n}", "type": "currency"} for n in range(200)], [{"c7": "12.5"}, {"c7": 12}])
    assert Person(site, JANE).open(f"{sheet.path}?search=12.50").texts("tbody:first-of-type .id") == ["1"]
