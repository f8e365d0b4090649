"""A second opinion on printed SQL, from a tokenizer that shares no code with the guard: it holds only our own words."""

import re
from collections.abc import Collection
from functools import lru_cache

from sqlglot import TokenType
from sqlglot.dialects.clickhouse import ClickHouse

from tablegate.sql.functions import find_function

_WORDS = """
    SELECT DISTINCT AS FROM FINAL WHERE GROUP BY GROUPING SETS WITH ROLLUP CUBE TOTALS HAVING QUALIFY ORDER DESC NULLS
    FIRST COLLATE FILL TO STEP INTERPOLATE
    LIMIT OFFSET TIES UNION INTERSECT EXCEPT ALL RECURSIVE JOIN GLOBAL ANY ASOF SEMI ANTI
    INNER LEFT RIGHT FULL OUTER CROSS PASTE ARRAY ON AND OR NOT IN LIKE ILIKE BETWEEN EXISTS NULL TRUE FALSE INF NAN
    OVER PARTITION ROWS RANGE GROUPS UNBOUNDED PRECEDING FOLLOWING CURRENT ROW RESPECT
    CAST ACCURATECAST ACCURATECASTORNULL THROWIF
"""
_KEYWORDS = frozenset(_WORDS.split())
_GENERATED = re.compile(r"_[a-z][0-9]+(_[0-9]+)?|[-+*/%=<>!(),.\[\]]+")
_VALUES = (TokenType.STRING, TokenType.NUMBER)
_DIALECT = ClickHouse()


def recheck(sql: str, declared: Collection[str]) -> None:
    """`declared` are the names that may stand in quotes. A failure is a fault of ours, not the caller's."""
    for token in _DIALECT.tokenize(sql):
        if token.token_type in _VALUES:
            is_ours = True
        elif token.token_type is TokenType.IDENTIFIER:
            is_ours = token.text in declared
        else:
            is_ours = _is_ours(token.text)
        if not is_ours or token.comments:
            raise AssertionError("The guard printed a word that is not its own.")


@lru_cache(maxsize=4096)
def _is_ours(text: str) -> bool:
    words = text.upper().split()
    return bool(_GENERATED.fullmatch(text)) or all(word in _KEYWORDS or find_function(word) for word in words)
