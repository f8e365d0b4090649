"""Spaces and tables: what exists, who owns it, and one table loaded for a call."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from tablegate.access.caller import Caller, Tier
from tablegate.cells.base import Workspace
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, shown
from tablegate.sql.fields import fold
from tablegate.stores.state import ANY, Item, Key, Put, State
from tablegate.tables.model.schema import Schema, workspace_of
from tablegate.tables.model.structure import Structure

SPACES, TABLES, STRUCTURES = "spaces", "tables", "structures"
_TIERS: list[Tier] = ["read", "write", "full"]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


@dataclass(frozen=True)
class Space:
    space_id: str
    name: str
    owner: str

    def put(self, expect: str = ANY) -> Put:
        return Put(Key(SPACES, self.space_id), asdict(self), expect)


@dataclass(frozen=True)
class TableEntry:
    """What a listing needs. The structure is an item of its own, so that a thousand tables list in one page."""

    id: str
    name: str
    space_id: str
    space: str
    owner: str

    def put(self, expect: str = ANY) -> Put:
        return Put(Key(TABLES, self.id), asdict(self), expect)


@dataclass(frozen=True)
class Table(TableEntry):
    structure: Structure
    workspace: Workspace

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.structure.columns, self.workspace)


def list_spaces(state: State) -> list[Space]:
    spaces = (Space(**item.data) for item in state.query(SPACES))
    return sorted(spaces, key=lambda space: fold(space.name))


def list_tables(state: State) -> list[TableEntry]:
    entries = (TableEntry(**item.data) for item in state.query(TABLES))
    return sorted(entries, key=lambda entry: (fold(entry.space), entry.space_id, fold(entry.name)))


def load_space(state: State, space_id: str) -> Space:
    if item := state.get(Key(SPACES, space_id)):
        return Space(**item.data)
    named = [space.space_id for space in list_spaces(state) if fold(space.name) == fold(space_id)]
    remedy = "Use a space_id from nirvai_list_resources, or make a space with db.create_database."
    raise Refusal("SPACE_NOT_FOUND", f"No space has the id {shown(space_id)}.", remedy, space_ids=named[:50])


def table_keys(table_id: str) -> list[Key]:
    return [Key(TABLES, table_id), Key(STRUCTURES, table_id)]


def load_table(deployment: Deployment, table_id: str) -> Table:
    return table_from(deployment, table_id, deployment.state.get_many(table_keys(table_id)))


def table_from(deployment: Deployment, table_id: str, items: Sequence[Item | None]) -> Table:
    """`items` are those of `table_keys`, for a caller that fetches them together with others."""
    entry, structure = items
    if not entry or not structure:
        raise _table_not_found(deployment.state, table_id)
    return Table(**entry.data, structure=Structure.load(structure.data), workspace=workspace_of(deployment))


def require_tables(state: State, table_ids: Iterable[str]) -> None:
    wanted = sorted(set(table_ids))
    for table_id, item in zip(wanted, state.get_many([Key(TABLES, each) for each in wanted]), strict=True):
        if not item:
            raise _table_not_found(state, table_id)


def require_tier(caller: Caller, owned: Space | TableEntry, needed: Tier) -> None:
    tier = caller.tier(owned.owner)
    if _TIERS.index(tier) < _TIERS.index(needed):
        who = f"its owner, {owned.owner}" + (", or an admin" if needed == "write" else "")
        message = f"Your tier on {shown(owned.name)} is {tier}, and this needs {needed}."
        raise Refusal("PERMISSION_DENIED", message, f"Ask {who} to do it.", tier=tier)


def table_url(deployment: Deployment, table_id: str) -> str:
    return f"{deployment.public_url}/tables/{table_id}"


def _table_not_found(state: State, table_id: str) -> Refusal:
    named = [entry for entry in list_tables(state) if fold(entry.name) == fold(table_id.strip())][:50]
    return Refusal(
        "TABLE_NOT_FOUND",
        f"No table has the id {shown(table_id)}." + (" That is a name, and names can repeat." if named else ""),
        "Use a table_session from " + ("the tables listed here." if named else "nirvai_list_resources."),
        tables=[{"table_session": entry.id, "name": entry.name, "space": entry.space} for entry in named],
    )
