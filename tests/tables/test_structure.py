"""Declaring tables, editing them, and creating proposed ones."""

import json
from unittest import mock

import pytest

from tablegate.errors import Refusal
from tablegate.tables.columns import converting
from tablegate.tables.model.gate import open_table, visible_tables
from tablegate.tables.spaces.ownership import remove_member
from tablegate.tables.spaces.proposals import create_package, load_proposal
from tablegate.tables.storage.journal import Intent
from tablegate.tables.verbs.describing import describe
from tablegate.tools.shapes import DropColumn, RenameColumn
from tablegate.tools.tables import DescribeArguments
from tests.support.site import JANE, OMAR, Refused
from tests.support.tables import Sheet
from tests.web.crm import make_sheet
from tests.web.person import Person

VIEWS = [
    {"name": "Open", "condition": "WHERE stage = 'Open' AND name != 'stage'", "columns": ["Name", "Stage"]},
    {"name": "All", "columns": ["name", "stage"]},
]


def text(name):
    return {"name": name, "type": "text"}


def views_of(sheet):
    return describe(sheet.runner.call(), DescribeArguments(ref=sheet.id))["views"]


@pytest.mark.parametrize(
    "columns, mentions",
    [
        ([text("Company Name"), text("company_name")], "collides"),
        ([text("Created At")], "protected"),
        ([text("Two\nlines")], "line break"),
        ([{"name": "A", "type": "txet"}], "'text'"),
        ([{"name": "A", "type": "select"}], "needs options"),
        ([{"name": "A", "type": "select", "options": ["x", "X"]}], "twice"),
        ([{"name": "A", "type": "text", "min": 1}], "takes no min"),
        ([{"name": "A", "type": "rating", "max": 10}], "range"),
        ([{"name": "A", "type": "relation", "table_session": "x' OR '1"}], "No table"),
        ([{"name": "A", "type": "relation", "table_session": "tbl_0"}], "No table"),
        ([text(f"c{n}") for n in range(201)], "200 columns"),
        ([{"name": "A", "type": "select", "options": [str(n) for n in range(501)]}], "500 options"),
        (
            [{"name": f"c{n}", "type": "select", "options": [f"{m:0100}" for m in range(500)]} for n in range(3)],
            "128 KiB",
        ),
    ],
)
def test_a_bad_declaration_is_refused_with_its_cause(jane, columns, mentions):
    with pytest.raises(Refused) as refused:
        Sheet.create(jane, columns)
    assert mentions in refused.value.error["message"]


def test_a_column_in_any_script_answers_to_its_name_and_key(jane):
    sheet = Sheet.create(
        jane, [text("ชื่อ บริษัท"), text("Größe (m²)"), text("Order")], [{"ชื่อ_บริษัท": "ก", "GRÖSSE (M²)": "b", "order": "c"}]
    )
    assert sheet.rows("WHERE ชื่อ_บริษัท = 'ก' AND `größe (m²)` = 'b'", "ชื่อ บริษัท", "Order") == [
        {"ชื่อ บริษัท": "ก", "Order": "c"}
    ]


def test_a_rename_keeps_the_data_and_the_views(jane):
    sheet = Sheet.create(jane, records=[{"Name": "A", "Stage": "Open"}], views=VIEWS)
    assert sheet.edit({"op": "rename", "column": "stage", "to": "Deal `phase`"})["plan"][0]["views_affected"] == [
        "Open",
        "All",
    ]
    for view in views_of(sheet):
        assert [list(row.values()) for row in sheet.rows(view.get("condition"), *view["columns"])] == [["A", "Open"]]


def test_a_dropped_columns_values_cannot_be_read_through_any_tool(jane):
    sheet = Sheet.create(jane, views=VIEWS)
    written = sheet.insert({"Name": "A", "Stage": "Lost"})
    [step] = sheet.edit({"op": "drop", "column": "Stage"})["plan"]
    assert (step["cells_lost"], step["views_affected"], step["views_removed"]) == (1, ["All", "Open"], ["Open"])
    assert views_of(sheet) == [{"name": "All", "columns": ["name"]}]
    assert sheet.refusal("select", columns=["stage"])["code"] == "UNKNOWN_COLUMN"
    sheet.edit({"op": "add", "column": text("Stage")})
    assert sheet.values("Stage") == [None]
    history = json.dumps(describe(jane.call("tool"), DescribeArguments(kind="activity", ref=written["activity_id"])))
    assert '"A"' in history
    assert "Lost" not in history


@pytest.mark.parametrize(
    "column, to, values, lost",
    [
        ("Name", {"type": "number"}, [None, None, 12], 2),
        ("Name", {"type": "select", "options": ["alpha"]}, ["alpha", None, None], 2),
        ("Value", {"type": "number"}, [100.1, 0.2, None], 0),
        ("Value", {"type": "currency", "min": 1}, ["100.1", None, None], 1),
        ("Value", {"type": "currency", "currency": "usd"}, ["100.1", "0.2", None], 0),
        ("Seats", {"type": "text"}, ["5", None, None], 0),
        ("Due", {"type": "text"}, [None, "2025-03-04", None], 0),
        ("Stage", {"type": "multi_select", "options": ["Open"]}, [["Open"], None, ["Open"]], 1),
        ("Tags", {"type": "text"}, ['Urgent, "Big, slow"', None, None], 0),
        ("Deal Owner", {"type": "email"}, [None, OMAR, None], 0),
    ],
)
def test_a_retype_keeps_every_value_that_converts(deals, column, to, values, lost):
    stamps = deals.values("updated_at")
    assert deals.edit({"op": "retype", "column": column, "to": to})["plan"][0]["cells_lost"] == lost
    assert deals.values(column) == values
    assert deals.values("updated_at") == stamps


def test_a_retype_to_a_relation_keeps_only_links_that_exist(jane, deals):
    sheet = Sheet.create(jane, records=[{"Seats": 2}, {"Seats": 7}])
    sheet.edit({"op": "retype", "column": "Seats", "to": {"type": "relation", "table_session": deals.id}})
    assert [link and link["label"] for link in sheet.values("Seats")] == ["Beta", None]


def test_several_columns_are_converted_across_chunks(jane, monkeypatch):
    monkeypatch.setattr(converting, "_CHUNK_CELLS", 1)
    sheet = Sheet.create(jane, records=[{"Name": str(n), "Seats": n} for n in range(600)])
    sheet.edit(
        {"op": "retype", "column": "Name", "to": {"type": "number"}},
        {"op": "retype", "column": "Seats", "to": {"type": "currency"}},
    )
    assert sheet.rows("", "sum(name) AS a", "sum(seats) AS b") == [{"a": 179_700, "b": "179700"}]


def test_a_removed_option_leaves_the_others_and_does_not_return(deals):
    assert deals.edit({"op": "options", "column": "Tags", "remove": ["urgent"]})["plan"][0]["cells_lost"] == 1
    added = deals.run("edit", changes=[{"op": "options", "column": "Tags", "add": ["Urgent"]}], dry_run=False)
    assert (added["destructive"], added["applied"]) == (False, True)
    assert deals.values("Tags") == [["Big, slow"], None, None]


def test_a_plan_goes_stale_when_more_would_be_lost_or_the_structure_changes(deals):
    drop = [{"op": "drop", "column": "Seats"}]

    def applying(plan, changes=drop):
        return deals.refusal("edit", changes=changes, dry_run=False, acknowledge=plan["plan_id"])["code"]

    plan = deals.run("edit", changes=drop)
    assert applying(plan, [{"op": "drop", "column": "Name"}]) == "ACKNOWLEDGEMENT_REQUIRED"
    deals.insert({"Seats": 1})
    assert applying(plan) == "PLAN_STALE"
    plan = deals.run("edit", changes=drop)
    deals.edit({"op": "add", "column": text("Notes")})
    assert applying(plan) == "PLAN_STALE"
    assert deals.values("Seats") == [5, None, None, 1]


def test_all_changes_of_an_edit_apply_or_none(deals):
    changes = [
        {"op": "add", "column": text("Notes")},
        {"op": "view", "view": {"name": "V", "condition": "WHERE nope = 1"}},
    ]
    assert deals.refusal("edit", changes=changes, dry_run=False)["code"] == "UNKNOWN_COLUMN"
    assert "Notes" not in deals.rows()[0]


def test_a_package_is_created_as_amended_with_its_links_and_only_once(jane):
    link = {"name": "Company", "type": "relation", "table": "companies"}
    tables = [{"name": "Deals", "columns": [text("Name"), link]}, {"name": "Companies", "columns": [text("Name")]}]
    proposal = jane.run("db.propose", packages=[{"name": "One", "tables": tables}, {"name": "Two", "tables": tables}])

    def create(position, amendments):
        create_package(Intent(jane.call(), "create"), proposal["proposal_id"], position, amendments)
        return load_proposal(jane.call(), proposal["proposal_id"])[0].packages[position]

    with pytest.raises(Refusal, match="links to the dropped table"):
        create(0, {1: None})
    assert len(create(0, {0: [DropColumn(op="drop", column="Company")], 1: None})["tables"]) == 1
    deals, companies = create(1, {0: [RenameColumn(op="rename", column="Company", to="Client")]})["tables"]
    column = open_table(jane.call(), deals["table_session"]).structure.columns[1]
    assert (column.name, column.table_session) == ("Client", companies["table_session"])
    with pytest.raises(Refusal, match="already"):
        create(1, {})
    assert len(visible_tables(jane.call())) == 3


def test_the_largest_package_fits_one_transaction(jane):
    tables = [{"name": f"T{n}", "columns": [text("Name")]} for n in range(25)]
    proposal = jane.run("db.propose", packages=[{"name": "Big", "tables": tables}])
    space = create_package(Intent(jane.call(), "create"), proposal["proposal_id"], 0, {})["space_id"]
    assert [table.space_id for table in visible_tables(jane.call())].count(space) == 25


def test_an_owner_is_removed_only_with_an_heir(deals):
    call = deals.runner.call("command")
    with pytest.raises(Refusal, match="owns 2"):
        remove_member(call, JANE)
    assert remove_member(call, JANE.upper(), OMAR) == 2
    assert [table.owner for table in visible_tables(call)] == [OMAR]


def test_a_link_retyped_to_text_is_its_label(jane, deals):
    link = {"name": "Deal", "type": "relation", "table_session": deals.id}
    sheet = Sheet.create(jane, [link], [{"Deal": 2}])
    nowhere = {"op": "add", "column": link | {"name": "Other", "table_session": "tbl_0"}}
    assert sheet.refusal("edit", changes=[nowhere])["code"] == "TABLE_NOT_FOUND"
    sheet.edit({"op": "retype", "column": "Deal", "to": {"type": "text"}})
    assert sheet.values("Deal") == ["Beta"]


def test_a_view_that_was_saved_with_what_is_now_refused_still_shows_its_rows(site):
    columns = [{"name": "Name", "type": "text"}, {"name": "Done", "type": "checkbox"}]
    sheet = Sheet.create(site.assistant(), columns, [{"Name": "Untouched"}, {"Name": "Ticked", "Done": True}])
    view = {"op": "view", "view": {"name": "Open", "condition": "done IS NULL AND created_at != '2025-01-31'"}}
    assert "NOT done" in sheet.refusal("edit", changes=[view])["remedy"]
    with mock.patch("tablegate.tables.columns.draft.fault_in", return_value=None):
        sheet.edit(view)
    sheet.edit({"op": "rename", "column": "Name", "to": "Title"})
    shown = Person(site, JANE).open(f"/tables/{sheet.id}?view=Open").text
    assert ("Untouched" in shown, "Ticked" in shown) == (True, False)


def test_renaming_options_is_one_call_that_keeps_cells_views_and_history(jane, deals):
    earlier = deals.update("id = 2", {"Stage": "Lost"})
    view = {"name": "Hot", "condition": "stage IN ('open') AND has(tags, 'Urgent') AND name != 'Open'"}
    deals.edit({"op": "view", "view": view})
    renames = {"Stage": {"open": "Won", "Won": "It's signed"}, "Tags": {"Urgent": "Now"}}
    changes = [{"op": "options", "column": name, "rename": each} for name, each in renames.items()]
    write = deals.run("edit", changes=[*changes, changes[0] | {"rename": {}, "add": ["Open"]}], dry_run=False)
    assert [each["views_affected"] for each in write["plan"]] == [["Hot"], ["Hot"], []]
    assert open_table(jane.call(), deals.id).structure.views[0].condition == (
        "stage IN ('Won') AND has(tags, 'Now') AND name != 'Open'"
    )
    assert deals.run("select", view="Hot")["rows"][0]["Tags"] == ["Now", "Big, slow"]
    later = deals.update("id = 3", {"Stage": "open"})
    removal = deals.edit({"op": "options", "column": "Stage", "remove": ["Lost"], "rename": {"Won": "First"}})
    jane.undo(earlier)
    assert deals.values("Stage") == ["First", "It's signed", "Open"]
    assert deals.insert({"Stage": "Open", "Seats": 1}, upsert_on=["Stage"])["results"][0]["id"] == 3
    for each in (removal, later, write):
        assert jane.undo(each)["skipped_count"] == 0
    assert deals.values("Stage") == ["Open", "Won", "Open"]
    for rename, code in (({"Wun": "x"}, "INVALID_OPTION"), ({"Won": "LOST"}, "validation_error")):
        assert deals.refusal("edit", changes=[changes[0] | {"rename": rename}])["code"] == code


def test_renaming_an_option_is_destructive_for_a_view_whose_columns_alone_read_its_spelling(deals):
    deals.edit({"op": "view", "view": {"name": "Wins", "columns": ["countIf(stage LIKE 'Won%')"]}})
    plan = deals.run("edit", changes=[{"op": "options", "column": "Stage", "rename": {"Won": "Signed"}}])
    assert (plan["destructive"], plan["plan"][0]["views_affected"]) == (True, ["Wins"])


def test_a_renamed_option_is_told_from_a_day_or_an_amount_that_is_spelt_like_it(jane):
    march, april = options = ["2025-03-01", "2025-04-01"]
    sprint = {"name": "Sprint", "type": "select", "options": [*options, "10"]}
    columns = [sprint, {"name": "Start", "type": "date"}, {"name": "Cost", "type": "currency"}]
    condition = "start >= '2025-03-01' AND sprint IN ('{}', '{}') AND cost > '10'"
    sheet = Sheet.create(jane, columns, [], [{"name": "Mine", "condition": condition.format(march, 10)}])
    sheet.edit({"op": "options", "column": "Sprint", "rename": {march: april, april: march, "10": "Ten"}})
    assert views_of(sheet)[0]["condition"] == condition.format(april, "Ten")


def test_an_undone_rename_of_an_option_takes_later_cells_and_views_with_it(jane, deals):
    write = deals.edit({"op": "options", "column": "Stage", "rename": {"Won": "Signed"}})
    deals.update("id = 1", {"Stage": "Signed"})
    deals.edit({"op": "options", "column": "Stage", "add": ["Parked"]})
    deals.edit({"op": "view", "view": {"name": "Ours", "condition": "stage = 'Signed'"}})
    assert jane.run("db.undo", activity_ids=[write["activity_id"]])["writes"][0]["skipped"] == []
    assert [row["Stage"] for row in deals.run("select", view="Ours")["rows"]] == ["Won", "Won"]


def test_a_table_is_renamed_described_and_rearranged_and_each_is_undone(site):
    sheet = make_sheet(site, views=[{"name": "Old"}])
    assistant = sheet.assistant
    before = assistant.call("nirvai_describe", ref=sheet.id)
    changes = [
        {"op": "rename_table", "to": "Pipeline"},
        {"op": "describe", "description": "One row for each offer."},
        {"op": "describe", "column": "value", "description": "Net of tax."},
        {"op": "move", "column": "Value", "before": "Name"},
        {"op": "move", "column": "Name", "after": "Quote"},
        {"op": "drop_view", "view": "old"},
    ]
    write = sheet.run("db.edit", changes=changes, dry_run=False)
    after, (source,) = assistant.call("nirvai_describe", ref=sheet.id), described(assistant, "sales.pipeline")
    assert (after["name"], after["description"], after["views"]) == ("Pipeline", "One row for each offer.", [])
    assert (after["columns"][0]["description"], after["columns"][-1]["name"]) == ("Net of tax.", "Name")
    assert "each offer" in source["description"] and source["columns"][1]["note"] == "EUR; Net of tax."
    assert assistant.call("nirvai_list_resources", search="offer")["tables"][0]["name"] == "Pipeline"
    page = Person(site, JANE).open(write["activity_url"])
    assert all(part in page.text for part in ("Deals → Pipeline", "Net of tax.", "Order Value, Stage"))
    sheet.run("db.edit", changes=[{"op": "rename_table", "to": "Later"}], dry_run=False)
    assert "The table's name has been changed since." in page.press("Undo").text
    assert assistant.call("nirvai_describe", ref=sheet.id) == before | {"name": "Later"}


def described(assistant, name):
    return assistant.call("describe_sources", names=[name])["sources"]
