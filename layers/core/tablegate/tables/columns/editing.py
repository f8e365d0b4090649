"""db.edit: a plan of what would change and be lost, and applying it once that has been acknowledged."""

import hashlib
import re
from collections.abc import Sequence

from pydantic_core import to_json

from tablegate.access.caller import Tier
from tablegate.errors import Refusal
from tablegate.tables.columns.converting import Conversion, count_filled, count_losses, fill, require_time_left
from tablegate.tables.columns.draft import Draft, Step
from tablegate.tables.columns.views import views_broken
from tablegate.tables.model.edits import difference
from tablegate.tables.model.gate import Table, open_table, require_tables
from tablegate.tables.storage.journal import Head, Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.shapes import Change
from tablegate.tools.verbs import Edited, PlannedChange

# The changes' digest, the structure's version, and the cells that each lossy change would lose.
_PLAN_ID = re.compile(r"plan_([0-9a-f]{12})_([0-9]{1,12})((?:_[0-9]{1,12}){0,250})")
_OF_VIEWS = ("view", "rename_view", "drop_view")


def plan_edit(call: Call, table_id: str, changes: Sequence[Change]) -> Edited:
    table = open_table(call, table_id, _tier_for(changes))
    draft = _draft(call, table, Head.load(table.head).next_slot, changes)
    plan = _plan(table, changes, draft.steps, _losses(call, table, draft.steps), applied=False)
    how = "dry_run: false" + (f' and acknowledge: "{plan["plan_id"]}"' if plan["destructive"] else "")
    plan["next"] = f"Nothing has changed. To apply this, call again with {how}."
    return plan


def apply_edit(intent: Intent, table_id: str, changes: Sequence[Change], acknowledge: str | None = None) -> Edited:
    def prepare(turn: Turn) -> Write[Edited]:
        call, table = turn.call, turn.table
        accepted = _accepted_losses(table, changes, acknowledge)
        draft = _draft(call, table, turn.head.next_slot, changes)
        if accepted is None and any(step.destructive for step in draft.steps):
            remedy = (
                "Do a dry run, show the user its plan, then repeat it with dry_run false and acknowledge: <plan_id>."
            )
            raise Refusal(
                "ACKNOWLEDGEMENT_REQUIRED", "This edit is destructive, and its plan isn't acknowledged.", remedy
            )
        turn.take_slots_up_to(draft.next_slot)
        if any(step.source for step in draft.steps):
            turn.hold()
        losses = _losses(call, table, draft.steps)
        if accepted is not None and (len(accepted) != len(losses) or any(map(int.__gt__, losses, accepted))):
            raise _stale("More cells would now be lost than the plan said.")
        fill(turn, _conversions(draft.steps))
        structure, lossy = draft.structure(), [step.source.id for step in draft.steps if step.source]
        return Write(
            _plan(table, changes, draft.steps, losses, applied=True),
            "changed the structure: " + "; ".join(step.summary for step in draft.steps)[:1000],
            columns=[step.subject for step in draft.steps if step.subject and step.op not in _OF_VIEWS],
            structure=structure,
            facts={"edit": difference(table.structure, structure, dict(zip(lossy, losses, strict=True)))},
        )

    return write_table(intent, table_id, prepare, _tier_for(changes))


def _tier_for(changes: Sequence[Change]) -> Tier:
    return "rows" if all(change.op in _OF_VIEWS for change in changes) else "write"


def _draft(call: Call, table: Table, next_slot: int, changes: Sequence[Change]) -> Draft:
    draft = Draft(table.structure, table.workspace, next_slot)
    for change in changes:
        require_time_left(call)
        draft.apply(change)
    draft.structure()
    if any(step.source for step in draft.steps):
        call.require_read("A change that can lose cells tells how many hold what, so it")
    linked_before = {column.table_session for column in table.structure.columns}
    require_tables(call, {column.table_session for column in draft.columns} - linked_before)
    stages = {place: step.columns for place, step in enumerate(draft.steps) if step.columns is not None}
    stages |= {len(draft.steps) - 1: draft.columns} if stages else {}
    for place, views in (views_broken(call, table, stages) if stages else {}).items():
        draft.steps[place].views_broken, draft.steps[place].destructive = views, True
    return draft


def _conversions(steps: Sequence[Step]) -> list[Conversion]:
    return [Conversion(step.source, step.target) for step in steps if step.source and step.target]


def _losses(call: Call, table: Table, steps: Sequence[Step]) -> list[int]:
    """One count for each step that has a source."""
    dropped = iter(count_filled(call, table, [step.source for step in steps if step.source and not step.target]))
    converted = iter(count_losses(call, table, _conversions(steps)))
    return [next(converted if step.target else dropped) for step in steps if step.source]


def _plan(table: Table, changes: Sequence[Change], steps: Sequence[Step], losses: list[int], applied: bool) -> Edited:
    lost, plan = iter(losses), []
    for step in steps:
        planned = PlannedChange(
            op=step.op,
            summary=step.summary,
            destructive=step.destructive,
            cells_lost=next(lost) if step.source else 0,
            views_affected=list(dict.fromkeys(step.views_changed + step.views_removed)),
        )
        if step.subject:
            planned["view" if step.op in _OF_VIEWS else "column"] = step.subject
        if step.views_broken:
            planned["views_broken"] = step.views_broken
        if step.views_removed:
            planned["views_removed"] = step.views_removed
        plan.append(planned)
    plan_id = "_".join(map(str, ["plan", _digest(table, changes), table.structure.version, *losses]))
    return Edited(plan=plan, plan_id=plan_id, destructive=any(step.destructive for step in steps), applied=applied)


def _accepted_losses(table: Table, changes: Sequence[Change], plan_id: str | None) -> list[int] | None:
    """None unless `plan_id` is that of a dry run of these very changes."""
    parts = _PLAN_ID.fullmatch(plan_id or "")
    if not parts or parts[1] != _digest(table, changes):
        return None
    if int(parts[2]) != table.structure.version:
        raise _stale("The table's structure has changed since the plan was made.")
    return [int(count) for count in parts[3].split("_")[1:]]


def _digest(table: Table, changes: Sequence[Change]) -> str:
    return hashlib.sha256(to_json([table.id, [change.model_dump() for change in changes]])).hexdigest()[:12]


def _stale(message: str) -> Refusal:
    return Refusal("PLAN_STALE", message, "Nothing was changed. Do the dry run again, and check its plan.")
