"""Links between the records of one insert, such as from a person to a boss who is added with them."""

from collections import defaultdict

from tablegate.cells.base import BadCell
from tablegate.cells.links import Link
from tablegate.errors import shown
from tablegate.sql.fields import fold
from tablegate.tables.model.gate import Table
from tablegate.tables.rows.checking import Batch, Sibling


def find_siblings(table: Table, batch: Batch) -> list[tuple[int, Link, int]]:
    """Each link with the record that it leads to. One that leads to no good record rejects its own, and so on."""
    labelled = defaultdict(list)
    if batch.siblings and (title := table.structure.title_column):
        for row, cells in batch.rows.items():
            labelled[fold(str(cells.get(("texts", title.slot)) or "").strip(" "))].append(row)
    led_to, failing = defaultdict[int, list[Sibling]](list), list[Sibling]()
    for row, cell, label in batch.siblings:
        rows = labelled.get(fold(label), []) if label.sibling is None else [label.sibling]
        if rows[1:]:
            batch.reject(row, cell.column.name, BadCell("AMBIGUOUS_LABEL", f"Several new records are {shown(label)}."))
        (led_to[rows[0]] if rows else failing).append((row, cell, label))
    failing += [link for row in list(led_to) if row not in batch.rows for link in led_to.pop(row)]
    while failing:
        row, cell, label = failing.pop()
        batch.reject(row, cell.column.name, cell.missing(label))
        failing += led_to.pop(row, [])
    return [(row, cell, target) for target, links in led_to.items() for row, cell, _ in links if row in batch.rows]
