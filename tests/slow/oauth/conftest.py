from tests.oauth.conftest import pass_time, shared_site  # noqa: F401
