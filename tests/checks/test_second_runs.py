"""A statement is sent a second time only where that could show something new."""

import pytest

from pytest_ledger import Checker, Settings, Statement
from pytest_ledger.sql.repeatable import is_repeatable
from tests.checking import build_duckdb, grades


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    script = """
        CREATE TABLE t AS SELECT n, n // 2 AS pair, n / 7 AS share FROM range(10) r(n);
        CREATE VIEW v AS SELECT n FROM t"""
    db = build_duckdb(tmp_path_factory.mktemp("db") / "db.duckdb", script)
    with Checker(Settings(db, no_fix=True)) as checker:
        yield checker


def gathered(checker, sql):
    jobs = checker._jobs([Statement(1, sql)])
    (row,) = checker._gather(jobs, checker._scheduler(), lambda _, row: row)
    return row


@pytest.mark.parametrize(("limit", "cuts_a_tie"), [(3, True), (4, False), (10, False), (11, False)])
def test_one_more_row_shows_a_tie_and_is_no_part_of_the_result(checker, limit, cuts_a_tie):
    sql = f"SELECT n, pair FROM t ORDER BY pair LIMIT {limit}"

    context = gathered(checker, sql).context
    parts = grades(checker.check_row(Statement(1, sql)))

    assert len(context.result.rows) == min(limit, 10)
    assert context.limit_is_settled != cuts_a_tie
    assert any(part.startswith("limit_tie") for part in parts) == cuts_a_tie


@pytest.mark.parametrize(
    ("sql", "repeatable"),
    [
        ("SELECT pair, SUM(n) FROM t GROUP BY pair", True),
        ("SELECT n FROM t ORDER BY n LIMIT 3", True),
        ("SELECT n FROM t ORDER BY pair LIMIT 3", False),
        ("SELECT MAX(n) FROM (SELECT n FROM t LIMIT 3)", False),
        ("WITH r AS (SELECT random() AS x FROM t) SELECT MAX(x) FROM r", False),
        ("SELECT ANY_VALUE(n) FROM t", False),
        ("SELECT DISTINCT ON (pair) n FROM t", False),
        ("SELECT n FROM t USING SAMPLE 3", False),
        ("SELECT ROW_NUMBER() OVER (ORDER BY pair), n FROM t", False),
        ("SELECT SUM(share) FROM t", False),
        ("SELECT n FROM v", False),
    ],
)
def test_what_must_give_the_same_rows_again(checker, sql, repeatable):
    context = gathered(checker, sql).context

    assert is_repeatable(context.statement, limit_is_settled=context.limit_is_settled) == repeatable
