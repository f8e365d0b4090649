"""What a token or a connected client can be limited to."""

from collections.abc import Iterable
from typing import NamedTuple

from tablegate.containers.visibility import readable_databases
from tablegate.errors import did_you_mean, invalid, shown
from tablegate.tables.model.entries import Space
from tablegate.tables.model.gate import visible_spaces
from tablegate.tools.call import Call

MOST_LIMITS = 200


class Reach(NamedTuple):
    # "space", "dataset", "database" or "container".
    kind: str
    name: str
    title: str

    @property
    def key(self) -> str:
        """As a Caller's `only` has it."""
        return f"{self.kind}:{self.name}"


def reachable(call: Call, spaces: Iterable[Space] | None = None) -> list[Reach]:
    """`spaces` are the visible ones, if those are at hand."""
    config, caller = call.deployment.config, call.caller
    found = [Reach("space", each.space_id, each.name) for each in (visible_spaces(call) if spaces is None else spaces)]
    found += [Reach("dataset", name, name) for name, dataset in config.datasets.items() if caller.reads(name, dataset)]
    for lookup, database in readable_databases(config, caller).items():
        found.append(Reach("database", lookup, title := database.name or lookup))
        found += [Reach("container", f"{lookup}/{name}", f"{title} / {name}") for name in database.containers]
    return found


def checked_limit(call: Call, words: Iterable[str]) -> list[str]:
    """Each word is a key or a name of something that the caller may read. Nothing else may pass for no limit."""
    choices, keys = reachable(call), []
    remedy = "Give spaces by their ids, and datasets, databases and DATABASE/CONTAINER by their names."
    for word in filter(None, map(str.strip, words)):
        meant = [each.key for each in choices if word in (each.key, each.name)]
        meant = meant or [each.key for each in choices if each.kind == "container" and each.name.endswith(f"/{word}")]
        if len(meant) > 1:
            raise invalid("only", f"{shown(word)} could mean several things.", f"Write {' or '.join(meant[:5])}.")
        if not meant:
            ids = [each.name for each in choices if each.kind == "space" and each.title.casefold() == word.casefold()]
            hint = f" It is the name of {ids[0]}." if ids else did_you_mean(word, (each.name for each in choices))
            raise invalid("only", f"{shown(word)} is nothing that {call.caller.email} can read.{hint}", remedy)
        keys += meant
    if not 0 < len(set(keys)) <= MOST_LIMITS:
        raise invalid("only", f"A limit names 1 to {MOST_LIMITS} things.", remedy)
    return list(dict.fromkeys(keys))
