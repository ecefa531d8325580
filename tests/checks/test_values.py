"""Near misses, absent values, empty tables, and the stored values that may be written down."""

import pytest

from pytest_ledger.checks.values.near_miss import misspelling
from pytest_ledger.cli import main
from pytest_ledger.statements import Statement
from tests.checking import build_duckdb, check, part
from tests.checks.test_privacy import everything_under

SLIPS = "Paid/paid piad/paid shiped/shipped stocks/stock no-show/no_show anodised/anodized"
OTHER_WORDS = "payment/payout unpaid/paid Iraq/Iran Austria/Australia tier4/tier3 A/A- card/car"
PEOPLE = """
CREATE TABLE leads (id INTEGER, contact VARCHAR, correo VARCHAR, tel2 BIGINT, stage VARCHAR);
INSERT INTO leads VALUES
  (1, 'Ximena Zqmarker', 'zqmarker@example.org', 447700900123, 'qualified'),
  (2, 'Yusuf Zqmarker', 'zqmarker@example.org', 447700900456, 'qualified'),
  (3, 'Ann Lee', 'zqmarker2@example.org', 1, 'won'), (4, 'Bo Li', 'zqmarker2@example.org', 2, 'won');
CREATE VIEW roster AS SELECT id, contact AS who, stage AS step FROM leads;
CREATE VIEW outer_roster AS SELECT id, step AS phase FROM roster;
"""
MISTYPED = [
    "SELECT id FROM leads WHERE contact = 'Ximena Zqmraker'",
    "SELECT id FROM leads WHERE correo IN ('zqmraker@example.org', 'x')",
    "SELECT id FROM roster WHERE who = 'Yusuf Zqmraker' OR who LIKE 'ximena%'",
    "SELECT MAX(tel2) AS n FROM leads WHERE stage IN ('won', 'qualifeid')",
]


@pytest.mark.parametrize("pair", SLIPS.split() + OTHER_WORDS.split())
def test_another_real_word_is_no_near_miss(pair):
    written, stored = pair.split("/")
    assert misspelling(written, [stored]) == (stored if pair in SLIPS.split() else None)


@pytest.fixture
def db(tmp_path):
    return build_duckdb(tmp_path / "db.duckdb", PEOPLE)


@pytest.mark.parametrize("init", [False, True], ids=["no model", "model init"])
def test_people_s_details_are_written_nowhere(db, init, tmp_path, capfd, monkeypatch):
    (tmp_path / "q.sql").write_text(";\n".join(MISTYPED))
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    if init:
        main(["model", "init", "--db", db, "--out", "model.yaml"])
        assert "correo: {type: VARCHAR, sensitive: true}" in (out / "model.yaml").read_text()

    assert main(["check", "../q.sql", "--db", db, *["--model", "model.yaml"] * init]) == 1
    assert main(["report", "--out", "report.html"]) == 0
    assert main(["build-suite", ".ledger/run", "--out", "build"]) == 0

    for result in out.rglob("statement.csv"):
        result.unlink()
    written = everything_under(out).decode(errors="replace") + "".join(capfd.readouterr()).lower()
    assert "the data has a close value" in written
    assert "the data has 'qualified'" in written
    assert "zqmarker" not in written
    assert "447700900456" not in written.replace(",", "")


def test_the_statement_s_own_text_is_mended_even_in_a_column_that_looks_personal(tmp_path):
    script = "CREATE TABLE users AS FROM (VALUES (1, 'a@b.org'), (2, 'c@d.org')) t(id, email)"
    sqls = [f"SELECT id FROM users WHERE email = '{each}'" for each in ("a@b.org", "A@B.org")]

    run = check(sqls, build_duckdb(tmp_path / "db.duckdb", script), None, tmp_path / "run")

    assert run.rows[1].ledger.verdict == "confirmed"
    assert run.rows[2].fix == sqls[0]
    assert b"c@d.org" not in everything_under(tmp_path / "run")


@pytest.mark.parametrize("views", ["", ", roster: {columns: [id, step]}"])
def test_a_view_does_not_rename_a_sensitive_column_away(db, views, tmp_path):
    (model := tmp_path / "model.yaml").write_text(
        "tables: {leads: {columns: {stage: {sensitive: true}}},"
        f" outer_roster: {{columns: [id, phase]}}{views}}}"
    )
    sql = "SELECT phase FROM outer_roster WHERE phase <> 'Qualifeid'"

    run = check([sql], db, model, tmp_path / "run")

    assert part(run.rows[1], "literal").grade == "unresolved"
    assert b"qualified" not in everything_under(tmp_path / "run")


def test_a_definition_is_accused_only_of_a_near_miss(db, tmp_path):
    sqls = [f"SELECT id FROM leads WHERE stage = '{each}'" for each in ("lost", "lost", "Won")]
    rows = [Statement(n, sql, definition=n > 1) for n, sql in enumerate(sqls, start=1)]

    run = check(rows, db, None, tmp_path / "run")

    grades = [part(row, "literal").grade for row in run.rows.values()]
    assert grades == ["query_defect", "noted", "query_defect"]


def test_a_run_over_empty_tables_fails_and_says_why(pytester, capfd):
    script = "CREATE TABLE t (x VARCHAR); CREATE TABLE u AS SELECT 1 AS y"
    db = build_duckdb(pytester.path / "db.duckdb", script)
    pytester.makefile(".sql", empty="SELECT COUNT(*) FROM t WHERE x = 'a'; SELECT 1", u="FROM u")

    assert main(["check", "empty.sql", "u.sql", "--db", db]) == 0
    assert main(["check", "empty.sql", "--db", db]) == 1
    assert "every table that it reads is empty" in capfd.readouterr().out
    result = pytester.runpytest("--ledger-sql=empty.sql", f"--ledger-db={db}")
    assert (result.ret, result.parseoutcomes().get("failed")) == (1, None)
    result.stdout.fnmatch_lines(["*every table that it reads is empty*"])


@pytest.mark.parametrize(
    ("engine", "wrong", "right"),
    [
        ("postgres", "s = ANY('{void, Paid}')", "s = ANY('{void, paid}')"),
        ("postgres", "s <> ALL('{\"Paid\"}'::text[])", "s <> ALL('{\"paid\"}'::text[])"),
        ("mariadb", "BINARY s = 'Paid'", "BINARY s = 'paid'"),
        ("mariadb", "s = BINARY 'Paid'", "s = BINARY 'paid'"),
    ],
    indirect=["engine"],
)
def test_an_engine_s_own_ways_to_write_a_value(engine, wrong, right, load_tables, tmp_path):
    db = load_tables({"bills": ("s VARCHAR(9)", [("paid",), ("paid",), ("void",)])})
    sqls = [f"SELECT COUNT(*) AS n FROM bills WHERE {test}" for test in (wrong, right)]

    run = check(sqls, db, None, tmp_path / "run")

    assert run.rows[1].fix == sqls[1]
    assert run.rows[2].ledger.verdict == "confirmed"
