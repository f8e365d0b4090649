"""What `doctor` writes with: a member, a space and a table that only it can see, and their removal."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import product, takewhile
from typing import TYPE_CHECKING

from tablegate.access.caller import OPERATOR, SCOPES
from tablegate.access.credentials import Kind, issue, stored_keys
from tablegate.access.members import PROBE_PREFIX, Member, member_id, member_key
from tablegate.deployment import Deployment
from tablegate.stores.state import ABSENT, Delete, Key, Put, State
from tablegate.tables.exchange.keeping import NO_TABLE, notes_for
from tablegate.tables.exchange.uploads import upload_key
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import workspace_of
from tablegate.tables.model.keys import HEADS, SPACES, STRUCTURES, TABLES, space_put
from tablegate.tables.rows.files import files_partition
from tablegate.tables.spaces.creating import draft_table, table_puts
from tablegate.tables.storage.journal import ACTIVITY, ANSWERS, WRITES, Activity, Head, first_id_at
from tablegate.tables.storage.layout import CELL_SHEET, FIRST_COLUMN_SLOT, MARKER_SHEET
from tablegate.tables.storage.patches import Patches, RowPatch, for_new_rows, marker_statement
from tablegate.tables.storage.unfiltered import ROWS
from tablegate.tables.storage.whole_rows import Finished, StoredRow
from tablegate.tools.call import Call
from tablegate.tools.shapes import TableShape

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

TEXT_COLUMN, FILE_COLUMN = "Text", "File"
# A real table's id goes on in hexadecimal digits.
_TABLE_PREFIX = "tbl_doctor"
IS_PROBES_ROW = f"startsWith(table_id, '{_TABLE_PREFIX}')"
_PROBES = "probes"
# Its member then expires, and with it every way in, even if `doctor` was killed.
_LIFE_SECONDS = 15 * 60
# Between the operator's clock and the functions'.
_SKEW_SECONDS = 15 * 60


@dataclass(frozen=True)
class Probe:
    run: str = field(default_factory=lambda: secrets.token_hex(8))
    started: float = field(default_factory=time.time)
    # Where its uploads wait. A function leaves an empty object there, since none may delete.
    uploads: list[str] = field(default_factory=list)

    @property
    def member(self) -> Member:
        return Member(PROBE_PREFIX + self.run, "member", membership=self.run)

    @property
    def space_id(self) -> str:
        return f"spc_doctor{self.run}"

    @property
    def table_id(self) -> str:
        return _TABLE_PREFIX + self.run

    @property
    def key(self) -> Key:
        return Key(_PROBES, self.run)

    def create(self, deployment: Deployment) -> None:
        member, space = self.member, Space(self.space_id, "Doctor", self.member.email)
        columns = [{"name": TEXT_COLUMN, "type": "text"}, {"name": FILE_COLUMN, "type": "file"}]
        shape = TableShape.model_validate({"name": "Round trip", "columns": columns})
        draft = draft_table(workspace_of(Call(deployment, OPERATOR, "command.doctor")), shape, shape.columns)
        deployment.state.commit(
            Put(self.key, asdict(self)),
            Put(member_key(member_id(member.email)), asdict(member), expires_at=self.started + _LIFE_SECONDS),
            space_put(space, ABSENT),
            *table_puts(self.table_id, space, member.email, draft),
        )

    def secret(self, state: State, kind: Kind) -> str:
        return issue(state, self.member, kind, SCOPES, _LIFE_SECONDS, only=[f"space:{self.space_id}"])

    def note_upload(self, state: State, upload_id: str) -> None:
        self.uploads.append(upload_key(NO_TABLE, upload_id))
        state.commit(Put(self.key, asdict(self)))

    def give_up_next_write(self, state: State, writer: "Engine") -> None:
        """Leave the marker by which settling shuts a write out, before that write is made."""
        if head := state.get(Key(HEADS, self.table_id)):
            writer.write(marker_statement(self.table_id, Head.load(head).revision + 1))

    def remove(self, deployment: Deployment) -> None:
        """From the state and the file store. Its note goes last, so that a removal that is cut short can be redone."""
        state, name, identifier = deployment.state, self.member.email, member_id(self.member.email)
        # First, so that a call which is still running can commit nothing more.
        own = [Key(each, self.table_id) for each in (TABLES, STRUCTURES, HEADS)]
        state.commit(*map(Delete, [*own, Key(SPACES, self.space_id), member_key(identifier)]))
        files = state.query(files_partition(self.table_id))
        waiting = [item.key for item in notes_for(deployment, self.table_id) if item.data.get("member") == name]
        for key in {*self.uploads, *(each.name for each in waiting), *(item.data["store_key"] for item in files)}:
            deployment.files.delete(key)
        items = [*files, *state.query(f"{WRITES}#{self.table_id}"), *state.query(ANSWERS, identifier)]
        keys = [*(item.key for item in items), *waiting, *stored_keys(state, name), *self._feed_entries(state)]
        state.commit_in_batches([Delete(key) for key in (*keys, self.key)])

    def _feed_entries(self, state: State) -> Iterator[Key]:
        """By time, because a write that was left pending is in no list."""
        items = state.scan(ACTIVITY, 1000, after=first_id_at(self.started - _SKEW_SECONDS))
        end = first_id_at(self.started + _LIFE_SECONDS + _SKEW_SECONDS)
        during = takewhile(lambda item: item.key.name < end, items)
        return (item.key for item in during if item.data["table_id"] == self.table_id)


def stored_probes(state: State) -> list[Probe]:
    return [Probe(**item.data) for item in state.query(_PROBES)]


def deduplicates(writer: "Engine") -> bool:
    """Whether, of a write and its marker, just the first to arrive lands. They are the statements of real writes."""
    table_id = Probe().table_id
    cells = {("texts", FIRST_COLUMN_SLOT): "doctor"}
    kinds: tuple[Patches | Finished, ...] = for_new_rows([RowPatch(1, cells)]), Finished([(StoredRow(2), cells)])
    expected = []
    for revision, (rows, first) in enumerate(product(kinds, (CELL_SHEET, MARKER_SHEET)), 1):
        activity = Activity("doctor", time.time(), "", "", "", "", "", table_id, revision=revision)
        statements = [rows.statement(activity, 0), marker_statement(table_id, revision)]
        for statement in statements if first == CELL_SHEET else reversed(statements):
            writer.write(statement)
        expected.append([revision, first])
    landed = writer.read(f"SELECT DISTINCT version, sheet FROM {ROWS} WHERE table_id = '{table_id}' ORDER BY 1, 2")
    return landed.rows == expected


def has_probes_rows(engine: "Engine") -> bool:
    return bool(engine.read(f"SELECT 1 FROM {ROWS} WHERE {IS_PROBES_ROW} LIMIT 1").rows)


def delete_probes_rows(engine: "Engine") -> None:
    with engine.operator(mutations_sync=2) as client:
        client.command(f"ALTER TABLE {ROWS} DELETE WHERE {IS_PROBES_ROW}")
