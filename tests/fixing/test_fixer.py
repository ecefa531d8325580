"""A row's defects are sized and mended together, and only a verified fix is offered."""

import pytest

from pytest_ledger import Checker, Grade, Settings, grade_run
from pytest_ledger.checks.logic.null_comparison import NullComparison
from pytest_ledger.evidence.portable import portable_run
from pytest_ledger.statements import Statement
from tests.checking import build_duckdb, check, part

WRONG = "select count(*) as n -- open ones\nfrom tickets where closed_on = null"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return build_duckdb(
        tmp_path_factory.mktemp("db") / "desk.duckdb",
        """CREATE TABLE tickets (id INT PRIMARY KEY, closed_on DATE, owner INT);
        INSERT INTO tickets VALUES (1, NULL, NULL), (2, NULL, 7), (3, '2024-01-01', NULL);""",
    )


def fixed(row):
    return [each.id for each in row.ledger.parts if each.evidence.get("fixed")]


def test_a_fix_keeps_the_author_s_text(db, tmp_path):
    row = check([WRONG], db, None, tmp_path).rows[1]

    assert row.fix == WRONG.replace("= null", "is null") == (row.directory / "fix.sql").read_text()
    assert fixed(row) == ["null_comparison:tickets.closed_on"]


def test_several_defects_are_mended_together(db, tmp_path):
    sql = "SELECT COUNT(*) FROM tickets WHERE closed_on = NULL OR owner = NULL"

    row = check([sql], db, None, tmp_path).rows[1]

    assert row.fix == sql.replace("= NULL", "IS NULL")
    assert len(fixed(row)) == 2


def test_a_defect_that_another_hides_is_mended_too(db, tmp_path):
    sql = (
        "WITH open AS (SELECT * FROM tickets WHERE closed_on = NULL)"
        " SELECT COUNT(*), COUNT(CASE WHEN owner = NULL THEN 1 END) FROM open"
    )

    row = check([sql], db, None, tmp_path).rows[1]

    assert fixed(row) == ["null_comparison:tickets.closed_on"]
    assert row.fix == sql.replace("= NULL", "IS NULL")


@pytest.mark.parametrize(
    "change",
    [
        lambda edit: {"or_instead": [(*edit[:2], "TRUE")]},
        lambda edit: {"instead": [(*edit[:2], "closed_on = NULL OR id = 1")]},
        lambda edit: {"instead": [(*edit[:2], "id = 1 OR id NOT IN (SELECT owner FROM tickets)")]},
        lambda edit: {"instead": [edit, (WRONG.index("n --"), WRONG.index(" --"), "m")]},
    ],
    ids=["two mends", "the defect stays", "a new defect", "another column"],
)
def test_a_mend_that_is_not_verified_is_no_fix(change, db, tmp_path, monkeypatch):
    find = NullComparison.find

    def changed(node, scope):
        for found in find(node, scope):
            is_original = scope.statement.text == WRONG
            yield found.model_copy(
                update=change(*found.instead) if is_original else {"instead": ()}
            )

    monkeypatch.setattr(NullComparison, "find", changed)
    monkeypatch.setattr("pytest_ledger.fixing.fixer.MAX_CHECKS", 1)

    row = check([WRONG], db, None, tmp_path).rows[1]

    assert part(row, "null_comparison").grade is Grade.QUERY_DEFECT
    assert (row.fix, fixed(row), (row.directory / "fix.sql").exists()) == (None, [], False)


def test_only_a_defect_costs_queries_and_no_fix_saves_them(db, tmp_path):
    def sent(sql, no_fix):
        with Checker(Settings(db, no_fix=no_fix)) as checker:
            row = checker.check([Statement(1, sql)], tmp_path).rows[1]
            return checker.warehouse.sent, row.fix

    sound = WRONG.replace("= null", "is null")
    assert sent(sound, no_fix=False) == sent(sound, no_fix=True)
    twice = f"{WRONG} or owner = null"  # one mend alone has been run already, to grade it
    with_fix, without = sent(twice, no_fix=False), sent(twice, no_fix=True)
    assert without[0] < with_fix[0]
    assert without[1] is None


def test_an_archive_regrades_with_its_fix(db, tmp_path):
    run = check([WRONG], db, None, tmp_path / "run")
    for name, data in portable_run(run.directory).items():
        (path := tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    row = grade_run(tmp_path / "copy").rows[1]

    assert (row.ledger, row.fix) == (run.rows[1].ledger, run.rows[1].fix)
    assert (row.directory / "fix.sql").read_text() == row.fix


@pytest.mark.parametrize(
    ("sql", "says", "counts"),
    [
        (
            "SELECT SUM(o.total) AS revenue FROM orders o JOIN items i ON i.order_id = o.id",
            "revenue is 1.7 times too high: 260, and 150 when each orders row is counted once.",
            {"rows": 2, "counted": 4},
        ),
        (  # no fix, and order 1 is in both groups
            "SELECT kind, SUM(total) AS revenue FROM orders o JOIN items ON order_id = o.id GROUP BY 1",
            "revenue is 37% too high: 205, and 150 when",
            {"rows": 2, "once": 3, "counted": 4},
        ),
        ("SELECT SUM(rate) AS rate FROM orders", "rate is 2 times too high: 6, and 3 as an", {}),
    ],
)
def test_a_size_is_against_the_true_answer(sql, says, counts, tmp_path):
    db = build_duckdb(
        tmp_path / "shop.duckdb",
        """CREATE TABLE orders AS FROM (VALUES (1, 55, 2), (2, 95, 4)) t(id, total, rate);
        CREATE TABLE items AS FROM (VALUES (1, 'a'), (1, 'a'), (1, 'b'), (2, 'a')) t(order_id, kind);""",
    )
    (model := tmp_path / "model.yaml").write_text(
        "tables: {orders: {key: [id], columns: {id: {}, total: {}, rate: {aggregation: averageable}}},"
        " items: {columns: [order_id, kind]}}"
    )

    ((_, found),) = check([sql], db, model, tmp_path / "run").parts(Grade.QUERY_DEFECT)

    assert found.evidence["size"]["says"].startswith(says)
    assert counts.items() <= found.evidence.items()
