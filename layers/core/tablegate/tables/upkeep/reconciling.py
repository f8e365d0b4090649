"""After ClickHouse is restored from a backup: taking the journal back to the point that the rows are at.

A backup of the one rows table holds, for each table, its writes up to some revision. The journal can be wound back to
that revision, because each entry has the structure before and after. The rows can't be wound back to an older
journal, because a retype leaves no history. The heads' counters stay where they are, so no revision (and with it no
deduplication token), record id or slot is ever handed out twice.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from tablegate.cells.column import Column
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.sql.fields import fold
from tablegate.stores.state import Change, Conflict, Delete, Key, Put, State
from tablegate.tables.activity.undoing_edits import written_since
from tablegate.tables.columns.converting import is_filled
from tablegate.tables.model.gate import STRUCTURES, TableEntry, list_tables
from tablegate.tables.model.structure import Structure, View
from tablegate.tables.storage.journal import ACTIVITY, ANSWERS, HEADS, Activity, Head, Intent, counted, load_activity
from tablegate.tables.storage.layout import BODY_SHEET, PRESENT, ROWS
from tablegate.tables.storage.settling import settle_all
from tablegate.tables.storage.sources import present
from tablegate.tables.storage.turns import Write, write_table
from tablegate.tables.upkeep.erasing import OPERATOR, ids_erased_by
from tablegate.tables.upkeep.scrubbing import pages_of
from tablegate.tables.upkeep.traces import rows_of
from tablegate.tools.call import Call


@dataclass(frozen=True)
class Gap:
    table: TableEntry
    # Writes that the journal has and the rows don't, oldest first.
    lost: list[Activity]
    # Erased records that the backup has brought back.
    revived: list[int]
    # Of its head, when the gap was found.
    stamp: str


def find_gaps(deployment: Deployment) -> list[Gap]:
    state, engine = deployment.state, deployment.engine
    newest = dict(map(tuple, engine.read(f"SELECT table_id, max(version) FROM {ROWS} GROUP BY table_id").rows))
    heads = {item.key.name: item for item in state.query(HEADS)}
    for table_id, revision in newest.items():
        if table_id not in heads or heads[table_id].data["revision"] < revision:
            raise _rows_ahead(table_id)
    if any(head.data["lease_until"] is not None for head in heads.values()):
        settle_all(deployment)
        heads = {item.key.name: item for item in state.query(HEADS)}
    journals: dict[str, list[Activity]] = defaultdict(list)
    for page in pages_of(state, ACTIVITY):
        for item in page:
            journals[item.data["table_id"]].append(Activity(**item.data))
    gaps = []
    for table in list_tables(state):
        journal = sorted(journals[table.id], key=lambda entry: entry.revision)
        gap = Gap(table, _lost(deployment, table, journal), _revived(deployment, table, journal), heads[table.id].stamp)
        if gap.lost or gap.revived:
            gaps.append(gap)
    return gaps


def close_gap(deployment: Deployment, gap: Gap) -> None:
    """Newest first and one transaction each, so that wherever it stops, the journal is as it once was."""
    stamp = gap.stamp
    for entry in reversed(gap.lost):
        try:
            stamp = _take_back(deployment.state, gap.table.id, entry, stamp)
        except Conflict:
            raise _still_running(gap.table) from None
    summary = f"restored the table from a backup, which lacks the last {counted(len(gap.lost), 'write')}"
    call = Call(deployment, OPERATOR, "command.reconcile")
    with call.logged():
        write_table(Intent(call, "reconcile"), gap.table.id, lambda turn: Write({}, summary))


def _lost(deployment: Deployment, table: TableEntry, journal: list[Activity]) -> list[Activity]:
    sql = f"SELECT DISTINCT revision FROM {ROWS} WHERE table_id = '{table.id}' AND sheet <= {BODY_SHEET}"
    landed = {revision for (revision,) in deployment.engine.read(sql).rows} - {PRESENT}
    if landed - {entry.revision for entry in journal}:
        raise _rows_ahead(table.id)
    last = max(landed, default=0)
    for index, entry in enumerate(journal):
        is_missing = entry.rows and entry.revision not in landed
        if is_missing and entry.revision < last:
            raise _still_running(table)
        if is_missing or (entry.revision > last and _is_unfilled(deployment, entry)):
            # An erasure must outlive every restore, so that it can be made again.
            return [each for each in journal[index:] if not ids_erased_by(each)]
    return []


def _is_unfilled(deployment: Deployment, entry: Activity) -> bool:
    """Whether any row lacks a retype's new slot. Filling a row gives it the retype's revision as its version."""
    table_id = str(entry.table_id)
    for change in entry.edit["columns"] if entry.edit else []:
        before, after = change["before"], change["after"]
        if before and after and before["slot"] != after["slot"]:
            due = is_filled(Column(**before))
            if entry.undoes:
                since = load_activity(deployment.state, entry.undoes).revision
                due = written_since(table_id, since, Column(**before))
            sql = f"SELECT 1 FROM {present(table_id)} WHERE {due} AND version < {entry.revision} LIMIT 1"
            if deployment.engine.read(sql).rows:
                return True
    return False


def _revived(deployment: Deployment, table: TableEntry, journal: list[Activity]) -> list[int]:
    erased = [record_id for entry in journal for record_id in ids_erased_by(entry)]
    sql = f"SELECT DISTINCT id FROM {ROWS} WHERE {rows_of(table.id, erased)} ORDER BY id"
    return [record_id for (record_id,) in deployment.engine.read(sql).rows] if erased else []


def _take_back(state: State, table_id: str, entry: Activity, stamp: str) -> str:
    head_item, stored = state.get_many([Key(HEADS, table_id), Key(STRUCTURES, table_id)])
    assert head_item and stored
    head = Head(**head_item.data)
    changes: list[Change] = [Delete(Key(ACTIVITY, entry.id))]
    answer = state.get(Key(ANSWERS, entry.answer_name)) if entry.answer_name else None
    if answer and answer.data["activity"] == entry.id:
        changes.append(Delete(answer.key))
    if entry.undoes:
        changes.append(replace(load_activity(state, entry.undoes), undone_by=None).put())
    if entry.edit:
        structure = _before(Structure.load(stored.data), entry.edit)
        head = replace(head, structure_version=structure.version)
        changes.append(Put(stored.key, structure.stored()))
    put = head.put(table_id, stamp)
    state.commit(put, *changes)
    return put.stamp


def _before(structure: Structure, edit: dict[str, Any]) -> Structure:
    """The structure that an edit was made to. Its version goes up all the same, so that no old plan fits it."""
    changed = {each["after"]["id"] for each in edit["columns"] if each["after"]}
    columns = [column for column in structure.columns if column.id not in changed]
    for each in sorted((each for each in edit["columns"] if each["before"]), key=lambda each: each["position"]):
        columns.insert(each["position"], Column(**each["before"]))
    views: dict[str, View | None] = {fold(view.name): view for view in structure.views}
    for each in edit["views"]:
        views[fold((each["before"] or each["after"])["name"])] = each["before"] and View(**each["before"])
    return Structure(columns, list(filter(None, views.values())), structure.version + 1)


def _rows_ahead(table_id: str) -> Refusal:
    message = f"ClickHouse holds writes to {table_id} that the state store has never heard of."
    remedy = "Restore the state store to a moment after the ClickHouse backup ended, or use an earlier backup."
    return Refusal("unavailable", message, remedy)


def _still_running(table: TableEntry) -> Refusal:
    message = f"{table.name} ({table.id}) has been written to since ClickHouse was restored."
    return Refusal("unavailable", message, "Stop the functions, restore ClickHouse again, then run this again.")
