"""The real connector and SQLAlchemy driver, against fakesnow. Its errors are only like Snowflake's."""

from contextlib import chdir

import pytest

from pytest_ledger.cli import main
from pytest_ledger.warehouse import open_warehouse
from tests import engines, servers
from tests.checking import CASES, check, grades, tables_of
from tests.warehouse.asking import ask, failure, why_not

pytestmark = pytest.mark.snowflake
ARGUMENTS = servers.FAKESNOW_ARGUMENTS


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


@pytest.mark.parametrize(
    ("number", "message", "diagnosis"),
    [
        (904, "SQL compilation error:\ninvalid identifier 'NOPE'", "column_not_found"),
        (1003, "SQL compilation error:\nsyntax error line 1", "syntax"),
        (3001, "SQL access control error:\nInsufficient privileges", "permission"),
        (630, "Statement reached its statement or warehouse timeout", "timeout"),
        (394304, "Failed to connect to DB: JWT token is invalid.", "auth"),
        (1, "SQL compilation error:\n[T.A] is not a valid group by expression", "neither grouped"),
        (1, "A function raised: [T.A] is not a valid group by expression", "other"),
    ],
)
def test_failures_have_kinds(warehouse, number, message, diagnosis):
    from snowflake.connector import ProgrammingError

    assert diagnosis in warehouse._classify(ProgrammingError(message, errno=number))


def test_the_session_is_given_our_limit_and_tag(db, monkeypatch):
    from snowflake.connector.cursor import SnowflakeCursor

    sent, execute = [], SnowflakeCursor.execute

    def noting(cursor, sql, *arguments, **options):
        sent.append(sql)
        return execute(cursor, sql, *arguments, **options)

    monkeypatch.setattr(SnowflakeCursor, "execute", noting)
    with open_warehouse(db, time_limit=7, connect_args=ARGUMENTS) as warehouse:
        assert ask(warehouse, "SELECT 1").rows == [(1,)]
    assert "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 7" in sent
    assert "ALTER SESSION SET QUERY_TAG = 'pytest-ledger'" in sent
    assert "/* pytest-ledger */ SELECT 1" in sent


def test_a_key_pair_is_given_on_the_command_line(db, tmp_path, capsys):
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    (tmp_path / "key.p8").write_bytes(key)
    (tmp_path / "one.sql").write_text("SELECT id FROM reps")
    arguments = "protocol=http", "authenticator=SNOWFLAKE_JWT", "private_key_file=key.p8"
    command = ["check", "one.sql", "--db", db.replace("dummy:dummy", "dummy")]

    with chdir(tmp_path):
        assert main([*command, *(f"--connect-arg={each}" for each in arguments)]) == 0
    assert "1 confirmed" in capsys.readouterr().out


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
