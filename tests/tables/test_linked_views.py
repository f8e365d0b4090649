"""A view that reads through a link keeps its rows when the linked table changes, or says why it can't."""

import pytest

from tablegate.tables.spaces.sharing import share
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct, Sheet

NAME = {"name": "Name", "type": "text"}
COLUMNS = [
    NAME,
    {"name": "Country", "type": "text"},
    {"name": "Market", "type": "text"},
    {"name": "Size", "type": "select", "options": ["Small", "Big", "Secret"]},
    {"name": "Staff", "type": "number"},
]
COMPANIES = [("Acme", "DE", "FR", "Big", 10), ("Bolt", "FR", "DE", "Small", 9)]


def link_to(sheet, name):
    return {"name": name, "type": "relation", "table_session": sheet.id}


def rename(column, to):
    return {"op": "rename", "column": column, "to": to}


def retype(column, kind, **settings):
    return {"op": "retype", "column": column, "to": {"type": kind, **settings}}


def options(column="Size", **changes):
    return {"op": "options", "column": column, **changes}


SWAPS = [
    rename("Country", "x"),
    rename("Market", "Country"),
    rename("x", "Market"),
    options(rename={"Big": "Small", "Small": "Big"}),
]


@pytest.fixture
def companies(jane):
    rows = [dict(zip((each["name"] for each in COLUMNS), row, strict=True)) for row in COMPANIES]
    return Sheet.create(jane, COLUMNS, rows, name="Companies")


def deals_with(runner, companies, condition, columns=None):
    own = [NAME, link_to(companies, "Company"), COLUMNS[3]]
    rows = [{"Name": "a", "Company": 1, "Size": "Big"}, {"Name": "b", "Company": 2, "Size": "Small"}]
    return Sheet.create(runner, own, rows, [{"name": "V", "condition": condition, "columns": columns or ["Name"]}])


def shown(sheet):
    return [value for row in sheet.run("select", view="V")["rows"] for value in row.values()]


def cause(sheet):
    return sheet.refusal("select", view="V")["message"]


@pytest.mark.parametrize(
    ("condition", "columns", "expected"),
    [
        ("company.country = 'DE' AND company.size IN ('big') AND size = 'Big'", None, ["a"]),
        ("ORDER BY Company.`Country` DESC LIMIT 1", ["name", "company.market"], ["b", "DE"]),
        ("GROUP BY company.country", ["company.country", "countIf(company.size = 'Big')"], ["DE", 1, "FR", 0]),
    ],
)
def test_a_view_keeps_its_rows_through_swaps_and_their_undo(jane, companies, condition, columns, expected):
    deals = deals_with(jane, companies, condition, columns)
    write = companies.edit(*SWAPS)
    assert not any("views_broken" in step for step in write["plan"])
    assert shown(deals) == expected
    jane.undo(write)
    assert shown(deals) == expected


def test_a_view_never_reads_a_namesake_and_outlasts_a_restore(jane, companies):
    deals = deals_with(jane, companies, "company.country = 'DE' AND company.size = 'Big'")
    first = companies.edit(rename("Country", "Home land"), options(rename={"Big": "It's large"}, add=["Big"]))
    companies.edit({"op": "add", "column": COLUMNS[1]})
    deals.edit(rename("Company", "Client"))
    assert shown(deals) == ["a"]
    companies.edit({"op": "drop", "column": "Home land"})
    assert cause(deals).endswith("The linked column 'Country' has been dropped.")
    jane.restore(first)
    assert shown(deals) == ["a"]


@pytest.mark.parametrize(
    ("condition", "change", "said"),
    [
        ("ORDER BY company.staff DESC LIMIT 1", retype("Staff", "text"), "'Staff' has been retyped"),
        ("company.size = 'Big'", options(remove=["Big"]), "option 'Big' has been removed"),
        ("company.size LIKE 'B%'", SWAPS[-1], "how the options of 'Size' are spelled"),
        ("ORDER BY company.size LIMIT 1", SWAPS[-1], "how the options of 'Size' are spelled"),
        ("company = 'Acme'", {"op": "drop", "column": "Name"}, "the labels' column has been dropped"),
    ],
)
def test_a_view_that_cant_keep_its_meaning_says_why_until_that_is_undone(jane, companies, condition, change, said):
    deals = deals_with(jane, companies, condition)
    write = companies.edit(change)
    assert write["plan"][0]["views_broken"] == [{"table_session": deals.id, "table": "Deals", "view": "V"}]
    assert said in cause(deals)
    jane.undo(write)
    assert shown(deals) == ["a"]


def test_a_retype_that_keeps_the_meaning_breaks_nothing(jane, companies):
    deals = deals_with(jane, companies, "company.country = 'DE'", ["company.staff"])
    companies.edit(retype("Staff", "text"), retype("Country", "select", options=["DE", "FR"]))
    companies.edit(options("Country", rename={"DE": "FR", "FR": "DE"}))
    assert shown(deals) == ["10"]


def test_text_that_becomes_a_link_remembers_its_labels(jane, companies):
    sheet = Sheet.create(jane, [NAME, COLUMNS[1]], [{"Name": "Acme"}], [{"name": "V", "condition": "name = 'Acme'"}])
    sheet.edit(retype("Name", "relation", table_session=companies.id))
    assert sheet.run("select", view="V")["row_count"] == 1
    companies.edit({"op": "drop", "column": "Name"})
    assert "the labels' column" in cause(sheet)


def test_a_view_follows_its_own_table_directly_and_by_way_of_another(jane, companies):
    deals = deals_with(jane, companies, "true")
    companies.edit({"op": "add", "column": link_to(deals, "Best")}, {"op": "add", "column": link_to(companies, "Twin")})
    companies.update("true", {"Best": 1, "Twin": {"$expr": "id"}})
    condition = "twin.country = 'DE' AND twin.best.company.country = 'DE' AND best.company.size = 'Big'"
    companies.edit({"op": "view", "view": {"name": "V", "condition": condition, "columns": ["Name"]}})
    companies.edit(*SWAPS)
    assert shown(companies) == ["Acme"]
    [step] = companies.run("edit", changes=[options(remove=["Small"])])["plan"]
    assert [each["view"] for each in step["views_broken"]] == ["V"]


def test_a_view_that_its_breaker_cant_see_is_kept_and_tells_its_reader_nothing_hidden(site):
    jane, omar = site.assistant(), site.assistant(OMAR)
    companies = Sheet.create(jane, COLUMNS, [{"Country": "DE", "Size": "Big"}, {"Market": "DE", "Size": "Small"}])
    deals = deals_with(omar, companies, "company.country = 'DE' AND company.size = 'Big'")
    [saved] = omar.call("nirvai_describe", ref=deals.id)["views"]

    def hide(sheet, owner):
        share(Direct(site.deployment, owner).call(), space_of(sheet), "everyone", "none")

    def space_of(sheet):
        return sheet.runner.call("nirvai_describe", ref=sheet.id)["space_id"]

    hide(deals, OMAR)
    companies.edit(*SWAPS)
    assert shown(deals) == ["a"]
    today = saved | {"condition": "company.market = 'DE' AND company.size = 'Small'"}
    assert omar.call("nirvai_describe", ref=deals.id)["views"] == [today]
    assert "views_broken" not in companies.edit({"op": "drop", "column": "Market"})["plan"][0]
    assert "has been dropped" in omar.call("nirvai_describe", ref=deals.id)["views"][0]["error"]
    hide(companies, JANE)
    assert cause(deals) == "'Company' links to a table that you can't read."
    [described] = omar.call("nirvai_describe", ref=deals.id)["views"]
    assert described.pop("error").startswith(cause(deals))
    assert described == saved


@pytest.mark.parametrize(
    "edits",
    [
        [[options(remove=["Large"], add=["Big"])]],
        [[options(remove=["Large"])], [options(add=["Big"])]],
        [[retype("Size", "text")], [retype("Size", "select", options=["Big", "Small"])]],
    ],
)
def test_a_new_option_is_never_taken_for_a_removed_one_that_once_had_its_name(jane, companies, edits):
    companies.edit(options(rename={"Big": "Large"}))
    deals = deals_with(jane, companies, "company.size = 'Large'")
    for changes in edits:
        companies.edit(*changes)
    assert companies.values("Size") == [None, "Small"]
    assert "option 'Large' has been removed" in cause(deals)
