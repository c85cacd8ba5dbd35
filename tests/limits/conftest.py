import pytest

from tests.limits.servers import run_limited_site


@pytest.fixture(scope="package")
def shared_site(django_db_setup, tmp_path_factory):
    env = {"HARDOP_TAKES_AT_ONCE": "100", "HARDOP_AUDIO_MEGABYTES": "100"}
    with run_limited_site(tmp_path_factory.mktemp("limits") / "data", **env) as site:
        yield site


@pytest.fixture
def site(shared_site, transactional_db):
    """The package's shared server. The test fails if the server logs anything while it runs."""
    log_length = len(shared_site.log)
    yield shared_site
    assert shared_site.log[log_length:] == ""
