"""Putting a DynamoDB table that AWS restored in the place of a stack's own, which the template names for good."""

from collections.abc import Iterator
from typing import Any

import boto3
import click

from tablegate.access.members import all_members
from tablegate.errors import invalid, shown
from tablegate.stores.aws import aws_client
from tablegate.stores.dynamodb import DynamoState
from tablegate.tables.upkeep.later_texts import take_redactions
from tablegate.tables.upkeep.restoring import is_another_workspace, later_erasures, narrow_access
from tablegate_local.operations.restoring import Withdrawn
from tablegate_local.stack import AWS_SECONDS, stack_outputs
from tablegate_local.target import Target


def restore_state_table(target: Target, name: str, as_it_was: bool, yes: bool) -> None:
    """The restored table is narrowed first, so a run that is cut short has lost nothing that the next one needs."""
    client, own = aws_client("dynamodb", timeout=AWS_SECONDS), stack_outputs(target.require_stack())["StateTable"]
    status = client.describe_table(TableName=name)["Table"]
    restored, live, withdrawn = DynamoState(client, name), target.deployment.state, Withdrawn()
    if status["TableStatus"] != "ACTIVE":
        raise invalid("table", f"{shown(name)} is not ready.", "Let DynamoDB finish restoring it.")
    if status["TableName"] == own or not all_members(restored) or is_another_workspace(restored, live):
        raise invalid("table", f"{shown(name)} is not a restored copy of {own}.", "Nothing was changed.")
    if not yes:
        click.confirm(f"Replace all that {own} holds with {name}? Stop the functions first", abort=True)
    if not as_it_was:
        withdrawn.access += narrow_access(restored, live, target.deployment.config)
        withdrawn.texts += take_redactions(restored, live)
        withdrawn.enter(restored, later_erasures(restored, live))
    _copy(name, own)
    withdrawn.tell(target)
    click.echo(f"Restored {name} into {own}.")
    if withdrawn.records:
        click.echo("Restore ClickHouse too, to before those erasures: the rows tell `reconcile` what else to scrub.")
    click.echo("Run `tablegate reconcile` before starting the functions.")


def _copy(source: str, destination: str) -> None:
    """Item for item, with their stamps and expiry. Every request here may be repeated, so boto3 may retry."""
    tables, wanted = boto3.resource("dynamodb"), set()
    with tables.Table(destination).batch_writer() as batch:
        for item in _items(tables.Table(source)):
            wanted.add((item["pk"], item["sk"]))
            batch.put_item(item)
    with tables.Table(destination).batch_writer() as batch:
        for item in _items(tables.Table(destination), ProjectionExpression="pk, sk"):
            if (item["pk"], item["sk"]) not in wanted:
                batch.delete_item(item)


def _items(table: Any, **more: str) -> Iterator[dict[str, Any]]:
    pages = table.meta.client.get_paginator("scan").paginate(TableName=table.name, ConsistentRead=True, **more)
    return (item for page in pages for item in page["Items"])
