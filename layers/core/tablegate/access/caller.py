"""Who is calling, once their credential has been checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from tablegate.access.members import OPERATOR_NAME, Role, names_of
from tablegate.config import Config, Dataset
from tablegate.errors import Refusal, did_you_mean, invalid, shown

# "destructive" is left out on purpose: no credential can hold it.
SCOPES = ("read", "write", "create")
Tier = Literal["read", "rows", "write", "full"]
TIERS: tuple[Tier, ...] = get_args(Tier)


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
    groups: Sequence[str] = ()
    # What a limited token reaches: "space:ID", "dataset:NAME", "database:LOOKUP" and "container:LOOKUP/NAME".
    only: Sequence[str] | None = None
    # For seeing whether all this still holds: the credential's name in the state store, and the member's stamp.
    credential: str = ""
    stamp: str = ""
    # Some of their quotas' counts as the credential was checked, by the counters' names.
    counts: dict[str, int] = field(default_factory=dict)

    def is_among(self, readers: Sequence[str] | None) -> bool:
        return readers is None or self.role == "admin" or any(name in readers for name in names_of(self))

    def reaches(self, kind: str, name: str) -> bool:
        return self.only is None or f"{kind}:{name}" in self.only

    def reads(self, name: str, dataset: Dataset) -> bool:
        return self.reaches("dataset", name) and self.is_among(dataset.readers)

    def may_query(self, name: str, config: Config) -> bool:
        """Whether they read a dataset, and some tool offers it."""
        return name in config.datasets and self.reads(name, config.datasets[name]) and bool(config.tools_for(name))

    def require_unlimited(self, doing: str) -> None:
        if self.only is not None:
            message = f"This token is limited to some spaces, so it can't {doing}."
            raise Refusal("PERMISSION_DENIED", message, "Create tables in one of its spaces, with db.create_table.")

    def require_scope(self, scope: str, needing: str = "This") -> None:
        if scope not in self.scopes:
            message = f"{needing} needs the '{scope}' scope, which the token lacks."
            raise Refusal("scope_required", message, f"Ask the user for a token that has '{scope}'.", scope=scope)


OPERATOR = Caller(OPERATOR_NAME, "admin", SCOPES, "", "the command line", via="command")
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
