"""A deployed function's settings, and the Deployment that they describe."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel, Json
from pydantic_core import from_json

from tablegate.access.encryption import LEAST_KEY_LENGTH, Cipher
from tablegate.access.identity import identity_provider
from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import load_config
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.stores.aws import aws_client
from tablegate.stores.control_plane import ControlPlane
from tablegate.stores.dynamodb import DynamoState
from tablegate.stores.files import BucketFiles, Files
from tablegate_functions.call_log import call_log, with_metrics
from tablegate_functions.starting import is_ahead, loading_for_good, renew_after_each_restore

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

Event = dict[str, Any]
Handler = Callable[[Event, Any], Event]


class Settings(BaseModel):
    """Each is the variable TABLEGATE_<NAME>. An empty variable counts as unset."""

    public_url: str
    state_table: str
    config: Path = DEFAULT_CONFIG
    files_bucket: str = ""
    # The router's map from a tool's function, or "dataset_query:<view>", to the Lambda function to invoke.
    functions: Json[dict[str, str]] = {}
    # The alias to invoke them by, since only a published version starts ahead. `sam local` has none.
    alias: str = ""
    clickhouse_url: str = ""
    # Secrets that hold {"username": "...", "password": "..."}. In a local run there are none, and the URL has a user.
    reader_secret: str = ""
    writer_secret: str = ""
    query_secret: str = ""
    dataset_secret: str = ""
    # A secret that holds {"key": "..."}, with which the router signs each call for its tool.
    signing_secret: str = ""
    # Another such, under which the identity provider's refresh tokens are encrypted.
    encryption_secret: str = ""
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    # A secret that holds {"client_secret": "..."}. A public client has none.
    oidc_secret: str = ""
    dynamodb_endpoint: str = ""
    lambda_endpoint: str = ""
    s3_endpoint: str = ""

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Self:
        variables = {name: environment.get(f"TABLEGATE_{name.upper()}") for name in cls.model_fields}
        return cls.model_validate({name: value for name, value in variables.items() if value})


def read_secret(secret: str) -> dict[str, str]:
    stored = aws_client("secretsmanager", timeout=3).get_secret_value(SecretId=secret)
    fields: dict[str, str] = from_json(stored["SecretString"])
    return fields


def read_key(secret: str, name: str) -> str:
    """`name` is the secret's in the template. Members see it, so it can't be the ARN."""
    try:
        key = read_secret(secret)["key"]
    except (BotoCoreError, ClientError) as error:
        remedy = "Try again shortly. If this goes on, an admin should check that it exists, and the function's role."
        raise Refusal("unavailable", f"The stack's {name} can't be read, and nothing was done.", remedy) from error
    except (ValueError, LookupError, TypeError):
        key = ""
    if not isinstance(key, str) or len(key) < LEAST_KEY_LENGTH:
        message = f"The stack's {name} lacks a key of {LEAST_KEY_LENGTH} characters or more, and nothing was done."
        raise Refusal("unavailable", message, 'An admin should store a random one there, as {"key": "..."}.')
    return key


def url_as_user(url: str, user: Mapping[str, str]) -> str:
    return url.replace("://", f"://{quote(user['username'], safe='')}:{quote(user['password'], safe='')}@", 1)


def bucket_files(bucket: str, endpoint: str = "") -> Files:
    # Left to itself, boto3 signs links for S3's global host, which redirects while a bucket is new.
    addressing = {"addressing_style": "path" if endpoint else "virtual"}
    return BucketFiles(aws_client("s3", timeout=10, endpoint=endpoint, signature_version="s3v4", s3=addressing), bucket)


def deployment_from(settings: Settings) -> Deployment:
    @cache
    def clickhouse_url(secret: str) -> str:
        return url_as_user(settings.clickhouse_url, read_secret(secret)) if secret else settings.clickhouse_url

    def oidc_secret() -> str:
        return settings.oidc_secret and read_secret(settings.oidc_secret)["client_secret"]

    def open_engine(reader: str, writer: str = "") -> "Engine":
        from tablegate.stores.clickhouse import Engine

        # A function with no writer must never fall back on ClickHouse's default user.
        return Engine.over_http(lambda: clickhouse_url(reader), lambda: clickhouse_url(writer or reader))

    return Deployment(
        config=load_config(settings.config),
        public_url=settings.public_url.rstrip("/"),
        state=DynamoState(aws_client("dynamodb", timeout=3, endpoint=settings.dynamodb_endpoint), settings.state_table),
        open_engine=Once(lambda: open_engine(settings.reader_secret, settings.writer_secret)),
        open_query_engine=Once(lambda: open_engine(settings.query_secret)) if settings.query_secret else None,
        open_dataset_engine=Once(lambda: open_engine(settings.dataset_secret)) if settings.dataset_secret else None,
        read_password=lambda: clickhouse_url(settings.reader_secret),
        open_files=Once(lambda: bucket_files(settings.files_bucket, settings.s3_endpoint)),
        log=with_metrics(call_log("tablegate")),
        control_plane=ControlPlane(settings.dynamodb_endpoint),
        identity_provider=identity_provider(settings.oidc_issuer, settings.oidc_client_id, oidc_secret),
        cipher=Cipher(Once(lambda: read_key(settings.encryption_secret, "EncryptionSecret"))),
    )


def _load_clients(deployment: Deployment, settings: Settings) -> None:
    """Each of them connects when it is first used."""
    # boto3 keeps what it has read of a service.
    aws_client("secretsmanager", timeout=3)
    if settings.reader_secret:
        deployment.open_engine()
    if settings.files_bucket:
        deployment.open_files()


def lambda_handler(build: Callable[[Deployment], Handler]) -> Handler:
    """The function that Lambda calls, built now. A snapshot must find no connection made and no secret read."""
    with loading_for_good():
        deployment = deployment_from(settings := Settings.read(os.environ))
        if is_ahead():
            _load_clients(deployment, settings)
        handler = build(deployment)
    renew_after_each_restore()
    return handler


def as_handler(build: Callable[[Deployment], Handler]) -> Callable[[str], Handler]:
    """For a module's __getattr__. Lambda asks for `handler` as it starts. `serve`, which has no stack, never does."""

    def attribute(name: str) -> Handler:
        if name != "handler":
            raise AttributeError(name)
        return lambda_handler(build)

    return attribute
