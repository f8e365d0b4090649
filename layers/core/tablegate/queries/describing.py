"""describe_sources: what run_query can read, in pages."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from pydantic_core import to_json

from tablegate.access.quotas import quota_for
from tablegate.cells.base import CellType
from tablegate.queries.examples import MOST_EXAMPLES, candidates, examples_of
from tablegate.queries.sources import Readable
from tablegate.sql.fields import fold
from tablegate.sql.relations import TIMES
from tablegate.tables.model.entries import TableEntry
from tablegate.tables.model.gate import Table, directory
from tablegate.tables.spaces.saved_queries import all_saved
from tablegate.tools.call import Call
from tablegate.tools.queries import SourceColumn, SourceFacts, Sources, SourcesArguments

_PAGE_SOURCES = 50
_PAGE_BYTES = 40_000
# A page and the start of the next, which one round trip opens.
_TABLES_AT_ONCE = _PAGE_SOURCES + 1
_TYPES = {"text": "String", "number": "Float64", "integer": "Int64", "decimal": "Decimal(38, 4)", "date": "Date32"}
_TYPES |= {"timestamp": "DateTime64(3)", "boolean": "Bool", "list": "Array(String)"}
_MOST_OPTIONS = 100


def describe_sources(call: Call, arguments: SourcesArguments) -> Sources:
    start = int(arguments.cursor or 0)
    reads: list[Any] = call.state.together(partial(directory, call), lambda: [] if start else all_saved(call.state))
    readable = Readable(call, listed=reads[0])
    entries = {entry.id: entry for namesakes in readable.tables.values() for entry in namesakes}
    names = _named(readable, entries, arguments.names) if arguments.names else [*readable.datasets, *entries]
    words = fold(arguments.search or "").split()
    saved = candidates(call, readable, reads[1], names if arguments.names else None, words)
    of_saved = (table.id for each in saved[:MOST_EXAMPLES] for table in each.tables)
    readable.opened([*of_saved, *(name for name in names[start : start + _TABLES_AT_ONCE] if name in entries)])
    examples, more = examples_of(call, readable, saved)
    answer, size = Sources(sources=[]), len(to_json(examples))
    for position, facts in enumerate(_described(call, readable, entries, names[start:]), start):
        if not facts or (words and not _has_all(facts, words)):
            continue
        size += len(to_json(facts))
        if answer["sources"] and (size > _PAGE_BYTES or len(answer["sources"]) == _PAGE_SOURCES):
            answer["next_cursor"] = str(position)
            break
        answer["sources"].append(facts)
    config = call.deployment.config
    apart = [
        name
        for name in config.dataset_tools
        if name not in readable.datasets and call.caller.reads(name, config.datasets[name])
    ]
    notes = [f"{more} more saved queries: narrow them by names or search."] * bool(more)
    if apart and not start and not arguments.names:
        tools = ", ".join(config.tools_for(name)[0] for name in apart[:20])
        notes.append(f"Other datasets are read only through their own tools: {tools}.")
    if examples:
        answer["saved_queries"] = examples
    if notes:
        answer["note"] = " ".join(notes)
    return answer


def catalogue_of(call: Call, readable: Readable, most_tables: int) -> list[SourceFacts]:
    """For a person's page: every dataset that they can query in some way, and the first tables."""
    config, entries = call.deployment.config, {entry.id: entry for entry in readable.directory.tables}
    datasets = [name for name in config.datasets if call.caller.may_query(name, config)]
    return list(filter(None, _described(call, readable, entries, [*list(entries)[:most_tables], *datasets])))


def _named(readable: Readable, entries: dict[str, TableEntry], names: Sequence[str]) -> list[str]:
    found: list[str] = []
    for name in map(str.strip, names):
        parts = tuple(name.split("."))
        meant = [name] if name in readable.datasets else [each for each in readable.table_ids(parts) if each in entries]
        if not meant:
            raise readable.unknown(parts, "names")
        found += meant
    return list(dict.fromkeys(found))


def _described(
    call: Call, readable: Readable, entries: dict[str, TableEntry], names: Sequence[str]
) -> Iterator[SourceFacts | None]:
    remaining = iter(names)
    while some := list(islice(remaining, _TABLES_AT_ONCE)):
        ids = [name for name in some if name in entries]
        tables = readable.opened(ids)
        for name in some:
            if name not in entries:
                yield _dataset(call, name)
            else:
                yield _table(readable, entries, tables[name]) if name in tables else None


def _has_all(facts: SourceFacts, words: Sequence[str]) -> bool:
    columns = (f"{each['name']} {each.get('title', '')} {each.get('note', '')}" for each in facts["columns"])
    text = fold(" ".join([facts["name"], facts.get("description", ""), *columns]))
    return all(word in text for word in words)


def _dataset(call: Call, name: str) -> SourceFacts:
    config = call.deployment.config
    dataset, columns = config.datasets[name], []
    for column, type_name in dataset.columns.items():
        columns.append(SourceColumn(name=column, type=type_name))
        if note := dataset.note_on(column):
            columns[-1]["note"] = note
    facts = SourceFacts(name=name, columns=columns)
    if description := dataset.description_for(call.caller.role):
        facts["description"] = description
    if quota := quota_for(config, name, call.caller.email, call.caller.limits):
        facts["daily_rows"] = quota.limit
    return facts


def _table(readable: Readable, entries: dict[str, TableEntry], table: Table) -> SourceFacts:
    times = [SourceColumn(name=name, type=_TYPES["timestamp"]) for name in TIMES]
    columns = [
        SourceColumn(name="id", type="UInt64"),
        *(_column(readable, entries, cell) for cell in table.schema.cells),
    ]
    description = f"The table {table.name} in {table.space}. {table.description or ''}".strip()
    return SourceFacts(
        name=readable.name_of(table), description=description, table_session=table.id, columns=columns + times
    )


def _column(readable: Readable, entries: dict[str, TableEntry], cell: CellType) -> SourceColumn:
    column = cell.column
    can_be_null = cell.kind not in ("boolean", "list")
    facts = SourceColumn(name=column.key, type=f"Nullable({_TYPES[cell.kind]})" if can_be_null else _TYPES[cell.kind])
    if fold(column.name) != column.key.replace("_", " "):
        facts["title"] = column.name
    if column.options:
        facts["options"] = list(column.options[:_MOST_OPTIONS])
    if len(column.options) > _MOST_OPTIONS:
        facts["note"] = f"{len(column.options)} options in all, which nirvai_describe lists"
    elif column.currency or column.type in ("person", "agent", "file"):
        facts["note"] = column.currency or {"person": "a member's email"}.get(column.type, f"the {column.type}'s name")
    if column.description:
        facts["note"] = "; ".join(filter(None, [facts.get("note"), column.description]))
    if column.table_session in entries:
        facts["links_to"] = readable.name_of(entries[column.table_session])
    return facts
