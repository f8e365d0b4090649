"""A saved query's page while other things change, and SQL that is typed there but not saved."""

import pytest
from playwright.sync_api import expect

from tablegate.queries.addresses import query_address
from tests.queries.selling import Selling, rename
from tests.slow.app_host import Chat
from tests.slow.charts import column_of
from tests.support.site import ADMIN, JANE
from tests.support.tables import Direct, Sheet
from tests.web.person import Person
from tests.web.test_query_page import rows_of

TOTAL = "SELECT sum(value) FROM sales.deals WHERE stage = 'Open'"


@pytest.fixture
def selling(site):
    return Selling(Direct(site.deployment))


def test_a_page_opened_before_a_change_does_nothing_unnoticed(site, selling):
    jane, path = Person(site, JANE), selling.save(TOTAL, "Total").path
    stale = jane.open(path)
    options = {"op": "options", "column": "Stage"}
    selling.deals.edit(rename("Value", "Gross"), rename("Month", "Value"), options | {"rename": {"Open": "Lead"}})
    selling.deals.edit(options | {"add": ["Open"]})
    assert rows_of(stale.press("Run")) == rows_of(stale.press("Save", {"Description": "New"})) == [["20"]]

    refused = stale.press("Remove")
    assert (refused.status, "Nothing was removed" in refused.text, refused.texts("p.about")[0]) == (409, True, "New")

    stale = jane.open(path)
    selling.deals.edit(rename("Gross", "Old"), rename("Value", "Gross"))
    warned = stale.press("Run", {"SQL": "SELECT sum(gross) FROM sales.deals"}).press("Save")
    assert (warned.status, "sum(old)" in warned.texts("#ask pre")[0]) == (409, True)
    stale = warned.press("Save")
    assert rows_of(stale) == [["11"]]

    selling.deals.edit({"op": "drop", "column": "Gross"}, rename("Old", "Gross"))
    assert "has been dropped" in stale.press("Save", {"Description": "Newer"}).texts("[role=alert]")[0]


def test_typed_sql_stays_and_is_never_shown_as_saved(site, selling, open_browser):
    query, tab = selling.save(TOTAL, "Total"), open_browser(site, JANE)
    box, heading = tab.get_by_label("SQL"), tab.get_by_role("heading", level=1)
    tab.goto(f"/query?saved={query.id}&sql=SELECT+999&done=save")
    expect(heading).to_have_text("Total (edited)")
    expect(tab.get_by_text("Saved by").or_(tab.locator(".notice.good"))).to_have_count(0)

    tab.goto(query.path)
    box.fill("SELECT 77")
    tab.get_by_role("button", name="Run").click()
    expect(heading).to_have_text("Total (edited)")
    selling.deals.edit(rename("Value", "Gross"))
    Person(site, ADMIN).open(query.path).press("Save", {"Description": "Theirs"})
    tab.get_by_role("link", name="See the saved query").click()
    expect(heading).to_have_text("Total")
    expect(box).to_have_value("SELECT 77")
    tab.get_by_text("Save changes").click()
    for words in ("has changed since you opened it", f"{ADMIN} changed this query"):
        tab.get_by_role("button", name="Save", exact=True).click()
        expect(tab.get_by_role("alert")).to_contain_text(words)
    tab.get_by_role("button", name="Save", exact=True).click()
    expect(tab.get_by_text("Saved.", exact=True)).to_be_visible()

    tab.goto("/query")
    box.fill("SELECT 'typed'")
    tab.goto("/query#sql=SELECT+2")
    expect(box).to_have_value("SELECT 2")
    tab.goto("/query")
    expect(box).to_have_value("SELECT 'typed'")


@pytest.mark.parametrize("order", ["ORDER BY n", ""])
def test_more_rows_keep_their_meaning_when_two_columns_have_swapped_names(site, selling, open_browser, order):
    sql = f"SELECT sum(value) AS euros,\narrayJoin(range(510)) AS n FROM sales.deals GROUP BY n {order}"
    tab = open_browser(site, JANE)
    tab.goto(selling.save(sql, "Many", chart="grid").path)
    expect(tab.locator("tbody tr")).to_have_count(500)
    selling.deals.edit(rename("Value", "Gross"), rename("Month", "Value"))
    tab.get_by_role("button", name="More rows").click()
    expect(tab.locator("tbody tr")).to_have_count(510)
    assert set(column_of(tab)) == {"3,127.50"}


@pytest.mark.parametrize("is_in_chat", [False, True])
def test_more_rows_of_unsaved_sql_are_never_of_another_meaning(site, open_browser, is_in_chat):
    columns = [{"name": name, "type": "select", "options": ["Yes", "No"]} for name in "AB"]
    sheet = Sheet.create(jane := Direct(site.deployment), columns, [{"A": "Yes", "B": "No"}] * 510)
    sql, shown = f"SELECT a, id FROM {sheet.id} ORDER BY id", open_browser(site, JANE)
    if is_in_chat:
        shown = Chat(shown, site.assistant()).show(sql, chart="grid")
    else:
        shown.goto(query_address(sql, "grid"))
    more, rows = shown.get_by_role("button", name="More rows"), shown.locator("tbody tr")
    expect(rows).to_have_count(500)
    swapped_options = {"op": "options", "column": "A", "rename": {"Yes": "No", "No": "Yes"}}
    for changes in ([rename("A", "C"), rename("B", "A")], [swapped_options]):
        write = sheet.edit(*changes)
        more.click()
        expect(more).to_be_enabled()
        expect(shown.get_by_role("alert")).to_contain_text("has changed since it was run")
        expect(rows).to_have_count(500)
        jane.undo(write)
    sheet.edit(rename("B", "Other"))
    more.click()
    expect(rows).to_have_count(510)
    assert set(column_of(shown)) == {"Yes"}
