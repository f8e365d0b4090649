"""Taking erased values out of what people typed: descriptions, and the SQL of views and saved queries."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from tablegate.cells.column import key_of
from tablegate.errors import Refusal
from tablegate.sql.fields import fold
from tablegate.sql.tokens import Token, scan
from tablegate.tables.model.erased import GONE, GONE_IN_SQL
from tablegate.tables.model.known import KnownTable
from tablegate.tables.spaces.saved_queries import SavedQuery
from tablegate.tables.upkeep.traces import Traces

_NAMES = ("word", "quoted")


def mentions_in(text: str, words: Iterable[str]) -> re.Pattern[str] | None:
    """A pattern of just the words that the text holds, since one of thousands would be slow."""
    lower = text.lower()
    found = sorted((word for word in words if word in lower), key=len, reverse=True)
    # Not \b, because many scripts put no spaces between words.
    pattern = found and re.compile(f"(?<![a-z0-9])(?:{'|'.join(map(re.escape, found))})(?![a-z0-9])", re.IGNORECASE)
    return pattern if pattern and pattern.search(text) else None


def _tokens_of(sql: str) -> list[Token]:
    """A view's entry may be a column's name, which need not be SQL."""
    try:
        return scan(sql)
    except Refusal:
        return []


@dataclass(frozen=True)
class Redaction:
    """Each method depends only on what it is given, so a view and its earlier forms in the feed still match."""

    table_id: str
    traces: Traces
    # Whether the text belongs to the records' table, or reads it. Elsewhere only what names a record is taken out,
    # since a city or a job that this table held once is nobody's secret.
    is_about_table: bool = False
    # The names and options of the columns that it reads, folded. SQL that has one means that.
    spared: Collection[str] = ()

    def stored(self, data: Any, key: str = "") -> Any:
        """A table's structure or entry, an edit, or a proposal."""
        if key == "description" and isinstance(data, str):
            return self._prose(data)
        if key == "view_order":
            return list(map(self._view_name, data))
        if key == "views":
            return list(map(self._view, data))
        if isinstance(data, list):
            return list(map(self.stored, data))
        # The keys of `stored_as` are options.
        if isinstance(data, dict) and key != "stored_as":
            return {name: self.stored(value, name) for name, value in data.items()}
        return data

    def query(self, saved: SavedQuery) -> SavedQuery:
        own = self._reading({table.id: KnownTable(table.columns, options=table.options) for table in saved.tables})
        [sql] = own._sql([saved.typed_sql])
        return replace(saved, name=own._prose(saved.name), description=own._prose(saved.description), typed_sql=sql)

    def sparing(self, names: Collection[str], options: Iterable[str] = ()) -> "Redaction":
        return replace(self, spared={*self.spared, *map(fold, names), *map(key_of, names), *map(fold, options)})

    def _reading(self, tables: Mapping[str, KnownTable]) -> "Redaction":
        names = [name for table in tables.values() for name in table.columns.values()]
        options = [each for table in tables.values() for known in table.options.values() for each in known.values()]
        return replace(self.sparing(names, options), is_about_table=self.is_about_table or self.table_id in tables)

    @property
    def _words(self) -> set[str]:
        return self.traces.words_in_table if self.is_about_table else self.traces.own_names

    def _prose(self, text: str) -> str:
        return mentions.sub(GONE, text) if (mentions := mentions_in(text, self._words)) else text

    def _view(self, view: dict[str, Any]) -> dict[str, Any]:
        # An edit has each as a pair.
        if "before" in view:
            return {when: each and self._view(each) for when, each in view.items()}
        linked = {table_id: KnownTable(**known) for table_id, known in view.get("linked", {}).items()}
        own = self._reading(linked)
        condition, *entries = own._sql([view.get("condition") or "", *(view.get("columns") or ())])
        texts = {"name": self._view_name(view["name"]), "condition": condition, "columns": entries}
        return view | {key: text for key, text in texts.items() if text}

    def _view_name(self, name: str) -> str:
        """The whole name goes, for one that no other view has, and that is too short to check a guess against."""
        if not mentions_in(fold(name), map(fold, self._words)):
            return name
        digest = hashlib.sha256("\n".join([fold(name), *sorted(self.traces.own_words)]).encode()).hexdigest()
        return f"[erased {digest[:3]}]"

    def _sql(self, texts: list[str]) -> list[str]:
        """The parts of one statement."""
        tokens = [[] if fold(text.strip()) in self.spared else _tokens_of(text) for text in texts]
        defined = (name for each in tokens for before, name in pairwise(each) if before.key == "AS")
        named = (fold(name.text) for name in defined if name.kind in _NAMES and self._is_a_records_name(name))
        taken = sum("erased_" in token.text for each in tokens for token in each)
        aliases = {name: f"erased_{number}" for number, name in enumerate(dict.fromkeys(named), taken + 1)}
        return [self._rewritten(*pair, aliases) for pair in zip(texts, tokens, strict=True)]

    def _is_a_records_name(self, name: Token) -> bool:
        spellings = f"{name.text}\n{name.text.replace('_', ' ')}"
        return fold(name.text) not in self.spared and bool(mentions_in(spellings, self.traces.own_names))

    def _rewritten(self, sql: str, tokens: list[Token], aliases: dict[str, str]) -> str:
        parts, end = [], 0
        for token in tokens:
            written = sql[token.start : token.end]
            if token.kind in _NAMES:
                written = aliases.get(fold(token.text), written)
            elif token.kind == "text" and fold(token.text.strip()) not in self.spared:
                # A pattern of LIKE has a backslash before each underscore.
                spellings = "\n".join([token.text, token.text.replace("\\", "")])
                written = GONE_IN_SQL if mentions_in(spellings, self._words) else written
            # Between tokens lie the comments.
            parts += [self._prose(sql[end : token.start]), written]
            end = token.end
        return "".join(parts) + sql[end:]
