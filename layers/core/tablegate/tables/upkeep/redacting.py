"""Taking erased values out of what people typed: descriptions, and the SQL of views and saved queries."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

from tablegate.cells.column import key_of
from tablegate.errors import Refusal
from tablegate.sql.fields import fold
from tablegate.sql.functions import find_function
from tablegate.sql.profiles import KEYWORDS
from tablegate.sql.tokens import Token, scan
from tablegate.tables.model.erased import GONE, GONE_IN_SQL
from tablegate.tables.model.known import KnownTable
from tablegate.tables.model.structure import View
from tablegate.tables.spaces.saved_queries import SavedQuery
from tablegate.tables.upkeep.words import Words

_NAMES = ("word", "quoted")
# A cell may hold one of these, and SQL that has it doesn't mean that cell.
_OF_SQL = re.compile("(second|minute|hour|day|week|month|quarter|year)s?|when|then|else|end|string")
_A_DAY = re.compile(r"\d{4}-\d\d-\d\d([ t][\d:.]+z?)?")


class Sought(NamedTuple):
    words: Words
    # The same as the feed spells a view's name, and those that could be in an alias.
    folded: Words
    names: Words

    @classmethod
    def of(cls, words: Collection[str], names: Iterable[str]) -> Self:
        own = (name for name in names if not (name.upper() in KEYWORDS or find_function(name.upper())))
        return cls(Words(words), Words(map(_folded, words)), Words(own))


def _folded(name: str) -> str:
    return fold(name).replace("i\u0307", "i")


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
    # In text that belongs to the records' table or reads it, and in any other. There only what names a record is
    # sought, since a city or a job that this table held once is nobody's secret.
    in_table: Sought
    elsewhere: Sought
    # Known only while the erasure lasts.
    salt: str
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
        own = self._reading({table.id: table.known for table in saved.tables})
        own = own.sparing([part for table in saved.tables for name in table.written for part in name] + saved.datasets)
        [sql] = own._sql([saved.typed_sql])
        return replace(saved, name=own._prose(saved.name), description=own._prose(saved.description), typed_sql=sql)

    def sparing(self, names: Collection[str], options: Iterable[str] = ()) -> "Redaction":
        return replace(self, spared={*self.spared, *map(fold, names), *map(key_of, names), *map(fold, options)})

    def _reading(self, tables: Mapping[str, KnownTable]) -> "Redaction":
        names = [name for table in tables.values() for name in table.columns.values()]
        options = [each for table in tables.values() for known in table.options.values() for each in known.values()]
        return replace(self.sparing(names, options), is_about_table=self.is_about_table or self.table_id in tables)

    @property
    def _sought(self) -> Sought:
        return self.in_table if self.is_about_table else self.elsewhere

    def _prose(self, text: str) -> str:
        return self._sought.words.replaced(text, GONE)

    def _view(self, view: dict[str, Any]) -> dict[str, Any]:
        # An edit has each as a pair.
        if "before" in view:
            return {when: each and self._view(each) for when, each in view.items()}
        saved = View.load(view)
        condition, *entries = self._reading(saved.linked)._sql([saved.condition or "", *(saved.columns or ())])
        texts = {"name": self._view_name(saved.name), "condition": condition, "columns": entries}
        return view | {key: text for key, text in texts.items() if text}

    def _view_name(self, name: str) -> str:
        """The whole name goes, for one that no other view has."""
        if not self._sought.folded.are_in(_folded(name)):
            return name
        return f"[erased {hashlib.sha256((self.salt + fold(name)).encode()).hexdigest()[:10]}]"

    def _sql(self, texts: list[str]) -> list[str]:
        """The parts of one statement."""
        tokens = [[] if fold(text.strip()) in self.spared else _tokens_of(text) for text in texts]
        named = (fold(name.text) for each in tokens for name in _defined(each) if self._is_a_records_name(name.text))
        taken = sum("erased_" in token.text for each in tokens for token in each)
        aliases = {name: f"erased_{number}" for number, name in enumerate(dict.fromkeys(named), taken + 1)}
        return [self._rewritten(*pair, aliases) for pair in zip(texts, tokens, strict=True)]

    def _is_a_records_name(self, alias: str) -> bool:
        return not self._is_spared(alias) and self._sought.names.are_in(f"{alias}\n{alias.replace('_', ' ')}")

    def _is_a_value(self, text: str) -> bool:
        """The whole of it, also as a pattern of LIKE. 'Mary Ann Lee' is not about Ann Lee."""
        spellings = text, text.strip("%").replace("\\", "")
        return not self._is_spared(text) and any(each in self._sought.words for each in spellings)

    def _is_spared(self, text: str) -> bool:
        return (name := fold(text.strip())) in self.spared or any(each.fullmatch(name) for each in (_OF_SQL, _A_DAY))

    def _rewritten(self, sql: str, tokens: list[Token], aliases: dict[str, str]) -> str:
        parts, end = [], 0
        for token in tokens:
            written = sql[token.start : token.end]
            if token.kind in _NAMES:
                written = aliases.get(fold(token.text), written)
            elif token.kind == "text" and self._is_a_value(token.text):
                written = GONE_IN_SQL
            # Between tokens lie the comments.
            parts += [self._prose(sql[end : token.start]), written]
            end = token.end
        return "".join(parts) + sql[end:]


def _defined(tokens: list[Token]) -> Iterator[Token]:
    """The names that may be an alias or a CTE."""
    for first, second in pairwise(tokens):
        # A bare word after a name may be SQL's own, as in ORDER BY id ROWS.
        is_quoted_alias = first.kind in _NAMES and first.key not in KEYWORDS and second.kind == "quoted"
        if is_quoted_alias or (first.key in ("AS", ")", "WITH") and second.kind in _NAMES):
            yield second
        elif second.key == "AS" and first.kind in _NAMES:
            yield first
