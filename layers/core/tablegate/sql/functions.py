"""The functions that are allowed: those of functions.tsv, and its aggregates with their combinators."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql.profiles import Profile, not_allowed

_COMBINATORS = {
    name.upper(): name
    for name in (
        "If",
        "Distinct",
        "OrNull",
        "OrDefault",
        "Array",
        "Map",
        "ForEach",
        "ArgMin",
        "ArgMax",
        "State",
        "Merge",
        "Resample",
    )
}
_LAST_COMBINATOR = re.compile(f"(?<=.)({'|'.join(_COMBINATORS)})$")
_MOST_COMBINATORS = 3
# Other databases' names for the same thing, which the engine lacks.
_SAME_AS = {
    "NVL": "coalesce",
    "LEN": "length",
    "IIF": "if",
    "GETDATE": "now",
    "TO_CHAR": "formatDateTime",
    "STRFTIME": "formatDateTime",
    "TO_DATE": "toDate",
    "SPLIT_PART": "splitByString",
    "STRPOS": "position",
    "ARRAY_LENGTH": "length",
    "PERCENTILE_CONT": "quantileExactInclusive",
    "APPROX_COUNT_DISTINCT": "uniq",
    "COUNT_IF": "countIf",
}


class Function(NamedTuple):
    name: str
    # "growing" can give far more than it is given. "picking" is an aggregate that has no answer for no rows.
    role: str
    gives: str
    level: str
    arguments: str
    combinators: tuple[str, ...] = ()

    @property
    def aggregates(self) -> bool:
        return self.role in ("aggregate", "picking")

    def takes(self, count: int) -> bool:
        fewest, _, most = self.arguments.partition("-")
        return fewest == "any" or int(fewest) <= count <= int(most or fewest)


# The one function that is ours and not the engine's.
ME = Function("me", "scalar", "text", "narrow", "0")


@cache
def listed() -> dict[str, Function]:
    """By each of their names, in upper case."""
    functions = {}
    for line in Path(__file__).with_name("functions.tsv").read_text().splitlines()[1:]:
        name, role, gives, level, arguments, *others = line.split()
        function = Function(name, role, gives, level, arguments)
        for spelling in (name, *others):
            functions[spelling.upper()] = function
    return functions


def find_function(key: str) -> Function | None:
    combinators: tuple[str, ...] = ()
    while key not in listed():
        suffix = _LAST_COMBINATOR.search(key)
        if not suffix or len(combinators) == _MOST_COMBINATORS:
            return None
        key, combinators = key[: suffix.start()], (_COMBINATORS[suffix[1]], *combinators)
    function = listed()[key]
    if not combinators:
        return function
    level = "table" if set(combinators) <= {"If", "Distinct"} and function.level != "full" else "full"
    return function._replace(combinators=combinators, level=level) if function.aggregates else None


def require_function(written: str, profile: Profile) -> Function:
    function = ME if written.lower() == ME.name else find_function(written.upper()) if written.isascii() else None
    if function and function.level in profile.levels:
        return function
    raise _unknown(written, function is not None, profile)


def _unknown(written: str, is_in_full: bool, profile: Profile) -> Refusal:
    names = list(dict.fromkeys(each.name for each in (*listed().values(), ME) if each.level in profile.levels))
    same = _SAME_AS.get(written.upper(), "")
    if (function := find_function(same.upper())) and function.level in profile.levels:
        hint = f" Did you mean '{same}'?"
    else:
        # A real function's nearest name is another function, which would answer another question.
        hint = "" if is_in_full or same else did_you_mean(written, names, closeness=0.85)
    remedy = "Use ClickHouse's functions that work on their arguments alone: none that is random or reads elsewhere."
    if not profile.is_full:
        remedy = f"Use only these: {', '.join(names)}."
    refusal = not_allowed(f"The function {shown(written)}", remedy, profile)
    refusal.message += hint
    return refusal
