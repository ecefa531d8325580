"""One fault in a terminal."""

from dataclasses import asdict

import pytest

from pytest_ledger import Grade
from pytest_ledger.evidence.written import Written
from pytest_ledger.report.faults import Fault
from pytest_ledger.report.paragraph import block, paragraph
from pytest_ledger.report.styled import plain
from pytest_ledger.text import edited
from tests.grading.rows import SQL
from tests.report.runs import defect, run_with, span


def text(directory, files, **evidence):
    return paragraph(run_with(directory, (files, [])).rows[1], defect(**evidence))


@pytest.mark.parametrize("sql", [SQL, SQL.replace("\n", "\r\n")])
def test_the_whole_paragraph(tmp_path, sql):
    files = {
        "statement.sql": sql,
        "fix.sql": sql.replace("o.id", "o.number"),
        "line": {"file": "sales.sql", "line": 8, "name": "takings"},
    }
    evidence = {"spans": [span(sql, "i.order_id = o.id")], "fixed": True, "via": ["a", "b"]}
    assert text(tmp_path, files, weight=0.5, **evidence).splitlines() == [
        "Wrong key.",
        "  --> sales.sql:10:17 (row 1, takings)",
        "   |",
        " 8 | SELECT SUM(o.total) AS revenue",
        " 9 | FROM orders o",
        "10 | JOIN items i ON i.order_id = o.id",
        "   |                 ^^^^^^^^^^^^^^^^^",
        "   |",
        "   = question: Question 1?",
        "   = size: The answer is off by 50%.",
        "   = path: This reads a, which reads b. The join in b repeats the rows.",
        "   = help: Join on the columns that relate the two tables.",
        "   = fix: this change was run against your data",
        "10 - JOIN items i ON i.order_id = o.id",
        "10 + JOIN items i ON i.order_id = o.number",
    ]


def test_a_long_statement_is_shown_around_the_part(tmp_path):
    sql = "".join(f"line {n}\n" for n in range(1, 100))
    shown = text(
        tmp_path, {"statement.sql": sql}, spans=[span(sql, "line 50"), span(sql, "line 70")]
    )
    assert [n for n in range(1, 100) if f"| line {n}\n" in shown] == [
        *range(48, 53),
        *range(68, 73),
    ]
    assert "| line 52\n...\n" in shown


def test_the_join_behind_a_fan_out_is_pointed_at(tmp_path):
    shown = text(
        tmp_path, {}, spans=[span(SQL, "SUM")], repeated_at=[span(SQL, "i.order_id = o.id")]
    )
    assert f"o.id\n  | {' ' * 16}{'-' * 17} this join repeats the rows\n" in shown


def test_a_name_that_the_warehouse_lacks_is_underlined(tmp_path):
    sql = "SELECT subtotl, Totl FROM orders"
    assert f"  | {' ' * 16}^^^^\n" in text(tmp_path, {"statement.sql": sql}, names=["orders.totl"])


def test_a_long_line_is_folded_and_its_fix_shows_only_what_changes(tmp_path):
    sql = f"SELECT {'a, ' * 400}wrong, {'b, ' * 400}1"
    files = {"statement.sql": sql, "fix.sql": sql.replace("wrong", "right")}
    lines = text(tmp_path, files, spans=[span(sql, "wrong")], fixed=True).splitlines()
    at = next(n for n, line in enumerate(lines) if "wrong" in line)
    assert lines[at + 1].index("^^^^^") == lines[at].index("wrong")
    assert [line[:8] for line in lines[-2:]] == ["1 - ... ", "1 + ... "]
    assert ("wrong" in lines[-2], "right" in lines[-1], len(lines) < 20) == (True, True, True)


def test_the_underline_allows_for_tabs_and_wide_letters(tmp_path):
    sql = "SELECT\t'東京', x"
    assert f"  | {' ' * 18}^\n" in text(tmp_path, {"statement.sql": sql}, spans=[span(sql, "x")])


def test_a_note_offers_its_other_reading_and_no_advice_meant_for_defects(tmp_path):
    other = SQL.replace("JOIN", "LEFT JOIN")
    assert text(tmp_path, {}, grade=Grade.NOTED, alternatives=[other]).splitlines()[-4:] == [
        "  = question: Question 1?",
        "  = you may mean:",
        "3 - JOIN items i ON i.order_id = o.id",
        "3 + LEFT JOIN items i ON i.order_id = o.id",
    ]


def test_it_fits_a_narrow_screen(tmp_path):
    fault = Fault(run_with(tmp_path, ({}, [])).rows[1], (defect(note="Many words. " * 20),))
    assert max(map(len, plain(block(fault, width=50)).splitlines())) <= 50


def test_text_cannot_drive_the_terminal(tmp_path):
    line = {"statement": "'\x1b[2J'", "question": "a\nb\x07", "file": "f\x1b", "name": "n\x1b"}
    files = {"statement.sql": None, "fix.sql": "\x1b[1J", "line": line}
    size = {"says": "\x1b", "weight": 1}
    shown = text(tmp_path, files, fix="Do\u202e.", fixed=True, size=size, via=["\x1b"])
    assert all(part in shown for part in (r"'\x1b[2J'", r"a b\x07", r"Do\u202e.", r"\x1b[1J"))
    assert "\x1b" not in shown


def test_a_filled_statement_is_shown_and_mended_as_its_file_has_it(tmp_path):
    written = "CREATE VIEW v AS\nSELECT 1 FROM t WHERE id = :id AND s = 'Paid'"
    edits = [(0, written.index("SELECT"), ""), (*span(written, ":id"), "7000")]
    sql = edited(written, edits)
    line = {"file": "v.sql", "line": 4, "written": asdict(Written.unchanged(written).after(edits))}
    files = {"statement.sql": sql, "fix.sql": sql.replace("Paid", "paid"), "line": line}
    lines = text(tmp_path, files, spans=[span(sql, "'Paid'")], fixed=True).splitlines()
    assert lines[1] == " --> v.sql:5:40 (row 1)"
    assert lines[-1] == "5 + SELECT 1 FROM t WHERE id = :id AND s = 'paid'"
