"""The one rule for which databases and containers a caller may see."""

from tablegate.access.caller import Caller
from tablegate.config import Config, Database
from tablegate.errors import Refusal

_FIND_LOOKUPS = 'Call get_workspace with kinds: ["Databases"] to see the lookups that you may use.'


def readable_databases(config: Config, caller: Caller) -> dict[str, Database]:
    """By lookup, each holding only the containers that the caller may read."""
    narrowed = {lookup: _narrowed(lookup, each, caller) for lookup, each in config.databases.items()}
    return {
        lookup: database
        for lookup, database in narrowed.items()
        if caller.is_among(database.readers) and (database.containers or caller.reaches("database", lookup))
    }


def readable_database(config: Config, caller: Caller, lookup: str) -> Database:
    if not lookup:
        raise Refusal("DATABASE_LOOKUP_REQUIRED", "databaseLookup is missing or blank.", _FIND_LOOKUPS, status=400)
    database = readable_databases(config, caller).get(lookup)
    if database is None:
        raise Refusal("DATABASE_NOT_FOUND", "No database that you can read has that lookup.", _FIND_LOOKUPS, status=404)
    return database


def _narrowed(lookup: str, database: Database, caller: Caller) -> Database:
    containers = {
        name: each
        for name, each in database.containers.items()
        if caller.is_among(each.readers)
        and (caller.reaches("database", lookup) or caller.reaches("container", f"{lookup}/{name}"))
    }
    return database.model_copy(update={"containers": containers})
