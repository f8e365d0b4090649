"""The call log's lines, and the metrics that a stack derives from them."""

import logging
from collections.abc import Callable
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter
from pydantic_core import to_json

from tablegate.stores.engine_errors import is_unknown

Log = Callable[[dict[str, Any]], None]
_FAULTS = {"internal_error", "unavailable", "query_timeout", "OUTCOME_UNKNOWN", "disk_full"}


def call_log(service: str, handler: logging.Handler | None = None) -> Log:
    """One JSON line a call, with the message "call", to standard output unless a handler is given."""
    formatter = LambdaPowertoolsFormatter(
        json_serializer=lambda line: to_json(line).decode(), utc=True, use_rfc3339=True, location=None
    )
    # The level is fixed here, because the audit must not depend on a logging variable.
    logger = Logger(service=service, level="INFO", logger_handler=handler, logger_formatter=formatter)
    return lambda line: logger.info("call", extra=line)


def with_metrics(log: Log) -> Log:
    from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

    def log_and_measure(line: dict[str, Any]) -> None:
        log(line)
        metrics = EphemeralMetrics(namespace="Tablegate")
        metrics.add_metric("Calls", MetricUnit.Count, 1)
        is_fault = line.get("error") in _FAULTS or is_unknown(line.get("engine_code"))
        metrics.add_metric("Faults", MetricUnit.Count, int(is_fault))
        metrics.add_metric("Latency", MetricUnit.Milliseconds, line["ms"])
        metrics.flush_metrics()

    return log_and_measure
