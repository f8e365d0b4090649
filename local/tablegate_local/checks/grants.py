"""What each of a stack's ClickHouse users can do. Each is asked as itself, so roles count too."""

from collections.abc import Iterable, Iterator, Mapping

from tablegate.config import Config, Dataset
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.upkeep.installing import ROWS
from tablegate_local.checks.fault import Fault, Skipped
from tablegate_local.clickhouse_users import User, column_list, source_of

REGRANT = "Run `tablegate setup --stack NAME --create-users`."
_CHANGES = ("INSERT", "ALTER DELETE", "ALTER UPDATE", "TRUNCATE", "DROP TABLE")
_SYNTAX_ERROR = 62


def reader(engine: Engine, user: User, config: Config, readable: Mapping[str, Dataset]) -> Iterator[Fault]:
    """Of the datasets, it may read the declared columns of those in `readable`, and no more."""
    sources = dict.fromkeys(map(source_of, config.datasets.values()))
    excess = [f"{change} ON {on}" for on in (ROWS, *sources) for change in _CHANGES]
    excess += [] if f"SELECT ON {ROWS}" in user.grants else [f"SELECT(texts) ON {ROWS}"]
    closed = sources.keys() - map(source_of, readable.values())
    excess += [
        f"SELECT({column_list(each)}) ON {source_of(each)}"
        for each in config.datasets.values()
        if source_of(each) in closed
    ]
    # A grant on a whole table covers the columns that it has hidden, and any that it gets later.
    faults = list(_compare(engine, user, excess + [f"SELECT ON {source}" for source in sources]))
    yield from faults
    for view, dataset in () if faults else readable.items():
        try:
            engine.read(f"SELECT {column_list(dataset)} FROM {source_of(dataset)} LIMIT 0")
        except EngineError as error:
            if error.is_denied:
                problem = f"{user.name} is granted the ClickHouse view behind {view}, but not what that reads."
                yield Fault(problem, "Give that ClickHouse view SQL SECURITY DEFINER.")
            elif not (error.source_is_missing or error.column_is_missing):
                raise


def table_user(engine: Engine, user: User) -> Iterator[Fault]:
    changes = (f"{change} ON {ROWS}" for change in _CHANGES)
    return _compare(engine, user, [change for change in changes if change not in user.grants])


def _compare(engine: Engine, user: User, excess: Iterable[str]) -> Iterator[Fault]:
    # Tablegate sets its limits on each query, which a profile with readonly = 1 or with constraints forbids.
    try:
        engine.read("SELECT 1")
    except EngineError as error:
        if "readonly" not in error.text and "shouldn't be" not in error.text:
            raise
        remedy = "Take readonly = 1 and the constraints out of its settings profile. Its grants are what limit it."
        yield Fault(f"{user.name} may not set its queries' limits.", remedy)
        return
    try:
        with engine.operator() as client:
            held = {each for each in (*user.grants, *excess) if str(client.command(f"CHECK GRANT {each}")) == "1"}
    except EngineError as error:
        if error.code == _SYNTAX_ERROR:
            raise Skipped("This ClickHouse is too old for CHECK GRANT.") from None
        raise
    if lacking := [each for each in user.grants if each not in held]:
        yield Fault(f"{user.name} lacks {'; '.join(lacking)}.", REGRANT)
    if beyond := sorted(held.difference(user.grants)):
        yield Fault(f"{user.name} has more than it needs: {'; '.join(beyond)}.", f"{REGRANT} Revoke any role it has.")
