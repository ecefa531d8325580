import pytest

from tests.checking import SUITES, build_duckdb, check


@pytest.fixture(scope="session")
def shop_db(tmp_path_factory):
    script = (SUITES / "shop" / "warehouse.sql").read_text()
    return build_duckdb(tmp_path_factory.mktemp("shop") / "shop.duckdb", script)


@pytest.fixture
def check_shop(shop_db, tmp_path):
    """Checks statements against the shop, into `tmp_path / "run"`."""

    def run(*statements, model=SUITES / "shop" / "model.yaml", **settings):
        return check(statements, shop_db, model, tmp_path / "run", **settings)

    return run
