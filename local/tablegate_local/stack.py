"""A deployed stack, reached with the operator's own AWS and ClickHouse credentials."""

import logging
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, NoRegionError

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal, invalid, shown
from tablegate.stores.aws import aws_client
from tablegate.stores.control_plane import ControlPlane
from tablegate.stores.dynamodb import DynamoState
from tablegate.stores.state import StateUnavailable
from tablegate_functions.call_log import call_log
from tablegate_functions.environment import bucket_files

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

AWS_SECONDS = 30
_OWN_CONFIG = Path("tablegate.toml")


def stack_outputs(name: str) -> dict[str, str]:
    """The Outputs of template.yaml, by their names."""
    client = aws_client("cloudformation", timeout=AWS_SECONDS)
    try:
        [stack] = client.describe_stacks(StackName=name)["Stacks"]
    except ClientError as error:
        if error.response["Error"]["Code"] != "ValidationError":
            raise
        message = f"There is no stack {shown(name)} in {client.meta.region_name}."
        raise invalid("stack", message, "Check the name, AWS_PROFILE and AWS_DEFAULT_REGION.") from None
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
    if not {"PublicUrl", "StateTable", "FilesBucket", "CallLogGroup"} <= outputs.keys():
        message = f"The stack {name} lacks Tablegate's outputs. Its status is {stack['StackStatus']}."
        raise invalid("stack", message, "Check the name, or let `sam deploy` finish.")
    return outputs


def stack_deployment(name: str, config: Path) -> Deployment:
    outputs = stack_outputs(name)
    open_log = Once(lambda: call_log(f"{name}-operator", _LogStream(outputs["CallLogGroup"])))
    return Deployment(
        config=load_config(config),
        public_url=outputs["PublicUrl"],
        state=DynamoState(aws_client("dynamodb", timeout=AWS_SECONDS), outputs["StateTable"]),
        open_engine=Once(_operators_engine),
        open_files=Once(lambda: bucket_files(outputs["FilesBucket"])),
        log=lambda line: open_log()(line),
        control_plane=ControlPlane(),
    )


@contextmanager
def stack_config(given: Path | None) -> Iterator[Path]:
    """The file that `sam build` packages. For the packaged default it is a copy, which is kept if it gets edited."""
    if given or _OWN_CONFIG.exists():
        yield given or _OWN_CONFIG
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(DEFAULT_CONFIG, Path(folder) / _OWN_CONFIG)
        try:
            yield copy
        finally:
            if copy.read_bytes() != DEFAULT_CONFIG.read_bytes():
                shutil.copyfile(copy, _OWN_CONFIG)
                click.echo(f"The configuration is now in {_OWN_CONFIG.resolve()}. Keep it beside template.yaml.")


@contextmanager
def aws_failures_explained() -> Iterator[None]:
    """Callers never see AWS's own words, but an operator needs them."""
    try:
        yield
    except (NoCredentialsError, NoRegionError) as error:
        lacking = "region" if isinstance(error, NoRegionError) else "credentials"
        remedy = "Set AWS_PROFILE and AWS_DEFAULT_REGION to those that the stack was deployed with."
        raise Refusal("unavailable", f"Found no AWS {lacking}.", remedy) from None
    except (BotoCoreError, ClientError) as error:
        raise click.ClickException(f"AWS: {error}") from None
    except StateUnavailable as error:
        raise click.ClickException(f"DynamoDB: {error.__cause__ or error.message}") from None


def _operators_engine() -> "Engine":
    from tablegate_local.clickhouse_server import awake_engine

    url = os.environ.get("TABLEGATE_CLICKHOUSE_URL")
    if not url:
        remedy = "Set TABLEGATE_CLICKHOUSE_URL to https://USER:PASSWORD@HOST:8443."
        raise Refusal("unavailable", "This needs a ClickHouse administrator's credentials.", remedy)
    return awake_engine(url)


class _LogStream(logging.Handler):
    """What an operator does belongs in the same log as everyone's calls."""

    def __init__(self, group: str) -> None:
        super().__init__()
        self._client = aws_client("logs", timeout=AWS_SECONDS)
        self._stream = {"logGroupName": group, "logStreamName": f"operator/{secrets.token_hex(8)}"}
        self._create = Once(lambda: self._client.create_log_stream(**self._stream))

    def emit(self, record: logging.LogRecord) -> None:
        event = {"timestamp": int(time.time() * 1000), "message": self.format(record)}
        try:
            self._create()
            self._client.put_log_events(**self._stream, logEvents=[event])
        except (BotoCoreError, ClientError) as error:
            # The work is done by now, so its own outcome must still be shown.
            click.echo(f"This could not be added to the call log: {error}", err=True)
