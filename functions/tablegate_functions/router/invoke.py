"""Handing a signed call to its tool's Lambda function, once if it could write."""

import time
from collections.abc import Callable
from typing import Any

from botocore import exceptions as boto
from pydantic_core import from_json, to_json

from tablegate.errors import Refusal
from tablegate.stores.aws import aws_client
from tablegate.tools.aliases import VERBS
from tablegate.tools.contract import Tool
from tablegate_functions.environment import Event, Settings
from tablegate_functions.signing import TURNED_AWAY, Signer

INVOKE_SECONDS = 27
_WAKE_SECONDS = 2
# Lambda drops idle connections, and says so only to the next request.
IDLE_SECONDS = 60
# A dropped connection fails at once. After longer, a second invoke could outlast the router.
_RETRY_WITHIN_SECONDS = 1.5


class LambdaInvoker:
    def __init__(self, settings: Settings, signer: Signer) -> None:
        self._functions, self._alias = settings.functions, settings.alias
        self._endpoint, self._signer = settings.lambda_endpoint, signer
        self._client = aws_client("lambda", timeout=INVOKE_SECONDS, endpoint=settings.lambda_endpoint)
        self._used_at = time.time()

    def waker(self, tool: Tool) -> Callable[[], object]:
        """An invoke that only starts the tool's function. It gives up soon, as the real call waits for it."""
        client = aws_client("lambda", timeout=_WAKE_SECONDS, endpoint=self._endpoint)
        return lambda: client.invoke(FunctionName=self._function(tool), Payload=to_json({"wake": True}))

    def _function(self, tool: Tool) -> str:
        name = self._functions.get(f"{tool.function}:{tool.dataset}") or self._functions[tool.function]
        return f"{name}:{self._alias}" if self._alias else name

    async def __call__(self, tool: Tool, event: Event) -> Event:
        """Blocks the event loop, which is harmless: a Lambda instance serves one request at a time."""
        started = time.time()
        outcome = self._outcome(tool, event)
        if TURNED_AWAY in outcome and self._signer.has_new_key() and time.time() - started <= _RETRY_WITHIN_SECONDS:
            outcome = self._outcome(tool, event)
        if TURNED_AWAY in outcome:
            raise _not_started()
        return outcome

    def _outcome(self, tool: Tool, event: Event) -> Event:
        reads, payload = _only_reads(tool, event), to_json(self._signer.signed(event))
        try:
            response, outcome = self._invoke(self._function(tool), payload, may_repeat=reads)
        except (boto.EndpointConnectionError, boto.ConnectTimeoutError) as error:
            raise _not_started() from error
        except boto.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] < 500:
                raise _not_started() from error
            raise _no_answer(reads, "unavailable", "The tool failed to answer.") from error
        except boto.ReadTimeoutError as error:
            raise _no_answer(reads, "query_timeout", "The tool didn't answer in time.") from error
        except boto.BotoCoreError as error:
            # The connection broke, perhaps after the tool had started.
            raise _no_answer(reads, "unavailable", "The tool failed to answer.") from error
        if "FunctionError" not in response:
            return outcome
        # The payload holds a stack trace, so none of it is passed on.
        kind = outcome.get("errorType")
        if kind == "Function.ResponseSizeTooLarge":
            raise Refusal("result_too_large", "The answer is too large to send.", "Ask for fewer rows or columns.")
        if kind == "Sandbox.Timedout" or (kind is None and "Task timed out" in outcome.get("errorMessage", "")):
            raise _no_answer(reads, "query_timeout", "The tool didn't answer in time.")
        raise _no_answer(reads, "internal_error", "The tool failed unexpectedly.")

    def _invoke(self, function: str, payload: bytes, *, may_repeat: bool) -> tuple[Any, Event]:
        # By the wall clock, which goes on while Lambda has this instance frozen.
        client, started = self._client, time.time()
        if started - self._used_at > IDLE_SECONDS:
            client.close()
        self._used_at = started
        try:
            response = client.invoke(FunctionName=function, Payload=payload)
            return response, from_json(response["Payload"].read())
        except (boto.ConnectionClosedError, boto.SSLError, boto.ResponseStreamingError):
            if not may_repeat or time.time() - started > _RETRY_WITHIN_SECONDS:
                raise
        return self._invoke(function, payload, may_repeat=False)


def _only_reads(tool: Tool, event: Event) -> bool:
    verb = VERBS.get(str(event["arguments"].get("alias")))
    return tool.read_only or (tool.name == "nirvai_execute" and verb is not None and verb.scope == "read")


def _not_started() -> Refusal:
    return Refusal("unavailable", "The tool is busy or out of reach, and nothing was done.", "Try again shortly.")


def _no_answer(reads: bool, code: str, message: str) -> Refusal:
    if reads:
        return Refusal(code, message, "Try again, asking for less.")
    remedy = "A write may have landed. Repeat it with the same idempotency_key, or read the table first."
    return Refusal(code, message, remedy)
