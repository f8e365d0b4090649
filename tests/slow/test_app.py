"""The MCP App in Chromium, inside the host's side of @modelcontextprotocol/ext-apps."""

import pytest
from playwright.sync_api import expect

from tests.queries.test_run_query import CONFIG
from tests.slow.app_host import Chat
from tests.slow.charts import charts_in, column_of, pressed
from tests.slow.conftest import sign_in
from tests.slow.test_pages_accessibility import faults_of
from tests.support.site import JANE

MARKUP = "<img src=x onerror=alert(1)></script><b>&amp;"


def numbers(count, columns="n", tail="ORDER BY n"):
    return f"SELECT {columns} FROM (SELECT arrayJoin(range({count})) AS n) {tail}"


def listed(names, *rows):
    """Each row is SQL's tuple."""
    columns = ", ".join(f't.{place} AS "{name}"' for place, name in enumerate(names.split(), 1))
    return f"SELECT {columns} FROM (SELECT arrayJoin([{', '.join(rows)}]) AS t)"


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


@pytest.fixture
def chat(site, open_browser):
    return Chat(open_browser(site, viewport={"width": 720, "height": 900}), site.assistant())


@pytest.mark.parametrize(("theme", "width"), [("light", 720), ("dark", 360)])
def test_no_rows_500_rows_an_error_and_markup(chat, theme, width):
    chat.tab.set_viewport_size({"width": width, "height": 900})
    context = {"theme": theme}
    app = chat.show(numbers(0), context, chart="bar")
    expect(app.get_by_role("status")).to_have_text("No rows match.")
    is_dark = app.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"
    assert (is_dark, faults_of(app)) == (theme == "dark", [])

    app = chat.show(numbers(500, "concat('Item ', n) AS item, n * 1000 AS size"), context, title="Sizes")
    assert (len(column_of(app)), column_of(app, 1)[-1], faults_of(app)) == (500, "499,000", [])
    app.get_by_role("button", name="Bar").click()
    expect(app.get_by_role("status")).to_contain_text("Only 60 of 500 rows are drawn.")
    assert (len(charts_in(app)[0]["series"]["size"]), faults_of(app)) == (60, [])

    app = chat.show(f'SELECT "{MARKUP}" FROM contacts', context)
    expect(app.get_by_role("alert")).to_contain_text(f"Unknown column '{MARKUP}'.")
    assert faults_of(app) == []

    named = f'concat(\'{MARKUP}\', n) AS "{MARKUP}", n AS "{MARKUP}2"'
    for count, kind in ((3, "grid"), (3, "bar"), (1, "figure")):
        app = chat.show(numbers(count, named), context, title=MARKUP, chart=kind)
        app.get_by_role("button", name="SQL").click()
        if kind == "bar":
            app.locator("canvas").focus()
        for text in (f"{MARKUP}0", f"{MARKUP}2"):
            expect(app.locator(".answer-stage")).to_contain_text(text)
        expect(app.get_by_role("heading")).to_have_text(MARKUP)
        expect(app.locator("pre")).to_have_text(numbers(count, named))
        assert (app.locator("main img, main script, main b:not(.answer-readout b)").count(), faults_of(app)) == (0, [])


def test_the_view_is_chosen_from_the_columns(chat):
    day = "toDate('2025-01-01') + n AS day"
    for sql, kind in [
        ("SELECT count() FROM trade", "Figure"),
        (numbers(5, "toString(n) AS name, n"), "Bar"),
        (numbers(9, f"{day}, n"), "Line"),
        (numbers(9, "formatDateTime(addMonths(toDate('2025-01-01'), n), '%Y-%m') AS month, n"), "Line"),
        (numbers(9, "2000 + n AS year, n"), "Line"),
        (numbers(9, "toString(n) AS name, n AS sold_this_year, n AS sold_last_year"), "Bar"),
        (numbers(9, f"toString(n) AS name, {day}, n"), "Grid"),
        (numbers(9, "sin(n), cos(n)"), "Scatter"),
        (numbers(9, "n AS id, toString(n) AS name, n AS size"), "Grid"),
    ]:
        assert pressed(chat.show(sql)) == kind, sql
    app = chat.show(numbers(5, "toString(n)"), chart="line")
    expect(app.get_by_role("status")).to_contain_text("This can't be a line chart: that takes a label or a date")
    app = chat.show(numbers(6, "toDate('2025-01-01') + n % 2 AS day, n"), chart="area")
    expect(app.get_by_role("status")).to_contain_text("several rows have the same day")


def test_charts_are_honest(chat):
    months = ["('2025-05', 1004)", "('2025-01', 1001)", "('2025-02', NULL)", "('2025-04', 1003)", "(NULL, 7)"]
    app = chat.show(listed("month sold", *months), chart="line")
    (line,) = charts_in(app)
    assert (line["axes"], line["series"]) == (["month", "sold"], {"sold": [1001, None, None, 1003, 1004]})
    assert line["ticks"][::2] == ["Jan 2025", "Mar 2025", "May 2025"]
    expect(app.get_by_role("status")).to_contain_text("Not drawn: 1 row with no month.")
    for kind in ("Bar", "Area"):
        app.get_by_role("button", name=kind).click()
        assert [(each["lowest"], each["series"]) for each in charts_in(app)] == [(0, line["series"])]

    app = chat.show(listed("who count euros", "('a', 2, 90000.0)", "('b', 3, inf)"))
    assert [each["series"] for each in charts_in(app)] == [{"count": [2, 3]}, {"euros": [90000, None]}]
    expect(app.get_by_role("status")).to_contain_text("Not drawn: 1 value of inf or nan.")

    app = chat.show(numbers(35, "toDate('2025-01-01') + intDiv(n, 9) AS day, toString(n % 9) AS team, n"))
    (split,) = charts_in(app)
    assert (split["series"]["1"], len(set(split["colours"]))) == ([1, 10, 19, 28], 7)
    expect(app.get_by_role("status")).to_contain_text("Only 7 of 9 series are drawn. The grid also has 0 and 8.")


def test_periods_are_read_as_what_they_are_and_missing_ones_are_gaps(chat):
    def drawn(name, *periods):
        rows = [f"({period!r}, 1)" for period in periods]
        (chart,) = charts_in(chat.show(listed(f"{name} sold", *rows), chart="bar"))
        return chart["ticks"][0], "".join("x" if each else "." for each in chart["series"]["sold"])

    assert drawn("week", 202502, 202503, 202504) == ("202502", "xxx")
    assert drawn("week", "2025-02", "2025-03", "2025-05") == ("2025-02", "xx.x")
    assert drawn("week", 202601, 202551, 202552, 202603) == ("202551", "xxx.x")
    assert drawn("quarter", 202503, 202504, 202602) == ("202503", "xx.x")
    assert drawn("month", "2025-01", "2025-03", "2025-12") == ("Jan 2025", "x.x........x")
    assert drawn("month", 1, 2, 6, 9) == ("1", "xx...x..x")
    assert drawn("week", 51, 52, 1, 3) == drawn("week", 3, 1, 52, 51) == ("51", "xxx.x")
    assert drawn("week", 52, 0, 1) == ("52", "xxx")
    assert drawn("month", 11, 1, 2) == ("11", "x.xx")
    assert drawn("month", 3, 1, 2) == drawn("month", 3, 2, 1) == ("1", "xxx")
    assert drawn("ending", "2025-01-31", "2025-02-28", "2025-05-31")[1] == "xx..x"
    app = chat.show(numbers(5, "formatDateTime(toDate('2025-01-06') + 7 * n, '%G-%V') AS period, n"))
    assert [(each["type"], each["ticks"][0]) for each in charts_in(app)] == [("line", "2025-02")]

    app = chat.show(numbers(4, "2022 + n AS year, count() AS sold", "GROUP BY year WITH ROLLUP ORDER BY year"))
    assert charts_in(app)[0]["series"] == {"sold": [1, 1, 1, 1]}
    expect(app.get_by_role("status")).to_contain_text("Not drawn: 1 row with no year.")
    (chart,) = charts_in(chat.show(numbers(24, "2024 + intDiv(n, 12) AS year, n % 12 + 1 AS month, n AS sold")))
    assert (chart["type"], chart["axes"][0], list(chart["series"])) == ("line", "month", ["2024", "2025"])


def test_whatever_is_not_drawn_is_named(chat):
    app = chat.show(listed("region last_year this_year", "('N', 1900, 3200)", "('S', 2100, 2900)"))
    assert list(charts_in(app)[0]["series"]) == ["last_year", "this_year"]
    app = chat.show(listed("month currency total", "('2025-01', 'EUR', 10)", "('2025-02', 'JPY', 900)"), chart="line")
    expect(app.get_by_role("status")).to_contain_text("Not drawn: the column currency.")
    app = chat.show(numbers(10, "sin(n) AS x, if(n < 6, NULL, cos(n)) AS y"))
    expect(app.get_by_role("status")).to_contain_text("Not drawn: 6 rows with no y.")


def test_exact_values_come_on_hover_and_focus_and_sort_exactly(chat):
    amounts = ["12345678901234567.0002", "-5", "12345678901234567.0001"]
    rows = [f"('{name}', toDecimal128('{amount}', 4))" for name, amount in zip("abc", amounts, strict=True)]
    app = chat.show(listed("who amount", *rows, "('d', NULL)"))
    canvas, readout = app.locator("canvas"), app.locator(".answer-readout")
    canvas.hover(position={"x": 300, "y": canvas.bounding_box()["height"] - 4})
    expect(readout).to_have_text("d amount no value")
    app.get_by_role("button", name="Area").focus()
    chat.tab.mouse.move(0, 0)
    chat.tab.keyboard.press("Tab")
    expect(readout).to_have_text("a amount 12,345,678,901,234,567.0002")
    chat.tab.keyboard.press("ArrowDown")
    expect(readout).to_have_text("b amount -5.0000")
    app.get_by_role("button", name="Grid").click()
    for order in ("bcad", "acbd", "abcd"):
        app.get_by_role("button", name="amount").click()
        assert "".join(column_of(app)) == order


def test_more_rows_are_fetched_once_each_and_a_refusal_keeps_those_that_are_there(chat):
    for tail in ("ORDER BY n DESC", "WHERE ';' != '--'; /* a /* b */ ' */ -- it's all"):
        app = chat.show(numbers(1200, tail=tail))
        for count in (1000, 1200):
            expect(app.get_by_role("status")).to_contain_text("More rows match.")
            app.get_by_role("button", name="More rows").click()
            expect(app.locator("tbody tr")).to_have_count(count)
        assert len(set(column_of(app))) == 1200
        expect(app.get_by_role("button", name="More rows")).to_be_hidden()
    app = chat.show("SELECT full_name FROM contacts ORDER BY id", limit=150)
    app.get_by_role("button", name="More rows").dblclick()
    expect(app.get_by_role("status")).to_have_text("240 rows. 60 rows left today in contacts_daily.")
    app = chat.show("SELECT full_name FROM contacts ORDER BY id", limit=50)
    app.get_by_role("button", name="More rows").click()
    expect(app.get_by_role("status")).to_contain_text(" 0 rows left today")
    app.get_by_role("button", name="More rows").click()
    expect(app.get_by_role("alert")).to_contain_text("has 0 of 300 rows left")
    assert len(column_of(app)) == 60


def test_rows_are_paid_for_again_only_on_the_way_to_new_ones(chat):
    app = chat.show("SELECT full_name FROM contacts", limit=120)
    app.get_by_role("button", name="More rows").click()
    expect(app.locator("tbody tr")).to_have_count(180)
    expect(app.get_by_role("status")).to_contain_text(" 0 rows left today")


def test_it_follows_the_hosts_theme_and_size_and_offers_only_what_the_host_can_do(chat):
    sql, frame = numbers(600, "toString(n) AS name, n"), chat.tab.locator("iframe")
    app = chat.show(sql, {"theme": "light", "containerDimensions": {"maxHeight": 300}}, chart="line")
    light = charts_in(app)[0]["colours"]
    expect(frame).to_have_css("height", "300px")
    styles = {"variables": {"--color-background-primary": "rgb(1, 2, 3)"}}
    chat.tab.evaluate(
        "context => bridge.setHostContext(context)", {"theme": "dark", "styles": styles, "containerDimensions": {}}
    )
    expect(app.locator("body")).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(frame).not_to_have_css("height", "300px")
    assert charts_in(app)[0]["colours"] != light
    assert chat.tab.evaluate("bridge.teardownResource({})") == {}

    app = chat.show(sql, {"containerDimensions": {"height": 700}}, {}, without=["structuredContent"])
    assert app.locator(".answer-grid").bounding_box()["height"] > 500
    assert app.evaluate("document.documentElement.scrollHeight") == 700
    assert app.locator(".answer-actions button:visible").all_text_contents() == ["SQL"]


def test_it_opens_in_tablegate_through_a_sign_in_also_when_it_is_too_long_for_an_address(site, chat, open_browser):
    sql, tab = numbers(5, "toString(n) AS name, n"), open_browser(site)
    for count, text in enumerate((sql, f"{sql} -- {'é' * 2000}"), 1):
        app = chat.show(text, title="Five")
        app.get_by_role("button", name="Area").click()
        app.get_by_role("button", name="Open in Tablegate").click()
        while len(chat.opened) < count:
            chat.tab.wait_for_timeout(20)
        tab.context.clear_cookies()
        tab.goto(chat.opened[-1])
        sign_in(tab, site, JANE)
        if text == sql:
            expect(tab.get_by_role("heading", level=1)).to_have_text("Five")
        else:
            tab.get_by_role("button", name="Run").click()
        expect(tab.get_by_label("SQL")).to_have_value(text)
        expect(tab.locator("[aria-pressed=true]")).to_have_text("Area")
