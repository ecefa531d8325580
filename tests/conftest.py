import pytest

from tests import checking, engines, servers


@pytest.fixture(scope="session")
def postgres_url():
    with servers.postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with servers.mariadb_server() as url:
        yield url


@pytest.fixture(scope="session")
def spark_connect_url():
    with servers.spark_connect_server() as url:
        yield url


@pytest.fixture(scope="session")
def trino_url():
    with servers.trino_server() as url:
        yield url


@pytest.fixture(scope="session")
def clickhouse_folder(tmp_path_factory):
    """chdb is ClickHouse inside this process, which can have only one folder open."""
    servers.import_driver("chdb")
    return tmp_path_factory.mktemp("clickhouse")


@pytest.fixture(scope="module", params=engines.ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def load_tables(engine, tmp_path_factory, request):
    """A function from tables, as tests.engines describes them, to a `db` string on each engine."""
    return lambda tables: engines.load(engine, tables, tmp_path_factory.mktemp(engine), request)


@pytest.fixture(scope="session")
def cases_db(tmp_path_factory):
    """The small warehouse that `tests/checks/cases/model.yaml` describes."""
    script = (checking.CASES / "warehouse.sql").read_text()
    return checking.build_duckdb(tmp_path_factory.mktemp("cases") / "cases.duckdb", script)
