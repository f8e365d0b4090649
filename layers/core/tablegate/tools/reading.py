"""Running guarded SQL for a caller, and keeping a page within what its client will take."""

from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from tablegate.sql.context import Context
from tablegate.sql.explaining import explain
from tablegate.stores.engine_errors import EngineError
from tablegate.tools.call import Call

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Result

# MCP clients drop or cut an answer that is much larger.
MCP_PAGE_BYTES = 60_000


def read_guarded(call: Call, sql: str, context: Context) -> "Result":
    try:
        return call.deployment.engine.read(sql)
    except EngineError as error:
        raise explain(error.refusal(), error.code, error.text, context) from error


def rows_that_fit(call: Call, rows: Sequence[Any]) -> int:
    return rows_within(MCP_PAGE_BYTES, rows) if call.over_mcp else len(rows)


def rows_within(most_bytes: int, rows: Sequence[Any]) -> int:
    """At least one, if there is one."""
    if len(to_json(rows)) <= most_bytes:
        return len(rows)
    sizes = accumulate(len(to_json(row)) + 1 for row in rows)
    return max(sum(1 for _ in takewhile(lambda size: size <= most_bytes, sizes)), 1)
