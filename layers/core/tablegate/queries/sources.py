"""The sources that one caller may name in FROM. One that they may not read is answered as one that doesn't exist."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property

from tablegate.cells.column import key_of
from tablegate.errors import Refusal, did_you_mean, invalid, shown
from tablegate.queries.filtering import readable_source
from tablegate.sql.fields import Source
from tablegate.tables.model.entries import TableEntry
from tablegate.tables.model.gate import Directory, Table, directory, open_tables
from tablegate.tables.storage import sources
from tablegate.tools.call import Call

Written = tuple[str, ...]


class Readable:
    def __init__(self, call: Call, *, has_whole_texts: bool = False, listed: Directory | None = None) -> None:
        self._call, self._config, self._has_whole_texts = call, call.deployment.config, has_whole_texts
        self._directory = listed
        self._found: dict[str, Source] = {}
        self._opened: dict[str, Table] = {}

    @cached_property
    def datasets(self) -> list[str]:
        return [
            name for name in self._config.datasets if self._may_read(name) and self._config.datasets[name].is_joinable
        ]

    @property
    def directory(self) -> Directory:
        self._directory = self._directory or directory(self._call)
        return self._directory

    @cached_property
    def tables(self) -> dict[str, list[TableEntry]]:
        """By their name in SQL, which two can share."""
        named = defaultdict(list)
        for entry in self.directory.tables:
            named[_sql_name(entry)].append(entry)
        return dict(named)

    def afresh(self) -> "Readable":
        """For guarding again after a row filter has been placed anew. It has the same tables open."""
        other = copy(self)
        other._found = {}
        return other

    def name_of(self, entry: TableEntry) -> str:
        return _sql_name(entry) if len(self.tables.get(_sql_name(entry), ())) == 1 else entry.id

    def parts_of(self, entry: TableEntry) -> Written:
        return (entry.id,) if self.name_of(entry) == entry.id else (key_of(entry.space), key_of(entry.name))

    def open(self, names: Iterable[Written]) -> None:
        """Every table that a query may mean, in one round trip."""
        self.opened(each for name in names for each in self.table_ids(name)[:1])

    def opened(self, table_ids: Iterable[str]) -> dict[str, Table]:
        """Those that the caller may read. None is fetched twice."""
        wanted = list(table_ids)
        self._opened |= open_tables(self._call, set(wanted) - self._opened.keys())
        return {each: self._opened[each] for each in wanted if each in self._opened}

    def find(self, name: Written) -> Source:
        dataset = self._config.datasets.get(name[0]) if len(name) == 1 else None
        if dataset and dataset.is_joinable and self._may_read(name[0]):
            return self._found.get(name[0]) or self._found.setdefault(name[0], self._dataset(name[0]))
        ids = self.table_ids(name)
        if len(ids) > 1:
            message = f"{len(ids)} tables are called {shown('.'.join(name))}: {', '.join(ids[:20])}."
            raise invalid(
                "sql", message, "Write one of those ids in FROM. describe_sources shows each.", tables=ids[:20]
            )
        table = self._opened.get(ids[0]) if ids else None
        if table is None:
            raise self.unknown(name, "sql")
        source = Source(table.id, table.schema.fields, sources.rows(table), is_table=True, table=table)
        return self._found.setdefault(table.id, source)

    def table_ids(self, name: Written) -> list[str]:
        if len(name) == 2:
            return [entry.id for entry in self.tables.get(".".join(map(key_of, name)), ())]
        return [name[0]] if len(name) == 1 and name[0].startswith("tbl_") and len(name[0]) < 60 else []

    def unknown(self, name: Written, argument: str) -> Refusal:
        written = ".".join(name)
        if self._may_read(written) and (tools := self._config.tools_for(written)):
            message = f"The dataset {written} is read only through its own tool, {tools[0]}."
            return invalid(argument, message, "Use that tool, or ask an admin to set joinable = true for it.")
        names = [*self.datasets, *self.tables]
        # Most often the space was left out, or a database was put in.
        same = [each for each in names if key_of(each.rpartition(".")[2]) == key_of(name[-1])]
        hint = f" Did you mean {' or '.join(map(shown, same[:5]))}?" if same else did_you_mean(written, names)
        return invalid(
            argument, f"Unknown source {shown(written)}.{hint}", "describe_sources gives the names to write."
        )

    def _dataset(self, name: str) -> Source:
        source = readable_source(self._call, name)
        if self._has_whole_texts:
            return replace(source, fields=[replace(field, cut=None) for field in source.fields])
        return source

    def _may_read(self, name: str) -> bool:
        return name in self._config.datasets and self._call.caller.reads(name, self._config.datasets[name])


def _sql_name(entry: TableEntry) -> str:
    return f"{key_of(entry.space)}.{key_of(entry.name)}"
