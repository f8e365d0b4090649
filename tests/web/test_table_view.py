from urllib.parse import urlencode

from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import MARKUP, make_sheet, make_sheet_of_every_type
from tests.web.person import Person

ALPHA, BETA, GAMMA = "Alpha 100%", "Beta's", "Gamma"


def names(page):
    return page.texts("tbody:first-of-type .id + td")


def test_rows_are_shown_typed_and_the_read_is_logged(site):
    sheet = make_sheet(site)
    page = Person(site, OMAR).open("/").follow("Deals")
    assert page.texts("tbody tr:first-child td")[:6] == [ALPHA, "Open", "€1,200.50", "1 Mar 2025", "Urgent", "Yes"]
    line = site.log[-1]
    assert [line[key] for key in ("tool", "member", "client", "table", "rows")] == [
        "page.table",
        OMAR,
        "Browser",
        sheet.id,
        3,
    ]
    assert "Export CSV" in page.text and "Import CSV" not in page.text and "New record" not in page.text


def test_filters_mean_what_a_person_expects(site):
    sheet = make_sheet(site)
    page = Person(site, JANE).open(sheet.path)
    for column, test, value, expected in [
        ("Name", "contains", "%", [ALPHA]),
        ("Name", "contains", "_", []),
        ("Name", "is", "beta's", [BETA]),
        ("Name", "is", "x') OR ('1' = '1", []),
        ("Name", "contains", "\\", []),
        ("Stage", "is", "won", [BETA]),
        ("Stage", "is not", "Won", [ALPHA, GAMMA]),
        ("Value", "is above", "90", [ALPHA]),
        ("Value", "contains", "90", [BETA]),
        ("Due", "is at most", "2025-01-15", [BETA]),
        ("Due", "is empty", "", [GAMMA]),
        ("Tags", "is", "urgent", [ALPHA]),
        ("Tags", "is not", "Urgent", [BETA, GAMMA]),
        ("Signed", "is", "no", [BETA, GAMMA]),
        ("created_at", "is at least", "2020-01-01", [ALPHA, BETA, GAMMA]),
    ]:
        filtered = page.press("Add filter", {"Column": column, "Test": test, "Value": value})
        assert (filtered.status, names(filtered)) == (200, expected), (column, test, value)


def test_a_bad_filter_says_why_and_can_be_removed(site):
    page = Person(site, JANE).open(make_sheet(site).path)
    for column, value, reason in [
        ("Stage", "Wonn", "Did you mean 'Won'"),
        ("Value", "12,5", "by a number"),
        ("Due", "03/04/2025", "03/04/2025"),
    ]:
        refused = page.press("Add filter", {"Column": column, "Test": "is", "Value": value})
        assert (refused.status, reason in refused.texts("[role=alert]")[0]) == (400, True)
        assert len(names(refused.follow(f"Remove the filter {column} is {value}"))) == 3


def test_a_view_keeps_its_meaning_under_a_filter_a_search_and_a_sort(site):
    views = [
        {
            "name": "Decided",
            "condition": "stage = 'Won' OR stage = 'Open' -- not Lost\nORDER BY value;",
            "columns": ["name", "value"],
        },
        {"name": "Largest", "condition": "ORDER BY value DESC LIMIT 1"},
        {"name": "Totals", "condition": "GROUP BY stage", "columns": ["stage", "count() AS name", "sum(value)"]},
    ]
    page = Person(site, JANE).open(make_sheet(site, views=views).path)
    decided = page.follow("Decided")
    assert (decided.texts("thead th"), names(decided)) == (["id", "Name", "Value"], [BETA, ALPHA])
    assert names(decided.follow("Name")) == [ALPHA, BETA]
    assert names(decided.follow("Name").follow("Name")) == [BETA, ALPHA]
    narrowed = decided.follow("Name").press("Search", {"Search the rows": "ALP"})
    assert names(narrowed) == [ALPHA]
    assert "/export?view=Decided&search=ALP&sort=name" in narrowed.html.select_one("a[href*=export]")["href"]
    largest = page.follow("Largest")
    assert (names(largest), largest.html.select("[rel=next]")) == ([ALPHA], [])
    assert page.follow("Totals").texts("tbody tr:first-child td")[:3] == ["Open", "1", "1200.5"]


def test_a_search_a_filter_and_a_sort_choose_among_the_rows_that_a_views_limit_took(site):
    rows = [{"Name": f"Deal {n}", "Value": n, "Stage": ("Open", "Won")[n % 2]} for n in range(1, 201)]
    views = [{"name": "Next best", "condition": "ORDER BY value DESC LIMIT 120 OFFSET 10"}]
    sheet, jane = make_sheet(site, rows=rows, views=views), Person(site, JANE)
    view = jane.open(sheet.path).follow("Next best")
    found = [names(view.press("Search", {"Search the rows": f"Deal {n}"})) for n in (195, 190, 71, 70)]
    assert found == [[], ["Deal 190"], ["Deal 71"], []]
    won = view.press("Add filter", {"Column": "Stage", "Test": "is", "Value": "Won"})
    by_assistant = sheet.run("db.select", view="Next best", condition="stage = 'Won'")["rows"]
    expected = [f"Deal {n}" for n in range(189, 70, -2)]
    assert names(won) + names(won.follow("Next")) == [row["Name"] for row in by_assistant] == expected
    assert {"€7,800.00"} <= set(won.follow("Show the totals").texts("tfoot td"))
    assert names(won.follow("Value")) == expected[::-1][:50]
    for changed in (won, view.follow("Value")):
        refused = changed.press("Save the view")
        assert (refused.status, "LIMIT" in refused.texts("[role=alert]")[0]) == (400, True)
    assert sheet.assistant.call("nirvai_describe", ref=sheet.id)["views"][0]["condition"] == views[0]["condition"]


def test_pages_neither_repeat_nor_skip_a_row(site):
    rows = [{"Name": f"Deal {number}", "Stage": "Open"} for number in range(120)]
    sheet = make_sheet(site, rows=rows, views=[{"name": "Some", "condition": "LIMIT 60 OFFSET 5"}])
    jane = Person(site, JANE)
    for query, expected in (("sort=stage", rows), ("view=Some", rows[5:65])):
        pages = [jane.open(f"{sheet.path}?{query}")]
        while pages[-1].html.select("[rel=next]"):
            pages.append(pages[-1].follow("Next"))
        assert [name for page in pages for name in names(page)] == [row["Name"] for row in expected]
    assert "Rows 1–50 of 120" in jane.open(sheet.path).follow("Show the totals").text


def test_the_first_page_costs_one_query_as_a_select_does(site, monkeypatch):
    sheet, jane = make_sheet(site, rows=[{"Name": "Deal"}] * 60), Person(site, JANE)
    engine, queries = site.deployment.engine, []
    read = engine.read
    monkeypatch.setattr(engine, "read", lambda sql: queries.append(sql) or read(sql))
    assert len(names(jane.open(sheet.path))) == 50
    assert [" LIMIT 51 OFFSET 0 " in sql for sql in queries] == [True]


def test_the_widest_table_can_be_searched(site):
    columns = [{"name": f"A rather long name for the column number {number}", "type": "text"} for number in range(200)]
    sheet = make_sheet(site, columns, [{columns[-1]["name"]: "needle"}, {columns[0]["name"]: "hay"}])
    assert Person(site, JANE).open(f"{sheet.path}?search=needle").texts("tbody:first-of-type .id") == ["1"]


def test_polling_reads_nothing_from_clickhouse_logs_nothing_and_notices_a_write(site, monkeypatch):
    sheet, jane = make_sheet(site), Person(site, JANE)
    lights = [jane.open(address).html.select_one("[data-poll]") for address in (sheet.path, "/activity")]
    lines = len(site.log)
    with monkeypatch.context() as patch:
        patch.setattr(site.deployment, "open_engine", None)
        assert [jane.http.get(each["data-poll"]).text for each in lights] == [each["data-mark"] for each in lights]
    assert len(site.log) == lines
    sheet.update("id = 1", Stage="Won")
    assert all(jane.http.get(each["data-poll"]).text != each["data-mark"] for each in lights)


def test_markup_stays_text_on_every_page(site):
    sheet, addresses = make_sheet_of_every_type(site, MARKUP)
    search = urlencode({"search": MARKUP, "view": MARKUP, "column": MARKUP, "test": "is", "value": MARKUP})
    jane, omar = Person(site, JANE), Person(site, OMAR)
    pages = [jane.open(address) for address in [*addresses, f"{sheet.path}?{search}", f"{sheet.path}/records/1/body"]]
    for page in [*pages, omar.open(f"{sheet.path}/records/1")]:
        assert (page.status, MARKUP in page.text) == (200, True), page.path
        assert not page.html.select("main :is(img, script, [style], [onerror], [onmouseover], [href^=javascript])")


def test_an_address_that_leads_nowhere_is_refused_plainly(site):
    sheet, admin = make_sheet(site), Person(site, ADMIN)
    for address in (
        "/tables/x",
        "/tables/%ff%00",
        "/activity/x",
        "/static/1/x.css",
        f"{sheet.path}?page=x",
        f"{sheet.path}/records/9",
        f"{sheet.path}/records/{'9' * 40}",
        f"{sheet.path}/records/²",
        f"{sheet.path}/files/none",
        f"/tables/{'x' * 2000}",
    ):
        assert admin.open(address).status == 404, address
    assert admin.open(f"{sheet.path}?view=Gone").status == admin.open(f"{sheet.path}?sort=gone").status == 400
    assert admin.open(f"{sheet.path}?archived=1").status == 403
    assert "no more rows" in admin.open(f"{sheet.path}?page=999999999999999").text
