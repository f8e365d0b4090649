"""A container as its database's page shows it: what is declared, beside what DynamoDB says."""

from typing import NamedTuple

from tablegate.config import Container
from tablegate.containers.drift import compare
from tablegate.containers.reasons import REASONS
from tablegate.stores.control_plane import Fault, TableFacts
from tablegate_functions.web.display import duration

_WHY_UNKNOWN = {
    "NOT_LISTED": "DynamoDB has no such table.",
    "ACCESS_DENIED": "Tablegate isn't allowed to look at this table.",
    "THROTTLED": "DynamoDB is busy.",
    "UNREACHABLE": "DynamoDB didn't answer.",
    "NOT_CONFIGURED": "Tablegate isn't set up to ask DynamoDB.",
}


class Setting(NamedTuple):
    label: str
    declared: str
    actual: str | None
    # What the difference means, if there is one.
    drift: str


class Report(NamedTuple):
    name: str
    table_name: str
    settings: list[Setting]
    facts: TableFacts | None
    why_unknown: str = ""
    remedy: str = ""


def report(name: str, container: Container, outcome: TableFacts | Fault) -> Report:
    if isinstance(outcome, TableFacts):
        return Report(name, container.table_name, _settings(container, outcome), outcome)
    reason, remedy = REASONS[outcome]
    return Report(name, container.table_name, _settings(container, None), None, _WHY_UNKNOWN[reason], remedy)


def _settings(container: Container, facts: TableFacts | None) -> list[Setting]:
    path, kind, expiry = compare(container, facts)
    if container.ttl_seconds is None:
        lifetime, expiry_drift = "Never", "Records are declared to stay, but DynamoDB deletes them when they expire."
    else:
        lasts = duration(container.ttl_seconds)
        lifetime = f"After {lasts}"
        expiry_drift = f"Records are declared to expire after {lasts}, but expiry is off, so DynamoDB keeps them."
    expires = None
    if facts and facts.expires is not None:
        expires = f"At the time in {facts.expiry_attribute or 'each record'}" if facts.expires else "Never"
    path_drift = f"The partition key is declared as {path.declared}, but the table's is {path.actual}."
    kind_drift = f"The key is declared as {kind.declared}, but the table stores it as {kind.actual}."
    return [
        Setting("Partition key", path.declared, path.actual, path_drift * path.differs),
        Setting("Key type", kind.declared, kind.actual, kind_drift * kind.differs),
        Setting("Records expire", lifetime, expires, expiry_drift * expiry.differs),
    ]
