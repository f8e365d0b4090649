"""Fill the stores of compose.yaml with what the events expect: `python events/local/seed.py`."""

import os
from contextlib import closing, suppress
from dataclasses import replace

from tablegate.access.caller import SCOPES
from tablegate.access.credentials import DAY, mint
from tablegate.access.digests import digest
from tablegate.access.members import add_member, find_member, member_id
from tablegate.deployment import Deployment
from tablegate.stores.aws import aws_client
from tablegate.stores.state import State
from tablegate.tables.upkeep.installing import create_layout
from tablegate_functions.environment import Settings, deployment_from
from tablegate_local.demo.datasets import add_datasets

EMAIL = "sample@example.com"
# Anyone can read this token, which is why the addresses below are fixed: it must never reach a real table.
TOKEN = f"tg_{member_id(EMAIL)}_{'sample'.ljust(43, '0')}"
COMPOSE = Settings(
    public_url="http://127.0.0.1:3000",
    state_table="tablegate",
    dynamodb_endpoint="http://127.0.0.1:8000",
    clickhouse_url="http://tablegate:local@127.0.0.1:8123",
)


def add_sample_token(state: State) -> None:
    _, credential = mint(find_member(state, EMAIL) or add_member(state, EMAIL), "token", SCOPES, 30 * DAY)
    state.commit(replace(credential, digest=digest(TOKEN)).put())


def seed(settings: Settings) -> Deployment:
    client = aws_client("dynamodb", timeout=10, endpoint=settings.dynamodb_endpoint)
    with suppress(client.exceptions.ResourceInUseException):
        client.create_table(
            TableName=settings.state_table,
            BillingMode="PAY_PER_REQUEST",
            KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
            AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
        )
    deployment = deployment_from(settings)
    add_sample_token(deployment.state)
    with closing(deployment.engine) as engine:
        create_layout(engine)
        add_datasets(deployment)
    return deployment


if __name__ == "__main__":
    os.environ.update(AWS_ACCESS_KEY_ID="local", AWS_SECRET_ACCESS_KEY="local", AWS_DEFAULT_REGION="us-east-1")
    seed(COMPOSE)
    print(f"Added {EMAIL}, the events' token and the demo's datasets.")
