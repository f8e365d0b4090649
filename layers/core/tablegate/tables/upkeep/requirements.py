"""What a ClickHouse server must be, for a write to land once and be seen by the next read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tablegate.errors import Refusal
from tablegate.stores.engine_errors import EngineError

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

# Until then the engine read some numbers, such as 1.7091, as their neighbours. And 26.1 ignored deduplication tokens.
LEAST_VERSION = 26, 7
ONE_NODE = "Use a server that stands alone, or ClickHouse Cloud."
_PEERS = """SELECT DISTINCT host_name FROM system.clusters
            WHERE NOT is_local AND cluster IN (SELECT cluster FROM system.clusters WHERE is_local) ORDER BY 1 LIMIT 3"""


def unmet_requirements(engine: "Engine") -> Iterator[Refusal]:
    # The operator's client sets none of the settings that an old server lacks.
    with engine.operator() as client:
        version = str(client.command("SELECT version()"))
        if tuple(map(int, version.split(".")[:2])) < LEAST_VERSION:
            message = f"This is ClickHouse {version}, which reads some numbers inexactly."
            yield Refusal("unavailable", message, "Upgrade it to {}.{} or later.".format(*LEAST_VERSION))
            return
    if peers := _self_managed_peers(engine):
        message = (
            f"This ClickHouse is one node of a cluster, with {', '.join(peers)}. "
            "A function that reached another node would miss rows, or write apart from the others."
        )
        yield Refusal("unavailable", message, ONE_NODE)


def _self_managed_peers(engine: "Engine") -> list[str]:
    if engine.read("SELECT getSetting('cloud_mode')").rows[0][0]:
        return []
    try:
        return [host for (host,) in engine.read(_PEERS).rows]
    except EngineError as error:
        # A function's own user may not list clusters. `setup` has asked as an administrator.
        if error.is_denied:
            return []
        raise
