"""Taking erased records' values out of the feed, and out of the answers that are kept for retries."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pydantic_core import to_json

from tablegate.access.sendings import SENDINGS, without_query
from tablegate.stores.state import Item, Key, Put, State
from tablegate.tables.storage.journal import ACTIVITY, ANSWER_SECONDS, ANSWERS, Activity, pack_answer, unpack_answer
from tablegate.tables.upkeep.traces import Traces

GONE = "[erased]"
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

    def __init__(self, state: State, table_id: str, traces: Traces) -> None:
        self._state, self._table_id, self._traces = state, table_id, traces
        self._touching: set[str] = set()
        # Changes of structure that spell out a value, in an option or a view. Their undo needs them as they are.
        self.unreached: list[str] = []

    def pages(self) -> Iterator[list[Put]]:
        for items in _pages_of(self._state, ACTIVITY):
            yield list(self._entries(items))
        for items in _pages_of(self._state, ANSWERS):
            yield [put for item in items if (put := self._answer(item))]
        for items in _pages_of(self._state, SENDINGS):
            yield list(filter(None, map(without_query, items)))

    def _entries(self, items: list[Item]) -> Iterator[Put]:
        mentions = self._mentions("\n".join(f"{item.data['description']}\n{item.data['summary']}" for item in items))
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
            if mentions:
                texts = mentions.sub(GONE, clean.description), mentions.sub(GONE, clean.summary)
                clean = replace(clean, description=texts[0], summary=texts[1])
            if is_ours and entry.edit and self.is_mentioned_in(entry.edit):
                self.unreached.append(entry.id)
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

    def is_mentioned_in(self, stored: object) -> bool:
        text = stored if isinstance(stored, str) else to_json(stored).decode()
        mentions = self._mentions(text)
        return bool(mentions and mentions.search(text))

    def _mentions(self, text: str) -> re.Pattern[str] | None:
        """A pattern of just the words that the text holds, since one of thousands would be slow."""
        text = text.lower()
        found = sorted((word for word in self._traces.own_words if word in text), key=len, reverse=True)
        # Not \b, because many scripts put no spaces between words.
        whole_words = f"(?<![a-z0-9])(?:{'|'.join(map(re.escape, found))})(?![a-z0-9])"
        return re.compile(whole_words, re.IGNORECASE) if found else None
