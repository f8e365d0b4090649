import gc
import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tablegate.config import DEFAULT_CONFIG
from tablegate.config_loading import parse_config
from tablegate.deployment import Deployment, Once
from tablegate.stores.aws import aws_client
from tablegate.stores.clickhouse import Engine
from tablegate.stores.dynamodb import DynamoState
from tablegate.stores.files import FolderFiles
from tablegate.tables.upkeep.installing import create_layout
from tablegate_local.sqlite_state import SqliteState
from tests.support.site import Site

DATA = Path(__file__).parent / "data"

# No test may reach a real account, whatever the developer's shell holds.
for name in [name for name in os.environ if name.startswith(("AWS_", "TABLEGATE_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    SAM_CLI_TELEMETRY="0",
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# With moto and every test imported, a full garbage collection takes long, so there should be few.
gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def engine_folder(tmp_path_factory):
    """A process can open only one embedded ClickHouse, so every test shares this one."""
    return tmp_path_factory.mktemp("clickhouse")


@pytest.fixture(scope="session")
def engine(engine_folder):
    """With the rows table, and the sample contacts and bol_shipments, in the database `tablegate`."""
    engine = Engine.embedded(engine_folder)
    create_layout(engine)
    with engine.operator() as client:
        client.database = "tablegate"
        for statement in (DATA / "schema.sql").read_text().split(";")[:-1]:
            client.command(statement)
        for table in ("contacts", "bol_shipments"):
            client.raw_insert(table, insert_block=(DATA / f"{table}.csv").read_bytes(), fmt="CSVWithNames")
    yield engine
    engine.close()


@pytest.fixture(scope="session")
def aws_endpoint():
    """moto on a loopback port."""
    from tests.support.aws import running_moto

    with running_moto() as endpoint:
        yield endpoint


@pytest.fixture
def dynamo_state(aws_endpoint):
    from tests.support.aws import create_state_table

    client = aws_client("dynamodb", timeout=30, endpoint=aws_endpoint, max_pool_connections=64)
    table = create_state_table(client)
    yield DynamoState(client, table)
    client.delete_table(TableName=table)


@pytest.fixture(params=["sqlite", "dynamodb"])
def state(request, tmp_path):
    """Each state store in turn."""
    return (
        SqliteState(tmp_path / "state.sqlite") if request.param == "sqlite" else request.getfixturevalue("dynamo_state")
    )


@pytest.fixture(scope="session")
def make_deployment(engine, tmp_path_factory):
    def make(config=None, state=None, **changes):
        """`config` is TOML text, and the packaged default when it is left out."""
        folder = tmp_path_factory.mktemp(uuid.uuid4().hex)
        parts = {
            "config": parse_config(DEFAULT_CONFIG.read_text() if config is None else config),
            "public_url": "http://127.0.0.1:8787",
            "state": state or SqliteState(folder / "state.sqlite"),
            "open_engine": Once(lambda: engine),
            "open_files": Once(lambda: FolderFiles(folder / "files")),
            "log": lambda line: None,
        }
        return Deployment(**parts | changes)

    return make


@pytest.fixture
def make_site(make_deployment):
    sites = []

    def make(*arguments, **changes):
        sites.append(Site(make_deployment(*arguments, **changes)))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()
