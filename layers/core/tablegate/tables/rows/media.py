"""The images and attachments in a Markdown body."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from markdown_it import MarkdownIt

_FILE_ADDRESS = re.compile(
    r"^(?:file|attachment|data):|/files/[^/]+$"
    r"|\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|tsv|zip|gz|png|jpe?g|gif|webp|svg|heic|mp[34]|mov|wav|webm)$",
    re.IGNORECASE,
)
_HTML_MEDIA = re.compile(
    r"""<(img|video|audio|source|embed|iframe|object|a)\s[^<>]{0,500}?\b(?:src|data|href)\s*=\s*["']?([^"'\s<>]+)""",
    re.IGNORECASE,
)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # Nothing is rendered here, and an image must be noticed whatever its address.
        return True


def media_in(body: str) -> list[dict[str, str]]:
    """Each once, as {"kind", "url"}. A link counts as an attachment when it leads to a file rather than a page."""
    media: dict[str, str] = {}
    for tag, address in (*_markdown_addresses(body), *_HTML_MEDIA.findall(body)):
        url, tag = unquote(address), tag.lower()
        if url and (tag != "a" or _FILE_ADDRESS.search(re.split("[?#]", url)[0])):
            media.setdefault(url, "image" if tag == "img" else "attachment")
    return [{"kind": kind, "url": url} for url, kind in media.items()]


def _markdown_addresses(body: str) -> Iterator[tuple[str, str]]:
    if any(mark in body for mark in ("](", "]:", "<")):
        # With HTML off, as on the pages: a stray tag must not hide the Markdown that follows it.
        for block in _Markdown("commonmark", {"html": False}).parse(body):
            for token in block.children or []:
                if token.type in ("image", "link_open"):
                    yield token.tag, str(token.attrs.get("src") or token.attrs.get("href", ""))
