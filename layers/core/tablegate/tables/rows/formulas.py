"""Values that an update works out from each row: $expr, and $add and $remove for a multi-select."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tablegate.access.members import all_members
from tablegate.cells.base import BadCell, CellType
from tablegate.cells.choices import MultiSelect
from tablegate.errors import Refusal, invalid, shown
from tablegate.sql.calls import CUTS_BYTES
from tablegate.sql.context import Context
from tablegate.sql.faults import blamed_on
from tablegate.sql.table import TableSelect, guard_tree, parse_expression
from tablegate.sql.tree import Item, Name, Node, Select, Value, walk
from tablegate.sql.typed import Typed
from tablegate.sql.wire import wire_converter
from tablegate.tables.model.gate import Table
from tablegate.tables.model.structure import PROTECTED_NAMES
from tablegate.tables.rows.checking import FORMULAS, Batch, address
from tablegate.tables.rows.selecting import note_read
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Head
from tablegate.tables.storage.layout import covering, id_among
from tablegate.tables.storage.patches import Cells, Patches, for_groups, for_matches
from tablegate.tools.call import Call
from tablegate.tools.reading import read_guarded

_FORMULAS_A_QUERY = 20


class Formula(NamedTuple):
    cell: CellType
    node: Node
    # From what the node gives to a value for the cell.
    finish: Callable[[Any], Any]
    # Whether it amends the cell with other cells, one of which could wipe it just by being empty.
    may_wipe: bool = False


class Values(NamedTuple):
    plain: dict[str, Any]
    formulas: list[Formula]


def split_values(call: Call, table: Table, values: Mapping[str, Any]) -> Values:
    split = Values({}, [])
    for name, value in values.items():
        if isinstance(value, dict) and not FORMULAS.isdisjoint(value):
            split.formulas.append(_formula(call, table, table.schema.require_writable(name), value))
            # So that a column which is given twice is noticed.
            value = None
        split.plain[name] = value
    return split


def patches_for(call: Call, table: Table, where: Node, formulas: Sequence[Formula], cells: Cells, most: int) -> Patches:
    """For the rows that match, with `cells` beside the formulas' results. Past `most` rows, it is not for all."""
    items = [Item(formula.node, str(place)) for place, formula in enumerate(formulas)]
    query = _guarded(call, table, Select(list(items), where=where), "condition")
    chosen_by = _guarded(call, table, Select(where=where), "condition") if formulas else query
    if any(field.key != "id" for field in chosen_by.fields_read):
        call.require_read("A condition on anything but id tells what cells hold, so it")
    _require_nothing_wiped(call, table, [(formula, ()) for formula in formulas], where)
    results = list(zip(formulas, query.outputs, strict=True))
    computed = [each.cell.computed(output.value.sql, output.value.kind) for each, output in results]
    source, slots = sources.matching(table, query), {address(each.cell) for each in formulas}
    plain = {place: value for place, value in cells.items() if place not in slots}
    # Another table isn't held still until the write lands, so whatever is read from one is read only once.
    if query.links or not all(computed):
        with _naming_the_row(call, table, query):
            groups = _evaluated(call, query, source, most)
        checked = _checked(call, table, formulas, [(ids[0], values) for ids, values in groups])
        among = covering([record_id for ids, _ in groups for record_id in ids])
        given = [(ids, plain | each) for (ids, _), each in zip(groups, checked, strict=True)]
        return for_groups(sources.rows(table, among), given or [([], cells)])
    if extremes := [sql for each in computed if each for sql in each.extremes]:
        with _naming_the_row(call, table, query):
            _checked(call, table, formulas, _at_extremes(call, query, source, extremes))
    stored = {address(each.cell): how.stored for each, how in zip(formulas, computed, strict=True) if how}
    return for_matches(source, plain, stored)


def results_by_record(call: Call, table: Table, records: Mapping[int, Sequence[Formula]]) -> dict[int, dict[Any, Any]]:
    """Each record's computed cells, checked and in their stored form. One that doesn't exist is left out."""
    users: dict[tuple[CellType, Node], dict[int, Formula]] = defaultdict(dict)
    for record_id, formulas in records.items():
        for formula in formulas:
            users[formula.cell, formula.node][record_id] = formula
    _require_nothing_wiped(call, table, [(next(iter(among.values())), among.keys()) for among in users.values()])
    values: dict[int, dict[str, Any]] = defaultdict(dict)
    waiting = iter(users.items())
    while some := list(islice(waiting, _FORMULAS_A_QUERY)):
        query = _guarded(call, table, Select([Item(node, str(n)) for n, ((_, node), _) in enumerate(some)]), "values")
        # Each is worked out only for its own records, since it may fail on others.
        picked = [
            output.value.sql if output.field else f"if({id_among(ids)}, {output.value.sql}, NULL)"
            for (_, ids), output in zip(some, query.outputs, strict=True)
        ]
        query = replace(query, selected=", ".join(picked), where=id_among({each for _, ids in some for each in ids}))
        with _naming_the_row(call, table, query):
            rows = _read(call, query, f"SELECT id, {query.selected} FROM {sources.matching(table, query)}")
        for record_id, *row in rows:
            for ((cell, _), ids), value in zip(some, row, strict=True):
                if record_id in ids:
                    values[record_id][cell.column.name] = ids[record_id].finish(value)
    return dict(zip(values, _require_good(call, table, list(values.items())), strict=True))


def require_same_audience(call: Call, table: Table, name: str, readers: Sequence[str]) -> None:
    if not table.home.is_read_only_by(readers, partial(all_members, call.state)):
        raise Refusal(
            "WIDER_AUDIENCE",
            f"Some who can read {shown(table.name)} can't read all that would be copied from {shown(name)}.",
            "Nothing was written. Copy it to a table in a private space (db.create_database with private: true), "
            "which the user can then share.",
        )


def require_same_target(cell: CellType, value: Typed) -> None:
    """The same id in another table is another record."""
    for origin in value.origins:
        if origin.cell and cell.column.table_session not in (None, origin.cell.column.table_session):
            message = f"{shown(cell.column.name)} links to another table than {shown(origin.name)} does."
            raise invalid("values", message, "Give the linked row's label instead.", column=cell.column.name)


def reader_for(cell: CellType, value: Typed, context: Context) -> Callable[[Any], Any]:
    """From what the query gives to a value for the cell."""
    is_cut = not value.field and any(op in CUTS_BYTES for op, _ in context.calls)
    return cell.from_cut_text if is_cut else cell.from_sql


def _formula(call: Call, table: Table, cell: CellType, given: dict[str, Any]) -> Formula:
    try:
        if given.keys() == {"$expr"} and isinstance(given["$expr"], str) and given["$expr"].strip():
            return _expression(call, table, cell, given["$expr"])
        if given.keys() - {"$add", "$remove"}:
            raise BadCell("INVALID_VALUE", 'Give {"$expr": "SQL"} alone, or $add and $remove with lists of options.')
        if not isinstance(cell, MultiSelect):
            message = (
                f'$add and $remove are for a multi_select. Give {{"$expr": "{cell.column.key} + 1"}} to calculate.'
            )
            raise BadCell("INVALID_VALUE", message)
        amend = cell.amendment(given.get("$add", []), given.get("$remove", []))
    except BadCell as bad:
        raise bad.refusal(cell.column.name) from None
    return Formula(cell, Name((cell.column.name,)), amend)


def _expression(call: Call, table: Table, cell: CellType, text: str) -> Formula:
    call.require_read("$expr reads cells, so it")
    with blamed_on("values"):
        node = parse_expression(text, table.schema.fields)
    query = _guarded(call, table, Select([Item(node, "value")]), "values")
    require_same_target(cell, query.outputs[0].value)
    for linked in (link.source.table for link in query.links):
        require_same_audience(call, table, linked.name, linked.home.readers)
    value, read = query.outputs[0].value, {field.key for field in query.fields_read}
    has_null = any(isinstance(each, Value) and each.kind == "null" for each in walk(node))
    asks_for_null = has_null or any(op == "nullIf" for op, _ in query.context.calls)
    may_wipe = read - set(PROTECTED_NAMES) > {cell.column.key} and value.kind != "list" and not asks_for_null
    return Formula(cell, node, reader_for(cell, value, query.context), may_wipe)


def _require_nothing_wiped(
    call: Call, table: Table, uses: Sequence[tuple[Formula, Collection[int]]], where: Node | None = None
) -> None:
    """In SQL, note || other is NULL wherever other is, which nobody means as a way to empty the note.

    Each formula is for its ids, or with none for the rows that match.
    """
    waiting = ((formula, ids) for formula, ids in uses if formula.may_wipe)
    while some := list(islice(waiting, _FORMULAS_A_QUERY)):
        nodes = [node for formula, _ in some for node in (formula.node, Name((formula.cell.column.name,)))]
        query = _guarded(
            call, table, Select([Item(node, str(n)) for n, node in enumerate(nodes)], where=where), "values"
        )
        tests = []
        for (_, ids), after, before in zip(some, query.outputs[::2], query.outputs[1::2], strict=True):
            is_filled = before.value.sql + " IS NOT NULL" * (before.value.kind != "boolean")
            wipes = f"{after.value.sql} IS NULL AND {is_filled}"
            tests.append(f"if({id_among(ids)}, {wipes}, false)" if ids else wipes)
        among = {each for _, ids in some for each in ids}
        query = replace(query, selected=", ".join(tests), where=id_among(among) if among else query.where)
        firsts = ", ".join(f"minIf(id, {each})" for each in tests)
        with _naming_the_row(call, table, query):
            [found] = read_guarded(call, f"SELECT {firsts} FROM {sources.matching(table, query)}", query.context).rows
        for (formula, _), record_id in zip(some, found, strict=True):
            if record_id:
                raise _would_wipe(record_id, formula.cell.column.name)


def _would_wipe(record_id: int, name: str) -> Refusal:
    message = f"Record {record_id}, {name}: its value would be lost, since another cell in the expression is empty."
    remedy = (
        "Nothing was written. Use coalesce(other, …), or leave such rows out with the condition. "
        "To empty them, write if(other IS NULL, NULL, …)."
    )
    return Refusal("INVALID_VALUE", message, remedy, record_id=record_id, column=name)


def _guarded(call: Call, table: Table, select: Select, argument: str) -> TableSelect:
    try:
        query = guard_tree(select, table.schema.fields, call.caller.email)
    except Refusal as refusal:
        refusal.details |= {"field": argument} if "field" in refusal.details else {}
        raise
    note_read(call, query)
    return query


@contextmanager
def _naming_the_row(call: Call, table: Table, query: TableSelect) -> Iterator[None]:
    """The engine doesn't say on which row an expression failed, so the ids are halved until one is left."""

    def fails(ids: range) -> bool:
        where = f"id >= {ids.start} AND id < {ids.stop} AND ({query.where})"
        source = sources.matching(table, replace(query, where=where))
        try:
            read_guarded(call, f"SELECT max(length(toString(tuple({query.selected})))) FROM {source}", query.context)
        except Refusal as refusal:
            return refusal.code == "query_failed"
        return False

    try:
        yield
    except Refusal as refusal:
        ids = range(Head.load(table.head).next_id)
        if refusal.code == "query_failed" and not fails(range(1)):
            while len(ids) > 1:
                ids = first if fails(first := ids[: len(ids) // 2]) else ids[len(first) :]
            if fails(ids):
                refusal.message = f"Record {ids[0]}: {refusal.message}"
                refusal.details["record_id"] = ids[0]
        raise


def _read(call: Call, query: TableSelect, sql: str) -> list[list[Any]]:
    result = read_guarded(call, sql, query.context)
    # The first column has ids.
    for place, convert in enumerate(map(wire_converter, result.types)):
        for row in result.rows if place and convert else ():
            row[place] = convert(row[place])  # type: ignore[misc]
    return result.rows


def _evaluated(call: Call, query: TableSelect, source: str, most: int) -> list[tuple[list[int], list[Any]]]:
    """The ids of the rows that have the same results, and those results."""
    names = [f"_v{place}" for place in range(len(query.outputs))]
    values = "".join(f", {output.value.sql} AS {name}" for output, name in zip(query.outputs, names, strict=True))
    rows, keys = f"SELECT id{values} FROM {source} LIMIT {most + 1}", ", ".join(["''", *names])
    selected = ", ".join(["arraySort(groupArray(id)) AS ids", *names])
    sql = f"SELECT {selected} FROM ({rows}) GROUP BY {keys} ORDER BY ids[1]"
    return [(ids, results) for ids, *results in _read(call, query, sql) if ids]


def _at_extremes(call: Call, query: TableSelect, source: str, extremes: Sequence[str]) -> list[tuple[int, list[Any]]]:
    """The rows at which each of the `extremes` is largest."""
    picks = ", ".join(f"argMax(tuple(id, {query.selected}), {each})" for each in extremes)
    sql = f"SELECT picked.1, untuple(picked) FROM (SELECT arrayJoin([{picks}]) AS picked FROM {source}) ORDER BY 1"
    return [(record_id, results) for record_id, _, *results in _read(call, query, sql) if record_id]


def _checked(call: Call, table: Table, formulas: Sequence[Formula], rows: Sequence[tuple[int, list[Any]]]) -> list[Any]:
    records = [
        (record_id, {each.cell.column.name: each.finish(value) for each, value in zip(formulas, results, strict=True)})
        for record_id, results in rows
    ]
    return _require_good(call, table, records)


def _require_good(call: Call, table: Table, records: Sequence[tuple[int, dict[str, Any]]]) -> list[Any]:
    batch = Batch(call, table, (values for _, values in records))
    for error in batch.errors()[:1]:
        details: dict[str, Any] = dict(error)
        record_id, code, message = records[details.pop("row")][0], details.pop("code"), details.pop("message")
        remedy = "Nothing was written. Mend the expression, as with round(), or leave such rows out with the condition."
        raise Refusal(code, f"Record {record_id}, {error['column']}: {message}", remedy, record_id=record_id, **details)
    return list(batch.rows.values())
