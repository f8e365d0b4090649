"""The `tablegate` command, with stores that fail at random before or after doing what they were asked."""

import random
from collections.abc import Callable
from typing import Any

from tablegate.deployment import Deployment
from tablegate.stores.clickhouse import Engine
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import StateUnavailable
from tablegate_local import server
from tablegate_local.cli import main
from tablegate_local.sqlite_state import SqliteState

FAILURES_A_REQUEST = 0.01


def unreliable(method: Callable[..., Any], failure: Callable[[], Exception]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        luck = random.random()
        if luck < FAILURES_A_REQUEST / 2:
            raise failure()
        answer = method(*arguments, **options)
        if luck < FAILURES_A_REQUEST:
            raise failure()
        return answer

    return call


def faulty_server(deployment: Deployment, make: Callable[[Deployment], Any] = server.local_server) -> Any:
    for name in ("get_many", "query", "commit", "add"):
        setattr(SqliteState, name, unreliable(getattr(SqliteState, name), StateUnavailable))
    for name in ("read", "write"):
        setattr(Engine, name, unreliable(getattr(Engine, name), lambda: EngineError(None, "injected")))
    return make(deployment)


if __name__ == "__main__":
    server.local_server = faulty_server
    main()
