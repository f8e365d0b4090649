import json
import logging
import uuid
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tablegate.access.members import add_member
from tablegate.config import DEFAULT_CONFIG
from tablegate.stores.aws import aws_client
from tablegate.stores.clickhouse import Engine
from tablegate_local.cli import main
from tablegate_local.folder import DataFolder
from tablegate_local.operations import purging
from tablegate_local.stack import stack_deployment
from tests.support.aws import create_state_table
from tests.support.clickhouse_front import ClickHouseFront
from tests.support.site import ADMIN, JANE, OMAR


def workspace(deployment, *target, **more):
    """`run` gives what a command printed."""
    for email, role in ((ADMIN, "admin"), (JANE, "member"), (OMAR, "member")):
        add_member(deployment.state, email, role)

    def run(*arguments, fails=False, typed=None):
        result = CliRunner().invoke(main, [*map(str, (*arguments, *target))], typed, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return SimpleNamespace(deployment=deployment, run=run, **more)


@pytest.fixture
def local(tmp_path, engine, engine_folder, monkeypatch):
    # A process has one embedded ClickHouse, so the data folder is pointed at the tests' own.
    monkeypatch.setattr(DataFolder, "_open_engine", lambda _: Engine.embedded(engine_folder))
    # Powertools sets a service's logger up once a process, and would go on writing to an earlier test's folder.
    logger = logging.getLogger("tablegate")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "filters", [])
    monkeypatch.setattr(logger, "init", False, raising=False)
    # It takes a second, and slow/test_folder.py shows it on a ClickHouse of its own.
    monkeypatch.setattr(purging, "remove_old_parts", lambda *_: None)
    folder = DataFolder(tmp_path / "data")
    deployment = folder.deployment()
    yield workspace(deployment, "--data", folder.path, folder=folder)
    for opened in deployment.open_engine.made:
        opened.close()


@pytest.fixture
def stack(engine, engine_folder, aws_endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws_endpoint)
    name = f"s{uuid.uuid4().hex}"
    clients = {service: aws_client(service, timeout=30) for service in ("dynamodb", "s3", "logs", "cloudformation")}
    table = create_state_table(clients["dynamodb"])
    clients["s3"].create_bucket(Bucket=name)
    clients["logs"].create_log_group(logGroupName=name)
    outputs = {"PublicUrl": "https://example.com", "StateTable": table, "FilesBucket": name, "CallLogGroup": name}
    template = {"Resources": {}, "Outputs": {key: {"Value": value} for key, value in outputs.items()}}
    clients["cloudformation"].create_stack(StackName=name, TemplateBody=json.dumps(template))
    with ClickHouseFront(engine_folder) as front:
        monkeypatch.setenv("TABLEGATE_CLICKHOUSE_URL", front.url)
        deployment = stack_deployment(name, DEFAULT_CONFIG)
        yield workspace(deployment, "--stack", name, "--config", DEFAULT_CONFIG, name=name, table=table, **clients)
