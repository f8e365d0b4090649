"""Undo, which is one more write. It leaves alone, and lists, whatever has been changed since."""

from dataclasses import dataclass, field

from tablegate.errors import Refusal, counted
from tablegate.tables.activity.entries import Entry, activities_by_id, open_activity
from tablegate.tables.model.edits import Edit, difference
from tablegate.tables.model.structure import Structure
from tablegate.tables.storage.journal import Activity, Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tables.undo.reversal import Reversal
from tablegate.tables.undo.rewinding import Tally, foresee, rewind
from tablegate.tools.call import Call
from tablegate.tools.verbs import UndoneWrite, WriteArgs


class _NothingToWrite(Exception):
    def __init__(self, answer: UndoneWrite) -> None:
        self.answer = answer


@dataclass
class Forecast:
    """What the undos that a preview has shown so far would leave of one table."""

    structure: Structure
    gone: list[int] = field(default_factory=list)


def undo(call: Call, activity_id: str, description: str = "", args: WriteArgs | None = None) -> UndoneWrite:
    """One that could take nothing back has no `activity_id`, and leaves no entry in the feed."""
    target = open_activity(call, activity_id).write

    def prepare(turn: Turn) -> Write[UndoneWrite]:
        entry = activities_by_id(call, [activity_id], turn.table)[activity_id]
        require_undoable(call, entry)
        turn.hold()
        original = entry.write
        reversal = Reversal(call, turn.table, original)
        write, tally = rewind(turn, reversal, reversal.weight)
        edit = write.facts["edit"]
        write.answer = answer = _outcome(call, original, reversal, tally, edit)
        if not (write.rows or edit):
            raise _NothingToWrite(answer)
        left = answer["skipped_count"]
        write.summary = f"undid {_extent(tally.rows, edit)}" + f", skipping {left:,}" * bool(left)
        write.facts |= {"undoes": original.id, "skipped": _sentences(reversal, tally), "left_some": bool(left)}
        write.facts["is_owners"] = original.is_owners
        if original.restores:
            write.facts["restores"] = [*original.restores[:2], int(not original.restores[2] and not left)]
        return write

    if target.table_id is None:
        raise _not_allowed()
    verb = "db.undo" if call.caller.via == "tool" else "undo"
    intent = Intent(call, verb, description or f"Undo: {target.description or target.summary}"[:2000], args)
    try:
        return write_table(intent, target.table_id, prepare, job=f"{verb} {activity_id} {call.caller.email}")
    except _NothingToWrite as nothing:
        return nothing.answer


def foresee_undo(call: Call, entry: Entry, forecast: Forecast) -> UndoneWrite:
    assert entry.table
    reversal = Reversal(call, entry.table, entry.write, forecast.structure, forecast.gone)
    _, tally, _ = foresee(reversal)
    answer = _outcome(call, entry.write, reversal, tally, difference(forecast.structure, reversal.structure))
    forecast.structure = reversal.structure
    forecast.gone += [] if tally.withheld else [entry.write.revision]
    return answer


def require_undoable(call: Call, entry: Entry) -> None:
    if not entry.is_theirs:
        raise _not_allowed(call.caller.via == "tool")
    if entry.is_rolled_back:
        message = "The table has been restored to before this write."
        raise Refusal("ALREADY_UNDONE", message, "To bring it back, undo that restore.")
    if entry.write.undone_by:
        raise Refusal("ALREADY_UNDONE", "This write has been undone already.", "To bring it back, undo the undo.")


def _outcome(call: Call, original: Activity, reversal: Reversal, tally: Tally, edit: Edit | None) -> UndoneWrite:
    answer = UndoneWrite(
        undoes=original.id,
        restored_count=tally.rows + _changes_in(edit),
        skipped_count=tally.left + tally.withheld + len(reversal.left),
        skipped=_sentences(reversal, tally),
    )
    if tally.links:
        answer["links_to_archived"] = sum(tally.links.values())
    if tally.withheld or reversal.is_left_to_a_person:
        answer["undo_url"] = f"{call.deployment.public_url}/activity/{original.id}"
    return answer


def _sentences(reversal: Reversal, tally: Tally) -> list[str]:
    sentences = [*reversal.left, *reversal.notes, *tally.sentences]
    if more := tally.left - len(tally.sentences):
        sentences.append(f"And {counted(more, 'more record')}.")
    if tally.withheld:
        sentences.append(f"No assistant archives, so a person must finish this for {counted(tally.withheld, 'row')}.")
    return sentences


def _changes_in(edit: Edit | None) -> int:
    return (len(edit["columns"]) + len(edit["views"])) or 1 if edit else 0


def _extent(rows: int, edit: Edit | None) -> str:
    of_rows, of_structure = f"a write in {counted(rows, 'row')}", f"{counted(_changes_in(edit), 'change')} of structure"
    return f"{of_structure} and {of_rows}" if edit and rows else of_structure if edit else of_rows


def _not_allowed(is_assistant: bool = False) -> Refusal:
    if is_assistant:
        message = (
            "An assistant undoes only its user's own writes of rows, columns or views, made through a token or client."
        )
        return Refusal("PERMISSION_DENIED", message, "Give the user the write's activity_url.")
    message = "Only a change to rows or columns can be undone, by its author or the table's owner."
    return Refusal("PERMISSION_DENIED", message, "Ask the table's owner.")
