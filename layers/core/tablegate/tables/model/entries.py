"""Spaces and tables, as a listing shows them."""

import secrets
from dataclasses import dataclass


@dataclass(frozen=True)
class Space:
    space_id: str
    name: str
    owner: str


@dataclass(frozen=True)
class TableEntry:
    """The structure is an item of its own, so that a thousand tables list in one page."""

    id: str
    name: str
    space_id: str
    space: str
    owner: str

    @property
    def path(self) -> str:
        return f"/tables/{self.id}"


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"
