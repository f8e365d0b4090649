"""State in one DynamoDB table, with the string keys `pk` and `sk` and the expiry attribute `expires_at`."""

import random
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from pydantic_core import from_json

from tablegate.stores.state import (
    ABSENT,
    ANY,
    FORMAT,
    Added,
    Change,
    Conflict,
    Delete,
    Item,
    Key,
    Put,
    State,
    StateUnavailable,
    T,
    name_range,
    require_known_format,
)

_ATTEMPTS = 5
_KEYS_PER_BATCH = 100
# Within the ten connections that a client keeps.
_MOST_THREADS = 6
# DynamoDB turned these requests away before acting on them, so any request may be sent again.
_NOT_APPLIED = {
    "ProvisionedThroughputExceededException",
    "ProvisionedThroughputExceeded",
    "RequestLimitExceeded",
    "ThrottlingException",
    "ThrottlingError",
    "TransactionConflictException",
    "TransactionConflict",
    "TransactionInProgressException",
}

Attributes = dict[str, Any]


class _ConditionFailed(Conflict):
    def __init__(self, item: Attributes) -> None:
        self.item = item


class DynamoState(State):
    def __init__(self, client: Any, table: str) -> None:
        self._client = client
        self._table = table

    def query(
        self,
        partition: str,
        prefix: str = "",
        *,
        after: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        lowest, highest = name_range(prefix, after, descending)
        if lowest > highest or not highest:
            return []
        request: Attributes = {
            "TableName": self._table,
            "ConsistentRead": True,
            "ScanIndexForward": not descending,
            "KeyConditionExpression": "pk = :pk AND sk BETWEEN :lowest AND :highest",
            # A key value can't be empty, and no name sorts before NUL.
            "ExpressionAttributeValues": {
                ":pk": {"S": partition},
                ":lowest": {"S": lowest or "\0"},
                ":highest": {"S": highest},
            },
        }
        if limit is not None:
            request["Limit"] = limit + 1
        items: list[Item] = []
        while True:
            page = self._send(self._client.query, request)
            items += (item for item in _live_items(page["Items"]) if item.key.name != after)
            if "LastEvaluatedKey" not in page or (limit is not None and len(items) >= limit):
                return items[:limit]
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def add(self, key: Key, amount: int, cap: int, expires_at: float) -> Added:
        if amount > cap:
            counter = self.get(key)
            return Added(False, counter.data["count"] if counter else 0)
        request = self._address(key) | {
            "UpdateExpression": "ADD tally :amount SET expires_at = :expires_at, #format = :format",
            "ConditionExpression": "attribute_not_exists(tally) OR tally <= :room",
            "ExpressionAttributeNames": {"#format": "format"},
            "ExpressionAttributeValues": {
                ":amount": _number(amount),
                ":room": _number(cap - amount),
                ":expires_at": _number(expires_at),
                ":format": _number(FORMAT),
            },
            "ReturnValues": "ALL_NEW",
            "ReturnValuesOnConditionCheckFailure": "ALL_OLD",
        }
        try:
            answer = self._send(self._client.update_item, request, repeatable=False)
        except _ConditionFailed as failure:
            return Added(False, int(failure.item["tally"]["N"]))
        return Added(True, int(answer["Attributes"]["tally"]["N"]))

    def together(self, *reads: Callable[[], T]) -> list[T]:
        if len(reads) < 2:
            return [read() for read in reads]
        with ThreadPoolExecutor(min(len(reads) - 1, _MOST_THREADS)) as threads:
            others = [threads.submit(copy_context().run, read) for read in reads[1:]]
            return [reads[0](), *(each.result() for each in others)]

    def _fetch(self, keys: Sequence[Key]) -> list[Item]:
        batches = (keys[start : start + _KEYS_PER_BATCH] for start in range(0, len(keys), _KEYS_PER_BATCH))
        return [item for items in self.together(*(partial(self._batch, each) for each in batches)) for item in items]

    def _batch(self, keys: Sequence[Key]) -> list[Item]:
        waiting = [self._address(key)["Key"] for key in keys]
        items: list[Item] = []
        fruitless = 0
        while waiting:
            batch, waiting = waiting, []
            request = {"RequestItems": {self._table: {"Keys": batch, "ConsistentRead": True}}}
            answer = self._send(self._client.batch_get_item, request)
            items += _live_items(answer["Responses"].get(self._table, []))
            if unread := answer.get("UnprocessedKeys", {}).get(self._table, {}).get("Keys"):
                fruitless += len(unread) == len(batch)
                if fruitless == _ATTEMPTS:
                    raise StateUnavailable
                _back_off(fruitless)
                waiting += unread
        return items

    def _apply(self, changes: Sequence[Change]) -> None:
        if len(changes) == 1 and isinstance(changes[0], Put):
            self._send(self._client.put_item, self._action(changes[0])["Put"])
        else:
            # The token makes a repeat of a transaction that did land a success that changes nothing.
            request = {"TransactItems": list(map(self._action, changes)), "ClientRequestToken": secrets.token_hex(16)}
            self._send(self._client.transact_write_items, request)

    def _action(self, change: Change) -> Attributes:
        address = self._address(change.key)
        if not isinstance(change, Put):
            return {"Delete" if isinstance(change, Delete) else "ConditionCheck": address | _condition(change)}
        item = address["Key"] | {
            "format": _number(FORMAT),
            "stamp": {"S": change.stamp},
            "data": {"S": change.encoded.decode()},
        }
        if change.expires_at is not None:
            item["expires_at"] = _number(change.expires_at)
        return {"Put": {"TableName": self._table, "Item": item} | _condition(change)}

    def _address(self, key: Key) -> Attributes:
        return {"TableName": self._table, "Key": {"pk": {"S": key.partition}, "sk": {"S": key.name}}}

    @staticmethod
    def _send(operation: Callable[..., Attributes], request: Attributes, *, repeatable: bool = True) -> Attributes:
        in_doubt = 0
        for attempt in range(_ATTEMPTS):
            try:
                return operation(**request)
            except ClientError as error:
                response: Any = error.response
                codes = {response["Error"].get("Code")}
                codes.update(reason.get("Code") for reason in response.get("CancellationReasons", []))
                if codes & {"ConditionalCheckFailedException", "ConditionalCheckFailed"}:
                    # After an unanswered attempt, what failed the condition may have been built on that attempt.
                    if in_doubt:
                        raise StateUnavailable from error
                    raise _ConditionFailed(response.get("Item", {})) from None
                if not codes & _NOT_APPLIED:
                    in_doubt += 1
                    if not repeatable or in_doubt > 1 or response["ResponseMetadata"]["HTTPStatusCode"] < 500:
                        raise StateUnavailable from error
            except BotoCoreError as error:
                in_doubt += 1
                if not repeatable or in_doubt > 1:
                    raise StateUnavailable from error
            _back_off(attempt)
        raise StateUnavailable


def _condition(change: Change) -> Attributes:
    if change.expect == ANY:
        return {}
    values: Attributes = {":now": _number(time.time())}
    if change.expect == ABSENT:
        expression = "attribute_not_exists(pk) OR expires_at <= :now"
    else:
        expression = "stamp = :expected AND (attribute_not_exists(expires_at) OR expires_at > :now)"
        values[":expected"] = {"S": change.expect}
    if isinstance(change, Put):
        # A put that is sent again after a lost answer finds its own stamp.
        expression += " OR stamp = :own"
        values[":own"] = {"S": change.stamp}
    return {"ConditionExpression": expression, "ExpressionAttributeValues": values}


def _live_items(stored: list[Attributes]) -> Iterator[Item]:
    now = time.time()
    for attributes in stored:
        # DynamoDB keeps serving an expired item until it gets round to removing it, which can take days.
        if "expires_at" in attributes and int(attributes["expires_at"]["N"]) <= now:
            continue
        require_known_format(int(attributes["format"]["N"]))
        key = Key(attributes["pk"]["S"], attributes["sk"]["S"])
        if "tally" in attributes:
            yield Item(key, {"count": int(attributes["tally"]["N"])}, "")
        else:
            yield Item(key, from_json(attributes["data"]["S"]), attributes["stamp"]["S"])


def _number(value: float) -> Attributes:
    return {"N": str(int(value))}


def _back_off(attempt: int) -> None:
    time.sleep(random.uniform(0, 0.025 * 2**attempt))
