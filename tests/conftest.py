import pytest

from tests import servers


@pytest.fixture(scope="session")
def postgres_url():
    with servers.postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with servers.mariadb_server() as url:
        yield url
