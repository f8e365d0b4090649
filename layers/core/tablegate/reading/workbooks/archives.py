"""The zip file that holds the parts of an .xlsx, .xlsb or .ods workbook."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from tablegate.reading.workbooks.sheets import limit_bytes

# What an element takes in memory with its attributes, however short it is in the file.
_ELEMENT_BYTES = 256


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        self._zip = ZipFile(file)
        limit_bytes(sum(each.file_size for each in self._zip.infolist()))
        # Programs on Windows write a part's name in any letter case, and with either slash.
        self._names = {name.lower().replace("\\", "/"): name for name in self._zip.namelist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def open(self, name: str) -> IO[bytes]:
        return self._zip.open(self._names[name.lower()])

    def read(self, name: str) -> bytes:
        with self.open(name) as part:
            return part.read()

    def rows(self, name: str) -> Iterator[bytes]:
        """A part's XML, in pieces that end between rows."""
        with self.open(name) as part:
            waiting: list[bytes] = []
            while block := part.read(2**20):
                rows, end, rest = block.rpartition(b"row>")
                if end:
                    yield b"".join([*waiting, rows, end])
                    waiting = []
                waiting.append(rest)
            yield b"".join(waiting)

    def tree(self, name: str, until: str = "") -> Element:
        """A part's XML, up to the first element with the tag `until`."""
        with self.open(name) as part:
            elements = (element for _, element in iterparse(part, ["start"]))
            root: Element = next(elements)
            for count, element in enumerate(elements):
                limit_bytes(count * _ELEMENT_BYTES)
                if element.tag == until:
                    break
        return root
