"""How the parts of an .xlsx or .xlsb file point to each other."""

from posixpath import join, normpath, split
from typing import NamedTuple

from tablegate.reading.workbooks.archives import Archive


class Link(NamedTuple):
    kind: str
    part: str


def links_of(archive: Archive, part: str) -> dict[str, Link]:
    """By their ids. The part "" is the package itself."""
    folder, name = split(part)
    return {
        each.attrib["Id"]: Link(
            each.attrib["Type"].rpartition("/")[2], normpath(join("/", folder, each.attrib["Target"])).lstrip("/")
        )
        for each in archive.tree(join(folder, "_rels", f"{name}.rels"))
    }


def linked(archive: Archive, links: dict[str, Link], kind: str) -> str | None:
    return next((each.part for each in links.values() if each.kind == kind and each.part in archive), None)
