"""What a saved query's names meant when it was saved, and its SQL in the names of today.

Nothing is rewritten when something is renamed, so an undo, a restore or a move needs to know nothing of saved queries.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tablegate.cells.column import Column
from tablegate.errors import Refusal, shown
from tablegate.queries.sources import Readable, Written
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.option_words import Listen, with_todays_options
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL
from tablegate.sql.queries import Shared, bind_query
from tablegate.sql.respelling import Renamed, respelled, roughly_respelled, spellings_in
from tablegate.sql.statement import Statement
from tablegate.tables.model.erased import GONE_IN_SQL, NAMES_ERASED
from tablegate.tables.model.known import sort_of
from tablegate.tables.spaces.saved_queries import NamedTable, SavedQuery

_MEND = "Undo that change, or mend the query and save it."
# With these, a query reads columns that it doesn't name.
_BY_PATTERN = {"natural", "columns"}


class Worded(NamedTuple):
    sql: str
    # Why it no longer means what it did.
    fault: Refusal | None = None


def named_tables(sql: str, statement: Statement, found: Mapping[Written, Source]) -> list[NamedTable]:
    """`found` has each name in FROM. One in a CTE that is never used counts too, since readers see it."""
    spelled, tables = spellings_in(sql), []
    for source in dict.fromkeys(each for each in found.values() if each.is_table):
        read, columns = statement.context.read.get(source, {}), source.table.structure.columns
        is_named = {each.id: not spelled.isdisjoint({fold(each.name), each.key, *_BY_PATTERN}) for each in columns}
        known = {str(each.id): each for each in columns if is_named[each.id] or each.name in read}
        tables.append(
            NamedTable(
                source.name,
                [list(name) for name, each in found.items() if each is source],
                {identity: each.name for identity, each in known.items()},
                [identity for identity, each in known.items() if is_named[each.id] and each.name in read],
                {identity: each.options_by_word for identity, each in known.items() if each.options},
                {identity: sort_of(each) for identity, each in known.items()},
            )
        )
    return tables


def worded(saved: SavedQuery, readable: Readable) -> Worded:
    """For a caller who can read all its sources."""
    today = _in_todays_names(saved, readable)
    return Worded(today.sql, erased_in(today.sql) or today.fault)


def erased_in(saved_sql: str) -> Refusal | None:
    return refuse(NAMES_ERASED, "Mend the query and save it.") if GONE_IN_SQL in saved_sql else None


def _in_todays_names(saved: SavedQuery, readable: Readable) -> Worded:
    sql, sources = saved.typed_sql, dict[Written, Renamed]()
    if not saved.tables:
        return Worded(sql)
    spelled = spellings_in(sql)
    readable.opened(table.id for table in saved.tables)
    for table in saved.tables:
        now = readable.find((table.id,))
        then = replace(now, fields=[_as_it_was(field, table, spelled) for field in now.fields])
        for written in map(tuple, table.written):
            name = written if readable.table_ids(written) == [table.id] else readable.parts_of(now.table)
            sources[written] = Renamed(then, now, name)
    try:
        for table in saved.tables:
            _require_columns(table, readable.find((table.id,)).table.structure.columns)
        for name in zip(saved.datasets):
            sources[name] = Renamed(readable.find(name), readable.find(name), name)
        sql = _with_options(sql, saved.tables, sources)
        if all(each.name == name and each.then.fields == each.now.fields for name, each in sources.items()):
            return Worded(sql)
        return Worded(respelled(sql, sources))
    except Refusal as fault:
        return Worded(roughly_respelled(sql, sources), refuse(fault.message, _MEND))


def _as_it_was(field: Field, table: NamedTable, spelled: set[str]) -> Field:
    if then := table.known.as_it_was(field):
        return then
    # A newer column must not take a name that meant something else.
    if spelled.isdisjoint({fold(field.name), field.key, *_BY_PATTERN}):
        return field
    unspellable = f"\0{table.id}{field.cell.column.id}"
    return replace(field, name=unspellable, key=unspellable)


def _require_columns(table: NamedTable, columns: Iterable[Column]) -> None:
    for identity, (name, how) in table.known.losses(columns).items():
        if identity in table.needed:
            raise refuse(f"Its column {shown(name)} has been {how}.", _MEND)


def _with_options(sql: str, tables: Iterable[NamedTable], sources: Mapping[Written, Renamed]) -> str:
    def bind(texts: Sequence[str], listen: Listen) -> Context:
        heard = {
            then: replace(then, fields=[listen(then.name, field) for field in then.fields]) if then.is_table else then
            for then, _, _ in sources.values()
        }
        context = Context(FULL, lambda name: heard[sources[name].then], "", is_paged=False)
        bind_query(Parser(texts[0], FULL).statement(), context, Shared({}, {}), None)
        return context

    columns = {each.now.name: each.now.table.structure.columns for each in sources.values() if each.now.is_table}
    histories = {
        (table.id, key): history
        for table in tables
        for key, history in table.known.option_histories(columns[table.id]).items()
    }
    return with_todays_options([sql], histories, bind)[0]
