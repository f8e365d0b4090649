"""What cells point at: the labels of linked records, and which records and files can be linked to."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any

from tablegate.cells.base import Stored
from tablegate.cells.links import File, Link, Relation
from tablegate.tables.model.gate import Table, open_tables
from tablegate.tables.rows.files import in_sight_among, uploaded_among
from tablegate.tables.storage import sources
from tablegate.tools.call import Call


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
        for link in links[table_id][record_id]:
            link.update({"label": label, "archived": True} if is_archived else {"label": label})


def missing_targets(
    call: Call, table: Table, links: Iterable[tuple[Link, Stored]], *, for_archived_rows: bool = False
) -> set[tuple[Link, Stored]]:
    """The links whose record or file doesn't exist, or is archived. One query covers every linked table."""
    wanted = set(links)
    record_ids: dict[str, set[int]] = defaultdict(set)
    for cell, target in wanted:
        if isinstance(cell, Relation) and int(target) > 0:
            record_ids[str(cell.column.table_session)].add(int(target))
    names = {str(target) for cell, target in wanted if isinstance(cell, File)}
    files = (uploaded_among if for_archived_rows else in_sight_among)(call, table, names)
    found: set[tuple[str | None, Stored]] = {(None, name) for name in files}
    targets = _targets(call, open_tables(call, record_ids).values(), record_ids)
    found.update((its_table, each) for its_table, each, is_archived, _ in targets if not is_archived)
    return {(cell, target) for cell, target in wanted if (cell.column.table_session, target) not in found}


def _targets(call: Call, tables: Collection[Table], record_ids: Mapping[str, Collection[int]]) -> list[list[Any]]:
    return call.read(f"SELECT * FROM {sources.link_targets(tables, record_ids)}") if tables else []
