"""A second opinion on printed SQL: it holds only values, declared names and words of our own."""

import re
from collections.abc import Collection
from functools import lru_cache

from sqlglot import Token, TokenType
from sqlglot.dialects.clickhouse import ClickHouse

from tablegate.sql.functions import find_function
from tablegate.sql.texts import sort_key

_WORDS = """
    SELECT DISTINCT AS FROM FINAL WHERE GROUP BY GROUPING SETS WITH ROLLUP CUBE TOTALS HAVING QUALIFY ORDER DESC NULLS
    FIRST COLLATE FILL TO STEP INTERPOLATE
    LIMIT OFFSET TIES UNION INTERSECT EXCEPT ALL RECURSIVE JOIN GLOBAL ANY ASOF SEMI ANTI
    INNER LEFT RIGHT FULL OUTER CROSS PASTE ARRAY ON AND OR NOT IN LIKE ILIKE BETWEEN EXISTS NULL TRUE FALSE INF NAN
    OVER PARTITION ROWS RANGE GROUPS UNBOUNDED PRECEDING FOLLOWING CURRENT ROW RESPECT
    CAST ACCURATECAST ACCURATECASTORNULL THROWIF
"""
_KEYWORDS = frozenset(_WORDS.split())
_GENERATED = re.compile(r"_[a-z][0-9]+(_[0-9]+)?|[0-9]+([eE][0-9]*)?|[-+*/%=<>!(),.\[\]]")
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\w++|[-/*]++|\S""", re.DOTALL)
_DIALECT = ClickHouse()
_LONGEST_REMEMBERED = 100
# A caller's texts may be private or long, so no text is remembered but these of our own.
_OF_SORT_KEY = frozenset(_PIECE.findall(sort_key("")))


def recheck(sql: str, declared: Collection[str]) -> None:
    """`declared` are the names that may stand in quotes. A failure is a fault of ours, not the caller's."""
    # sqlglot is slow, and most pieces recur, so it reads each on its own.
    for piece in set(_PIECE.findall(sql)):
        recurs = piece in _OF_SORT_KEY or (len(piece) <= _LONGEST_REMEMBERED and piece[0] != "'")
        verdict = _remembered(piece) if recurs else _judge(piece)
        if verdict is not True and verdict not in declared:
            raise AssertionError("The guard printed a word that is not its own.")


def _judge(piece: str) -> bool | str:
    """Whether it is one value or one word of ours. For a quoted name, the name."""
    match _DIALECT.tokenize(piece):
        case [Token(token_type=TokenType.STRING)]:
            return True
        case [Token(token_type=TokenType.IDENTIFIER, text=name)]:
            return name
    return bool(_GENERATED.fullmatch(piece) or piece.upper() in _KEYWORDS or find_function(piece.upper()))


_remembered = lru_cache(maxsize=4096)(_judge)
