"""A ClickHouse server itself: what it is, and whether it does what every write relies on."""

from collections.abc import Callable, Iterator

from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.tables.upkeep.installing import ROWS
from tablegate.tables.upkeep.probing import deduplicates, delete_probes_rows, has_probes_rows
from tablegate.tables.upkeep.requirements import unmet_requirements
from tablegate_local.checks.fault import Fault, Skipped

OpenEngine = Callable[[], Engine]


class Server:
    """It is waited for once, rather than by each check."""

    def __init__(self, open_engine: OpenEngine) -> None:
        self._open_engine = open_engine
        self._answers = False

    def unless_silent(self, open_engine: OpenEngine) -> Engine:
        if not self._answers:
            raise Skipped("ClickHouse doesn't answer.")
        return open_engine()

    def faults(self) -> Iterator[Fault]:
        """The first check of those that need it."""
        try:
            self._open_engine().wake()
        except EngineError as error:
            # Where one user is refused, another may get in.
            self._answers = error.code is not None
            raise
        self._answers = True
        return (Fault(each.message, each.remedy) for each in unmet_requirements(self._open_engine()))


def deduplication(writer: Engine) -> Iterator[Fault]:
    if not deduplicates(writer):
        remedy = "Mend any fault of the server or of the tables' rows, and take insert_deduplicate, deduplicate_insert "
        remedy += "and deduplicate_insert_select out of the writer's settings profile."
        yield Fault("A write and the marker that gives it up don't shut each other out.", remedy)


def clear_rows(engine: Engine, *, is_administrator: bool) -> list[Fault]:
    """No function's user may delete."""
    try:
        if not has_probes_rows(engine):
            return []
        if is_administrator:
            delete_probes_rows(engine)
            return []
    except EngineError as error:
        if error.source_is_missing:
            return []
        if not error.is_denied:
            raise
    raise Skipped(
        f"A few test rows, which nobody can see, stay in {ROWS}. "
        "Run this with TABLEGATE_CLICKHOUSE_URL naming a user who has ALTER DELETE, and they go."
    )
