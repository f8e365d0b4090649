"""What the journal keeps of a change of structure, which is enough to work out the structure before it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tablegate.cells.column import Column
from tablegate.sql.fields import fold
from tablegate.tables.model.structure import Structure, View

Edit = dict[str, Any]


def difference(before: Structure, after: Structure, lost: Mapping[int, int] | None = None) -> Edit | None:
    """`lost` counts the cells that went, by their column's id."""
    if (before.columns, before.views, before.heading) == (after.columns, after.views, after.heading):
        return None
    old, new, old_views, new_views = before.by_id, after.by_id, before.views_by_name, after.views_by_name

    def pair(was: Column | View | None, now: Column | View | None) -> dict[str, Any]:
        return {"before": was and was.stored(), "after": now and now.stored()}

    edit: Edit = {
        "columns": [
            pair(old.get(each), new.get(each)) | {"lost": (lost or {}).get(each, 0)}
            for each in old | new
            if old.get(each) != new.get(each)
        ],
        "views": [
            pair(old_views.get(each), new_views.get(each))
            for each in old_views | new_views
            if old_views.get(each) != new_views.get(each)
        ],
        "column_order": list(old),
        "view_order": list(old_views),
    }
    if before.heading != after.heading:
        edit["table"] = {"before": before.heading, "after": after.heading}
    if [each for each in old if each in new] != [each for each in new if each in old]:
        edit["new_order"] = [column.name for column in after.columns]
    return edit


def is_of_views_alone(edit: Edit) -> bool:
    return not (edit["columns"] or "table" in edit or "new_order" in edit)


def before_edit(after: Structure, edit: Edit) -> Structure:
    columns: dict[int, Column | None] = dict(after.by_id)
    views: dict[str, View | None] = dict(after.views_by_name)
    for each in edit["columns"]:
        columns[(each["before"] or each["after"])["id"]] = each["before"] and Column.load(each["before"])
    for each in edit["views"]:
        views[fold((each["before"] or each["after"])["name"])] = each["before"] and View.load(each["before"])
    column_order = edit.get("column_order") or _format_1_order(after, edit)
    return replace(
        after,
        **edit.get("table", {}).get("before", {}),
        columns=list(filter(None, map(columns.get, column_order))),
        views=list(filter(None, map(views.get, edit.get("view_order", views)))),
    )


def _format_1_order(after: Structure, edit: Edit) -> list[int]:
    """It kept the places of the columns that changed, and none of the views."""
    changed = {each["after"]["id"] for each in edit["columns"] if each["after"]}
    order = [column.id for column in after.columns if column.id not in changed]
    for each in sorted((each for each in edit["columns"] if each["before"]), key=lambda each: each["position"]):
        order.insert(each["position"], each["before"]["id"])
    return order


def moved_slots(edit: Edit | None) -> list[tuple[Column, Column]]:
    """Each column whose cells it took to another slot, before and after."""
    pairs = ((each["before"], each["after"]) for each in (edit["columns"] if edit else ()))
    return [(Column.load(old), Column.load(new)) for old, new in pairs if old and new and old["slot"] != new["slot"]]
