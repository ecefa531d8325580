import pytest

from pytest_ledger import Grade, Part, grade_run
from pytest_ledger.report.paragraph import paragraph
from tests.grading.rows import SQL, write_run


def text(directory, files, **evidence):
    row = grade_run(write_run(directory, files)).rows[1]
    return paragraph(row, Part("join:a-b", Grade.QUERY_DEFECT, "Wrong key.", evidence))


def test_the_whole_paragraph(tmp_path):
    assert text(tmp_path, {}).splitlines() == [
        "Wrong key.",
        "  row        1",
        "  part       join:a-b",
        "  question   Question 1?",
        "  statement  SELECT SUM(o.total) AS revenue",
        "             FROM orders o",
        "             JOIN items i ON i.order_id = o.id",
        "  to do      Join on the columns that relate the two tables.",
    ]


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ({"file": "a.sql", "line": 10, "name": "sales"}, "1 (sales) at a.sql:12"),
        ({"file": "a.csv", "line": 10}, "1 at a.csv:10"),
        ({"file": "a.sql"}, "1 in a.sql"),
    ],
)
@pytest.mark.parametrize("sql", [SQL, SQL.replace("\n", "\r\n")])
def test_the_place(tmp_path, line, place, sql):
    spans = [[sql.index("JOIN"), len(sql)]]
    assert f"row        {place}\n" in text(
        tmp_path, {"line": line, "statement.sql": sql}, spans=spans
    )


def test_a_long_statement_is_shown_around_the_part(tmp_path):
    sql = "".join(f"line {n}\n" for n in range(100))
    shown = text(tmp_path, {"statement.sql": sql}, spans=[[sql.index("line 50"), 0]])
    assert "... 44 lines above" in shown
    assert "line 50" in shown
    assert "... 44 lines below" in shown


def test_text_cannot_drive_the_terminal(tmp_path):
    files = {"statement.sql": None, "line": {"statement": "'\x1b[2J'", "question": "a\nb\x07"}}
    shown = text(tmp_path, files, fix="Do\u202e.")
    assert all(part in shown for part in (r"'\x1b[2J'", r"a b\x07", r"Do\u202e."))
