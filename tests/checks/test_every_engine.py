"""The same statements get the same grades on every engine, but for the differences stated here."""

import re
import sqlite3
from contextlib import closing

import pytest

from pytest_ledger.warehouse import open_warehouse
from tests.checking import (
    CASES,
    CUTS_INTEGER_DIVISION,
    Case,
    all_cases,
    check,
    grades,
    tables_of,
    translated,
)

# Statements that need what not every engine has, or what sqlglot cannot translate to it.
NOT_PORTABLE = (
    *("tags", "LATERAL", "ASOF", "SEMI JOIN", "ROLLUP", "generate_series", "PIVOT", "Field Ops"),
    *("FULL JOIN", "//", "GROUP BY ALL", "r(who)", "EXCLUDE", "COLUMNS(", "<> ALL", "VALUES"),
    *(
        "FILTER",
        "SELECT c FROM",
        "CAST(name",
        "st_area",
        "name DESC LIMIT",
        "INTERSECT",
        "DELETE",
        "LAST_DAY",
        "LAG(status, 1,",
        "WITH orders AS (WITH",
    ),
)
# These compare text without case, so a value in another case is no mistake there.
IGNORES_CASE = {
    "mariadb": ("Shipped", "Web", "UK", "product 7", "prod%", "product 1%", "Large", "Paid"),
    "sqlite": ("prod%", "product 1%"),  # in LIKE only
}


def portable_cases():
    cases = all_cases().values()
    return [case for case in cases if not any(word in case.sql for word in NOT_PORTABLE)]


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
    if engine == "clickhouse":  # where NOT IN passes over NULLs
        cases = [case for case in cases if not any("not_in:" in id for id in case.expected)]
    if engine == "trino":  # which has no NATURAL join
        cases = [case for case in cases if "NATURAL" not in case.sql]
        for case in cases:  # a part's id quotes the statement, whose dates are now typed
            case.expected = {
                re.sub(r"'\d{4}-\d\d-\d\d'", r"CAST(\g<0> AS DATE)", id): grade
                for id, grade in case.expected.items()
            }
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


JOINED = "FROM orders o JOIN items i ON i.order_id = o.id"
PAIRS = "('paid', 1), ('shipped', 2)"
# What only one engine's users write. Any defect or open part that is not listed is a failure.
IDIOMS = {
    "duckdb": {
        f"SELECT o.total.sum() {JOINED}": {"fan_out:SUM(o.total)": "query_defect"},
        "SELECT 1 FROM orders o JOIN promos p ON o.promo.lower() = p.code.lower()": {},
        "SELECT main.concat(status, '') FROM orders": {},
        "SELECT list_transform([status], lambda s: s.upper()) FROM orders": {},
        "SELECT secret.upper() FROM customers": {"runs": "unresolved", "scope": "model_gap"},
    },
    "postgres": {
        "SELECT 1 FROM orders WHERE status = ANY(ARRAY['paid', 'shiped'])": {
            "literal:orders.status=shiped": "query_defect"
        },
        "SELECT 1 FROM customers WHERE NOT (id = ANY(SELECT customer_id FROM orders))": {
            "not_in:customers.id": "query_defect"
        },
        "SELECT 1 FROM orders o JOIN customers c ON c.id = ANY(ARRAY[customer_id, payer_id])": {},
        "SELECT AVG(count) FROM (SELECT COUNT(*) FROM orders GROUP BY status) x": {},
        f"SELECT SUM(total) FROM orders JOIN (VALUES {PAIRS}) p ON column1 = status": {},
        "SELECT x FROM orders o CROSS JOIN LATERAL (VALUES (o.total), (o.priority)) t(x)": {},
        "SELECT SUM(n) FROM orders, generate_series(1, priority) n": {},
        "SELECT COUNT(*) FROM orders WHERE EXISTS (SELECT 1 FROM unnest(ARRAY[promo]) x WHERE x = 'a')": {},
    },
    "sqlite": {
        "SELECT COUNT(*) FROM orders WHERE EXISTS (SELECT 1 FROM json_each(json_array(promo)) WHERE value = 'a')": {},
        "SELECT SUM(o.total) FROM orders o, json_each(json_array(o.id, o.rep_id)) j": {
            "fan_out:SUM(o.total)": "query_defect"
        },
        f"WITH p(code, w) AS (VALUES {PAIRS}) SELECT SUM(total) FROM orders, p WHERE code = status": {},
        "WITH t(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM t WHERE k < 3) SELECT k FROM t": {},
    },
    "mariadb": {
        "SELECT 1 FROM DUAL": {},
        "SELECT 1 FROM orders WHERE IFNULL(promo, 'None') = 'none'": {},
    },
}


def test_an_engines_own_idioms_are_read_as_it_reads_them(engine, db, tmp_path):
    idioms = IDIOMS.get(engine) or pytest.skip("no idioms are listed for this engine")

    run = check(list(idioms), db, CASES / "model.yaml", tmp_path)

    for (sql, expected), row in zip(idioms.items(), run.rows.values(), strict=True):
        Case(sql, sql, expected).verify(row)


def test_a_sensitive_value_is_masked_wherever_the_engine_puts_it(db, tmp_path):
    sql = "SELECT * FROM reps, (SELECT email, id AS customer_id FROM customers) c JOIN tickets USING (customer_id)"

    (row,) = check([sql], db, CASES / "model.yaml", tmp_path).rows.values()

    written = (row.directory / "statement.csv").read_text()
    assert "[sensitive]" in written
    assert "example.com" not in written


def test_dates_kept_as_text_are_dates_and_not_codes(tmp_path):
    with closing(sqlite3.connect(db := tmp_path / "visits.sqlite")) as connection:
        connection.executescript(
            "CREATE TABLE visits (seen TEXT, day TEXT);"
            "INSERT INTO visits VALUES ('2025-03-31 09:00', '2025-03-31')"
        )
    conditions = {
        "date(seen) = '2025-04-01' OR strftime('%Y', seen) = '2024'": {},
        "day <= '2025-03-31'": {"date_bound:visits.day": "absent"},
        "seen <= '2025-03-31'": {"date_bound:visits.seen": "query_defect"},
    }

    statements = [f"SELECT 1 FROM visits WHERE {condition}" for condition in conditions]
    run = check(statements, str(db), None, tmp_path / "run")

    for (sql, expected), row in zip(conditions.items(), run.rows.values(), strict=True):
        Case(sql, sql, expected).verify(row)


def test_a_ratio_of_counts_is_cut_only_where_the_engine_cuts_it(engine, db, tmp_path):
    sql = "SELECT COUNT(promo) / COUNT(*) * 100 AS pct FROM orders"

    (row,) = check([sql], db, CASES / "model.yaml", tmp_path).rows.values()

    found = grades(row).get("division:COUNT(orders.promo) / COUNT(*)")
    assert found == ("query_defect" if engine in CUTS_INTEGER_DIVISION else None)
