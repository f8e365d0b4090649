"""How much of SQL each kind of caller may write, and the words for what it may not."""

from typing import NamedTuple

from tablegate.errors import Refusal, shown
from tablegate.sql.faults import refuse
from tablegate.sql.tokens import Token


class Profile(NamedTuple):
    # It has the functions that functions.tsv lists under these.
    levels: tuple[str, ...]
    constructs: frozenset[str] = frozenset()
    # Where to turn for more, as a sentence.
    elsewhere: str = ""

    @property
    def is_full(self) -> bool:
        return self.levels[-1] == "full"

    @property
    def is_table(self) -> bool:
        return self.levels[-1] == "table"


_CONSTRUCTS = {
    word: (construct, remedy)
    for words, construct, remedy in (
        ("JOIN INNER LEFT RIGHT FULL CROSS OUTER NATURAL ASOF SEMI ANTI ANY PASTE ARRAY", "A JOIN", ""),
        ("SELECT EXISTS", "A subquery", ""),
        ("UNION INTERSECT EXCEPT", "{}", "Run one plain SELECT in each call, and name the columns that you want."),
        ("WITH", "WITH (a CTE, WITH TOTALS, ROLLUP, CUBE or FILL)", "Use aliases, and ask for totals in another call."),
        ("OVER WINDOW QUALIFY", "A window function ({})", "Use GROUP BY."),
        ("LIMIT OFFSET FETCH TOP", "{}", "Use the `limit` and `page` arguments."),
        ("SETTINGS FORMAT FINAL SAMPLE COLLATE APPLY REPLACE", "{}", "Leave it out."),
        ("INTO", "INTO OUTFILE", "Leave it out."),
        ("GLOBAL", "GLOBAL IN or GLOBAL JOIN", "Use a plain IN over literals."),
        ("PREWHERE", "{}", "Use WHERE."),
        ("FILTER", "{}", "To count the rows that meet a condition, use sum(condition)."),
        ("CASE", "{}", "Group by the condition itself, or use sum(condition) or coalesce()."),
        ("INTERVAL", "{}", "Add or subtract a number of days, as in toDate('2025-01-31') - 30."),
        ("DATE TIMESTAMP", "{} before a literal", "Write toDate('2025-01-31'), or just '2025-01-31'."),
        ("ESCAPE", "{}", "Escape % and _ with a backslash."),
        ("REGEXP RLIKE SIMILAR", "{}", "Use LIKE or ILIKE."),
        ("DIV MOD", "{}", "Use / or %."),
        ("DISTINCT", "DISTINCT in this place", "Use GROUP BY, or count(DISTINCT column)."),
        ("||", "Joining text with ||", "Select the parts as separate columns."),
        ("::", "A cast", "Use toDate() for dates."),
        ("[", "An array or [name]", 'Write a list as IN (1, 2), and quote a name as "Company Name".'),
        ("{ ? $ @ :", "A parameter ({})", "Write the value into the SQL."),
        (";", "A second statement", "Send one in each call."),
    )
    for word in words.split()
}
_NEVER = {"SETTINGS", "FORMAT", "SAMPLE", "INTO", "{", "$", "@", ";"}
_CLAUSE_WORDS = {"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "BY", "AS", "ASC", "DESC", "NULLS", "ON", "USING", "ALL"}
_OPERATOR_WORDS = {"AND", "OR", "NOT", "IS", "IN", "LIKE", "ILIKE", "BETWEEN", "NULL", "TRUE", "FALSE"}
# An alias without AS can't be one of these.
KEYWORDS = _CLAUSE_WORDS | _OPERATOR_WORDS | (_CONSTRUCTS.keys() - {"DATE", "TIMESTAMP", "TOP"})

IN_RUN_QUERY = "run_query takes full SQL, and reads this too."
NARROW = Profile(("narrow",), elsewhere='An admin can give this dataset full SQL, with sql = "full".')
TABLE = Profile(
    ("narrow", "table"), frozenset({"CASE", "INTERVAL", "DATE", "TIMESTAMP", "FILTER", "||", "["}), IN_RUN_QUERY
)
FULL = Profile(("narrow", "table", "full"), frozenset(_CONSTRUCTS.keys() - _NEVER))


def is_construct(token: Token) -> bool:
    return token.key in _CONSTRUCTS


def not_allowed(construct: str, remedy: str, profile: Profile) -> Refusal:
    return refuse(f"{construct} is not allowed.", f"{remedy} {profile.elsewhere}".strip())


def unexpected(token: Token, expected: str, profile: Profile) -> Refusal:
    """The refusal for a token that is out of place, naming the construct that it starts."""
    if token.key in _CONSTRUCTS and token.key not in profile.constructs:
        construct, remedy = _CONSTRUCTS[token.key]
        return not_allowed(construct.format(token.key), remedy, FULL if token.key in _NEVER else profile)
    return misplaced(token, expected)


def misplaced(token: Token, expected: str) -> Refusal:
    found = "the end of the SQL" if token.kind == "end" else f"{shown(token.text)} at character {token.start + 1}"
    return refuse(
        f"Expected {expected}, but found {found}.",
        "Mend the SQL there. Text goes in 'single quotes', and a name with spaces in \"double quotes\".",
    )
