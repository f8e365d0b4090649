"""Who is calling, once their credential has been checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tablegate.access.members import Role
from tablegate.errors import Refusal, did_you_mean, invalid, shown

# "destructive" is left out on purpose: no credential can hold it.
SCOPES = ("read", "write", "create")
Tier = Literal["read", "write", "full"]


@dataclass(frozen=True)
class Caller:
    """Plain JSON values only, because the router sends this to the tool functions."""

    email: str
    role: Role
    scopes: Sequence[str]
    token_id: str
    client: str
    limits: dict[str, int] = field(default_factory=dict)
    # An assistant or a script, a person on the pages, or the operator at the command line.
    via: Literal["tool", "page", "command"] = "tool"

    def is_among(self, readers: Sequence[str] | None) -> bool:
        return readers is None or self.role == "admin" or self.email in readers

    def tier(self, owner: str) -> Tier:
        if self.email == owner or self.via == "command":
            return "full"
        return "write" if self.role == "admin" else "read"

    def require_scope(self, scope: str, needing: str = "This") -> None:
        if scope not in self.scopes:
            message = f"{needing} needs the '{scope}' scope, which the token lacks."
            raise Refusal("scope_required", message, f"Ask the user for a token that has '{scope}'.", scope=scope)


OPERATOR = Caller("operator", "admin", SCOPES, "", "the command line", via="command")
# For the log line of a fault that comes before anyone is known.
NOBODY = Caller("", "member", (), "", "")


def checked_scopes(words: Iterable[str]) -> list[str]:
    wanted = {word.strip().lower() for word in words}
    remedy = f"Choose from {', '.join(SCOPES)}."
    for word in wanted.difference(SCOPES):
        raise invalid(
            "scopes", f"{shown(word)} is not a scope that a token can hold.{did_you_mean(word, SCOPES)}", remedy
        )
    if not wanted:
        raise invalid("scopes", "A token needs at least one scope.", remedy)
    return [scope for scope in SCOPES if scope in wanted]
