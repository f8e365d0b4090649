"""A person's search: the results that show some words, in whichever columns a view has."""

from dataclasses import replace

from tablegate.sql.links import Link
from tablegate.sql.quoting import quote_text
from tablegate.sql.table import TableSelect, guard_tree
from tablegate.sql.tree import Item, Operation, Select, Value, number
from tablegate.sql.typed import NUMERIC
from tablegate.tables.rows.filtering import labelled_source, pattern_for, shows
from tablegate.tables.storage import sources


def searched(query: TableSelect, words: str) -> TableSelect:
    """A link is not joined for its label, since a query may join only a few."""
    outputs, links = query.outputs, []
    # Each cell stands in as a column, whether it is the row's own, behind a link, or the least of a group.
    cells = [replace(it.field, name=f"\n{place}", sql=it.value.sql) for place, it in enumerate(outputs) if it.field]
    own = Operation("or", (*filter(None, (shows(each, words) for each in cells)), *[Value("boolean", "false")] * 2))
    tests = [guard_tree(Select([Item(number(1), "")], where=own), cells).where]
    for cell in cells:
        if (source := labelled_source(cell)) and source.label:
            labelled = sources.rows(source.table, _has(source.label.sql, words))
            tests.append(f"{cell.sql} IN (SELECT toInt64(id) FROM {labelled})")
            links.append(Link(cell.sql, source, "", 1, {"": source.label}))
    for value in (each.value for each in outputs if not each.field):
        digits = words.replace(",", "") if value.kind in NUMERIC else ""
        tests.append(_has(f"toString({value.sql})", digits or words))
    return replace(query, searched=links).passing(" OR ".join(tests))


def _has(text: str, words: str) -> str:
    return f"{text} ILIKE {quote_text(pattern_for(words))}"
