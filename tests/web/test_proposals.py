from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.access.members import add_member
from tablegate.tables.spaces.ownership import remove_member
from tests.support.site import ADMIN, JANE, OMAR, Refused, call_as
from tests.web.crm import PACKAGES, make_sheet
from tests.web.person import Person


def propose(site):
    assistant = site.assistant(JANE)
    return assistant, assistant.run("db.propose", packages=PACKAGES)["url"]


def built(assistant):
    tables = assistant.call("nirvai_list_resources")["tables"]
    return {each["name"]: assistant.call("nirvai_describe", ref=each["table_session"]) for each in tables}


def reported(assistant):
    return assistant.call("nirvai_describe", kind="proposals")["proposals"][0]["packages"]


def statuses(assistant):
    return [package["status"] for package in reported(assistant)]


def test_a_package_is_created_as_amended_even_when_columns_swap_names(site):
    assistant, _ = propose(site)
    page = Person(site, JANE).open("/").follow("Review Support, Hiring")
    amendments = {
        "Name of Subject in Tickets": "Priority",
        "Name of Priority in Tickets": "Subject",
        "Type of Priority in Tickets": "select",
        "Options of Priority in Tickets": 'Low, "High, now"',
        "Drop Article in Tickets": True,
        "Drop the table Articles": True,
    }
    page = page.press("Create", amendments)
    assert (page.text.count("Created ✓"), len(page.buttons("Create"))) == (1, 1)
    tables = built(assistant)
    assert tables.keys() == {"Tickets", "Macros"}
    columns = [(each["name"], each.get("options")) for each in tables["Tickets"]["columns"]]
    assert columns == [("Priority", None), ("Subject", ["Low", "High, now"])]
    assert tables["Tickets"]["views"][0]["condition"] == 'WHERE "Priority" IS NULL'


def test_a_bad_edit_keeps_the_form_and_says_what_to_mend(site):
    assistant, address = propose(site)
    page = Person(site, JANE).open(address)
    for edit, reason, blamed in [
        ({"Name of Priority in Tickets": "subject"}, "collides with the column 'Subject'", "name.0.1"),
        ({"Name of Priority in Tickets": " "}, "a name has 1 to 120 characters", "name.0.1"),
        ({"Name of Priority in Tickets": "ID"}, "protected", "name.0.1"),
        ({"Type of Priority in Tickets": "status"}, "needs options", "options.0.1"),
        ({"Type of Priority in Tickets": "status", "Options of Priority in Tickets": "a, A"}, "twice", "options.0.1"),
        ({"Type of Priority in Tickets": "nonsense"}, "not a column type", "type.0.1"),
        ({"Type of Priority in Tickets": "rating", "Maximum of Priority in Tickets": "9"}, "0 to 5", "min.0.1"),
        ({"Type of Priority in Tickets": "number", "Maximum of Priority in Tickets": "nan"}, "not a number", "max.0.1"),
        ({"Type of Priority in Tickets": "currency", "Currency of Priority in Tickets": "€"}, "EUR", "currency.0.1"),
        ({"Drop the table Articles": True}, "links to the dropped table", "name.0.2"),
        ({"Drop Title in Articles": True}, "Every column", "name.1"),
        ({"Name of the table Tickets": "MACROS"}, "Two tables", "name.0"),
        ({"Name of the space": ""}, "a name has 1 to 120 characters", "name"),
    ]:
        refused = page.press("Create", edit | {"Name of Title in Macros": "Kept"})
        assert (refused.status, reason in refused.texts("[role=alert]")[0]) == (400, True), edit
        assert [each["name"] for each in refused.html.select("[aria-invalid]")] == [blamed]
        assert refused.filled("Create")[2]["name.2.0"] == ["Kept"]
    assert not built(assistant)


def test_ten_racing_submissions_make_one_copy(make_site, state):
    site = make_site(state=state)
    assistant, address = propose(site)
    jane = Person(site, JANE)
    submission, other_tab = jane.open(address).filled("Create", nth=1), jane.open(address)
    with ThreadPoolExecutor(10) as threads:
        pages = list(threads.map(lambda _: jane.send(*submission), range(10)))
    assert all(page.status == 200 and "Created ✓" in page.text for page in pages)
    late = other_tab.press("Create", nth=1)
    assert (late.status, "created already" in late.texts("[role=alert]")[0]) == (409, True)
    listing = assistant.call("nirvai_list_resources")
    assert (len(listing["spaces"]), len(listing["tables"])) == (1, 1)


def test_a_proposal_is_its_authors_alone(site):
    assistant, address = propose(site)
    page = Person(site, JANE).open(address)
    for email in (OMAR, ADMIN):
        other = Person(site, email)
        hidden = other.open(address)
        assert (hidden.status, hidden.text) == (404, other.open("/external/databases/prp_0").text)
        for method, action, fields in (page.filled("Create"), page.filled("Decline all")):
            assert other.send(method, action, fields | other.open("/").filled("Sign out")[2]).status == 404
        assert "Support" not in other.open("/").text
    assert Person(site).open(address).path == "/login"
    assert statuses(assistant) == ["open", "open"]
    assert not built(assistant)


def test_the_page_of_a_very_large_proposal_fits_a_lambda_response(site):
    columns = [{"name": f"C{number}", "type": "text"} for number in range(200)]
    packages = [{"name": "Large", "tables": [{"name": f"T{number}", "columns": columns} for number in range(25)]}]
    response = Person(site, JANE).http.get(site.assistant(JANE).run("db.propose", packages=packages)["url"])
    assert (response.status_code, response.text.count("Name of C")) == (200, 5000)
    assert response.num_bytes_downloaded < 4 * 10**6 < len(response.content)


def test_a_proposed_managed_column_can_be_amended_like_any_other(site):
    columns = [{"name": name, "type": "text", "managed": name != "Name"} for name in ("Name", "Task", "Extra")]
    assistant = site.assistant(JANE)
    url = assistant.run("db.propose", packages=[{"name": "Work", "tables": [{"name": "Jobs", "columns": columns}]}])[
        "url"
    ]
    Person(site, JANE).open(url).press("Create", {"Type of Task in Jobs": "url", "Drop Extra in Jobs": True})
    assert built(assistant)["Jobs"]["read_only_columns"][3:] == [
        {"name": "Task", "key": "task", "type": "url", "managed": True}
    ]


def test_declining_and_reopening_show_to_the_assistant_and_on_the_home_page(site):
    assistant, address = propose(site)
    jane = Person(site, JANE)
    stale = jane.open(address)
    page = stale.press("Decline Support")
    assert (statuses(assistant), len(page.buttons("Create"))) == (["declined", "open"], 1)
    assert jane.open("/").follow("Review Hiring").status == 200
    refused = stale.press("Create")
    assert (refused.status, "declined already" in refused.texts("[role=alert]")[0]) == (409, True)

    page = stale.press("Decline all")
    assert statuses(assistant) == ["declined", "declined"]
    assert "Waiting for your review" not in jane.open("/").text
    page.press("Reopen all").press("Create", nth=1)
    assert statuses(assistant) == ["open", "created"]
    assert jane.open(address).buttons("Decline Hiring") == []
    assert stale.press("Decline Hiring").status == page.press("Reopen Hiring").status == 409
    assert (statuses(assistant), list(built(assistant))) == (["open", "created"], ["Candidates"])


def test_declining_all_leaves_what_was_created_meanwhile_and_a_removal_ends_the_rest(site):
    assistant, address = propose(site)
    page = Person(site, JANE).open(address)
    page.press("Create")
    assert page.press("Decline all").texts(".badge") == ["Created ✓", "Declined"]
    assert statuses(assistant) == ["created", "declined"]
    remove_member(call_as(site.deployment, ADMIN), JANE, OMAR)
    add_member(site.deployment.state, JANE)
    assert Person(site, JANE).open(address).status == 404


def proposed(site, *tables):
    assistant = site.assistant(JANE)
    address = assistant.run("db.propose", packages=[{"name": "Sales", "tables": list(tables)}])["url"]
    return assistant, Person(site, JANE).open(address)


def test_the_range_and_currency_that_the_form_shows_are_made(site):
    ranged = {"type": "number", "min": 1, "max": 4}
    columns = [{"name": name} | ranged for name in ("Stars", "Open", "Price", "Note")]
    columns += [{"name": "Fee", "type": "currency", "currency": "eur", "min": 0.1 + 0.2}]
    assistant, page = proposed(site, {"name": "Deals", "columns": columns})
    assert page.filled("Create")[2].items() >= {"min.0.0": ["1"], "max.0.0": ["4"], "currency.0.4": ["EUR"]}.items()
    typed = {"Type of Stars": "rating", "Minimum of Open": "-2.5", "Maximum of Open": "", "Type of Note": "text"}
    typed |= {"Type of Price": "currency", "Currency of Price": "jpy", "Currency of Fee": "CHF"}
    page.press("Create", {f"{label} in Deals": value for label, value in typed.items()})
    made = [
        [each.get(name) for name in ("type", "min", "max", "currency")] for each in built(assistant)["Deals"]["columns"]
    ]
    assert made == [
        ["rating", 1, 4, None],
        ["number", -2.5, None, None],
        ["currency", 1, 4, "JPY"],
        ["text", None, None, None],
        ["currency", 0.1 + 0.2, None, "CHF"],
    ]


def texts(*names):
    return [{"name": name, "type": "text"} for name in names]


def test_links_and_views_follow_renames_and_a_view_that_is_left_out_is_named(site):
    stage = {"name": "Stage", "type": "status", "options": ["Open", "Won"]}
    views = [
        {"name": "French", "condition": "WHERE company.country = 'company.city'", "columns": ["Name", "company.city"]},
        {"name": "Northern", "condition": "WHERE company.region = 'N'"},
        {"name": "Won", "condition": "WHERE stage = 'Won'"},
        {"name": "Noted", "condition": "WHERE notes IS NOT NULL"},
        {"name": "Brief", "columns": ["Name", "Notes"]},
    ]
    link = {"name": "Company", "type": "relation", "table": "Companies"}
    assistant, page = proposed(
        site,
        {"name": "Deals", "columns": [*texts("Name", "Notes"), stage, link], "views": views},
        {"name": "Companies", "columns": texts("Country", "City", "Region", "Area")},
    )
    assert page.texts(".proposed-views li") == [
        "The view French needs Company, City in Companies, Country in Companies, and shows Name.",
        "The view Northern needs Company, Region in Companies.",
        "The view Won needs Stage.",
        "The view Noted needs Notes.",
        "The view Brief shows Name, Notes.",
    ]
    assert page.texts(".loss")[0] == "Without it, this view is left out: Noted."
    amendments = {
        "Name of the space": "Revenue",
        "Name of the table Deals": "Companies",
        "Name of the table Companies": "Clients",
        "Name of Company in Deals": "Client",
        "Name of Country in Companies": "City",
        "Name of City in Companies": "Home town",
        "Drop Region in Companies": True,
        "Name of Area in Companies": "Region",
        "Options of Stage in Deals": "Open, Closed",
        "Drop Notes in Deals": True,
    }
    page = page.press("Create", amendments)
    assert "the views Northern, Won, Noted no longer fitted" in page.texts(".left-out")[0]
    tables = built(assistant)
    deals = tables["Companies"]
    assert (deals["space"], deals["columns"][-1]["table_session"]) == ("Revenue", tables["Clients"]["table_session"])
    assert [(each["name"], each.get("condition"), each["columns"]) for each in deals["views"]] == [
        ("French", """WHERE "Client".city = 'company.city'""", ["Name", '"Client".home_town']),
        ("Brief", None, ["Name"]),
    ]
    (package,) = reported(assistant)
    assert [each["proposed_as"] for each in (package, *package["tables"])] == ["Sales", "Deals", "Companies"]
    assert package["tables"][0]["views_left_out"] == ["Northern", "Won", "Noted"]


def test_a_view_that_a_later_edit_of_a_linked_table_broke_does_not_stop_its_package(site):
    sheet = make_sheet(site, rows=[])
    link = {"name": "Deal", "type": "relation", "table_session": sheet.id}
    views = [{"name": "Won", "condition": "WHERE deal.stage = 'Won'"}]
    _, page = proposed(site, {"name": "Calls", "columns": [link], "views": views})
    assert page.texts(".proposed-views li") == ["The view Won needs Deal."]
    sheet.edit({"op": "drop", "column": "Stage"})
    assert "will be left out" in Person(site, JANE).open(page.path).text
    assert "the view Won no longer fitted" in page.press("Create").text


def test_a_waiting_view_keeps_its_meaning_when_a_linked_table_swaps_names(site):
    sheet = make_sheet(site, rows=[{"Name": "a", "Stage": "Won"}, {"Name": "b", "Stage": "Lost"}])
    link = {"name": "Deal", "type": "relation", "table_session": sheet.id}
    views = [{"name": "Won", "condition": "WHERE deal.stage = 'Won'"}]
    assistant, page = proposed(site, {"name": "Calls", "columns": [link], "views": views})
    sheet.edit(
        {"op": "options", "column": "Stage", "rename": {"Won": "Lost", "Lost": "Won"}},
        {"op": "rename", "column": "Stage", "to": "Phase"},
        {"op": "add", "column": {"name": "Stage", "type": "text"}},
    )
    page = Person(site, JANE).open(page.path)
    assert page.texts(".proposed-views li") == ["The view Won needs Deal."]
    page.press("Create")
    assert [each["condition"] for each in built(assistant)["Calls"]["views"]] == ["WHERE deal.phase = 'Lost'"]


def test_a_proposal_whose_views_would_not_fit_the_store_is_refused(site):
    kind = {"name": "Kind", "type": "select", "options": [f"{number:090}" for number in range(100)]}
    sheet = make_sheet(site, rows=[])
    sheet.edit({"op": "add", "column": kind})
    link = {"name": "Deal", "type": "relation", "table_session": sheet.id}
    views = [{"name": f"V{number}", "condition": "deal.kind LIKE '0%'"} for number in range(5)]
    with pytest.raises(Refused) as refused:
        proposed(site, *({"name": f"T{number}", "columns": [link], "views": views} for number in range(5)))
    assert refused.value.error["message"] == "The views read too much through links for one proposal."
