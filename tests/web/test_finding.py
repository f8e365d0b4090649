"""Searching, filtering, sorting and totalling by what the grid shows, and saving that as a view."""

from datetime import datetime
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from tests.support.site import JANE, OMAR
from tests.web.crm import DEALS, ROWS, make_sheet
from tests.web.person import Person


@pytest.fixture
def companies(site):
    return make_sheet(site, DEALS[:1], [{"Name": name} for name in ("Zenith", "acme", "2", "Acme Two")], name="Firms")


@pytest.fixture
def sheet(site, companies):
    more = [
        {"name": "Company", "type": "relation", "table_session": companies.id},
        {"name": "Owner", "type": "person"},
        {"name": "Order by", "type": "number"},
    ]
    extras = [{"Company": 1, "Owner": OMAR, "Order by": 0.1}, {"Company": 2, "Order by": 0.2}, {"Company": 3}]
    views = [
        {"name": "Either", "condition": "stage = 'Won' OR stage = 'Open' -- both\nORDER BY value; -- cheap first"},
        {"name": "Top", "condition": "ORDER BY value DESC LIMIT 1", "columns": ["name", "value", "value * 2 AS twice"]},
        {"name": "By firm", "condition": "GROUP BY company", "columns": ["company", "count() AS n"]},
    ]
    return make_sheet(site, DEALS + more, [row | its for row, its in zip(ROWS, extras, strict=True)], views)


def ids(page):
    assert page.status == 200, page.texts("[role=alert]")
    return [int(each) for each in page.texts("tr[id^=row-] .id a")]


def test_search_and_filters_find_labels_options_people_amounts_and_days(site, sheet):
    page = Person(site, OMAR).open(sheet.path)
    searches = {
        "ZENI": [1],
        "urg": [1],
        "omar@": [1],
        "€1,200.50": [1],
        "200": [1],
        "200.50": [1],
        "0.00": [2],
        "€1,20": [1],
        "15 Ja": [2],
        "1 Mar": [1],
        "5 Jan": [],
        "jan 2025": [2],
        "%": [1],
    }
    assert {words: ids(page.press("Search", {"Search the rows": words})) for words in searches} == searches
    filters = {
        ("Company", "is", "ACME"): [2],
        ("Company", "is", "#2"): [2],
        ("Company", "contains", "2"): [3],
        ("Company", "is not", "Zenith"): [2, 3],
        ("Tags", "contains", "urg"): [1],
        ("Value", "contains", "20"): [1],
        ("Value", "is at least", "€1,200.50"): [1],
        ("Due", "is below", "1 Mar 2025"): [2],
    }
    for (column, test, value), expected in filters.items():
        filtered = page.press("Add filter", {"Column": column, "Test": test, "Value": value})
        saved = Person(site, JANE).open(str(filtered.response.url)).press("Save the view", {"Name of the view": value})
        by_assistant = [row["id"] for row in sheet.run("db.select", view=value)["rows"]]
        assert ids(filtered) == ids(saved) == by_assistant == expected, (column, test, value)
    top = page.follow("Top")
    assert [ids(top.press("Search", {"Search the rows": words})) for words in ("2401", "omar@")] == [[1], []]
    assert ids(page.follow("Company")) == [3, 2, 1]
    assert page.follow("By firm").follow("Company").texts("tbody .chip") == ["2", "acme", "Zenith"]


def test_a_timestamps_day_is_the_viewers_own(site, sheet):
    jane, made = Person(site, JANE), datetime.fromisoformat(sheet.rows(columns=["created_at"])[0]["created_at"])
    # At any moment, these two are on different days.
    east, west = "Pacific/Kiritimati", "Pacific/Pago_Pago"
    day = made.astimezone(ZoneInfo(east)).date()
    found = {
        (zone, test): ids(
            jane.open(f"{sheet.path}?{urlencode({'column': 'created_at', 'test': test, 'value': day, 'zone': zone})}")
        )
        for zone in (east, west)
        for test in ("is", "is below")
    }
    assert list(found.values()) == [[1, 2, 3], [], [], [1, 2, 3]]
    assert jane.open(f"{sheet.path}?column=created_at&test=is&value={day}&zone=../x").status == 400


def test_a_label_that_the_viewer_cannot_read_is_neither_found_nor_sorted_by(site, sheet, companies):
    jane, omar = Person(site, JANE), Person(site, OMAR)
    jane.open(f"{companies.path}/records/1").press("Archive")
    assert ids(omar.open(f"{sheet.path}?search=zenith")) == []
    assert omar.http.get(f"{sheet.path}/choices/9").status_code == 403
    assert jane.http.get(f"{sheet.path}/choices/9?words=ac").json() == ["acme (#2)", "Acme Two (#4)"]
    assert jane.http.get(f"{sheet.path}/choices/9?words=zen").json() == []
    jane.open(companies.path).follow("Sales").press("Remove everyone")
    assert (ids(omar.open(f"{sheet.path}?search=acme")), ids(omar.open(f"{sheet.path}?sort=Company"))) == (
        [],
        [1, 2, 3],
    )
    assert "no names that you can see" in omar.open(f"{sheet.path}?column=Company&test=is&value=acme").text


def test_no_name_of_a_column_breaks_a_page(site):
    names = ["*", "(record)", "a.b", "ORDER BY"]
    sheet, jane = (
        make_sheet(site, [{"name": name, "type": "text"} for name in names], [dict.fromkeys(names, "x")]),
        Person(site, JANE),
    )
    assert list(sheet.rows()[0]) == ["id", *names]
    for address in ("?search=x&sort=*", "/records/1", "/archive?ids=1", "/set?ids=1&slot=2"):
        assert jane.open(sheet.path + address).status == 200
    saved = jane.open(f"{sheet.path}?hide=a.b&sort=*").press("Save the view", {"Name of the view": "Few"})
    assert saved.texts("thead th") == ["id", "*", "(record)", "ORDER BY"]


def test_more_links_than_a_query_can_join_are_searched(site, companies):
    columns = [{"name": f"Link {n}", "type": "relation", "table_session": companies.id} for n in range(12)]
    sheet = make_sheet(site, columns, [{"Link 0": 2}, {"Link 11": 1}])
    assert ids(Person(site, JANE).open(f"{sheet.path}?search=zenith")) == [2]


def test_totals_are_of_all_the_rows_that_are_chosen(site, sheet):
    page = Person(site, OMAR).open(sheet.path)
    for shown, expected in ((page, ["€1,290.50", "0.3"]), (page.follow("Top"), ["€1,200.50"])):
        assert list(filter(None, shown.texts("tfoot td"))) == expected
    sheet.run("db.insert", records=[{"Name": "Beta", "Value": "0.0001"}] * 70)
    found = page.press("Search", {"Search the rows": "beta"}).follow("Next").follow("Show the totals")
    assert (found.texts("tfoot td")[2], "Rows 51–71 of 71" in found.text) == ("€90.007", True)


def test_a_view_is_saved_with_its_filters_sort_and_columns_then_renamed_and_removed(site, sheet):
    page = Person(site, JANE).open(sheet.path).follow("Either").follow("Order by").follow("Order by")
    page = page.press("Add filter", {"Column": "Name", "Test": "contains", "Value": "a'"})
    page = page.press(
        "Hide the ticked columns", dict.fromkeys(("Stage", "Value", "Due", "Tags", "Signed", "Quote"), True)
    )
    assert "Value" not in page.follow("Export CSV").response.text
    assert "already" in page.press("Save the view", {"Name of the view": "top"}).texts("[role=alert]")[0]
    saved = page.press("Save the view", {"Name of the view": "Mine"})
    assert (ids(saved), saved.texts("thead th")) == ([2], ["id", "Name", "Company", "Owner", "Order by"])
    assert sheet.assistant.call("nirvai_describe", ref=sheet.id)["views"][-1]["condition"] == (
        """WHERE (stage = 'Won' OR stage = 'Open') AND "Name" ILIKE '%a\\'%' ORDER BY "Order by" DESC"""
    )
    top = saved.follow("Top").press("Hide the ticked columns", {"twice": True}).press("Save the view")
    assert (ids(top), top.texts("thead th")) == ([1], ["id", "Name", "Value"])
    renamed = top.press("Rename the view", {"New name": "Best"})
    assert renamed.texts("#views a")[1:-1] == ["Either", "Best", "By firm", "Mine"]
    assert renamed.press("Undo").texts("#views a")[1:-1] == ["Either", "Top", "By firm", "Mine"]
    assert "Mine" not in saved.press("Remove the view").texts("#views a")


def test_a_records_page_lists_the_records_that_link_to_it(site, sheet, companies):
    sheet.run("db.insert", records=[{"Name": f"Deal {n}", "Company": 2} for n in range(12)])
    jane, omar, record = Person(site, JANE), Person(site, OMAR), f"{companies.path}/records/2"
    jane.open(f"{sheet.path}/records/4").press("Archive")
    page = omar.open(record)
    assert page.texts("[aria-label^=Linked] li")[:2] == ["Beta's", "Deal 1"]
    assert len(ids(page.follow("All 12"))) == 12
    light = page.html.select_one("[data-poll]")
    assert omar.http.get(light["data-poll"]).text == light["data-mark"]
    sheet.update("id = 2", Name="Renamed")
    assert omar.http.get(light["data-poll"]).text != light["data-mark"]
    jane.open(sheet.path).follow("Sales").press("Remove everyone")
    assert "Deal" not in omar.open(record).text and sheet.id not in omar.open(record).response.text


@pytest.mark.parametrize("test", ["is", "contains"])
def test_an_open_page_keeps_its_rows_when_columns_and_options_swap_names(site, test):
    columns = [DEALS[0], DEALS[1], {**DEALS[1], "name": "Was"}]
    rows = [{"Name": "a", "Stage": "Won", "Was": "Open"}, {"Name": "b", "Stage": "Open", "Was": "Won"}]
    sheet, jane = make_sheet(site, columns, [*rows, {"Name": "c", "Stage": "Lost"}]), Person(site, JANE)
    page = jane.open(f"{sheet.path}?sort=stage&column=Stage&test={test}&value=won")
    sheet.edit(
        {"op": "options", "column": "Stage", "rename": {"Won": "Lost", "Lost": "Won"}},
        *({"op": "rename", "column": old, "to": new} for old, new in (("Stage", "x"), ("Was", "Stage"), ("x", "Was"))),
    )
    fresh = jane.open(page.html.find(id="live")["data-page"])
    assert ids(fresh) == [1]
    assert fresh.html.find(id="live")["data-address"].endswith("?sort=Was&column=Was&test=is&value=Lost")
    [_, exported] = page.follow("Export CSV").response.text.splitlines()
    assert exported.startswith('"1","a","Lost","Open"')
    page.press("Save the view", {"Name of the view": "Mine"})
    assert [row["Name"] for row in sheet.run("db.select", view="Mine")["rows"]] == ["a"]


def test_an_open_page_keeps_a_word_that_several_options_contain(site):
    options = ["Lead", "Qualified lead", "Won"]
    sheet = make_sheet(site, [{**DEALS[1], "options": options}], [{"Stage": each} for each in options])
    page = Person(site, JANE).open(f"{sheet.path}?column=Stage&test=contains&value=lead")
    sheet.edit({"op": "options", "column": "Stage", "rename": {"Lead": "New lead"}})
    assert ids(Person(site, JANE).open(page.html.find(id="live")["data-page"])) == [1, 2]
