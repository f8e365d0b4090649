"""db.edit: a plan of what would change and be lost, and applying it once that has been acknowledged."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from tablegate.errors import Refusal
from tablegate.stores.state import Key
from tablegate.tables.columns.converting import Conversion, count_filled, count_losses, fill, require_time_left
from tablegate.tables.columns.draft import Draft, Step, difference
from tablegate.tables.model.gate import Table, require_tables, require_tier, table_from, table_keys
from tablegate.tables.storage.journal import HEADS, Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.shapes import Change

# The changes' digest, the structure's version, and the cells that each lossy change would lose.
_PLAN_ID = re.compile(r"plan_([0-9a-f]{12})_([0-9]{1,12})((?:_[0-9]{1,12}){0,250})")


def plan_edit(call: Call, table_id: str, changes: Sequence[Change]) -> dict[str, Any]:
    *items, head = call.deployment.state.get_many([*table_keys(table_id), Key(HEADS, table_id)])
    table = table_from(call.deployment, table_id, items)
    call.note(table=table.id)
    require_tier(call.caller, table, "write")
    assert head is not None
    draft = _draft(call, table, head.data["next_slot"], changes)
    plan = _plan(table, changes, draft.steps, _losses(call, table, draft.steps))
    how = "dry_run: false" + (f' and acknowledge: "{plan["plan_id"]}"' if plan["destructive"] else "")
    return plan | {"applied": False, "next": f"Nothing has changed. To apply this, call again with {how}."}


def apply_edit(
    intent: Intent, table_id: str, changes: Sequence[Change], acknowledge: str | None = None
) -> dict[str, Any]:
    def prepare(turn: Turn) -> Write:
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
        structure = draft.structure()
        return Write(
            _plan(table, changes, draft.steps, losses) | {"applied": True},
            "changed the structure: " + "; ".join(step.summary for step in draft.steps)[:1000],
            columns=[step.subject for step in draft.steps if step.op != "view"],
            structure=structure,
            facts={"edit": difference(table.structure, structure)},
        )

    return write_table(intent, table_id, prepare)


def _draft(call: Call, table: Table, next_slot: int, changes: Sequence[Change]) -> Draft:
    draft = Draft(table.structure, table.workspace, next_slot)
    for change in changes:
        require_time_left(call)
        draft.apply(change)
    draft.structure()
    linked = {column.table_session for column in draft.columns} - {
        each.table_session for each in table.structure.columns
    }
    require_tables(call.deployment.state, (each for each in linked if each is not None))
    return draft


def _conversions(steps: Sequence[Step]) -> list[Conversion]:
    return [Conversion(step.source, step.target) for step in steps if step.source and step.target]


def _losses(call: Call, table: Table, steps: Sequence[Step]) -> list[int]:
    """One count for each step that has a source."""
    dropped = iter(count_filled(call, table, [step.source for step in steps if step.source and not step.target]))
    converted = iter(count_losses(call, table, _conversions(steps)))
    return [next(converted if step.target else dropped) for step in steps if step.source]


def _plan(table: Table, changes: Sequence[Change], steps: Sequence[Step], losses: Sequence[int]) -> dict[str, Any]:
    lost = iter(losses)
    plan = [
        {
            "op": step.op,
            "view" if step.op == "view" else "column": step.subject,
            "summary": step.summary,
            "destructive": step.destructive,
            "cells_lost": next(lost) if step.source else 0,
            "views_affected": list(dict.fromkeys(step.views_changed + step.views_removed)),
        }
        | ({"views_removed": step.views_removed} if step.views_removed else {})
        for step in steps
    ]
    plan_id = "_".join(map(str, ["plan", _digest(table, changes), table.structure.version, *losses]))
    return {"plan": plan, "plan_id": plan_id, "destructive": any(step.destructive for step in steps)}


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
