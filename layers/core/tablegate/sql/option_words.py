"""Which texts in saved SQL are options of which columns, and that SQL with the options' names of today."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tablegate.errors import Refusal, shown
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import Field, OptionHistory, fold
from tablegate.sql.quoting import quote_text
from tablegate.sql.renaming import replaced
from tablegate.sql.tokens import Token, scan

_COMPARING = re.compile("(not)?equals|(global)?(not)?in|has(any|all)?|indexof|transform", re.IGNORECASE)
# What gives the same for an option under any name. Whatever isn't listed is taken to look at its letters.
_BY_IDENTITY = re.compile("is(not)?null|(not)?empty|(count|uniq).*|arrayjoin|(lower|upper)(utf8)?", re.IGNORECASE)
_ITS_LETTERS = "\0"
# A source's name and a field's key.
Place = tuple[str, str]
# A token, after the number of the text that it is in.
Word = tuple[int, Token]
# Given a table's name and one of its fields: the field to show to the guard.
Listen = Callable[[str, Field], Field]
# Guards the texts: a whole SELECT, or a view's condition and entries.
Bind = Callable[[Sequence[str], Listen], Context]


class Met(NamedTuple):
    words: dict[Word, set[Place]]
    # The columns whose letters it looks at, as LIKE 'W%' does.
    by_spelling: set[Place]
    # Texts that are compared with something worked out from a table, which may or may not be an option.
    unsure: set[Word]


def with_todays_options(texts: Sequence[str], histories: Mapping[Place, OptionHistory], bind: Bind) -> list[str]:
    """Raises a Refusal if no text means the same."""
    changed = {place for place, each in histories.items() if not each.then.items() <= each.now.items()}
    if not changed:
        return list(texts)
    # By column, then by the option as it was: the option now, or None if it has gone.
    options = {
        place: {fold(option): each.now.get(word) for word, option in each.then.items()}
        for place, each in histories.items()
    }
    met, renamed = options_met(texts, {option for each in options.values() for option in each}, bind), dict[Word, str]()
    for place in sorted(changed & met.by_spelling):
        column = shown(histories[place].column)
        raise refuse(f"It depends on how the options of {column} are spelled, and they have changed.", "")
    for _, token in met.unsure:
        if any(fold(options[place].get(folded(token), token.text) or "") != folded(token) for place in changed):
            raise refuse(f"Its text {shown(token.text)} may mean an option that has changed.", "")
    for (number, token), places in met.words.items():
        meant = {options[place][folded(token)] for place in places if folded(token) in options.get(place, ())}
        if None in meant or len(meant) > 1:
            raise refuse(f"Its option {shown(token.text)} has been removed, or differs between its columns now.", "")
        if (option := next(iter(meant), None)) and option != token.text:
            renamed[number, token] = option
    return with_words(texts, renamed)


def options_met(texts: Sequence[str], among: Collection[str], bind: Bind) -> Met:
    """Each text that is `among` these is marked, and the guard tells which columns it meets."""
    tokens = ((number, token) for number, text in enumerate(texts) for token in scan(text))
    words = [(number, token) for number, token in tokens if token.kind == "text" and folded(token) in among]
    try:
        return _met_by_marks(texts, words, bind)
    except Refusal:
        # Where the SQL fails unmarked too, this says why.
        _met_by_marks(texts, [], bind)
        return _met_by_marks(texts, _markable(texts, words, bind), bind)


def _markable(texts: Sequence[str], words: list[Word], bind: Bind) -> list[Word]:
    """One that the guard refuses with a mark stands there for a day or a number, and so for no option."""
    try:
        _met_by_marks(texts, words, bind)
    except Refusal:
        half = len(words) // 2
        return _markable(texts, words[:half], bind) + _markable(texts, words[half:], bind) if half else []
    return words


def _met_by_marks(texts: Sequence[str], words: list[Word], bind: Bind) -> Met:
    marks = {f"{token.text} {number}:{token.start}": (number, token) for number, token in words}
    met = Met({}, set(), set())

    def listening(table: str, field: Field) -> Field:
        def spell(word: str) -> str:
            if word in marks:
                met.words.setdefault(marks[word], set()).add((table, field.key))
            elif word == _ITS_LETTERS:
                met.by_spelling.add((table, field.key))
            return word

        return replace(field, canonical=spell) if field.kind in ("text", "list") else field

    context = bind(with_words(texts, {word: mark for mark, word in marks.items()}), listening)
    for key in context.ranking:
        if key.spell:
            key.spell(_ITS_LETTERS)
    # The guard itself only spells what is compared. indexOf(['Lead', 'Won'], stage) names options too.
    for op, every in context.calls:
        # What transform gives is no option.
        args = every[:2] if op == "transform" else every
        given = {each.literal for arg in args for each in (arg, *arg.members) if isinstance(each.literal, str)}
        others = [each for arg in args if not arg.spell for each in arg.members or (arg,)]
        spellings = [arg.spell for arg in args if arg.spell]
        is_with_words = (
            _COMPARING.fullmatch(op) and len(spellings) < 2 and all(each.literal is not None for each in others)
        )
        is_safe = is_with_words or _BY_IDENTITY.fullmatch(op)
        probes = given.intersection(marks) | (set() if is_safe else {_ITS_LETTERS})
        for spell, probe in product(spellings, probes):
            spell(probe)
        if not spellings and _COMPARING.fullmatch(op) and any(arg.exact and not arg.field for arg in args):
            met.unsure.update(marks[text] for text in given.intersection(marks))
    # A text may also come to meet a column by way of a join or a subquery.
    if sum(token.key in ("SELECT", "JOIN") for text in texts for token in scan(text)) > 1:
        met.unsure.update(marks.values() - met.words.keys())
    return met


def with_words(texts: Sequence[str], words: Mapping[Word, str]) -> list[str]:
    return [
        replaced(text, {token: quote_text(word) for (its, token), word in words.items() if its == number})
        for number, text in enumerate(texts)
    ]


def folded(token: Token) -> str:
    return fold(token.text.strip())
