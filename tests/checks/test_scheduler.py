"""Probes are merged, shared and answered whatever else is on its way."""

import pytest

from pytest_ledger import Checker, Settings, Statement, grade_run
from pytest_ledger.probes import trees
from pytest_ledger.probes.scheduler import RowSet, Scheduler
from pytest_ledger.probes.tasks import current_job
from pytest_ledger.warehouse import open_warehouse
from tests.checking import build_duckdb, check, grades, part


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    script = """CREATE TABLE t AS
        SELECT n, n / 7 AS share, CASE WHEN n % 3 = 0 THEN n END AS third FROM range(3000) r(n)"""
    return build_duckdb(tmp_path_factory.mktemp("db") / "db.duckdb", script)


def measure(db, *rows):
    """Each row measures its aggregates side by side. Their values, and the queries sent."""
    table = RowSet(lambda columns: trees.select(columns, trees.table("t")))
    with open_warehouse(db) as warehouse:
        scheduler = Scheduler(warehouse)

        def one(sql):
            return scheduler.measure(table, {"x": trees.sql(sql)}).counts

        return list(scheduler.run(lambda row: current_job().each(one, row), rows)), warehouse.sent


def test_measures_of_the_same_rows_share_a_query(db):
    found = measure(db, ["COUNT(*)", "MAX(n)", "COUNT(third)"], ["MAX(n)", "COUNT(*)"])

    assert found == ([[(3000,), (2999,), (1000,)], [(2999,), (3000,)]], 1)


def test_one_that_fails_takes_no_other_with_it(db):
    (answers,), _ = measure(db, ["COUNT(*)", "MAX(absent)", "MIN(n)"])

    assert answers == [(3000,), None, (0,)]


def test_a_result_too_large_to_fetch_is_compared_in_the_warehouse(db, tmp_path):
    sql = "SELECT n, share * 3 AS amount FROM t WHERE n < 2000 OR third = NULL"

    (row,) = check([sql], db, None, tmp_path).rows.values()

    size = part(row, "null_comparison").evidence["size"]
    assert (size["rows"], size["added"], size["changed"], size["removed"]) == (2000, 667, 0, 0)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT MIN(n) FROM t WHERE n = 0 OR third = NULL",
        "SELECT SUM(random()) FROM t WHERE n < 9 OR third = NULL",
    ],
)
def test_the_same_answer_or_an_unsteady_one_proves_nothing(db, tmp_path, sql):
    (row,) = check([sql], db, None, tmp_path).rows.values()

    assert row.ledger.verdict != "query_defect", grades(row)


def test_a_family_s_notes_can_be_left_out(db, tmp_path):
    sql = "SELECT n FROM t ORDER BY n % 2 LIMIT 3"

    (noted,) = check([sql], db, None, tmp_path).rows.values()
    (quiet,) = check([sql], db, None, tmp_path, ignore_notes=["limit_tie"]).rows.values()

    assert {each.family for each in noted.ledger.parts} - {
        each.family for each in quiet.ledger.parts
    } == {"limit_tie"}


STATEMENTS = [
    f"SELECT SUM(a.share) FROM t a JOIN t b ON b.n % {n} = a.n WHERE a.n < 5" for n in (7, 8, 9)
]


def test_a_limit_on_queries_fails_the_run_alike_at_any_number_of_jobs(db, tmp_path):
    runs = []
    for jobs in (1, 4):
        with Checker(Settings(db, jobs=jobs, max_queries=2)) as checker:
            statements = [Statement(n, sql) for n, sql in enumerate(STATEMENTS, 1)]
            runs.append(checker.check(statements, tmp_path))
            assert checker.warehouse.sent == 2

    assert runs[0].ledgers == runs[1].ledgers
    assert "--max-queries" in part(runs[0].rows[3], "spending_limit").note
    assert not runs[0].parts("query_defect")
    assert not runs[0].passes()
    assert not grade_run(tmp_path).passes()


def test_a_limit_that_is_not_reached_changes_nothing(db, tmp_path):
    limited = check(STATEMENTS, db, None, tmp_path, max_queries=1000)

    assert limited.ledgers == check(STATEMENTS, db, None, tmp_path).ledgers


@pytest.mark.parametrize(
    ("second", "answer", "sent"), [("MAX(n)", (2999,), 1), ("MAX(x)", None, 3)]
)
def test_a_round_s_small_probes_share_a_round_trip(db, second, answer, sent):
    probes = [trees.select({"n": trees.sql(e)}, trees.table("t")) for e in ("COUNT(*)", second)]
    with open_warehouse(db) as warehouse:
        warehouse.is_remote = True
        scheduler = Scheduler(warehouse)

        (answers,) = scheduler.run(lambda row: current_job().each(scheduler.ask, row), [probes])

    assert [each.counts for each in answers] == [(3000,), answer]
    assert answers[0].sql == 'SELECT COUNT(*) AS "n" FROM "t"'
    assert warehouse.sent == sent


@pytest.mark.parametrize(
    ("sql", "family"),
    [
        ("SELECT COUNT(*) FROM a JOIN b USING (code)", "key_format"),
        ("SELECT COUNT(*) FROM kids NATURAL JOIN homes", "join"),
        ("SELECT SUM(h.n) FROM homes h JOIN kids k ON k.home_id = h.home_id", "fan_out"),
    ],
)
def test_with_no_snapshot_counts_are_compared_in_one_query(sql, family, tmp_path):
    script = """
        CREATE TABLE a AS FROM (VALUES ('x'), ('y'), ('z')) t(code);
        CREATE TABLE b AS FROM (VALUES ('x'), ('y'), ('Z '), ('x')) t(code);
        CREATE TABLE homes AS FROM (VALUES (1, 5), (2, 6)) t(home_id, n);
        CREATE TABLE kids AS FROM (VALUES (1, 1, 5), (2, 1, 7), (3, 2, 8)) t(kid_id, home_id, n)"""
    rows = []
    for consistent in (True, False):
        with Checker(Settings(build_duckdb(tmp_path / f"{consistent}.duckdb", script))) as checker:
            checker.warehouse._begin_snapshot = lambda held=consistent: held
            rows.append(checker.check_row(Statement(1, sql)))

    assert grades(rows[0]) == grades(rows[1])
    assert family in {each.family for each in rows[1].ledger.parts if each.grade == "query_defect"}
