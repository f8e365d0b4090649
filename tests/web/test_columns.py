"""Changing a table's structure from its pages, without JavaScript."""

from tests.support.site import ADMIN, JANE, OMAR
from tests.web.crm import make_sheet
from tests.web.person import Person

STAGE, VALUE, NAME = 3, 4, 2


def form_of(site, sheet, column_id, email=JANE):
    return Person(site, email).open(f"{sheet.path}/columns/{column_id}")


def described(sheet, name):
    return next(
        each for each in sheet.assistant.call("nirvai_describe", ref=sheet.id)["columns"] if each["name"] == name
    )


def test_losses_are_shown_first_and_shown_again_if_they_have_grown(site):
    sheet = make_sheet(site, views=[{"name": "Won", "condition": "stage = 'Won'"}])
    typed = {"Remove the option Won": True, "Name of the option Open": "Active", "More options, one a line": "Late\n"}
    plan = form_of(site, sheet, STAGE).press("Save", typed | {"Name": "Phase"})
    assert (plan.texts("h1"), [row["Stage"] for row in sheet.rows()]) == (
        ["1 cell would be lost"],
        ["Open", "Won", None],
    )
    plan = plan.press("Back to the form").press("Save")
    sheet.update("id = 3", Stage="Won")
    sheet.edit({"op": "options", "column": "Stage", "add": ["Theirs"]})
    plan = plan.press("Apply")
    assert (plan.status, plan.texts("h1")) == (409, ["2 cells would be lost"])
    done = plan.press("Apply")
    assert described(sheet, "Phase")["options"] == ["Active", "Lost", "Theirs", "Late"]
    assert [row["Phase"] for row in sheet.rows()] == ["Active", None, None]
    assert "rename Stage to Phase" in Person(site, OMAR).open("/activity").text
    done.press("Undo")
    assert [row["Stage"] for row in sheet.rows()] == ["Open", "Won", "Won"]


def test_a_retype_to_a_choice_offers_the_columns_own_values(site):
    sheet = make_sheet(site)
    offered = form_of(site, sheet, NAME).press("Save", {"Type": "select"})
    assert offered.texts("textarea") == ["Alpha 100% Beta's Gamma"]
    offered.press("Save").press("Apply")
    assert (described(sheet, "Name")["type"], sheet.rows()[2]["Name"]) == ("select", "Gamma")


def test_a_form_changes_only_what_was_changed_in_it(site):
    sheet = make_sheet(site)
    form = form_of(site, sheet, VALUE)
    sheet.edit(
        {"op": "rename", "column": "Value", "to": "Amount"},
        {"op": "retype", "column": "Amount", "to": {"type": "currency", "currency": "EUR", "min": 1}},
    )
    form.press("Save", {"Currency": "usd"}).press("Apply")
    assert described(sheet, "Amount") == {
        "name": "Amount",
        "key": "amount",
        "type": "currency",
        "currency": "USD",
        "min": 1,
    }
    writes = len(sheet.assistant.call("nirvai_list_resources", kind="activity")["activity"])
    form_of(site, sheet, VALUE).press("Save")
    assert len(sheet.assistant.call("nirvai_list_resources", kind="activity")["activity"]) == writes
    sheet.edit({"op": "drop", "column": "Amount"})
    assert "has been dropped" in form.press("Save", {"Name": "Sum"}).text


def test_a_description_that_someone_changed_meanwhile_is_shown_before_it_is_replaced(site):
    sheet, label = make_sheet(site), "Description, for people and assistants"
    forms = form_of(site, sheet, VALUE), Person(site, JANE).open(f"{sheet.path}/settings")
    sheet.edit(
        {"op": "describe", "column": "Value", "description": "Theirs"}, {"op": "describe", "description": "Theirs"}
    )
    for form in forms:
        refused = form.press("Save", {label: "Mine"})
        assert (refused.status, "is now 'Theirs'" in refused.text) == (409, True)
        refused.press("Save")
    assert (
        described(sheet, "Value")["description"]
        == sheet.assistant.call("nirvai_describe", ref=sheet.id)["description"]
        == "Mine"
    )


def test_a_refused_column_keeps_its_form_and_only_those_at_write_have_one(site):
    sheet = make_sheet(site)
    form = form_of(site, sheet, "new", ADMIN)
    for typed, reason in (({"Name": "stage"}, "collides"), ({"Name": "Link", "Type": "relation"}, "table to link to")):
        refused = form.press("Add the column", typed)
        assert (reason in refused.text, refused.html.select_one("[name=name]")["value"]) == (True, typed["Name"])
    omar = Person(site, OMAR)
    method, address, fields = form.filled("Add the column", {"Name": "Mine"})
    assert omar.send(method, address, fields | omar.open("/").filled("Sign out")[2]).status == 403
    assert not omar.open(sheet.path).html.select("main [href*=columns], main [method=post]")
