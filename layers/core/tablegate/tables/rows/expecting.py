"""An update's `expect`: cells that must still hold what the caller last saw."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tablegate.cells.base import BadCell, CellType
from tablegate.cells.links import Label, Relation
from tablegate.errors import Refusal, shown
from tablegate.sql.table import guard_tree
from tablegate.sql.tree import Item, Name, Select
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.links import Targets, label_links
from tablegate.tables.rows.selecting import read_forms
from tablegate.tables.storage import sources
from tablegate.tables.storage.layout import id_among
from tablegate.tools.call import Call

_MOST_LISTED, _MOST_CHARACTERS = 20, 1000


class Digest(str):
    """Stands for a text that is too long to send to and fro."""

    @classmethod
    def of(cls, text: str) -> "Digest":
        return cls(hashlib.sha256(text.encode()).hexdigest()[:32])


def require_as_expected(call: Call, table: Table, expected: Mapping[int, Mapping[str, Any]]) -> None:
    """By record id. One that doesn't exist is left for the update to refuse."""
    names = list(dict.fromkeys(name for cells in expected.values() for name in cells))
    items = [Item(Name((name.strip(),)), str(place)) for place, name in enumerate(["id", *names])]
    query = guard_tree(Select(list(items)), table.schema.fields)
    sql = query.sql(sources.rows(table, id_among(expected)), len(expected), 0)
    cells = {name: output.cell for name, output in zip(names, query.outputs[1:], strict=True)}
    changed, expected = [], _with_ids(call, table, expected, cells)
    for record_id, *values in read_forms(call, query, sql):
        for (name, cell), now in zip(cells.items(), values, strict=True):
            given = expected[record_id].get(name)
            if name in expected[record_id] and not _holds(cell, now, given):
                now = now[:_MOST_CHARACTERS] if isinstance(now, str) else now
                changed.append({"id": record_id, "column": name, "now": now})
    label_links(call, (each["now"] for each in changed))
    for first in changed[:1]:
        now = first["now"]["label"] or first["now"]["record_id"] if isinstance(first["now"], dict) else first["now"]
        holds = "is empty" if now is None else f"holds {shown(now)}"
        message = f"{first['column']} of record {first['id']} {holds} now, so nothing was written."
        remedy = "Decide again from what the cells hold now, which `changed` lists."
        listed = changed[:_MOST_LISTED] if call.caller.via == "tool" else changed
        raise Refusal("ROW_CHANGED", message, remedy, changed=listed, changed_count=len(changed))


def _holds(cell: CellType | None, now: Any, given: Any) -> bool:
    if isinstance(given, Digest):
        return cell is not None and now is not None and Digest.of(cell.to_text(now)) == given
    return cell.holds(now, given) if cell else bool(now == given)


def _with_ids(
    call: Call, table: Table, expected: Mapping[int, Mapping[str, Any]], cells: Mapping[str, CellType | None]
) -> Mapping[int, Mapping[str, Any]]:
    """With the record that each label means now. One that means none stays, and no link holds it."""
    labels: dict[tuple[int, str], tuple[Relation, Label]] = {}
    for record_id, name in ((record_id, name) for record_id, given in expected.items() for name in given):
        with suppress(BadCell):
            if (
                isinstance(cell := cells[name], Relation)
                and type(its := cell.store(expected[record_id][name])) is Label
            ):
                labels[record_id, name] = cell, its
    targets, resolved = Targets(call, table, labels.values()), {each: dict(expected[each]) for each in expected}
    for (record_id, name), (cell, label) in labels.items():
        if not isinstance(found := targets.find(cell, label), BadCell):
            resolved[record_id][name] = int(found)
        elif found.record_ids:
            raise found.refusal(name)
    return resolved
