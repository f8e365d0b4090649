"""Text as search terms: stemmed words, and the tools' own words for everyday ones."""

import re
from collections import defaultdict

from Stemmer import Stemmer  # type: ignore[import-not-found]

# Splits snake_case, dotted.names and camelCase too.
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_FILLER = """
    a about all an and another any are as at be by can could d did do does each every for from give has have how i if in
    into is it its let like m me my need of on one or our out please re s should so some t than that the their them then
    there these they this those to up us ve want was we were what when which who will with would you your
"""
# Their words mislead when taken one at a time.
_PHRASES = {"set up": "create", "get rid of": "remove", "how many": "count", "look up": "find", "fill in": "update"}
_PHRASES |= {"show_query": "chart"}
_PHRASE = re.compile(rf"\b({'|'.join(_PHRASES)})\b", re.IGNORECASE)
# Each line's words are all read as its first, in requests and descriptions alike.
_SAME = """
    row record entry
    column field attribute
    table sheet spreadsheet
    option choice dropdown
    structure schema layout
    expire expiry expiration ttl retention
    propose proposal suggest suggestion recommend
    people person
    image picture photo
    chart plot graph visualise visualize diagram
"""
# A request's words, on the right, hint at those on the left, and not the other way round.
_HINTS = """
    insert add: add insert append put log enter import load upload store save new
    create: make new build start add
    update change: update change edit set modify correct fix mark assign reassign move overwrite
    update replace: write rewrite overwrite edit
    edit structure: alter restructure
    drop delete: delete remove erase purge destroy wipe
    rename: relabel retitle
    retype: convert cast type
    select read: query fetch get show open see view display
    select filter: find search where matching
    select sort: order rank top largest smallest highest lowest latest oldest newest
    select total: sum average aggregate group
    list find: list show search enumerate browse available exist discover
    describe: explain inspect learn detail structure
    propose: draft design plan
    review: approve approval accept
    activity: history audit changed
    undo: revert rollback reverse restore mistake
    cell: value
    body: page note document description content text
    attachment: media file
    space: folder database
    container: dynamodb
    cloud: aws live
    drift: differ difference mismatch match
    size: big large byte storage
    status check: health healthy state
    quota: budget allowance limit usage
    workspace overview: access permission available
    tool verb: action command capability function operation
    execute run: call invoke
"""


class Vocabulary:
    def __init__(self) -> None:
        self._filler = set(_FILLER.split())
        groups = [_stems(line.split()) for line in _SAME.splitlines()]
        self._same = {stem: group[0] for group in groups for stem in group}
        self._hints: dict[str, set[str]] = defaultdict(set)
        for line in _HINTS.splitlines():
            meant, _, said = line.partition(":")
            for term in self.terms(said):
                self._hints[term].update(self.terms(meant))

    def terms(self, text: str) -> list[str]:
        text = _PHRASE.sub(lambda phrase: _PHRASES.get(phrase[0].lower(), phrase[0]), text)
        words = [word.casefold() for word in _WORD.findall(text)]
        return [self._same.get(stem, stem) for stem in _stems([word for word in words if word not in self._filler])]

    def synonyms(self, term: str) -> set[str]:
        return self._hints.get(term, set()) - {term}


def _stems(words: list[str]) -> list[str]:
    # A stemmer can't be shared between threads, and a new one costs microseconds.
    stems: list[str] = Stemmer("english", 0).stemWords(words)
    return stems
