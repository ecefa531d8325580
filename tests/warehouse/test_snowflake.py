"""The real connector and SQLAlchemy driver, against fakesnow. Its errors are only like Snowflake's."""

import pytest

from pytest_ledger.warehouse import open_warehouse
from tests import engines, servers
from tests.checking import CASES, check, grades, tables_of
from tests.warehouse.asking import ask, failure, why_not

pytestmark = pytest.mark.snowflake
ARGUMENTS = {"protocol": "http"}


@pytest.fixture(scope="module")
def db():
    servers.import_driver("snowflake.sqlalchemy")
    with servers.fakesnow_server() as port:
        url = f"snowflake://dummy:dummy@127.0.0.1:{port}/shop/public?account=dummy"
        tables = dict(tables_of((CASES / "warehouse.sql").read_text()))
        script = [
            *engines.as_script(tables, "snowflake"),
            'CREATE TABLE mixed (id INT, "Note" INT)',
        ]
        engines.execute(url, *script, **ARGUMENTS)
        yield url


@pytest.fixture(scope="module")
def warehouse(db):
    with open_warehouse(db, connect_args=ARGUMENTS) as opened:
        yield opened


def test_names_are_as_snowflake_spells_them(warehouse):
    warehouse.look_for(["SELECT * FROM mixed"])
    [table] = warehouse.tables()
    assert (table.schema, table.name, table.on_search_path) == ("PUBLIC", "MIXED", True)
    assert list(table.columns) == ask(warehouse, "SELECT * FROM mixed").columns == ["ID", "Note"]


def test_a_missing_table_is_blamed_only_if_it_is_a_typo(warehouse):
    warehouse.look_for([])
    from snowflake.connector import ProgrammingError

    def kind(name):
        message = f"SQL compilation error:\nObject '{name}' does not exist or not authorized."
        return warehouse._classify(ProgrammingError(message, errno=2003, sqlstate="42S02"))

    assert (kind("SHOP.PUBLIC.ORDRS"), kind("SALARIES")) == ("table_not_found", "permission")
    assert failure(warehouse, "SELECT 1 FROM salaries") == "permission"


def test_an_option_that_the_url_cannot_hold_is_explained(db):
    assert "connection arguments" in why_not(f"{db}&private_key_file=key.p8")


@pytest.mark.parametrize("model", [CASES / "model.yaml", None])
def test_faults_are_found(db, model, tmp_path):
    faults = {
        "SELECT SUM(o.total) FROM orders o JOIN items i ON i.order_id = o.id": "fan_out:SUM(o.total)",
        "SELECT id FROM orders WHERE status = 'shiped'": "literal:orders.status=shiped",
    }
    run = check(list(faults), db, model, tmp_path, connect_args=ARGUMENTS)
    for part, row in zip(faults.values(), run.rows.values(), strict=True):
        defects = [id.lower() for id, grade in grades(row).items() if grade == "query_defect"]
        assert defects == [part.lower()]
