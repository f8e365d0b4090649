"""An undo puts back what a write changed, and never overwrites what came later."""

import pytest

from tablegate.tables.activity.entries import open_activity
from tablegate.tables.activity.history import changes_of_record
from tablegate.tables.model.gate import open_table
from tablegate.tables.rows.archiving import set_archived
from tablegate.tables.spaces.ownership import hand_over
from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage.journal import Intent
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.support.tables import Direct, Sheet


def test_cells_go_back_except_those_written_since_even_if_they_ended_the_same(jane, deals):
    mistake = deals.update("WHERE true", {"Stage": "Lost", "Seats": 0, "Value": None})
    deals.update("WHERE id = 1", {"Stage": "Won"})
    deals.update("WHERE true", {"Stage": "Lost"})
    deals.update("WHERE id = 2", {"Name": "Later"})
    undone = jane.undo(mistake)
    assert (undone["restored_count"], undone["skipped"]) == (3, ["Record 1: Stage changed since."])
    assert [list(row.values()) for row in deals.rows("", "name", "stage", "seats", "value")] == [
        ["Alpha", "Lost", 5, "100.1"],
        ["Later", "Won", None, "0.2"],
        ["12", "Open", None, None],
    ]


def test_writes_are_undone_one_after_another_and_redone(jane, deals):
    writes = [deals.update("WHERE id = 1", {"Seats": seats}) for seats in (6, 7)]
    undos = [jane.undo(write) for write in reversed(writes)]
    assert deals.values("Seats")[0] == 5
    deals.update("WHERE id = 1", {"Seats": 8})
    assert jane.undo(undos[0])["skipped_count"] == 1
    assert deals.values("Seats")[0] == 8
    jane.undo(jane.undo(deals.update("WHERE id = 1", {"Seats": 9})))
    assert deals.values("Seats")[0] == 9
    with pytest.raises(Refused, match="ALREADY_UNDONE"):
        jane.undo(writes[0])


def test_inserted_rows_are_archived_unless_changed_since(jane, deals):
    write = deals.insert({"Name": "A"}, {"Name": "B"}, {"Name": "C"}, {"Name": "Beta", "Seats": 2}, upsert_on=["Name"])
    deals.update("WHERE name = 'A'", {"Seats": 1})
    deals.run("update_rich", record_id=5, body="Notes")
    assert jane.undo(write)["skipped"] == [
        "Record 4 stays: Seats changed since.",
        "Record 5 stays: the body changed since.",
    ]
    assert deals.values("Seats") == [5, None, None, 1, None]


def test_a_body_and_an_archiving_are_undone_and_all_show_in_the_history(jane, deals):
    deals.run("update_rich", record_id=1, body="First")
    jane.undo(deals.run("update_rich", record_id=1, body="Second"))
    jane.undo(set_archived(Intent(jane.call(), "archive"), deals.id, [1], True))
    assert deals.run("get_rich", record_id=1) == {"body": "First", "media": [], "version": 3}
    history, more = changes_of_record(jane.call(), open_table(jane.call(), deals.id), 1)
    assert [change.action for change in history] == [
        "restored",
        "archived",
        "updated",
        "updated",
        "updated",
        "inserted",
    ]
    assert (history[2].cells, more) == ([{"column": "body", "before": "Second", "after": "First"}], False)


def test_a_dropped_column_returns_with_its_values_and_views_even_if_its_name_was_taken(jane):
    view = {"name": "Big", "condition": "WHERE seats > 1"}
    sheet = Sheet.create(jane, records=[{"Seats": 5}], views=[view])
    before = open_table(jane.call(), sheet.id).structure
    drop = sheet.edit({"op": "drop", "column": "Seats"})
    sheet.update("WHERE true", {"Name": "Later"})
    jane.undo(drop)
    after = open_table(jane.call(), sheet.id).structure
    assert (after.columns, after.views) == (before.columns, before.views)
    drop = sheet.edit({"op": "drop", "column": "Seats"})
    sheet.edit({"op": "add", "column": {"name": "Seats", "type": "text"}})
    jane.undo(drop)
    assert sheet.rows("", "name", "seats", "seats_restored") == [{"name": "Later", "seats": None, "seats_restored": 5}]


def test_undoing_a_retype_brings_back_lost_values_and_keeps_later_ones(jane, deals):
    earlier = deals.update("WHERE id = 1", {"Name": "Renamed"})
    retype = deals.edit({"op": "retype", "column": "Name", "to": {"type": "number"}})
    deals.run("update", records=[{"id": 1, "values": {"Name": 7}}, {"id": 3, "values": {"Name": None}}])
    deals.insert({"Name": 8})
    jane.undo(retype)
    assert deals.values("Name") == ["7", "Beta", None, "8"]
    assert jane.undo(earlier)["skipped_count"] == 1


@pytest.mark.parametrize(
    "change, later",
    [
        ({"op": "retype", "column": "Seats", "to": {"type": "text"}}, {"Seats": "many"}),
        ({"op": "add", "column": {"name": "Notes", "type": "text"}}, {"Notes": "kept"}),
        ({"op": "options", "column": "Stage", "add": ["Paused"]}, {"Stage": "Paused"}),
    ],
)
def test_an_edit_stays_when_undoing_it_would_lose_a_later_value(jane, deals, change, later):
    assert jane.undo(deals.edit(change))["skipped"] == []
    edit = deals.edit(change)
    deals.update("WHERE id = 1", later)
    assert jane.undo(edit)["skipped_count"] == 1
    assert deals.rows("WHERE id = 1", *later) == [later]


def test_swapped_names_are_swapped_back(jane, deals):
    before = deals.rows()
    renames = [("Name", "x"), ("Seats", "Name"), ("x", "Seats")]
    jane.undo(deals.edit(*({"op": "rename", "column": old, "to": new} for old, new in renames)))
    assert deals.rows() == before


def test_only_the_author_and_the_owner_may_undo(jane, deals):
    admin, omar = Direct(jane.deployment, ADMIN), Direct(jane.deployment, OMAR)
    janes = deals.update("WHERE id = 1", {"Seats": 1})
    for outsider in (admin, omar):
        with pytest.raises(Refused, match="PERMISSION_DENIED"):
            outsider.undo(janes)
    for undoer in (admin, jane):
        assert undoer.undo(Sheet(admin, deals.id).update("WHERE id = 2", {"Seats": 2}))["restored_count"] == 1


def remove(column, option):
    return {"op": "options", "column": column, "remove": [option]}


def test_undoing_two_conversions_in_turn_keeps_what_was_written_after_both(jane):
    sheet = Sheet.create(jane, [{"name": "S", "type": "select", "options": list("ABXY")}], [{"S": "A"}, {"S": "X"}])
    edits = [sheet.edit(remove("S", option)) for option in "XY"]
    sheet.update("WHERE id = 1", {"S": "B"})
    sheet.insert({"S": "B"})
    assert [jane.undo(edit)["skipped"] for edit in reversed(edits)] == [[], []]
    assert sheet.values("S") == ["B", "X", "B"]


def test_an_undo_that_restored_nothing_can_be_tried_again(jane, deals):
    retype = deals.edit({"op": "retype", "column": "Name", "to": {"type": "number"}})
    again = deals.edit({"op": "retype", "column": "Name", "to": {"type": "currency"}})
    assert jane.undo(retype)["restored_count"] == 0
    jane.undo(again)
    jane.undo(retype)
    assert deals.values("Name") == ["Alpha", "Beta", "12"]


def test_removing_an_option_hides_and_blocks_only_the_values_that_went(jane, deals):
    mistake = deals.update("WHERE true", {"Stage": "Lost", "Tags": ["Urgent"]})
    deals.edit(remove("Stage", "Won"), {"op": "retype", "column": "Seats", "to": {"type": "number", "min": 1}})
    table = open_table(jane.call(), deals.id)
    shown = [[cell["before"] for cell in changes_of_record(jane.call("tool"), table, n)[0][0].cells] for n in (1, 2)]
    assert shown == [["Open", ["Urgent", "Big, slow"]], [None]]
    assert jane.undo(mistake)["skipped"] == ["Record 2: what Stage allows changed since."]
    assert deals.values("Stage") == ["Open", "Lost", "Open"]


def retype(column, kind, **more):
    return {"op": "retype", "column": column, "to": {"type": kind, **more}}


def views_of(sheet):
    return open_table(sheet.runner.call(), sheet.id).structure.views


def may_undo(sheet, write):
    return open_activity(sheet.runner.call(), write["activity_id"]).may_undo


WON = {"name": "Won", "condition": "WHERE stage = 'Won'"}


def test_an_archived_row_does_not_hold_up_the_undo_of_a_retype(jane):
    sheet = Sheet.create(jane, records=[{"Stage": "Won", "Seats": 5}], views=[WON])
    before = sheet.rows(), views_of(sheet)
    edit = sheet.edit(retype("Stage", "select", options=["New"]), {"op": "drop", "column": "Seats"})
    assert [jane.undo(each)["skipped"] for each in (sheet.insert({"Stage": "New"}), edit)] == [[], []]
    assert (sheet.rows(), views_of(sheet)) == before


def test_what_an_undo_left_stays_on_offer(jane):
    sheet = Sheet.create(jane, records=[{"Seats": 0}] * 200)
    first, second = sheet.update("true", {"Seats": 1}), sheet.update("id <= 10", {"Seats": 2})
    assert jane.undo(first)["skipped_count"] == 10
    jane.undo(second)
    assert may_undo(sheet, first)
    assert (jane.undo(first)["restored_count"], set(sheet.values("Seats")), may_undo(sheet, first)) == (10, {0}, False)


def test_a_value_that_a_retype_lost_returns_when_the_write_over_it_is_undone_afterwards(jane):
    sheet = Sheet.create(jane, [{"name": "Zip", "type": "text"}], [{"Zip": "SW1A 1AA"}, {"Zip": "10115"}, {}])
    edit, fill = sheet.edit(retype("Zip", "number")), sheet.update("zip IS NULL", {"Zip": 0})
    assert "In 1 cell, Zip keeps what was written since" in jane.undo(edit)["skipped"][0]
    assert sheet.values("Zip") == ["0", "10115", "0"]
    assert jane.undo(fill)["skipped"] == []
    assert sheet.values("Zip") == ["SW1A 1AA", "10115", None]


def test_a_write_is_undone_through_a_retype_that_came_after_it(jane, deals):
    write = deals.update("id = 1", {"Seats": 9})
    deals.edit(retype("Seats", "text"))
    assert (jane.undo(write)["skipped"], deals.values("Seats")[0]) == ([], "5")


def test_a_view_that_returns_reads_its_own_column_and_not_a_namesake(jane):
    sheet = Sheet.create(jane, records=[{"Name": "A", "Stage": "Won"}], views=[WON])
    drop = sheet.edit({"op": "drop", "column": "Stage"})
    added = sheet.edit({"op": "add", "column": {"name": "Stage", "type": "text"}})
    assert "is back as Stage (restored)" in jane.undo(drop)["skipped"][0]
    assert sheet.values("Name", views_of(sheet)[0].condition) == ["A"]
    jane.undo(added), jane.undo(drop)
    assert (sheet.values("Stage"), sheet.values("Name", views_of(sheet)[0].condition)) == (["Won"], ["A"])


def test_a_colleagues_view_holds_up_the_undo_that_would_break_it(jane, deals):
    edit, admin = deals.edit(retype("Name", "number")), Sheet(Direct(jane.deployment, ADMIN), deals.id)
    saved = admin.edit({"op": "view", "view": {"name": "Total", "columns": ["sum(name) AS total"]}})
    assert jane.undo(edit)["skipped"] == ["Name stays as it is, because the view Total needs it."]
    assert [view.name for view in views_of(deals)] == ["Total"]
    jane.undo(saved), jane.undo(edit)
    assert deals.values("Name") == ["Alpha", "Beta", "12"]


def test_undoing_the_undo_of_a_drop_drops_again_and_each_write_says_how_it_stands(jane):
    sheet = Sheet.create(jane, records=[{"Stage": "Won"}], views=[WON])
    writes = [sheet.edit({"op": "drop", "column": "Stage"})]
    for offered in ([False, True], [True, False, True], [False, True, False, True]):
        writes.append(jane.undo(writes[-1]))
        assert (writes[-1]["skipped"], [may_undo(sheet, each) for each in writes]) == ([], offered)
        assert ("Stage" in sheet.rows()[0]) == bool(views_of(sheet)) == (not offered[0])


def test_an_option_whose_use_was_undone_can_be_undone_and_its_use_then_stays_undone(jane, deals):
    option, later = (deals.edit({"op": "options", "column": "Stage", "add": [each]}) for each in ("Paused", "Gone"))
    undone = jane.undo(deals.update("id = 1", {"Stage": "Paused"}))
    assert jane.undo(option)["skipped"] == []
    assert open_table(jane.call(), deals.id).schema.find("Stage").column.options == ["Open", "Won", "Lost", "Gone"]
    assert jane.undo(undone)["skipped"] == ["Record 1: what Stage allows changed since."]
    assert may_undo(deals, later)


def test_an_upsert_that_is_sent_twice_changes_and_blocks_nothing_the_second_time(jane, deals):
    first, second = (deals.insert({"Name": "Alpha", "Seats": 6}, {"Name": "New"}, upsert_on=["Name"]) for _ in range(2))
    assert [(each["updated_count"], each["changed_count"]) for each in (first, second)] == [(1, 1), (2, 0)]
    history, _ = changes_of_record(jane.call(), open_table(jane.call(), deals.id), 1)
    assert (len(history), history[0].cells) == (2, [{"column": "Seats", "before": 5, "after": 6}])
    assert (jane.undo(first)["skipped"], deals.values("Seats")) == ([], [5, None, None])


def test_an_update_counts_the_rows_that_it_matched_and_those_that_it_changed(jane, deals):
    for args, counts in [
        ({"condition": "true", "values": {"Stage": "open", "Due": None}}, (3, 1)),
        ({"records": [{"id": 1, "values": {"Value": "100.1"}}]}, (1, 0)),
        ({"records": [{"id": 1, "values": {"Seats": 5.0}}, {"id": 2, "values": {"Seats": 0}}]}, (2, 1)),
    ]:
        answer = deals.run("update", **args)
        assert (answer["updated_count"], answer["changed_count"]) == counts
    assert [deals.run("update_rich", record_id=1, body="Same")["version"] for _ in range(2)] == [1, 1]


def test_only_the_present_owner_undoes_an_archiving(jane, deals):
    archived, space = (
        set_archived(Intent(jane.call(), "archive"), deals.id, [1], True),
        open_table(jane.call(), deals.id).space_id,
    )
    share(jane.call(), space, JANE, "write")
    hand_over(jane.call(), space, OMAR)
    with pytest.raises(Refused, match="PERMISSION_DENIED"):
        jane.undo(archived)


def test_a_skip_list_stays_short_however_wide_the_table(jane):
    names = [f"{n:0100}" for n in range(60)]
    sheet = Sheet.create(jane, [{"name": name, "type": "number"} for name in names], [{}] * 120)
    first, _ = (sheet.update("WHERE true", dict.fromkeys(names, value)) for value in (1, 2))
    skipped = jane.undo(first)["skipped"]
    assert (skipped[0].endswith("and 56 more changed since."), skipped[-1]) == (True, "And 20 more records.")
