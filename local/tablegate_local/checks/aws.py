"""A stack's own resources."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import from_json, to_json

from tablegate.access.members import current_members
from tablegate.config import Config
from tablegate.errors import Refusal
from tablegate.stores.aws import aws_client
from tablegate.stores.state import State
from tablegate_functions.environment import read_key
from tablegate_functions.signing import ASK_FOR_CONFIG, TURNED_AWAY, Signer
from tablegate_local.checks.fault import Fault, Skipped
from tablegate_local.stack import AWS_SECONDS
from tablegate_local.user_pool import invited_emails

_MOST_KEYS_NAMED = 10
# Twenty-five calls at once.
_LEAST_CONCURRENCY = 50


def deployed_config(outputs: Mapping[str, str], local: Config) -> Iterator[Fault]:
    if "SigningSecret" not in outputs:
        problem = "The stack is of an earlier Tablegate, whose tools believe any caller that an invoke names."
        yield Fault(problem, "Run `sam build && sam deploy`.")
        return
    ask = to_json(Signer(lambda: _signing_key(outputs["SigningSecret"])).signed(ASK_FOR_CONFIG))
    response = aws_client("lambda", timeout=AWS_SECONDS).invoke(FunctionName=outputs["RouterFunction"], Payload=ask)
    deployed = from_json(response["Payload"].read())
    if "FunctionError" in response:
        problem = f"The router doesn't start: {deployed.get('errorMessage', 'it gave no reason')}"
        yield Fault(problem, "Run `sam build && sam deploy`, with TABLEGATE_PLATFORM unset.")
    elif TURNED_AWAY in deployed:
        remedy = "Check that this machine's clock is right, and that the router's role may read SigningSecret."
        yield Fault(f"The router turned away a signed invoke: {deployed['error']['message']}", remedy)
    elif keys := list(_differences(local.model_dump(mode="json"), deployed)):
        more = f" and {len(keys) - _MOST_KEYS_NAMED} more" if len(keys) > _MOST_KEYS_NAMED else ""
        problem = f"It differs from the local one in {', '.join(keys[:_MOST_KEYS_NAMED])}{more}."
        yield Fault(problem, "Run `sam build && sam deploy`, or name the deployed file with --config.")


def state_table(name: str) -> Iterator[Fault]:
    client = aws_client("dynamodb", timeout=AWS_SECONDS)
    expiry = client.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
    if expiry["TimeToLiveStatus"] not in ("ENABLED", "ENABLING") or expiry.get("AttributeName") != "expires_at":
        setting = "--time-to-live-specification Enabled=true,AttributeName=expires_at"
        remedy = f"Run: aws dynamodb update-time-to-live --table-name {name} {setting}"
        yield Fault("Items don't expire by expires_at, so spent ones pile up.", remedy)
    backups = client.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
    if backups.get("PointInTimeRecoveryDescription", {}).get("PointInTimeRecoveryStatus") != "ENABLED":
        setting = "--point-in-time-recovery-specification PointInTimeRecoveryEnabled=true"
        remedy = f"Run: aws dynamodb update-continuous-backups --table-name {name} {setting}"
        yield Fault("Point-in-time recovery is off.", remedy)


def concurrency() -> Iterator[Fault]:
    limits = aws_client("lambda", timeout=AWS_SECONDS).get_account_settings()["AccountLimit"]
    if (free := limits["UnreservedConcurrentExecutions"]) < _LEAST_CONCURRENCY:
        problem = f"This account runs {free} functions at once, and a call takes two. Past {free // 2}, calls fail."
        remedy = f"In Service Quotas, raise Lambda's Concurrent executions until {_LEAST_CONCURRENCY} are unreserved."
        yield Fault(problem, remedy)


def user_pool(pool: str | None, state: State, stack: str) -> Iterator[Fault]:
    if pool is None:
        raise Skipped("The accounts are at your own identity provider.")
    invited = invited_emails(pool)
    for member in current_members(state):
        if member.email not in invited:
            remedy = f"Run `tablegate invite {member.email} --stack {stack}`."
            yield Fault(f"{member.email} has no account in the Cognito pool, and can sign in only by link.", remedy)


def _signing_key(secret: str) -> str:
    try:
        return read_key(secret, "SigningSecret")
    except Refusal as refusal:
        # An operator needs AWS's own words.
        raise refusal.__cause__ or refusal from None


def _differences(ours: Any, theirs: Any, path: str = "") -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from _differences(ours.get(key), theirs.get(key), f"{path}.{key}" if path else key)
    elif ours != theirs:
        yield path
