"""What a saved query's names meant when it was saved, and its SQL in the names of today.

Nothing is rewritten when something is renamed, so an undo, a restore or a move needs to know nothing of saved queries.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from tablegate.cells.column import Column, key_of
from tablegate.cells.types import CELL_TYPES
from tablegate.errors import Refusal, shown
from tablegate.queries.sources import Readable, Written
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.option_words import folded, options_met
from tablegate.sql.quoting import quote_text
from tablegate.sql.renaming import replaced
from tablegate.sql.respelling import Renamed, respelled, roughly_respelled, spellings_in
from tablegate.sql.statement import Statement
from tablegate.sql.tokens import Token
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
                {identity: _sort_of(each) for identity, each in known.items()},
            )
        )
    return tables


def worded(saved: SavedQuery, readable: Readable) -> Worded:
    """For a caller who can read all its sources."""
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
    if not field.cell:
        return field
    if name := table.columns.get(identity := str(field.cell.column.id)):
        return replace(field, name=name, key=key_of(name))
    # A newer column must not take a name that meant something else.
    if spelled.isdisjoint({fold(field.name), field.key, *_BY_PATTERN}):
        return field
    unspellable = f"\0{table.id}{identity}"
    return replace(field, name=unspellable, key=unspellable)


def _require_columns(table: NamedTable, columns: Iterable[Column]) -> None:
    now = {str(each.id): each for each in columns}
    for identity in table.needed:
        if identity not in now:
            raise refuse(f"Its column {shown(table.columns[identity])} has been dropped.", _MEND)
        if _sort_of(now[identity]) != table.sorts[identity]:
            raise refuse(f"Its column {shown(now[identity].name)} has been retyped.", _MEND)


def _sort_of(column: Column) -> str:
    """Columns of one sort compare and calculate alike."""
    kind = CELL_TYPES[column.type].kind
    return column.table_session or ("number" if kind == "decimal" else kind)


def _with_options(sql: str, tables: Iterable[NamedTable], sources: Mapping[Written, Renamed]) -> str:
    # By column, then by the option as it was: the option now, or None if it has gone.
    options: dict[tuple[str, str], dict[str, str | None]] = {}
    changed, names = set(), {}
    for table in tables:
        for column in sources[tuple(table.written[0])].now.table.structure.columns:
            if before := table.options.get(identity := str(column.id)):
                place, now = (table.id, key_of(table.columns[identity])), column.options_by_word
                options[place] = {fold(option): now.get(word) for word, option in before.items()}
                names[place] = column.name
                changed.update([place] * any(now.get(word) != option for word, option in before.items()))
    if not changed:
        return sql
    among = {option for each in options.values() for option in each}
    met, renamed = options_met(sql, {name: each.then for name, each in sources.items()}, among), dict[Token, str]()
    for place in sorted(changed & met.by_spelling):
        raise refuse(f"It depends on how the options of {shown(names[place])} are spelled, and they have changed.", "")
    for token in met.unsure:
        if any(fold(options[place].get(folded(token), token.text) or "") != folded(token) for place in changed):
            raise refuse(f"Its text {shown(token.text)} may mean an option that has changed.", "")
    for token, places in met.words.items():
        meant = {options[place][folded(token)] for place in places if folded(token) in options.get(place, ())}
        if None in meant or len(meant) > 1:
            raise refuse(f"Its option {shown(token.text)} has been removed, or differs between its columns now.", "")
        if (option := next(iter(meant), None)) and option != token.text:
            renamed[token] = quote_text(option)
    return replaced(sql, renamed)
