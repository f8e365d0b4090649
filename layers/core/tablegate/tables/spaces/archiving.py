"""Archiving a whole table or space. From then on only its owner sees it, in person, and nobody writes to it."""

from dataclasses import replace

from tablegate.errors import Refusal, shown
from tablegate.stores.state import Change
from tablegate.tables.model.entries import Space
from tablegate.tables.model.keys import entry_put
from tablegate.tables.spaces.sharing import change_space
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.turns import Turn, Write, write_table
from tablegate.tools.call import Call
from tablegate.tools.verbs import Written


def set_table_archived(call: Call, table_id: str, archived: bool) -> Written:
    def prepare(turn: Turn) -> Write[Written]:
        table = turn.table
        if table.archived == archived:
            raise _done_already(table.name, archived)
        # Whoever sees an archived table in a space that isn't is its owner.
        if archived or table.home.archived:
            table.require("full")
        return Write({}, f"{_word(archived)} the table", changes=[entry_put(table.entry, archived=archived or None)])

    answer = write_table(Intent(call, "archive_table"), table_id, prepare, "read")
    call.note_access("table", table_id, _word(archived), table=table_id)
    return answer


def set_space_archived(call: Call, space_id: str, archived: bool) -> Space:
    """Its tables keep their own marks, so one that was archived before stays so after a restore."""

    def change(space: Space) -> tuple[Space, list[Change]]:
        if call.caller.email != space.owner:
            message = f"Only its owner archives the space {shown(space.name)}."
            raise Refusal("PERMISSION_DENIED", message, f"Ask {space.owner}.")
        if space.archived == archived:
            raise _done_already(space.name, archived)
        activity = Intent(call, "archive_space").activity(
            f"{_word(archived)} the space {space.name}", space_id=space_id
        )
        return replace(space, archived=archived), [activity.put()]

    _, space = change_space(call, space_id, change)
    call.note_access("space", space_id, _word(archived), space=space_id)
    return space


def _word(archived: bool) -> str:
    return "archived" if archived else "restored"


def _done_already(name: str, archived: bool) -> Refusal:
    return Refusal("validation_error", f"{shown(name)} {'is archived already' if archived else 'is not archived'}.", "")
