"""What DynamoDB says of tables: their keys, size and expiry setting. It never reads an item or changes anything."""

import random
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar

from botocore import exceptions as boto

T = TypeVar("T")

CACHE_SECONDS = 30.0
# A cloud that has said nothing for this long is out of reach. One that keeps answering is only slow, and is waited for.
SILENCE_SECONDS = 4.0
# DescribeTimeToLive allows only a few calls a second, so throttled calls go on trying while others get through.
_STALL_SECONDS = 1.5
_PARALLEL_CALLS = 64
# DynamoDB refuses to describe the expiry of a table that is being created, deleted or archived.
_SETTLED = {"ACTIVE", "UPDATING"}


class Fault(Enum):
    """Why a table could not be described."""

    MISSING = auto()
    DESCRIPTION_DENIED = auto()
    EXPIRY_DENIED = auto()
    CREDENTIALS_REJECTED = auto()
    THROTTLED = auto()
    UNREACHABLE = auto()
    OUT_OF_TIME = auto()
    NOT_ASKED = auto()
    NO_PROFILE = auto()
    NO_REGION = auto()
    NO_CREDENTIALS = auto()
    BAD_SETTINGS = auto()


_FAULT_BY_CODE = {
    "ResourceNotFoundException": Fault.MISSING,
    "AccessDeniedException": Fault.DESCRIPTION_DENIED,
    "AccessDenied": Fault.CREDENTIALS_REJECTED,
    "ExpiredToken": Fault.CREDENTIALS_REJECTED,
    "ExpiredTokenException": Fault.CREDENTIALS_REJECTED,
    "IncompleteSignatureException": Fault.CREDENTIALS_REJECTED,
    "InvalidClientTokenId": Fault.CREDENTIALS_REJECTED,
    "InvalidSignatureException": Fault.CREDENTIALS_REJECTED,
    "MissingAuthenticationTokenException": Fault.CREDENTIALS_REJECTED,
    "UnrecognizedClientException": Fault.CREDENTIALS_REJECTED,
    "LimitExceededException": Fault.THROTTLED,
    "ProvisionedThroughputExceededException": Fault.THROTTLED,
    "RequestLimitExceeded": Fault.THROTTLED,
    "ThrottlingException": Fault.THROTTLED,
}


@dataclass(frozen=True)
class TableFacts:
    status: str
    item_count: int
    size_bytes: int
    # The attribute's name and its type: S, N or B. A table that is being deleted may no longer have one.
    partition_key: tuple[str, str] | None
    # None while the table's status keeps DynamoDB from saying.
    expires: bool | None = None
    expiry_attribute: str | None = None


class _Failed(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class ControlPlane:
    """Connects on first use. It remembers answers briefly and failures never, so that a mended fault shows at once."""

    def __init__(self, endpoint: str | None = None) -> None:
        self._endpoint = endpoint
        self._connecting = threading.Lock()
        self._client: Any = None
        self._remembered: dict[str, tuple[float, TableFacts]] = {}

    def describe(self, tables: Collection[str], seconds: float) -> dict[str, TableFacts | Fault]:
        """An outcome for every table, within `seconds`."""
        now = time.monotonic()
        outcomes: dict[str, TableFacts | Fault] = {}
        for table in tables:
            if (remembered := self._remembered.get(table)) and now < remembered[0]:
                outcomes[table] = remembered[1]
        if wanted := [table for table in dict.fromkeys(tables) if table not in outcomes]:
            survey = _Survey(self._connect, now + seconds)
            for table, outcome in survey.run(wanted).items():
                outcomes[table] = outcome
                if isinstance(outcome, TableFacts):
                    self._remembered[table] = (time.monotonic() + CACHE_SECONDS, outcome)
        return outcomes

    def _connect(self) -> Any:
        from tablegate.stores.aws import aws_client

        with self._connecting:
            try:
                self._client = self._client or aws_client(
                    "dynamodb", timeout=SILENCE_SECONDS, endpoint=self._endpoint, max_pool_connections=_PARALLEL_CALLS
                )
            except (boto.BotoCoreError, boto.ClientError) as error:
                raise _Failed(_fault_of(error)) from error
            except ValueError as error:
                raise _Failed(Fault.BAD_SETTINGS) from error
        return self._client


class _Survey:
    """One round of questions, asked in parallel and abandoned together."""

    def __init__(self, connect: Callable[[], Any], deadline: float) -> None:
        self._connect = connect
        self._deadline = deadline
        self._last_reply = self._last_success = time.monotonic()
        self._throttled: set[str] = set()
        self._over = threading.Event()
        # Even connecting runs in a thread, since name look-ups and credential helpers obey no timeout of ours.
        self._threads = ThreadPoolExecutor(_PARALLEL_CALLS, "control-plane")

    def run(self, tables: list[str]) -> dict[str, TableFacts | Fault]:
        try:
            client = self._outcome(self._threads.submit(self._connect))
            if isinstance(client, Fault):
                return dict.fromkeys(tables, client)
            futures = {table: self._threads.submit(self._describe, client, table) for table in tables}
            outcomes = {table: self._outcome(future, table) for table, future in futures.items()}
            # A policy that names its tables denies a mistyped name too. Only the listing tells the two apart.
            if denied := [table for table in tables if outcomes[table] is Fault.DESCRIPTION_DENIED]:
                listed = self._outcome(self._threads.submit(self._list, client))
                if not isinstance(listed, Fault):
                    outcomes |= {table: Fault.MISSING for table in denied if table not in listed}
            return outcomes
        finally:
            self._over.set()
            self._threads.shutdown(wait=False, cancel_futures=True)

    def _outcome(self, future: Future[T], table: str = "") -> T | Fault:
        while not future.done():
            now = time.monotonic()
            silent_at = self._last_reply + SILENCE_SECONDS
            if now >= silent_at:
                return Fault.UNREACHABLE
            if now >= self._deadline:
                return Fault.THROTTLED if table in self._throttled else Fault.OUT_OF_TIME
            wait([future], min(silent_at, self._deadline) - now)
        try:
            return future.result()
        except _Failed as failed:
            return failed.fault

    def _describe(self, client: Any, table: str) -> TableFacts:
        facts = _table_facts(self._ask(partial(client.describe_table, TableName=table), "Table", table)["Table"])
        if facts.status not in _SETTLED:
            return facts
        try:
            reply = self._ask(partial(client.describe_time_to_live, TableName=table), "TimeToLiveDescription", table)
        except _Failed as failed:
            raise _Failed(Fault.EXPIRY_DENIED if failed.fault is Fault.DESCRIPTION_DENIED else failed.fault) from failed
        expiry = reply["TimeToLiveDescription"]
        if expiry.get("TimeToLiveStatus") in ("ENABLED", "ENABLING"):
            return replace(facts, expires=True, expiry_attribute=expiry.get("AttributeName"))
        return replace(facts, expires=False)

    def _list(self, client: Any) -> set[str]:
        names: set[str] = set()
        start: dict[str, str] = {}
        while True:
            page = self._ask(partial(client.list_tables, **start), "TableNames")
            names.update(page["TableNames"])
            if "LastEvaluatedTableName" not in page:
                return names
            start = {"ExclusiveStartTableName": page["LastEvaluatedTableName"]}

    def _ask(self, request: Callable[[], dict[str, Any]], expected: str, table: str = "") -> dict[str, Any]:
        first_asked, pause, reconnected = time.monotonic(), 0.1, False
        while not self._over.is_set():
            try:
                reply = request()
            except (boto.BotoCoreError, boto.ClientError) as error:
                fault = _fault_of(error)
            else:
                if expected in reply:
                    self._last_reply = self._last_success = time.monotonic()
                    return reply
                # Something other than DynamoDB is at this address.
                fault = Fault.UNREACHABLE
            if fault is Fault.UNREACHABLE:
                # A kept connection may have been closed at the other end, so it gets a second try.
                if reconnected:
                    raise _Failed(fault)
                reconnected = True
                continue
            self._last_reply = time.monotonic()
            if fault is not Fault.THROTTLED or self._last_reply > max(first_asked, self._last_success) + _STALL_SECONDS:
                raise _Failed(fault)
            self._throttled.add(table)
            self._over.wait(random.uniform(pause / 2, pause))
            pause = min(pause * 2, 1)
        raise _Failed(Fault.OUT_OF_TIME)


def _table_facts(table: dict[str, Any]) -> TableFacts:
    types = {each["AttributeName"]: each["AttributeType"] for each in table.get("AttributeDefinitions", [])}
    name = next((key["AttributeName"] for key in table.get("KeySchema", []) if key["KeyType"] == "HASH"), None)
    key = (name, types[name]) if name else None
    return TableFacts(table["TableStatus"], table.get("ItemCount", 0), table.get("TableSizeBytes", 0), key)


def _fault_of(error: Exception) -> Fault:
    match error:
        case boto.ClientError():
            return _FAULT_BY_CODE.get(error.response.get("Error", {}).get("Code", ""), Fault.UNREACHABLE)
        case boto.ConnectionError() | boto.HTTPClientError() | boto.ChecksumError():
            return Fault.UNREACHABLE
        case boto.ProfileNotFound():
            return Fault.NO_PROFILE
        case boto.NoRegionError() | boto.InvalidRegionError():
            return Fault.NO_REGION
        case (
            boto.NoCredentialsError()
            | boto.PartialCredentialsError()
            | boto.CredentialRetrievalError()
            | boto.TokenRetrievalError()
            | boto.SSOError()
        ):
            return Fault.NO_CREDENTIALS
    return Fault.BAD_SETTINGS
