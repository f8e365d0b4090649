from tests.sql.conftest import shop_sources, table  # noqa: F401
