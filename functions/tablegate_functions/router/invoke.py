"""Handing a call to its tool's Lambda function, exactly once."""

from collections.abc import Callable

from botocore import exceptions as boto
from pydantic_core import from_json, to_json

from tablegate.deployment import Once
from tablegate.errors import Refusal
from tablegate.stores.aws import aws_client
from tablegate.tools.contract import Tool
from tablegate_functions.environment import Event, Settings

INVOKE_SECONDS = 27
_WAKE_SECONDS = 2


class LambdaInvoker:
    def __init__(self, settings: Settings) -> None:
        self._functions = settings.functions
        self._endpoint = settings.lambda_endpoint
        self._client = Once(lambda: aws_client("lambda", timeout=INVOKE_SECONDS, endpoint=settings.lambda_endpoint))

    def waker(self, tool: Tool) -> Callable[[], object]:
        """An invoke that only starts the tool's function. It gives up soon, as the real call waits for it."""
        client = aws_client("lambda", timeout=_WAKE_SECONDS, endpoint=self._endpoint)
        return lambda: client.invoke(FunctionName=self._function(tool), Payload=to_json({"wake": tool.rights}))

    def _function(self, tool: Tool) -> str:
        return self._functions.get(f"{tool.function}:{tool.dataset}") or self._functions[tool.function]

    async def __call__(self, tool: Tool, event: Event) -> Event:
        """Blocks the event loop, which is harmless: a Lambda instance serves one request at a time."""
        function = self._function(tool)
        try:
            response = self._client().invoke(FunctionName=function, Payload=to_json(event))
            outcome: Event = from_json(response["Payload"].read())
        except (boto.EndpointConnectionError, boto.ConnectTimeoutError) as error:
            raise _not_started() from error
        except boto.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] < 500:
                raise _not_started() from error
            raise _no_answer(tool, "unavailable", "The tool failed to answer.") from error
        except boto.ReadTimeoutError as error:
            raise _no_answer(tool, "query_timeout", "The tool didn't answer in time.") from error
        except boto.BotoCoreError as error:
            # The connection broke, perhaps after the tool had started.
            raise _no_answer(tool, "unavailable", "The tool failed to answer.") from error
        if "FunctionError" not in response:
            return outcome
        # The payload holds a stack trace, so none of it is passed on.
        kind = outcome.get("errorType")
        if kind == "Function.ResponseSizeTooLarge":
            raise Refusal("result_too_large", "The answer is too large to send.", "Ask for fewer rows or columns.")
        if kind == "Sandbox.Timedout" or (kind is None and "Task timed out" in outcome.get("errorMessage", "")):
            raise _no_answer(tool, "query_timeout", "The tool didn't answer in time.")
        raise _no_answer(tool, "internal_error", "The tool failed unexpectedly.")


def _not_started() -> Refusal:
    return Refusal("unavailable", "The tool is busy or out of reach, and nothing was done.", "Try again shortly.")


def _no_answer(tool: Tool, code: str, message: str) -> Refusal:
    if tool.read_only:
        return Refusal(code, message, "Try again, asking for less.")
    remedy = "A write may have landed. Repeat it with the same idempotency_key, or read the table first."
    return Refusal(code, message, remedy)
