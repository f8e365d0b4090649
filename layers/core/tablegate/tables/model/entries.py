"""Spaces and tables as a listing shows them, and the tier that a person has in a space."""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from tablegate.access.caller import TIERS, Tier
from tablegate.access.members import EVERYONE, Member, Person, names_of

OWNER, ADMIN = "owner", "admin"


class Reason(NamedTuple):
    tier: Tier
    # OWNER, ADMIN, or whom the grant names.
    through: str


@dataclass(frozen=True)
class Space:
    space_id: str
    name: str
    owner: str
    # By an email, group:NAME or EVERYONE.
    grants: Mapping[str, Tier] = field(default_factory=dict)
    # Of a space from format 1, whose entry in the feed knows it by this alone.
    first_name: str | None = None
    archived: bool = False

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        return cls(**data) if "grants" in data else cls(**data, grants={EVERYONE: "read"}, first_name=data["name"])

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def path(self) -> str:
        return f"/spaces/{self.space_id}"

    @property
    def is_private(self) -> bool:
        return EVERYONE not in self.grants

    @property
    def owners_tier(self) -> Tier:
        return max(self.grants.values(), key=TIERS.index, default="read")

    def reasons(self, person: Person) -> list[Reason]:
        """Each thing that gives them a tier on its tables. On a table of their own, any of them gives `full`."""
        reasons = [Reason(self.grants[name], name) for name in names_of(person) if name in self.grants]
        if person.email == self.owner:
            reasons.append(Reason(self.owners_tier, OWNER))
        return [*reasons, Reason("write", ADMIN)] if person.role == "admin" else reasons

    def tier_of(self, person: Person) -> Tier | None:
        return max((tier for tier, _ in self.reasons(person)), key=TIERS.index, default=None)

    def takes_tables_from(self, person: Person) -> bool:
        return not self.archived and (self.owner == person.email or self.tier_of(person) == "write")

    def surely_admits(self, who: str) -> bool:
        """Whatever their role and groups."""
        return not self.is_private or who == self.owner or who in self.grants

    @property
    def readers(self) -> list[str]:
        """Besides the admins."""
        return [self.owner, *self.grants]

    def is_read_only_by(self, readers: Collection[str], members: Callable[[], Iterable[Member]]) -> bool:
        """A group or everyone can gain members, so it must be among the `readers` itself."""
        others = set(self.readers).difference(readers)
        if EVERYONE in readers or not others:
            return True
        return others <= {
            each.email
            for each in members()
            if each.role == "admin" or not each.active or any(name in readers for name in names_of(each))
        }


@dataclass(frozen=True)
class TableEntry:
    """As one caller sees it. The structure is an item of its own, so that a thousand tables list in one page."""

    id: str
    name: str
    home: Space
    # Its space's owner, while its own can't read the space.
    owner: str
    tier: Tier
    description: str | None
    # By itself, or with its space.
    archived: bool

    @property
    def space_id(self) -> str:
        return self.home.space_id

    @property
    def space(self) -> str:
        return self.home.name

    @property
    def path(self) -> str:
        return f"/tables/{self.id}"


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"
