"""One call from its arrival to its line in the call log, whether it came over MCP, plain HTTP or a page."""

import secrets
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from tablegate.access.caller import Caller
from tablegate.access.members import member_id
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, disk_full, is_out_of_room
from tablegate.stores.engine_errors import EngineError
from tablegate.stores.shares import Share, current_share
from tablegate.stores.state import State
from tablegate.tools.contract import Tool

MOST_ANSWER_BYTES = 2**20
TIME_LIMIT_SECONDS = 25
_SECONDS_FOR_A_STATEMENT = 5
# The rest of the response needs a little room too.
_MOST_PAYLOAD_BYTES = 6 * 2**20 - 16_384


def new_request_id() -> str:
    return secrets.token_hex(8)


@dataclass
class Call:
    deployment: Deployment
    caller: Caller
    # For the log: a tool's name, or what a page or command does, such as "page.export".
    action: str
    request_id: str = field(default_factory=new_request_id)
    started: float = field(default_factory=time.monotonic)
    time_limit: float = TIME_LIMIT_SECONDS
    tool: Tool | None = None
    over_mcp: bool = False
    # Whether a write's answer has come to depend on what cells hold.
    has_read: bool = False
    _noted: dict[str, Any] = field(default_factory=dict)

    @property
    def state(self) -> State:
        return self.deployment.state

    def read(self, sql: str) -> list[list[Any]]:
        return self.deployment.engine.read(sql).rows

    def require_read(self, needing: str) -> None:
        self.caller.require_scope("read", needing)
        self.has_read = True

    def tells_of_cells(self) -> bool:
        """For a part of an answer that is left out without the scope read."""
        return "read" in self.caller.scopes

    @property
    def seconds_left(self) -> float:
        return self.started + self.time_limit - time.monotonic()

    def work_in_bulk(self) -> None:
        """Before holding a file's worth of rows in memory. A member's calls do that one at a time."""
        if share := current_share.get():
            share.keep_bulk_place()

    def see_through(self) -> None:
        """After a change that reached only the state store, where more is to follow: the rest isn't rate limited."""
        if share := current_share.get():
            share.must_finish = True

    def note(
        self,
        *,
        verb: str | None = None,
        dataset: str | None = None,
        table: str | None = None,
        columns: list[str] | None = None,
        rows: int | None = None,
        wrote: bool | None = None,
        rows_read: int | None = None,
        saved_query: str | None = None,
    ) -> None:
        """What the log line says was touched. Declared names and counts only: never SQL, values or free text."""
        given = {"verb": verb, "dataset": dataset, "table": table, "columns": columns, "rows": rows, "wrote": wrote}
        given |= {"rows_read": rows_read, "saved_query": saved_query}
        self._noted.update((name, value) for name, value in given.items() if value is not None)

    def note_source(self, kind: str, name: str, columns: Sequence[str]) -> None:
        """One of the datasets and tables that a query reads."""
        read = self._noted.setdefault("sources", {}).setdefault(kind, {})
        read[name] = list(dict.fromkeys([*read.get(name, ()), *columns]))

    def note_access(self, change: str, whom: str, to: str, covers: Sequence[str] | None = None, **where: str) -> None:
        """A change of access, for the audit.

        `where` holds the ids of the `space` and `table`, or the `dataset`. One that `covers` several lists them as a
        limited token does.
        """
        several = {"covers": list(covers)} if covers else {}
        self._noted.setdefault("access", []).append({"change": change, "whom": whom, "to": to, **where, **several})

    @contextmanager
    def logged(self) -> Iterator[None]:
        """Run within the member's share, write the call's one log line, and let every failure out as a Refusal."""
        last_start = self.started + self.time_limit - _SECONDS_FOR_A_STATEMENT
        share = Share(self.deployment.shares, member_id(self.caller.email), last_start)
        try:
            with nullcontext() if self.caller.via == "command" else share.in_force():
                yield
        except Exception as error:
            raise self.failed(error) from None
        self._log({})

    def failed(self, error: Exception) -> Refusal:
        refusal = refusal_for(error)
        refusal.logged_as = self.request_id
        # Rows that were noted before the failure never reached the caller.
        self._log({"error": refusal.code, "rows": 0} | _cause(error))
        return refusal

    def _log(self, outcome: dict[str, Any]) -> None:
        caller = self.caller
        line = {
            "request_id": self.request_id,
            "member": caller.email,
            "token_id": caller.token_id,
            "client": caller.client,
            "tool": self.action,
            "ms": round((time.monotonic() - self.started) * 1000, 1),
        }
        self.deployment.log(line | self._noted | outcome)


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, EngineError):
        return error.refusal()
    if is_out_of_room(error):
        return disk_full()
    return Refusal("internal_error", "Tablegate failed unexpectedly.", "Try again, or give an admin the request_id.")


def require_answer_fits(answer: Any, remedy: str = "Ask for fewer rows or columns.") -> None:
    encoded = to_json(answer)
    if len(encoded) > MOST_ANSWER_BYTES:
        raise Refusal("result_too_large", "The answer would be over 1 MiB.", remedy)
    # MCP sends it twice, once as text, and Lambda's response escapes both again.
    if 2 * len(encoded) + 4 * (encoded.count(b'"') + encoded.count(b"\\")) > _MOST_PAYLOAD_BYTES:
        raise Refusal("result_too_large", "Once escaped, the answer would be over Lambda's 6 MiB.", remedy)


def _cause(error: BaseException) -> dict[str, Any]:
    """Enough to find a fault. An exception's own text is left out, since it may quote SQL or a cell."""
    error = error.__cause__ or error if isinstance(error, Refusal) else error
    if isinstance(error, Refusal):
        return {}
    if isinstance(error, EngineError):
        return {"engine_code": error.code}
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    return {"cause": type(error).__name__, "at": [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]}
