"""Which texts in a SELECT are options of which columns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tablegate.sql.context import Context
from tablegate.sql.fields import Field, Source, fold
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL
from tablegate.sql.queries import Shared, bind_query
from tablegate.sql.quoting import quote_text
from tablegate.sql.renaming import replaced, words_among
from tablegate.sql.tokens import Token, scan

_COMPARING = re.compile("(not)?equals|(global)?(not)?in|has(any|all)?|indexof|transform", re.IGNORECASE)
# What gives the same for an option under any name. Whatever isn't listed is taken to look at its letters.
_BY_IDENTITY = re.compile("is(not)?null|(not)?empty|(count|uniq).*|arrayjoin|(lower|upper)(utf8)?", re.IGNORECASE)
_ITS_LETTERS = "\0"
# A source's name and a field's key.
Place = tuple[str, str]


class Met(NamedTuple):
    words: dict[Token, set[Place]]
    # The columns whose letters it looks at, as LIKE 'W%' does.
    by_spelling: set[Place]
    # Texts that are compared with something worked out from a table, which may or may not be an option.
    unsure: set[Token]


def options_met(sql: str, sources: Mapping[tuple[str, ...], Source], among: Collection[str]) -> Met:
    """Each text that is `among` these is marked, and the guard tells which columns it meets."""
    marks = {f"{token.text} {token.start}": token for token in words_among(sql, among)}
    met = Met({}, set(), set())

    def listening(source: Source, field: Field) -> Field:
        def spell(word: str) -> str:
            if word in marks:
                met.words.setdefault(marks[word], set()).add((source.name, field.key))
            elif word == _ITS_LETTERS:
                met.by_spelling.add((source.name, field.key))
            return word

        return replace(field, canonical=spell) if source.is_table and field.kind in ("text", "list") else field

    heard = {each: replace(each, fields=[listening(each, field) for field in each.fields]) for each in sources.values()}
    context = Context(FULL, lambda name: heard[sources[name]], "", is_paged=False)
    marked = replaced(sql, {token: quote_text(mark) for mark, token in marks.items()})
    bind_query(Parser(marked, FULL).statement(), context, Shared({}, {}), None)
    # The guard itself only spells what is compared. indexOf(['Lead', 'Won'], stage) names options too.
    for op, every in context.calls:
        # What transform gives is no option.
        args = every[:2] if op == "transform" else every
        texts = {each.literal for arg in args for each in (arg, *arg.members) if isinstance(each.literal, str)}
        others = [each for arg in args if not arg.spell for each in arg.members or (arg,)]
        spellings = [arg.spell for arg in args if arg.spell]
        is_with_words = (
            _COMPARING.fullmatch(op) and len(spellings) < 2 and all(each.literal is not None for each in others)
        )
        is_safe = is_with_words or _BY_IDENTITY.fullmatch(op)
        probes = texts.intersection(marks) | (set() if is_safe else {_ITS_LETTERS})
        for spell, probe in product(spellings, probes):
            spell(probe)
        if not spellings and _COMPARING.fullmatch(op) and any(arg.exact and not arg.field for arg in args):
            met.unsure.update(marks[text] for text in texts.intersection(marks))
    # A text may also come to meet a column by way of a join or a subquery.
    if sum(token.key in ("SELECT", "JOIN") for token in scan(sql)) > 1:
        met.unsure.update(marks.values() - met.words.keys())
    return met


def folded(token: Token) -> str:
    return fold(token.text.strip())
