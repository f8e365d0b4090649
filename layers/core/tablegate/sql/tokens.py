"""SQL text as tokens, by ClickHouse's rules. Comments are dropped here, so no later pass can be steered by one.

sqlglot's tokenizer is not used: it reads nested comments and byte escapes differently from the engine.
"""

import re
from typing import NamedTuple

from tablegate.errors import Refusal, shown
from tablegate.sql.faults import refuse

MOST_BYTES = 16 * 1024

_LETTER = r"[^\s\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f\ufeff\u200b]"
_TOKEN = re.compile(
    rf"""[\s\ufeff\u200b]*+(?:
      (?P<number>(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+(?!{_LETTER}))
    | (?P<word>{_LETTER}++)
    | (?P<text>'(?:[^'\\]++|\\.|'')*+')
    | (?P<quoted>"(?:[^"\\]++|\\.|"")*+"|`(?:[^`\\]++|\\.|``)*+`)
    | (?P<comment>(?:--|//|\#[ !])[^\n]*+|/\*)
    | (?P<symbol><=>|<=|>=|<>|!=|==|\|\||::|->|.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_ESCAPE = {quote: re.compile(rb"\\x..|\\.|" + quote.encode() * 2, re.DOTALL) for quote in "'\"`"}
_ESCAPED = (
    {bytes([code]): bytes([code]) for code in (*range(32), *b"\\'\"`/=")}
    | {bytes([letter]): bytes([code]) for letter, code in zip(b"abefnrtv0", b"\a\b\x1b\f\n\r\t\v\0", strict=True)}
    | {b"N": b""}
)
_QUOTING = "Close it. Inside text, write an apostrophe as '' and a backslash as \\\\."


class Token(NamedTuple):
    kind: str
    # A word or symbol in upper case, to compare with keywords. Empty for other kinds.
    key: str
    # Without quotes or escapes.
    text: str
    start: int
    end: int


def scan(sql: str) -> list[Token]:
    """The tokens, then one of kind "end"."""
    check_length(sql)
    tokens = []
    position = 0
    while match := _TOKEN.match(sql, position):
        kind = match.lastgroup or "end"
        start, position = match.span(kind)
        text = match[kind]
        if kind in ("word", "symbol"):
            if text in ("'", '"', "`"):
                raise refuse(f"The quote {text} that opens {shown(sql[position:], 30)} is never closed.", _QUOTING)
            tokens.append(Token(kind, text.upper() if text.isascii() else text, text, start, position))
        elif kind == "comment":
            position = _end_of_comment(sql, position) if text == "/*" else position
        else:
            tokens.append(Token(kind, "", _unquoted(text) if kind in ("text", "quoted") else text, start, position))
            if kind == "end":
                break
    return tokens


def check_length(sql: str) -> None:
    try:
        too_long = len(sql) > MOST_BYTES or len(sql.encode()) > MOST_BYTES
    except UnicodeEncodeError:
        raise _not_text() from None
    if too_long:
        raise refuse(
            "SQL exceeds 16 KiB", "Shorten it. In run_query, a subquery can stand for a long IN or NOT IN list."
        )


def _end_of_comment(sql: str, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(sql, position):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    raise refuse("A /* comment is never closed.", "End it with */. Comments nest.")


def _unquoted(quoted: str) -> str:
    quote, inside = quoted[0], quoted[1:-1]
    if "\\" not in inside:
        return inside.replace(quote * 2, quote)
    try:
        return _ESCAPE[quote].sub(_unescaped, inside.encode()).decode()
    except ValueError:
        raise _not_text() from None


def _unescaped(match: re.Match[bytes]) -> bytes:
    escape = match[0]
    if escape.startswith(b"\\x"):
        (byte,) = bytes.fromhex(escape[2:].decode())
        return bytes([byte])
    # An unknown escape keeps its backslash, which is how LIKE gets \% and \_.
    return _ESCAPED.get(escape[1:], escape)


def _not_text() -> Refusal:
    return refuse(
        "The SQL holds a character or \\x escape that is not UTF-8 text.",
        "Write the characters themselves, and a backslash as \\\\.",
    )
