"""boto3 clients that send each request once: a repeated invoke or counter update would act twice."""

import threading
from typing import Any

# Threads can share a client, but not the session that makes it.
_making = threading.Lock()


def aws_client(service: str, *, timeout: float, endpoint: str | None = None, **options: Any) -> Any:
    # Imported here, so that `serve` and the commands start without it.
    import boto3
    from botocore.config import Config

    config = Config(
        retries={"total_max_attempts": 1},
        connect_timeout=min(timeout, 2),
        read_timeout=timeout,
        tcp_keepalive=True,
        **options,
    )
    with _making:
        return boto3.client(service, endpoint_url=endpoint or None, config=config)  # type: ignore[call-overload]
