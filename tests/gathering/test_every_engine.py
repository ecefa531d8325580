"""The same statements get the same grades on every engine, but for the differences stated here."""

import duckdb
import pytest
import sqlglot
from sqlglot import exp

from pytest_ledger.warehouse import open_warehouse
from tests.checking import CASES, all_cases, check, grades

# Statements that need what not every engine has, or what sqlglot cannot translate to it.
NOT_PORTABLE = (
    *("tags", "LATERAL", "ASOF", "SEMI JOIN", "ROLLUP", "generate_series", "PIVOT", "Field Ops"),
    *("FULL JOIN", "//", "GROUP BY ALL", "r(who)", "EXCLUDE", "COLUMNS(", "<> ALL", "VALUES"),
    *(
        "FILTER",
        "SELECT c FROM",
        "CAST(name",
        "INTERSECT",
        "DELETE",
        "LAST_DAY",
        "WITH orders AS (WITH",
    ),
)
# These compare text without case, so a value in another case is no mistake there.
IGNORES_CASE = {
    "mariadb": ("Shipped", "Web", "UK", "product 7", "prod%", "Large", "Paid"),
    "sqlite": ("prod%",),  # in LIKE only
}
CUTS_INTEGER_DIVISION = ("sqlite", "postgres")


def portable_cases():
    cases = all_cases().values()
    return [case for case in cases if not any(word in case.sql for word in NOT_PORTABLE)]


def tables_of(script):
    with duckdb.connect() as connection:
        connection.execute(script)
        for (name,) in connection.sql("SHOW TABLES").fetchall():
            described = connection.sql(f"DESCRIBE {name}").fetchall()
            columns = {column: kind for column, kind, *_ in described if not kind.endswith("[]")}
            types = {"VARCHAR": "VARCHAR(40)", "DOUBLE": "DOUBLE PRECISION"}
            cells = [
                f"CAST({c} AS VARCHAR)" if k in ("DATE", "TIMESTAMP") else c
                for c, k in columns.items()
            ]
            cells = [
                f"CAST({c} AS DOUBLE)" if columns.get(c, "").startswith("DEC") else c for c in cells
            ]
            rows = connection.sql(f"SELECT {', '.join(cells)} FROM {name}").fetchall()
            yield name, (", ".join(f"{c} {types.get(k, k)}" for c, k in columns.items()), rows)


def translated(sql, dialect):
    def no_casts(node):  # or SQLite and PostgreSQL would be given DuckDB's division
        if isinstance(node, exp.Div):
            node.set("typed", dialect in CUTS_INTEGER_DIVISION)
        return node

    return sqlglot.parse_one(sql, "duckdb").transform(no_casts).sql(dialect)


@pytest.fixture(scope="module")
def db(load_tables):
    return load_tables(dict(tables_of((CASES / "warehouse.sql").read_text())))


@pytest.fixture(scope="module")
def dialect(db):
    with open_warehouse(db) as warehouse:
        return warehouse.dialect


def test_the_cases_get_their_grades(engine, db, dialect, tmp_path):
    cases = [
        case for case in portable_cases() if dialect != "sqlite" or "date_trunc" not in case.sql
    ]
    statements = [translated(case.sql, dialect) for case in cases]

    run = check(statements, db, CASES / "model.yaml", tmp_path, time_limit=120)

    assert len(cases) > 90
    for case in cases:
        for id in case.expected:
            if id.startswith("literal:") and id.partition("=")[2] in IGNORES_CASE.get(engine, ()):
                case.expected[id] = "confirmed"
    failures = []
    for case, row in zip(cases, run.rows.values(), strict=True):
        try:
            case.verify(row)
        except AssertionError as error:
            failures.append(f"{case.title}\n{error}")
    assert not failures, "\n\n".join(failures)


def test_a_ratio_of_counts_is_cut_only_where_the_engine_cuts_it(engine, db, tmp_path):
    sql = "SELECT COUNT(promo) / COUNT(*) * 100 AS pct FROM orders"

    (row,) = check([sql], db, CASES / "model.yaml", tmp_path).rows.values()

    found = grades(row).get("division:COUNT(orders.promo) / COUNT(*)")
    assert found == ("query_defect" if engine in CUTS_INTEGER_DIVISION else None)
