"""What cells point at: the labels of linked records, and which records and files can be linked to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from tablegate.cells.base import BadCell, Stored
from tablegate.cells.links import LABEL_CHARACTERS, File, Label, Link
from tablegate.errors import shown
from tablegate.stores.sent_tables import sent_table
from tablegate.tables.model.gate import Table, linkable_tables, open_tables, tables_linking_to
from tablegate.tables.rows.files import in_sight_among, uploaded_among
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import caseless
from tablegate.tools.call import Call

_MOST_NAMESAKES = 20


def label_links(call: Call, values: Iterable[Any]) -> None:
    """Fill in each relation among the values, in its read form."""
    links: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for value in values:
        if type(value) is dict:
            links[value["table_session"]][value["record_id"]].append(value)
    tables = open_tables(call, links)
    for table_id in () if call.caller.via == "tool" else links.keys() - tables.keys():
        # So that a page offers no way to what would be "Not found".
        for link in chain(*links[table_id].values()):
            link["closed"] = True
    for table_id, record_id, is_archived, label in _targets(call, tables.values(), links):
        mark = {"archived": True} if is_archived or tables[table_id].archived else {}
        for link in links[table_id][record_id]:
            link.update(mark, label=label)


class Targets:
    """The live records and the files that some links could mean. One query covers the ids of every linked table."""

    def __init__(
        self, call: Call, table: Table, links: Iterable[tuple[Link, Stored]], *, for_archived_rows: bool = False
    ) -> None:
        ids, labels, names = defaultdict[str, set[int]](set), defaultdict[str, set[str]](set), set[str]()
        for cell, target in links:
            if isinstance(cell, File):
                names.add(str(target))
                continue
            ids[str(cell.column.table_session)].add(_id_in(target))
            if isinstance(target, Label) and (target.record_id is None or call.tells_of_cells()):
                call.require_read("A link by its label tells what cells hold, so it")
                labels[str(cell.column.table_session)].add(target)
        self._files = (uploaded_among if for_archived_rows else in_sight_among)(call, table, names)
        tables = linkable_tables(call, ids)
        by_id = [each for each in tables.values() if any(ids[each.id])]
        self._live = {
            (its, each): label for its, each, is_archived, label in _targets(call, by_id, ids) if not is_archived
        }
        self._labelled = {each: _labelled(call, tables[each], labels[each]) for each in labels.keys() & tables.keys()}

    def find(self, cell: Link, target: Stored) -> Stored | BadCell:
        if isinstance(cell, File):
            return target if target in self._files else cell.missing(target)
        table_id, record_id = str(cell.column.table_session), _id_in(target)
        meant = {record_id} if (table_id, record_id) in self._live else set()
        if isinstance(target, Label) and target.is_both and meant:
            if (label := self._live[table_id, record_id] or "").split() == target.split():
                return float(record_id)
            message = f"Record {record_id} is {shown(label)}, not {shown(str(target))}. Empty the label, or mend one."
            return BadCell("AMBIGUOUS_LABEL", message, record_ids=[record_id])
        if isinstance(target, Label):
            meant.update(self._labelled.get(table_id, {}).get(target, ()))
        if len(meant) > 1:
            listed = ", ".join(map(str, sorted(meant)))
            message = (
                f"{shown(str(target))} could mean the records {listed}. Give one of those ids, as in #{min(meant)}."
            )
            return BadCell("AMBIGUOUS_LABEL", message, record_ids=sorted(meant))
        return float(meant.pop()) if meant else cell.missing(target)


def count_links_to(call: Call, table: Table, ids: str) -> dict[str, int]:
    """By table: how many other rows link to those whose ids a SELECT gives."""
    links = {}
    for other in tables_linking_to(call, table.id):
        cells = (cell.sql() for cell in other.schema.cells if cell.column.table_session == table.id)
        leads_there = " OR ".join(f"{cell} IN gone" for cell in cells)
        where = f"({leads_there})" + " AND id NOT IN gone" * (other.id == table.id)
        [[links[other.id]]] = call.read(f"WITH gone AS ({ids}) SELECT count() FROM {sources.rows(other, where)}")
    return {table_id: count for table_id, count in links.items() if count}


def _id_in(target: Stored) -> int:
    """0 for none."""
    return (target.record_id or 0) if isinstance(target, Label) else max(int(target), 0)


def _labelled(call: Call, table: Table, labels: Collection[str]) -> dict[str, list[int]]:
    if not (column := table.structure.title_column):
        return {}
    own = f"trimBoth(texts[{column.slot}])"
    # A long label is shown cut, and is found whole or as it was shown.
    if any(len(label) > LABEL_CHARACTERS // 2 for label in labels):
        own = f"arrayJoin(arrayDistinct([{own}, trimBoth(leftUTF8(texts[{column.slot}], {LABEL_CHARACTERS}))]))"
    given = f"SELECT label FROM {sent_table('label String', ([label] for label in labels))}"
    sql = f"""SELECT label, groupArraySorted({_MOST_NAMESAKES})(id)
              FROM (SELECT id, {caseless(own)} AS key FROM {sources.rows(table)}) AS own
              JOIN ({given}) AS given ON key = {caseless("trimBoth(label)")} GROUP BY label"""
    return dict(map(tuple, call.read(sql)))


def _targets(call: Call, tables: Collection[Table], record_ids: Mapping[str, Collection[int]]) -> list[list[Any]]:
    return call.read(sources.link_targets(tables, record_ids)) if tables else []
