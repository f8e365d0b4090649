"""Keeping text from being a formula in a spreadsheet, in a way that an import reverses exactly."""

import re

_SIGNS = "-+@－＋＠"
_BLANKS = r"[^\S\r\n]*"
# Where an apostrophe goes. Apostrophes that are there already count as part of the danger, so that they survive.
_AT_START = rf"'*(?:[\t\r\n]|{_BLANKS}[{_SIGNS}=＝])"
# A spreadsheet that expects semicolons ignores our quotes, and starts a cell after each of these. There a sign
# matters only before a call or a link, which leaves lists and phone numbers as they are.
_BREAKS = r";\r\n"
_INSIDE = rf"""'*[" \t]*(?:[=＝]|[{_SIGNS}][^{_BREAKS}]*[(|!])"""
_UNGUARDED = re.compile(rf"^(?={_AT_START})|(?<=[{_BREAKS}])(?={_INSIDE})")
_GUARD = re.compile(rf"^'(?={_AT_START})|(?<=[{_BREAKS}])'(?={_INSIDE})")
# Most text has nothing of the kind, and this finds that out several times sooner.
_HARMLESS = re.compile(rf"\w[^{_BREAKS}]*")


def guarded(text: str) -> str:
    return text if _HARMLESS.fullmatch(text) else _UNGUARDED.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARD.sub("", text) if "'" in text else text
