"""The embedded ClickHouse, on a data folder's disk."""

from pathlib import Path

from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate_local.disk import Disk


def embedded_engine(path: Path, disk: Disk) -> Engine:
    class OnDisk(Engine):
        def write(self, sql: str) -> None:
            try:
                super().write(sql)
            except EngineError as error:
                # For the marker that gives this write up. Without one its outcome stays unknown, and its table held.
                if error.is_out_of_room:
                    disk.make_working_room()
                raise

    disk.require_writable()
    return OnDisk.embedded(path)
