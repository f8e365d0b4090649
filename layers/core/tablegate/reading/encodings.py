"""A text file as UTF-8. One that isn't Unicode is read only in an encoding that a person has seen and chosen."""

import io
import json
import re
import shutil
from contextlib import suppress
from typing import IO

from tablegate.errors import Refusal, shown
from tablegate.reading.hints import Hints, bad_file

LATIN = {"cp1252": "Western European", "cp1250": "Central European", "mac_roman": "Mac Roman", "cp1254": "Turkish"}
OTHER_SCRIPTS = {"cp932": "Japanese", "gb18030": "Chinese, simplified", "cp1251": "Cyrillic", "cp949": "Korean"}
OTHER_SCRIPTS |= {"big5": "Chinese, traditional", "cp1253": "Greek", "cp1255": "Hebrew", "cp1256": "Arabic"}
ENCODINGS = LATIN | OTHER_SCRIPTS | {"cp1257": "Baltic", "cp850": "DOS"}
_MOST_NAMED = 5
_CELL = re.compile(rb'[^,;\t"\r\n\x80-\xff]{0,20}[\x80-\xff][^,;\t"\r\n]{0,40}')


def as_utf8(file: IO[bytes], spare: IO[bytes], hints: Hints) -> IO[bytes]:
    """The file itself or else `spare`, filled, standing after any byte-order mark."""
    file.seek(0)
    # By the mark, or the NULs of UTF-16.
    declared = json.detect_encoding(file.read(4))
    encoding = (hints.encoding or declared) if declared == "utf-8" else declared
    file.seek(3 if encoding == "utf-8-sig" else 0)
    if encoding.startswith("utf-8"):
        return file
    source, target = io.TextIOWrapper(file, encoding, newline=""), io.TextIOWrapper(spare, "utf-8", newline="")
    try:
        shutil.copyfileobj(source, target)
    except UnicodeError:
        remedy = "Choose another encoding, or save it as 'CSV UTF-8'."
        raise bad_file(f"The file is not text in the encoding {encoding}.", remedy) from None
    finally:
        source.detach()
        target.detach()
    spare.seek(0)
    return spare


def not_unicode(lines: bytes, first_line: int, hints: Hints) -> Refusal:
    """For lines that aren't UTF-8. Its `encodings` has a cell as each would show it, the likeliest first."""
    start = 0
    try:
        lines.decode()
    except UnicodeDecodeError as error:
        start = error.start
    line = first_line + len((lines[:start] + b".").splitlines()) - 1
    found = _CELL.search(lines, max(start - 20, 0))
    cell, samples = found[0] if found else b"", {}
    is_latin = not re.search(rb"[\x80-\xff]{4}", lines[: start + 2**16])
    for encoding in (*(LATIN if is_latin else OTHER_SCRIPTS), *ENCODINGS):
        with suppress(UnicodeError):
            lines.decode(encoding)
            samples[encoding] = cell.decode(encoding, "ignore")
    distinct = {sample: encoding for encoding, sample in reversed(samples.items())}
    likeliest = [each for each in samples if distinct[samples[each]] == each][:_MOST_NAMED]
    listed = ", ".join(f"{shown(samples[each])} with {hints.option('encoding', each)}" for each in likeliest)
    remedy = f"Choose the encoding that shows it rightly: {listed}. Or save the file as 'CSV UTF-8'."
    return bad_file(f"Line {line} is not UTF-8 text.", remedy, encodings=samples)
