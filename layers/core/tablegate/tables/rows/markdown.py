"""Reading a Markdown body in time that grows no faster than its length, and the images and attachments in it."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from tablegate.tools.verbs import Media

# A step is a token, a try of the inline rules, or a look inside brackets. Prose takes one for ten characters.
_SPARE_STEPS, _MOST_STEPS = 10_000, 150_000
# Each use of a reference repeats its address.
_ADDRESS_CHARACTERS_A_STEP = 16
_FILE_ADDRESS = re.compile(
    r"^(?:file|attachment|data):|/files/[^/]+$"
    r"|\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|tsv|zip|gz|png|jpe?g|gif|webp|svg|heic|mp[34]|mov|wav|webm)$",
    re.IGNORECASE,
)
_HTML_MEDIA = re.compile(
    r"""<(img|video|audio|source|embed|iframe|object|a)\s[^<>]{0,500}?\b(?:src|data|href)\s*=\s*["']?([^"'\s<>]+)""",
    re.IGNORECASE,
)
# Whatever could be a link's address, with the "!" of an image if there is one.
_ANY_ADDRESS = re.compile(r"(!\[[^\[\]]*)?\][(:]\s*(?:<([^<>\n]*)>|((?:[^\s()\]]|\([^\s()]*\))+))")


class _OverBudget(Exception):
    pass


def _spend(env: Any, steps: int = 1) -> bool:
    env["steps_left"] -= steps
    if env["steps_left"] < 0:
        raise _OverBudget
    return False


def _spend_on_inline(state: StateInline, silent: bool) -> bool:
    # Trying a link also scans for its address.
    return _spend(state.env, 8 if state.src[state.pos] in "[!" else 1)


def _spend_on_block(state: StateBlock, *_: Any) -> bool:
    made, state.env["tokens"] = len(state.tokens) - state.env["tokens"], len(state.tokens)
    return _spend(state.env, 1 + made)


class _CountingInline(ParserInline):
    def skipToken(self, state: StateInline) -> None:
        _spend(state.env)
        super().skipToken(state)


class Markdown(MarkdownIt):
    """With HTML off. A short text can ask for millions of table cells or retries, so its work is counted."""

    def __init__(self, preset: str) -> None:
        super().__init__(preset)
        self.inline = _CountingInline()
        # A list takes two levels of nesting for each of its own.
        self.configure(preset, options_update={"html": False, "maxNesting": 30})
        self.inline.ruler.before("text", "budget", _spend_on_inline)
        # The chains that a block asks, for each of its lines, whether it ends there.
        self.block.ruler.before("table", "budget", _spend_on_block, {"alt": ["paragraph", "reference", "blockquote"]})

    def tokens(self, body: str) -> list[Token] | None:
        """None for a body that takes more work than its length warrants."""
        env = {"steps_left": min(_SPARE_STEPS + 2 * len(body), _MOST_STEPS), "tokens": 0}
        try:
            tokens = self.parse(body, env)
            repeated = (len(str(value)) for link in _links(tokens) for value in link.attrs.values())
            _spend(env, sum(repeated) // _ADDRESS_CHARACTERS_A_STEP)
        except _OverBudget:
            return None
        return tokens


class _AnyLinks(Markdown):
    def validateLink(self, url: str) -> bool:
        # Nothing is rendered here, and an image must be noticed whatever its address.
        return True


def media_in(body: str) -> list[Media]:
    """Each once. A link counts as an attachment when it leads to a file rather than a page."""
    media: dict[str, Media] = {}
    for tag, address in (*_markdown_addresses(body), *_HTML_MEDIA.findall(body)):
        url, tag = unquote(address), tag.lower()
        if url and (tag != "a" or _FILE_ADDRESS.search(re.split("[?#]", url)[0])):
            media.setdefault(url, Media(kind="image" if tag == "img" else "attachment", url=url))
    return list(media.values())


def _markdown_addresses(body: str) -> list[tuple[str, str]]:
    if not any(mark in body for mark in ("](", "]:", "<")):
        return []
    tokens = _AnyLinks("commonmark").tokens(body)
    if tokens is None:
        # It is shown as plain text, but its files must still be kept, hidden and erased with it.
        return [("img" if image else "a", bracketed or bare) for image, bracketed, bare in _ANY_ADDRESS.findall(body)]
    return [(link.tag, str(link.attrs.get("src") or link.attrs.get("href", ""))) for link in _links(tokens)]


def _links(tokens: list[Token]) -> Iterator[Token]:
    return (token for block in tokens for token in block.children or [] if token.type in ("image", "link_open"))
