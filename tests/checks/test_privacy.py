"""A marker in a sensitive column, in a password and in an engine's error reaches no output."""

import json
import sys

import pytest

from pytest_ledger.cli import main
from tests.checking import build_duckdb

MARKER = "zqmarker"
WAREHOUSE = f"""
CREATE TABLE people (id INTEGER, email VARCHAR, salary INTEGER, team VARCHAR, note VARCHAR);
INSERT INTO people VALUES (1, '{MARKER}@a', 987654321, 'red', '{MARKER}'), (2, '{MARKER}@b', 0, 'red', 'x');
CREATE TABLE mails (address VARCHAR);
INSERT INTO mails VALUES ('{MARKER}@a');
"""
MODEL = """
tables:
  people: {key: [email], columns: {id: {}, email: {sensitive: true}, salary: {sensitive: true}, team: {}, note: {}}}
  mails: {columns: {address: {sensitive: true}}}
"""
STATEMENTS = [
    "SELECT email FROM people",
    "SELECT id, email FROM people WHERE email = 'ZQ' || 'MARKER@A' OR email LIKE 'zq%' OR email = 'a'",
    "SELECT UPPER(email) || team, COUNT(email) FROM people GROUP BY 1",
    "WITH p AS (SELECT id, email AS handle FROM people) SELECT MAX(handle) FROM p WHERE handle <> 'x'",
    "SELECT team FROM people UNION SELECT email FROM people",
    "SELECT team AS a, team AS b FROM people UNION ALL BY NAME SELECT email AS b FROM people",
    "SELECT team AS x, email AS x FROM people",
    "SELECT * FROM (SELECT team AS x, email AS x FROM people)",
    "SELECT (SELECT MIN(email) FROM people)",
    "SELECT (SELECT * FROM mails)",
    "SELECT list(email), {'e': MIN(email)} FROM people",
    "SELECT to_json(p) FROM (SELECT email FROM people) p",
    "SELECT #2 FROM people",
    "SELECT u FROM people, UNNEST([email]) AS t(u)",
    "SELECT l.e FROM people, LATERAL (SELECT email AS e) l",
    "SELECT b FROM people AS p(a, b)",
    "SELECT email AS e, e || '' FROM people",
    "SELECT list_transform([1], x -> email) FROM people",
    "WITH RECURSIVE r(e, n) AS (SELECT email, 1 FROM people UNION ALL SELECT e, n + 1 FROM r WHERE n < 2) SELECT e FROM r",
    "SELECT * FROM (SELECT team, email FROM people) UNPIVOT (v FOR k IN (team, email))",
    "PIVOT (SELECT team, email FROM people) ON email USING COUNT(*)",
    "SELECT * FROM (SELECT id, email FROM people) PIVOT (MAX(email) FOR id IN (1, 2))",
    "SELECT p.id FROM people p JOIN mails m ON m.address = p.email ORDER BY p.email LIMIT 1",
    "SELECT email.upper() FROM people",
    "SELECT p.email.concat('').lower(), (team || email).trim() FROM people p",
    "SELECT unnest.concat('') FROM people, UNNEST([email])",
    "SELECT json_extract_string(j -> 'e', '$') FROM (SELECT json_object('e', email) j FROM people)",
    "SELECT team a, team b FROM people UNION ALL BY NAME SELECT email b, team a FROM people UNION ALL SELECT team, team FROM people",
    "SELECT b FROM (SELECT team a, team b FROM people UNION ALL SELECT team x, email x FROM people)",
    "SELECT MAX(salary) FROM people",
    "SELECT CAST(email AS INTEGER) FROM people",
    "SELECT CAST(note AS INTEGER) FROM people",
    "SELECT error(note) FROM people",
]


def everything_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("model", [MODEL, None], ids=["declared", "looks personal"])
def test_no_sensitive_value_or_engine_text_is_written(model, tmp_path, capfd, monkeypatch):
    db = build_duckdb(tmp_path / "db.duckdb", WAREHOUSE)
    lines = ({"statement": sql, "ai_statement": sql, "expected": 1} for sql in STATEMENTS)
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "model.yaml").write_text(model or "")
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)

    main(
        [
            "check",
            "../rows.jsonl",
            "--db",
            db,
            "--with-claims",
            *(["--model", "../model.yaml"] * bool(model)),
        ]
    )
    assert main(["report", "--run-dir", ".ledger/run", "--out", "report.html"]) == 0
    assert main(["build-suite", ".ledger/run", "--out", "build"]) == 0

    written = everything_under(out) + "".join(capfd.readouterr()).lower().encode()
    assert b"[sensitive]" in written
    assert MARKER.encode() not in written
    assert b"987654321" not in written


def test_a_count_of_a_sensitive_column_is_kept(check_cases):
    run = check_cases(
        "SELECT country, COUNT(email), MIN(email) FROM customers GROUP BY 1 ORDER BY 1"
    )

    assert (run.rows[1].directory / "statement.csv").read_text().split()[1] == "FR,1,[sensitive]"


def test_a_password_is_never_shown(postgres_url, pytester):
    host = postgres_url.partition("@")[2]
    url = f"postgresql://nobody:{MARKER}@{host}"
    pytester.makefile(".sql", one="SELECT 1")
    pytester.makepyfile("def test_one(ledger): ledger.assert_sound('SELECT 1')")

    results = [
        pytester.runpytest_subprocess(f"--ledger-db={url}", "--showlocals", "--junitxml=junit.xml"),
        pytester.runpytest_subprocess(f"--ledger-db={url}", "--ledger-sql=one.sql"),
        pytester.run(sys.executable, "-m", "pytest_ledger", "check", "one.sql", "--db", url),
    ]

    assert [result.ret for result in results] == [1, 4, 2]
    printed = "\n".join(line for result in results for line in (*result.outlines, *result.errlines))
    assert MARKER not in printed + (pytester.path / "junit.xml").read_text()
