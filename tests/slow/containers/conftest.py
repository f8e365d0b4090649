from tests.containers.conftest import cloud, cloud_site, running_cloud  # noqa: F401
