"""The only way to a space or a table. What a caller may do with one, and see of it, is decided here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from tablegate.access.caller import Tier
from tablegate.cells.base import Workspace
from tablegate.errors import Refusal, shown
from tablegate.sql.fields import fold
from tablegate.stores.state import Item, Key
from tablegate.tables.model.entries import Space, TableEntry
from tablegate.tables.model.keys import HEADS, SPACES, STRUCTURES, TABLES
from tablegate.tables.model.schema import Schema, workspace_of
from tablegate.tables.model.structure import Structure
from tablegate.tools.call import Call

_TIERS = get_args(Tier)


@dataclass(frozen=True)
class Table(TableEntry):
    """A table as one caller has it open. Only this module makes one, and rows are read only by showing one."""

    structure: Structure
    workspace: Workspace
    tier: Tier
    # To its owner in person. An assistant never sees an archived row, whoever it works for.
    shows_archived: bool
    # Its counters and lease, and whatever else was asked for in the same round trip.
    head: Item
    beside: Sequence[Item | None]

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.structure.columns, self.workspace)

    def require(self, need: Tier) -> None:
        _require_tier(self, self.tier, need)


def open_table(call: Call, table_id: str, need: Tier = "read", beside: Sequence[Key] = ()) -> Table:
    table = _open(call, [table_id], beside).get(table_id)
    if table is None:
        raise _table_not_found(call, table_id)
    call.note(table=table.id)
    table.require(need)
    return table


def open_tables(call: Call, table_ids: Iterable[str | None]) -> dict[str, Table]:
    """Those that the caller may read, in one round trip."""
    return _open(call, sorted({each for each in table_ids if each is not None}), ())


def require_tables(call: Call, table_ids: Iterable[str | None]) -> None:
    wanted = {each for each in table_ids if each is not None}
    for table_id in sorted(wanted - open_tables(call, wanted).keys()):
        raise _table_not_found(call, table_id)


def visible_tables(call: Call) -> list[TableEntry]:
    entries = (TableEntry(**item.data) for item in call.state.query(TABLES))
    return sorted(entries, key=lambda entry: (fold(entry.space), entry.space_id, fold(entry.name)))


def open_space(call: Call, space_id: str, need: Tier) -> Space:
    if item := call.state.get(Key(SPACES, space_id)):
        space = Space(**item.data)
        _require_tier(space, call.caller.tier(space.owner), need)
        return space
    named = [space.space_id for space in visible_spaces(call) if fold(space.name) == fold(space_id)]
    remedy = "Use a space_id from nirvai_list_resources, or make a space with db.create_database."
    raise Refusal("SPACE_NOT_FOUND", f"No space has the id {shown(space_id)}.", remedy, space_ids=named[:50])


def visible_spaces(call: Call) -> list[Space]:
    return sorted((Space(**item.data) for item in call.state.query(SPACES)), key=lambda space: fold(space.name))


def _open(call: Call, table_ids: Sequence[str], beside: Sequence[Key]) -> dict[str, Table]:
    keys = [Key(partition, table_id) for table_id in table_ids for partition in (TABLES, STRUCTURES, HEADS)]
    items, workspace, tables = call.state.get_many([*keys, *beside]), workspace_of(call.deployment), {}
    for start in range(0, len(keys), 3):
        entry, structure, head = items[start : start + 3]
        if entry and structure and head:
            tier = call.caller.tier(entry.data["owner"])
            tables[entry.key.name] = Table(
                **entry.data,
                structure=Structure.load(structure.data),
                workspace=workspace,
                tier=tier,
                shows_archived=tier == "full" and call.caller.via != "tool",
                head=head,
                beside=items[len(keys) :],
            )
    return tables


def _require_tier(owned: Space | TableEntry, tier: Tier, need: Tier) -> None:
    if _TIERS.index(tier) < _TIERS.index(need):
        who = f"its owner, {owned.owner}" + (", or an admin" if need == "write" else "")
        message = f"Your tier on {shown(owned.name)} is {tier}, and this needs {need}."
        raise Refusal("PERMISSION_DENIED", message, f"Ask {who} to do it.", tier=tier)


def _table_not_found(call: Call, table_id: str) -> Refusal:
    named = [entry for entry in visible_tables(call) if fold(entry.name) == fold(table_id.strip())][:50]
    return Refusal(
        "TABLE_NOT_FOUND",
        f"No table has the id {shown(table_id)}." + (" That is a name, and names can repeat." if named else ""),
        "Use a table_session from " + ("the tables listed here." if named else "nirvai_list_resources."),
        tables=[{"table_session": entry.id, "name": entry.name, "space": entry.space} for entry in named],
    )
