"""Finding where the state store holds erased records' values, and what it must hold in their place."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from tablegate.access.members import all_members
from tablegate.access.sendings import SENDINGS, without_query
from tablegate.stores.state import ABSENT, Conflict, Item, Key, Put, State
from tablegate.tables.model.erased import GONE
from tablegate.tables.model.gate import Table, directory, open_tables
from tablegate.tables.model.structure import Structure
from tablegate.tables.spaces.proposals import proposals_of
from tablegate.tables.spaces.saved_queries import QUERIES, VERSIONS, SavedQuery
from tablegate.tables.storage.journal import ACTIVITY, ANSWER_SECONDS, ANSWERS, Activity, pack_answer, unpack_answer
from tablegate.tables.upkeep.redacting import Redaction, Sought
from tablegate.tables.upkeep.traces import Traces
from tablegate.tables.upkeep.words import Words, plain
from tablegate.tools.call import Call

PAGE_ITEMS = 1000
# A message quotes no more of a value than this.
_QUOTED_CHARACTERS = 60


def whole_journal(state: State) -> Iterator[Activity]:
    return map(Activity.load, state.scan(ACTIVITY, PAGE_ITEMS))


def _pages_of(state: State, partition: str) -> Iterator[list[Item]]:
    items = state.scan(partition, PAGE_ITEMS)
    return iter(lambda: list(islice(items, PAGE_ITEMS)), [])


def salt_key(table_id: str) -> Key:
    return Key("erasing", table_id)


def salt_for(state: State, table_id: str) -> str:
    """It stays until the erasure ends, so that a second run gives a view the name that the first one gave it."""
    with suppress(Conflict):
        state.commit(Put(salt_key(table_id), {}, ABSENT))
    item = state.get(salt_key(table_id))
    return item.stamp if item else salt_for(state, table_id)


class Scrubbing:
    """The changes that an erasure makes to the state store, found without making them."""

    def __init__(self, call: Call, table_id: str, traces: Traces, salt: str = "") -> None:
        self._state, self._table_id, self._traces = call.state, table_id, traces
        self._datasets, (spaces, entries) = call.deployment.config.datasets, directory(call)
        self._tables, self._touching = open_tables(call, (entry.id for entry in entries)), set[str]()
        in_table = Sought.of(traces.own_words | traces.short_names, traces.own_names)
        self._redaction = Redaction(table_id, in_table, Sought.of(traces.own_names, traces.own_names), salt)
        self._own_words = Words(traces.own_words)
        names = traces.own_names | traces.shared_names
        self._reported = {True: Words(traces.own_words | names), False: Words(names)}
        self._redactions = {each.id: self._redaction_in(each) for each in self._tables.values()}
        # These fill as the pages are taken. The second has the pages that will still spell out a value: in a longer
        # text of some SQL, or in the name of a space, table, column or option, which other records need.
        self.saved_queries: set[str] = set()
        self.unreached: set[str] = set()
        for space in spaces:
            self._note_if_mentioned(space.path, space.name)

    def structure_of(self, table: Table) -> Structure | None:
        """None where it stays as it is."""
        redaction, before = self._redactions[table.id], table.structure
        structure = Structure.load(redaction.stored(before.stored()), redaction.stored(before.heading))
        self._note_if_mentioned(table.path, [structure.stored(), structure.heading], table.id == self._table_id)
        return None if structure == before else replace(structure, version=before.version + 1)

    def structures(self) -> list[tuple[Table, Structure]]:
        """The tables whose views or descriptions change, with what they will have."""
        return [(table, structure) for table in self._tables.values() if (structure := self.structure_of(table))]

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
            yield list(filter(None, map(self._proposal, items)))

    def _redaction_in(self, table: Table) -> Redaction:
        own, columns = replace(self._redaction, is_about_table=table.id == self._table_id), table.structure.columns
        return own.sparing([each.name for each in columns], (option for each in columns for option in each.options))

    def _proposal(self, item: Item) -> Put | None:
        clean = self._redaction.stored(item.data)
        self._note_if_mentioned(f"/external/databases/{item.key.name.partition('#')[2]}", clean)
        return None if clean == item.data else Put(item.key, clean, item.stamp)

    def _saved_query(self, item: Item) -> Put | None:
        saved = SavedQuery.load(item)
        columns = [name for each in saved.datasets if each in self._datasets for name in self._datasets[each].columns]
        clean = self._redaction.sparing(columns).query(saved)
        self._note_if_mentioned(saved.path, clean.stored(), any(each.id == self._table_id for each in saved.tables))
        if clean == saved:
            return None
        self.saved_queries.add(saved.path)
        return Put(item.key, clean.stored(), item.stamp)

    def _entries(self, items: list[Item]) -> Iterator[Put]:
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
            words = self._redaction.in_table.words if is_ours else self._own_words
            said = [words.replaced(text, GONE) for text in (clean.description, clean.summary, *clean.skipped)]
            clean = replace(clean, description=said[0], summary=said[1], skipped=said[2:])
            if words.may_be_in(clean.description):
                self.unreached.add(f"/activity/{entry.id}")
            if entry.edit:
                redaction = self._redactions.get(entry.table_id or "", self._redaction)
                clean = replace(clean, edit=redaction.stored(entry.edit))
                self._note_if_mentioned(f"/activity/{entry.id}", clean.edit, is_ours)
            if clean != entry:
                yield replace(clean.put(), expect=item.stamp)

    def _answer(self, item: Item) -> Put | None:
        """The answer stays, without its messages: were it deleted, a retry would write the record again."""
        answer = unpack_answer(item)
        errors = [error for error in answer.get("row_errors") or answer.get("faults") or [] if error["message"] != GONE]
        if not errors:
            return None
        messages = plain("\n".join(error["message"] for error in errors))
        is_quoted = any(word[:_QUOTED_CHARACTERS] in messages for word in self._traces.own_words)
        entry = self._state.get(Key(ACTIVITY, item.data["activity"]))
        if not entry or not (is_quoted or entry.key.name in self._touching):
            return None
        for error in errors:
            error["message"] = GONE
        packed = pack_answer(answer)
        return Put(item.key, item.data | {"answer": packed}, item.stamp, entry.data["at"] + ANSWER_SECONDS)

    def _note_if_mentioned(self, page: str, stored: object, is_about_table: bool = False) -> None:
        if self._reported[is_about_table].may_be_in("\n".join(_texts_in(stored)).replace("''", "'").replace("\\", "")):
            self.unreached.add(page)


def _texts_in(stored: object) -> Iterator[str]:
    """A column's type is Tablegate's own word."""
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict):
        yield from _texts_in([value for key, value in stored.items() if key not in ("type", "sorts")])
    elif isinstance(stored, list):
        yield from (text for each in stored for text in _texts_in(each))
