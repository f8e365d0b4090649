"""The `tablegate` command, with stores that are 5 ms away, as they are on AWS."""

import time
from collections.abc import Callable
from typing import Any

from tablegate.stores.clickhouse import Engine
from tablegate.stores.dynamodb import DynamoState
from tablegate_local.cli import main
from tablegate_local.sqlite_state import SqliteState

SECONDS_AWAY = 0.005


def distant(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        time.sleep(SECONDS_AWAY)
        return method(*arguments, **options)

    return call


if __name__ == "__main__":
    for store, names in ((SqliteState, ("_fetch", "query", "_apply", "add")), (Engine, ("read", "write", "stream"))):
        for name in names:
            setattr(store, name, distant(getattr(store, name)))
    SqliteState.together = DynamoState.together
    main()
