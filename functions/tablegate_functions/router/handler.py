"""The router as a Lambda function."""

import base64
import os
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.tools.catalogue import Catalogue
from tablegate.tools.contract import Tool
from tablegate_functions.environment import Event, Handler, Settings, as_handler
from tablegate_functions.http import bearer_caller, behind_api_gateway
from tablegate_functions.router.invoke import LambdaInvoker
from tablegate_functions.signing import ASK_FOR_CONFIG, if_signed, own_signer
from tablegate_functions.starting import deferring_models, is_ahead, loading_for_good, meanwhile, reading_secrets


def build(deployment: Deployment) -> Handler:
    signer = own_signer()
    invoker = LambdaInvoker(Settings.read(os.environ), signer)

    def start() -> Handler:
        with reading_secrets(signer.load), deferring_models():
            from tablegate_functions.router.server import Router

        return behind_api_gateway(Router(deployment, invoker).app)

    started = Once(start)
    if is_ahead():
        started()

    def handle(event: Event, context: Any) -> Event:
        # No request can pass for it: API Gateway makes an event's top level.
        if ASK_FOR_CONFIG.items() <= event.items():
            return if_signed(deployment, signer, event, lambda _: deployment.config.model_dump(mode="json"))
        # A cold router's tool is likely cold too, and it can start while the MCP SDK loads here.
        if not started.made:
            with loading_for_good():
                tool = _tool_called(deployment, event)
                with meanwhile(*([invoker.waker(tool)] if tool else [])):
                    started()
        return started()(event, context)

    return handle


def _tool_called(deployment: Deployment, event: Event) -> Tool | None:
    """Only a guess at what to wake. The request itself is checked in full afterwards."""
    with suppress(Refusal, ValueError, LookupError, TypeError):
        message = from_json(base64.b64decode(event["body"]) if event.get("isBase64Encoded") else event["body"])
        return Catalogue(deployment.config).find(message["params"]["name"], bearer_caller(deployment, event["headers"]))
    return None


__getattr__ = as_handler(build)
