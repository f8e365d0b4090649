from tests.tables.conftest import jane, staffed  # noqa: F401
