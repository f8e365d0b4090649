"""Changing a table's structure from a page, by db.edit's own plan. What could lose anything is shown first."""

from collections.abc import Mapping, Sequence

from tablegate.errors import Refusal, shown
from tablegate.tables.columns.editing import apply_edit, plan_edit
from tablegate.tables.model.gate import Table
from tablegate.tables.storage.journal import Intent
from tablegate.tools.shapes import Change
from tablegate.tools.verbs import Edited
from tablegate_functions.web.once import ONCE_FIELD
from tablegate_functions.web.returning import after_change
from tablegate_functions.web.sessions import CSRF_FIELD
from tablegate_functions.web.visit import Page, Visit

_OF_THE_SENDING = (CSRF_FIELD, ONCE_FIELD, "acknowledge")
_PLAN_AGAIN = ("PLAN_STALE", "ACKNOWLEDGEMENT_REQUIRED")


def overtaken(was: Mapping[str, str], typed: Mapping[str, str], now: Mapping[str, str]) -> Refusal | None:
    """If the person has changed a field that someone else changed meanwhile."""
    theirs = [f"the {name} is now {shown(now[name])}" for name in now if len({was[name], typed[name], now[name]}) == 3]
    message = f"Nothing was saved, because someone wrote here meanwhile: {', and '.join(theirs)}."
    return Refusal("VERSION_CONFLICT", message, "Save again to replace that.") if theirs else None


def restructure(visit: Visit, table: Table, changes: Sequence[Change], back: str = "") -> Page:
    acknowledged, stale = visit.form["acknowledge"], None
    if acknowledged:
        try:
            return _apply(visit, table, changes, acknowledged, back)
        except Refusal as refusal:
            if refusal.code not in _PLAN_AGAIN:
                raise
            stale = refusal
    with visit.call("page.structure.plan") as call:
        plan = plan_edit(call, table.id, changes)
    if not (stale or _needs_a_look(plan)):
        return _apply(visit, table, changes, plan["plan_id"], back)
    fields = [(name, value) for name in visit.form if name not in _OF_THE_SENDING for value in visit.form.every(name)]
    return visit.page("plan.html", table=table, plan=plan, fields=fields, refusal=stale)


def _needs_a_look(plan: Edited) -> bool:
    """A rename loses nothing, unless it breaks a view."""
    return any(
        step["destructive"] and (step["op"] != "rename" or "views_broken" in step or "views_removed" in step)
        for step in plan["plan"]
    )


def _apply(visit: Visit, table: Table, changes: Sequence[Change], plan_id: str, back: str) -> Page:
    with visit.call("page.structure") as call:
        answer = apply_edit(Intent(call, "edit"), table.id, changes, plan_id)
    return after_change(visit, answer["activity_id"], back or table.path)
