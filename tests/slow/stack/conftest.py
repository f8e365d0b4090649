import pytest

from tests.slow.stack.sam_tools import THIS_PLATFORM, Sam
from tests.stack.conftest import make_stack, stack  # noqa: F401


@pytest.fixture(scope="session")
def sam(tmp_path_factory):
    return Sam(tmp_path_factory.mktemp("sam"))


@pytest.fixture(scope="session")
def built(sam):
    """With libraries that run on this machine, and the configuration that the events expect."""
    return sam.build("host", TABLEGATE_PLATFORM=THIS_PLATFORM, TABLEGATE_CONFIG="events/local/tablegate.toml")
