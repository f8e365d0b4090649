"""A record's Markdown body as HTML that runs nothing and loads nothing."""

import re

from markdown_it.token import Token
from markupsafe import Markup

from tablegate.tables.rows.files import file_named_by, file_path
from tablegate.tables.rows.markdown import Markdown

_LINKABLE = re.compile(r"https?://|mailto:|/tables/", re.IGNORECASE)
# The page has the first two levels of heading.
_HEADING_SHIFT = 2
_PLAIN = Markup('<p class="muted small">This is too intricate to format, so it is shown as written.</p><pre>{}</pre>')


def body_html(body: str, table_id: str) -> Markup:
    parser = Markdown("js-default")
    tokens = parser.tokens(body)
    if tokens is None:
        return _PLAIN.format(body)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _HEADING_SHIFT, 6)}"
        # A table's alignment would be an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        if token.children:
            token.children = _with_safe_links(token.children, table_id)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _with_safe_links(inline: list[Token], table_id: str) -> list[Token]:
    """An image becomes a link to it: fetching one would tell its host who read the record, or more."""
    tokens: list[Token] = []
    for token in inline:
        if token.type == "image":
            source = str(token.attrs["src"])
            label = Token("text", "", 0, content=f"Image: {token.content or source}")
            tokens += [Token("link_open", "a", 1, {"href": source}), label, Token("link_close", "a", -1)]
        else:
            tokens.append(token)
    for token in tokens:
        if token.type == "link_open":
            address = _link_address(str(token.attrs["href"]), table_id)
            token.attrs = {"href": address, "rel": "noopener noreferrer nofollow"} if address else {}
    return tokens


def _link_address(target: str, table_id: str) -> str | None:
    if name := file_named_by(table_id, target):
        return file_path(table_id, name)
    return target if _LINKABLE.match(target) else None
