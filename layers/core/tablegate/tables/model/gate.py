"""The only way to a space or a table. One that a caller can't read is answered as one that doesn't exist."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from tablegate.access.caller import TIERS, Tier
from tablegate.access.credentials import as_now, standing_keys
from tablegate.access.members import MEMBERS, all_members
from tablegate.cells.base import Workspace
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate.sql.fields import Source, fold
from tablegate.stores.snapshot import Snapshot
from tablegate.stores.state import ABSENT, Check, Item, Key
from tablegate.tables.model.entries import Space, TableEntry, new_id
from tablegate.tables.model.keys import HEADS, SPACES, STRUCTURES, TABLES, links_in
from tablegate.tables.model.schema import Schema
from tablegate.tables.model.sight import Sight
from tablegate.tables.model.structure import Structure
from tablegate.tools.call import Call


@dataclass(frozen=True)
class Table(TableEntry):
    """A table as one caller has it open. Only this module makes one, and rows are read only by showing one."""

    structure: Structure
    workspace: Workspace
    # To its owner in person. An assistant never sees an archived row, whoever it works for.
    shows_archived: bool
    # Its counters and lease, its stored entry, and whatever else was asked for in the same round trip.
    head: Item
    entry: Item
    beside: Sequence[Item | None]

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.structure.columns, self.workspace)

    def allows(self, need: Tier) -> bool:
        return TIERS.index(self.tier) >= TIERS.index(need)

    def require(self, need: Tier) -> None:
        if not self.allows(need):
            if self.archived:
                raise _archived(self.home.name if self.home.archived else self.name)
            remedy = f"Ask its owner, {self.owner}, to do it." if need == "full" else _ask_for(self.home, need)
            raise _denied(self.name, self.tier, need, remedy)


class Directory(NamedTuple):
    spaces: list[Space]
    tables: list[TableEntry]

    def live(self) -> "Directory":
        spaces = [space for space in self.spaces if not space.archived]
        return Directory(spaces, [table for table in self.tables if not table.archived])


def open_table(
    call: Call, table_id: str, need: Tier = "read", beside: Sequence[Key] = (), *, has_waited: bool = False
) -> Table:
    table = _open(call, [table_id], beside, has_waited).get(table_id)
    if table is None:
        raise _table_not_found(call, table_id)
    call.note(table=table.id)
    table.require(need)
    return table


@contextmanager
def read_ahead(deployment: Deployment, table_id: str, page: str) -> Iterator[Deployment]:
    """The directory, and the tables that this kind of `page` of the table opened last time, in one round trip."""
    state, name = Snapshot(deployment.state), f"{page} {table_id}"
    keys = deployment.access_keys.get(name) or [Key(STRUCTURES, table_id), Key(HEADS, table_id)]
    state.together(partial(state.get_many, keys), *(partial(state.query, each) for each in (SPACES, TABLES, MEMBERS)))
    state.asked.clear()
    yield replace(deployment, state=state)
    deployment.access_keys[name] = [key for key in state.asked if key.partition in (STRUCTURES, HEADS)]


def as_drafted(table: Table, structure: Structure) -> Table:
    """For a preview of a write that would follow a change of structure."""
    return replace(table, structure=structure)


def unmade_table(call: Call, space: Space, structure: Structure, head: dict[str, Any]) -> Table:
    """For a preview of a table that isn't there yet. No row has its id."""
    item = Item(Key(HEADS, table_id := new_id("tbl")), head, ABSENT)
    entry = table_id, structure.name, space, call.caller.email, "full", None, False
    return Table(*entry, structure, replace(workspace_of(call), table_id=table_id), False, item, item, ())  # type: ignore[arg-type]


def open_tables(call: Call, table_ids: Iterable[str | None]) -> dict[str, Table]:
    """Those that the caller may read, in one round trip."""
    wanted = sorted({each for each in table_ids if each is not None})
    return _open(call, wanted) if wanted else {}


def linkable_tables(call: Call, table_ids: Iterable[str | None]) -> dict[str, Table]:
    return {table_id: table for table_id, table in open_tables(call, table_ids).items() if not table.archived}


def require_tables(call: Call, table_ids: Iterable[str | None]) -> None:
    wanted = {each for each in table_ids if each is not None}
    for table_id in sorted(wanted - linkable_tables(call, wanted).keys()):
        raise _table_not_found(call, table_id)


def tables_linking_to(call: Call, target_id: str, hops: int = 1) -> list[Table]:
    targets = {item.key.name: item.data.get("links") for item in call.state.query(TABLES)}
    # An entry from format 1 doesn't list them.
    unlisted = call.state.get_many([Key(STRUCTURES, each) for each, links in targets.items() if links is None])
    targets |= {item.key.name: links_in(item.data) for item in unlisted if item}
    ids: set[str] = set()
    for _ in range(hops):
        ids = {table_id for table_id, linked in targets.items() if not {target_id, *ids}.isdisjoint(linked or ())}
    return list(linkable_tables(call, ids).values())


def workspace_of(call: Call, opened: Mapping[str, Table] | None = None) -> Workspace:
    """It looks the members and each linked table up at most once, and only if a cell or a query needs them."""

    @cache
    def linked(table_id: str) -> Source | None:
        table = (opened or {}).get(table_id) or linkable_tables(call, [table_id]).get(table_id)
        return table.schema.as_source(table) if table else None

    people = cache(lambda: {member.email: member.active for member in all_members(call.state)})
    return Workspace(people, call.deployment.config.agents, call.caller.email, linked)


def visible_tables(call: Call) -> list[TableEntry]:
    return directory(call).tables


def directory(call: Call) -> Directory:
    """What is archived is listed only to the operator."""
    whole = whole_directory(call)
    return whole if call.caller.via == "command" else whole.live()


def whole_directory(call: Call) -> Directory:
    """Everything that the caller may read, by name, in one round trip."""
    state = call.state
    spaces, stored, members = state.together(*(partial(state.query, each) for each in (SPACES, TABLES, MEMBERS)))
    sight = Sight(call, [*spaces, *members], state.get)
    entries = list(filter(None, (sight.entry(item.data) for item in stored)))
    # A space that was made just now may be known only through its tables.
    seen = _by_name(sight, {item.key.name for item in spaces} | {entry.home.space_id for entry in entries})
    places = {space.space_id: place for place, space in enumerate(seen)}
    return Directory(seen, sorted(entries, key=lambda entry: (places[entry.home.space_id], fold(entry.name))))


def visible_spaces(call: Call) -> list[Space]:
    return [space for space, is_visible in sift_spaces(call) if is_visible and not space.archived]


def sift_spaces(call: Call) -> list[tuple[Space, bool]]:
    """Every space, and whether the caller may read it."""
    items = call.state.query(SPACES)
    sight = Sight(call, items, call.state.get)
    spaces = (sight.space(item.key.name) for item in items)
    return sorted(((space, tier is not None) for space, tier in spaces), key=lambda pair: _order(pair[0]))


def open_space(call: Call, space_id: str, need: Tier = "read") -> tuple[Space, Check]:
    """With the check that keeps a batch from landing after a change to it."""
    item = call.state.get(Key(SPACES, space_id))
    space, tier = Sight(call, [item], call.state.get).space(space_id) if item else (None, None)
    if not (item and space and tier):
        named = [each.space_id for each in visible_spaces(call) if fold(each.name) == fold(space_id)]
        remedy = "Use a space_id from nirvai_list_resources, or make a space with db.create_database."
        if call.caller.via == "command":
            remedy = f"That is the name of {' and '.join(named[:5])}." if named else "See `tablegate space list`."
        raise Refusal("SPACE_NOT_FOUND", f"No space has the id {shown(space_id)}.", remedy, space_ids=named[:50])
    if space.archived and need != "read":
        raise _archived(space.name)
    if space.owner != call.caller.email and TIERS.index(tier) < TIERS.index(need):
        raise _denied(space.name, tier, need, _ask_for(space, need))
    return space, Check(item.key, item.stamp)


def _open(
    call: Call, table_ids: Sequence[str], beside: Sequence[Key] = (), has_waited: bool = False
) -> dict[str, Table]:
    state, guesses = call.state, call.deployment.access_keys
    own = [Key(partition, table_id) for table_id in table_ids for partition in (TABLES, STRUCTURES, HEADS)]
    standing = standing_keys(call.caller) if has_waited else []
    # Which space decides is known only from the table's entry, and to ask afterwards would take a second round trip.
    keys = [*own, *beside, *standing, *(key for table_id in table_ids for key in guesses.get(table_id, ()))]
    partitions = () if guesses.keys() >= set(table_ids) else (SPACES, MEMBERS)
    reads: list[Any] = state.together(
        partial(state.get_many, keys), *(partial(state.query, each) for each in partitions)
    )
    items, tables = dict(zip(keys, reads[0], strict=True)), dict[str, Table]()
    if has_waited:
        call.caller = as_now(call.caller, *map(items.get, standing))
    sight, workspace = Sight(call, chain(*reads), state.get), workspace_of(call, tables)
    for start in range(0, len(own), 3):
        stored, structure, head = map(items.get, own[start : start + 3])
        if not (stored and structure and head):
            continue
        guesses[stored.key.name] = sight.keys_behind(stored.data)
        if entry := sight.entry(stored.data):
            tables[entry.id] = Table(
                **vars(entry),
                structure=Structure.load(structure.data, stored.data),
                workspace=replace(workspace, table_id=entry.id),
                shows_archived=entry.tier == "full" and call.caller.via != "tool",
                head=head,
                entry=stored,
                beside=[items[key] for key in beside],
            )
    return tables


def _by_name(sight: Sight, space_ids: Iterable[str]) -> list[Space]:
    return sorted((space for space, tier in map(sight.space, space_ids) if tier), key=_order)


def _order(space: Space) -> tuple[str, str]:
    return fold(space.name), space.space_id


def _ask_for(space: Space, need: Tier) -> str:
    return f"Ask the space's owner, {space.owner}, or an admin to do it, or to give you the tier {need}."


def _archived(name: str) -> Refusal:
    return Refusal("PERMISSION_DENIED", f"{shown(name)} is archived.", "Restore it first.", tier="read")


def _denied(name: str, tier: Tier, need: Tier, remedy: str) -> Refusal:
    return Refusal(
        "PERMISSION_DENIED", f"Your tier on {shown(name)} is {tier}, and this needs {need}.", remedy, tier=tier
    )


def _table_not_found(call: Call, table_id: str) -> Refusal:
    named = [entry for entry in visible_tables(call) if fold(entry.name) == fold(table_id.strip())][:50]
    return Refusal(
        "TABLE_NOT_FOUND",
        f"No table has the id {shown(table_id)}." + (" That is a name, and names can repeat." if named else ""),
        "Use a table_session from " + ("the tables listed here." if named else "nirvai_list_resources."),
        tables=[{"table_session": entry.id, "name": entry.name, "space": entry.space} for entry in named],
    )
