import pytest

from pytest_ledger.errors import LedgerError
from tests.statements.reading import read


@pytest.mark.parametrize(
    ("dialect", "first"),
    [
        ("duckdb", "SELECT 'a;''b', \"c;d\""),
        ("duckdb", "SELECT 'ends a line;\nand goes on'"),
        ("duckdb", "SELECT 1 -- it's; a comment\n + 1"),
        ("duckdb", "SELECT /* a; /* nested; */ b; */ 1"),
        ("duckdb", "SELECT '\\'"),
        ("postgres", "SELECT $$a;'$$, $x$ $$; $x$, E'\\';', a$b$"),
        ("postgres", "SELECT 1 # 2"),
        ("mysql", "SELECT 'a\\';', `b;` # it's;\n, 1"),
        ("sqlite", "SELECT [a;b] /* /* */ FROM t"),
        ("bigquery", "SELECT '''it's;'''"),
        ("snowflake", "SELECT $$a;$$"),
    ],
)
def test_a_quoted_semicolon_ends_nothing(tmp_path, dialect, first):
    found = read(tmp_path / "q.sql", f"{first};;\nSELECT 'x'", dialect)
    assert [statement.sql for statement in found] == [first, "SELECT 'x'"]


@pytest.mark.parametrize("broken", ["SELECT 'a", 'SELECT "a', "SELECT /* a", "SELECT $$a"])
@pytest.mark.parametrize("other", ["SELECT 2", "SELECT 'b'", "SELECT '%b'", "SELECT 'left open"])
def test_an_unclosed_quote_costs_only_its_statement(tmp_path, broken, other):
    found = read(tmp_path / "q.sql", f"SELECT 1;\n{broken};\n{other};\nSELECT 3;\n")
    assert [statement.sql for statement in found] == ["SELECT 1", broken, other, "SELECT 3"]


def test_names_and_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\ufeff-- title\r\n\r\n  SELECT 1\r\n  + 1; -- done\r\n/* a\r\nb */ SELECT 2 -- end"
    found = read(tmp_path / "q.sql", text)
    assert [(s.row, s.name, s.file, s.line, s.sql) for s in found] == [
        (1, "q-1", "q.sql", 3, "SELECT 1\n  + 1"),
        (2, "q-2", "q.sql", 6, "SELECT 2"),
    ]


LABELS = {
    "above": "-- question: Who's in?\n-- expected: 5\nSELECT 1;\nSELECT 2;",
    "any case": "--Question : Who's in?\n--\xa0EXPECTED: $5.00\n\nSELECT 1;\nSELECT 2;",
    "in a block": "/*\n * question: Who's in?\n * expected: 5\n */\nSELECT 1;\nSELECT 2;",
    "wrapped": "-- question: Who's\n--   in?\n-- by Finance\n-- expected: 5\nSELECT 1;\nSELECT 2;",
    "on the same line": "-- question: Who's in?\nSELECT 1; -- expected: 5\nSELECT 2;",
    "below": "-- question: Who's in?\nSELECT 1;\n-- expected: 5\n\nSELECT 2;",
    "a remark": "-- question: Who's in?\n-- expected: 5\nSELECT 1;\n-- Expected: a row\nSELECT 2;",
    "commented out": "-- question: Who's in?\n-- expected: 5\nSELECT 1;\n\n"
    "-- question: Old?\n-- expected: 9\n-- SELECT 9;\n\nSELECT 2;\n-- question: Next?",
}


@pytest.mark.parametrize("text", LABELS.values(), ids=LABELS)
def test_labels_go_with_their_statement(tmp_path, text):
    found = [(s.sql, s.question, s.expected) for s in read(tmp_path / "q.sql", text)]
    assert found == [("SELECT 1", "Who's in?", 5), ("SELECT 2", None, None)]


def test_a_new_question_starts_a_statement(tmp_path):
    text = "-- question: A\nSELECT 1\n\n-- question: B\n-- expected: fact:x\nSELECT 2"
    found = [(s.sql, s.question, s.expected) for s in read(tmp_path / "q.sql", text)]
    assert found == [("SELECT 1", "A", None), ("SELECT 2", "B", "fact:x")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-- expected: 1\n-- expected: 2\nSELECT 1", "q.sql:2: .* a second `expected:`"),
        ("\n-- expected: 4.2M\nSELECT 1", "q.sql:2: the expected value '4.2M'"),
        ("SELECT /* a;\n" * 200, "more than 100 unclosed"),
        ("-- nothing", "there are no statements"),
    ],
    ids=["twice", "not a number", "not SQL", "empty"],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(LedgerError, match=message):
        read(tmp_path / "q.sql", text)


@pytest.mark.parametrize(
    ("comments", "fit"),
    [
        ("-- question: One?\n-- fit: plausible", ("plausible", None)),
        ("/* Question: One?\r\n   Fit: Doubtful, it counts. */", ("doubtful", "it counts.")),
        ("-- question: One?\n-- fit: least squares", (None, None)),
        ("-- question: One?\n-- fit: plausible only for 2024", (None, None)),
        ("-- fit: plausible\n\n-- question: One?", (None, None)),
    ],
)
def test_a_fit_is_read_below_its_question(tmp_path, comments, fit):
    first, second = read(tmp_path / "q.sql", f"SELECT 0;\n{comments}\nSELECT 1")
    assert (second.question, second.fit, second.fit_reason) == ("One?", *fit)
    assert first.fit is None
