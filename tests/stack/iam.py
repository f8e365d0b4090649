"""What a request to AWS needs of IAM, and whether a role's statements give it."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from typing import NamedTuple

ACCOUNT = {"AWS::Partition": "aws", "AWS::Region": "us-east-1", "AWS::AccountId": "123456789012"}
_IN_A_TRANSACTION = {"Put": "PutItem", "Delete": "DeleteItem", "Update": "UpdateItem"}


class Need(NamedTuple):
    action: str
    resource: str
    partitions: frozenset = frozenset()


def table_arn(name):
    return f"arn:aws:dynamodb:us-east-1:123456789012:table/{name}"


def needs_of(request):
    service, _, operation = request.headers.get("x-amz-target", "").partition(".")
    if service.startswith("DynamoDB"):
        return _dynamodb_needs(operation, json.loads(request.data))
    if service == "secretsmanager":
        return [Need(f"secretsmanager:{operation}", json.loads(request.data)["SecretId"])]
    if request.path.endswith("/invocations"):
        function, _, alias = request.path.split("/")[3].partition(":")
        return [Need("lambda:InvokeFunction", f"{function}.Alias" if alias == "live" else f"{function}.Arn")]
    assert "/s3/aws4_request" in request.headers["authorization"], f"an unknown kind of request: {request}"
    return [Need(f"s3:{request.method.title()}Object", f"arn:aws:s3:::{request.path[1:]}")]


def _dynamodb_needs(operation, body):
    if operation == "BatchGetItem":
        parts = [(operation, table, key["pk"]) for table, each in body["RequestItems"].items() for key in each["Keys"]]
    elif operation == "TransactWriteItems":
        parts = [
            (_IN_A_TRANSACTION.get(kind, "ConditionCheckItem"), each["TableName"], _partition(each))
            for item in body["TransactItems"]
            for kind, each in item.items()
        ]
    else:
        parts = [(operation, body.get("TableName"), _partition(body))]
    grouped = defaultdict(set)
    for action, table, partition in parts:
        grouped[action, table].update(partition.values())
    return [
        Need(f"dynamodb:{action}", table_arn(table) if table else "*", frozenset(partitions))
        for (action, table), partitions in grouped.items()
    ]


def _partition(request):
    key = request.get("Key") or request.get("Item")
    return key["pk"] if key else request.get("ExpressionAttributeValues", {}).get(":pk", {})


def rights_of(statement):
    """Each (action, resource, partition) that a statement allows, as patterns."""
    condition = dict(statement.get("Condition", {}))
    partitions = condition.pop("ForAllValues:StringLike", {"dynamodb:LeadingKeys": ["*"]})["dynamodb:LeadingKeys"]
    assert statement["Effect"] == "Allow" and not condition, "this model of IAM can't read the statement"
    actions, resources = ([value] if isinstance(value, str) else value for value in map(statement.get, _FIELDS))
    return {(action, resource, partition) for action in actions for resource in resources for partition in partitions}


def rights_used(statement, need):
    """Nothing, unless this one statement covers every partition: that is what ForAllValues means."""
    rights = rights_of(statement)
    each_partition = [
        {right for right in rights if all(map(fnmatchcase, (need.action, need.resource, partition), right))}
        for partition in need.partitions or [""]
    ]
    return set().union(*each_partition) if all(each_partition) else set()


def allows(template, function, need):
    return any(rights_used(each, need) for policy in template.policies(function).values() for each in policy)


_FIELDS = ("Action", "Resource")
