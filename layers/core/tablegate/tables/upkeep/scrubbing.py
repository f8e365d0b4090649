"""Finding where the state store holds erased records' values, and what it must hold in their place."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tablegate.access.members import all_members
from tablegate.access.sendings import SENDINGS, without_query
from tablegate.stores.state import Item, Key, Put, State
from tablegate.tables.model.erased import GONE
from tablegate.tables.model.gate import Table, open_tables, visible_tables
from tablegate.tables.model.structure import Structure
from tablegate.tables.spaces.proposals import proposals_of
from tablegate.tables.spaces.saved_queries import QUERIES, VERSIONS, SavedQuery
from tablegate.tables.storage.journal import ACTIVITY, ANSWER_SECONDS, ANSWERS, Activity, pack_answer, unpack_answer
from tablegate.tables.upkeep.redacting import Redaction, mentions_in
from tablegate.tables.upkeep.traces import Traces
from tablegate.tools.call import Call

_PAGE_ITEMS = 1000
# A message quotes no more of a value than this.
_QUOTED_CHARACTERS = 60


def whole_journal(state: State) -> Iterator[Activity]:
    return map(Activity.load, state.scan(ACTIVITY, _PAGE_ITEMS))


def _pages_of(state: State, partition: str) -> Iterator[list[Item]]:
    items = state.scan(partition, _PAGE_ITEMS)
    return iter(lambda: list(islice(items, _PAGE_ITEMS)), [])


class Scrubbing:
    """The changes that an erasure makes to the state store, found without making them."""

    def __init__(self, call: Call, table_id: str, traces: Traces) -> None:
        self._state, self._table_id, self._traces = call.state, table_id, traces
        self._datasets = call.deployment.config.datasets
        self._tables = open_tables(call, (entry.id for entry in visible_tables(call)))
        self._elsewhere, self._touching = Redaction(table_id, traces), set[str]()
        # These fill as the pages are taken. The second has the pages that will still spell out a value, in the name of
        # a table, a column or an option. Those are a table's design, which its other records and its undo need.
        self.saved_queries: set[str] = set()
        self.unreached: set[str] = set()

    def structure_of(self, table: Table) -> Structure | None:
        """None where it stays as it is."""
        redaction, before = self._redaction(table.id), table.structure
        structure = Structure.load(redaction.stored(before.stored()), redaction.stored(before.heading))
        if table.id == self._table_id:
            self._note_if_mentioned(table.path, [structure.stored(), structure.heading])
        return None if structure == before else replace(structure, version=before.version + 1)

    def tables(self) -> list[Table]:
        """Those whose views or descriptions change."""
        return [table for table in self._tables.values() if self.structure_of(table)]

    def pages(self) -> Iterator[list[Put]]:
        for items in _pages_of(self._state, ACTIVITY):
            yield list(self._entries(items))
        for items in _pages_of(self._state, ANSWERS):
            yield [put for item in items if (put := self._answer(item))]
        for items in _pages_of(self._state, SENDINGS):
            yield list(filter(None, map(without_query, items)))
        for items in (page for partition in (QUERIES, VERSIONS) for page in _pages_of(self._state, partition)):
            yield list(filter(None, map(self._saved_query, items)))
        for items in (proposals_of(self._state, member.email) for member in all_members(self._state)):
            cleaned = ((item, self._elsewhere.stored(item.data)) for item in items)
            yield [Put(item.key, data, item.stamp) for item, data in cleaned if data != item.data]

    def _redaction(self, table_id: str | None) -> Redaction:
        columns = table.structure.columns if (table := self._tables.get(table_id or "")) else []
        own = replace(self._elsewhere, is_about_table=table_id == self._table_id)
        return own.sparing([each.name for each in columns], (option for each in columns for option in each.options))

    def _saved_query(self, item: Item) -> Put | None:
        saved = SavedQuery.load(item)
        columns = [name for each in saved.datasets if each in self._datasets for name in self._datasets[each].columns]
        clean = self._elsewhere.sparing(columns).query(saved)
        if any(table.id == self._table_id for table in saved.tables):
            self._note_if_mentioned(saved.path, clean.stored())
        if clean == saved:
            return None
        self.saved_queries.add(saved.path)
        return Put(item.key, clean.stored(), item.stamp)

    def _entries(self, items: list[Item]) -> Iterator[Put]:
        texts = _texts_in([item.data[key] for item in items for key in ("description", "summary", "skipped")])
        page = "\n".join(texts)
        anywhere, in_table = (mentions_in(page, each) for each in (self._traces.own_words, self._traces.words_in_table))
        for item in items:
            entry = clean = Activity.load(item)
            if entry.erased_ids:
                continue
            is_ours = entry.table_id == self._table_id
            others = self._traces.others_written.get(entry.revision) if is_ours else None
            # An undo repeats the description of its write, even where it skipped these records.
            if others is not None or entry.undoes in self._touching:
                self._touching.add(entry.id)
                # All of it, because a description can tell of a record in other words than its cells do.
                clean = replace(
                    entry, description=entry.description and GONE, rows=entry.rows if others is None else others
                )
            if mentions := in_table if is_ours else anywhere:
                said = [mentions.sub(GONE, text) for text in (clean.description, clean.summary, *clean.skipped)]
                clean = replace(clean, description=said[0], summary=said[1], skipped=said[2:])
            if entry.edit:
                clean = replace(clean, edit=self._redaction(entry.table_id).stored(entry.edit))
                if is_ours:
                    self._note_if_mentioned(f"/activity/{entry.id}", clean.edit)
            if clean != entry:
                yield replace(clean.put(), expect=item.stamp)

    def _answer(self, item: Item) -> Put | None:
        """The answer stays, without its messages: were it deleted, a retry would write the record again."""
        answer = unpack_answer(item)
        errors = [error for error in answer.get("row_errors") or answer.get("faults") or [] if error["message"] != GONE]
        if not errors:
            return None
        messages = "\n".join(error["message"] for error in errors).lower()
        is_quoted = any(word[:_QUOTED_CHARACTERS] in messages for word in self._traces.own_words)
        entry = self._state.get(Key(ACTIVITY, item.data["activity"]))
        if not entry or not (is_quoted or entry.key.name in self._touching):
            return None
        for error in errors:
            error["message"] = GONE
        packed = pack_answer(answer)
        return Put(item.key, item.data | {"answer": packed}, item.stamp, entry.data["at"] + ANSWER_SECONDS)

    def _note_if_mentioned(self, page: str, stored: object) -> None:
        if mentions_in("\n".join(_texts_in(stored)), self._traces.own_words):
            self.unreached.add(page)


def _texts_in(stored: object) -> Iterator[str]:
    """A column's type is Tablegate's own word."""
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict):
        yield from _texts_in([value for key, value in stored.items() if key not in ("type", "sorts")])
    elif isinstance(stored, list):
        yield from (text for each in stored for text in _texts_in(each))
