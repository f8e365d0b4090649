import pytest

from tablegate.config import DEFAULT_CONFIG
from tests.sql import sample_table, shop
from tests.support.site import Site


@pytest.fixture(scope="module")
def assistant(make_deployment):
    """On the packaged datasets, with a quota that no test spends."""
    site = Site(make_deployment(DEFAULT_CONFIG.read_text().replace("daily_rows = 5000", "daily_rows = 5000000")))
    yield site.assistant()
    site.close()


@pytest.fixture(scope="session")
def shop_sources(engine):
    return shop.load(engine)


@pytest.fixture(scope="session")
def table(engine):
    sample_table.fill(engine)
    return engine
