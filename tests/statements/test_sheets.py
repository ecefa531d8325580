import openpyxl
import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements import workbooks
from tests.statements.reading import read

ROW = 'Revenue?,"SELECT a, b FROM t",1200.5\n'
CLEAN = "question,statement,expected\n" + ROW
SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "other headers": " Question ,SQL,Expected (USD)\n" + ROW,
    "query as the question": "query,sql,answer\n" + ROW,
    "longer headers": "Business question,Analyst's version,Expected revenue\n" + ROW,
    "only generated SQL": "question,Generated SQL,expected\n" + ROW,
    "titles": "Queries,,\nSelect checks for Q3\n,,\n\n" + CLEAN,
    "furniture": f"{CLEAN},,\nFinance,,\nquestion,statement,expected\nTotal,,1200.5\nSource: us\n",
    "semicolons": "question;statement;expected\nRevenue?;SELECT a, b FROM t;1.200,50\n",
    "stated separator": "sep=|\nquestion|statement|expected\nRevenue?|SELECT a, b FROM t|1200.5\n",
    "tabs": "question\tquery\texpected\nRevenue?\tSELECT a, b FROM t\t$1,200.50\n",
    "spaces": 'question, statement, expected\nRevenue?, "SELECT a, b FROM t", 1200.5\n',
    "other columns": ",Question ID,question,sql,expected,Result\n0,7," + ROW[:-1] + ",pass\n",
}


def essentials(statements):
    return [(s.question, s.sql, s.expected) for s in statements]


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_as_people_save_it(tmp_path, text):
    found = read(tmp_path / "s.csv", text)
    assert essentials(found) == [("Revenue?", "SELECT a, b FROM t", 1200.5)]


def test_every_field_and_the_line_of_each_record(tmp_path):
    first, second = read(
        tmp_path / "s.csv",
        'Row,SQL,AI SQL,Fit,Reason,Notes\n7,"SELECT\n1",SELECT 2,Doubtful,Why,Hm\n\n,SELECT 3\n',
    )
    assert (first.row, first.line, first.ai_statement) == (7, 2, "SELECT 2")
    assert (first.fit, first.fit_reason, first.words) == ("doubtful", "Why", "Hm")
    assert (second.row, second.line) == (1, 5)


def test_a_statement_longer_than_the_csv_modules_limit(tmp_path):
    sql = "SELECT " + "1" * 200_000
    assert read(tmp_path / "s.csv", f"sql\n{sql}\n")[0].sql == sql


REFUSALS = {
    "'old' (A) or 'new' (B); choose with --columns": "old,new\nSELECT 1,SELECT 2\n",
    "s.csv:2: the expected value '1.200' is": "sql;expected\nSELECT 1;1.200\n",
    "s.csv:2: this row has more cells": "question,sql\nWhy?,SELECT a, b FROM t\n",
    "s.csv:2: a quoted cell does not end": 'question,sql\nWhy?,"SELECT 1\nHow?,SELECT 2\n',
    "s.csv:3: this row has no `statement`": CLEAN + "Costs?,,5\n",
    "has no header row": ROW,
    "none of the headers (question, total)": "question,total\nWhy?,5\n",
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(tmp_path, message):
    with pytest.raises(LedgerError) as raised:
        read(tmp_path / "s.csv", REFUSALS[message])
    assert message in str(raised.value)


def test_the_columns_option(tmp_path):
    text = "old,new,Finance,expected\nSELECT 1,SELECT 2,5,later\n"
    path = tmp_path / "s.csv"
    assert essentials(read(path, text, columns="statement=New, expected=C")) == [
        (None, "SELECT 2", 5)
    ]
    assert essentials(read(path, columns="statement=old,expected=")) == [(None, "SELECT 1", None)]
    with pytest.raises(LedgerError, match="no header 'nw'; did you mean 'new'"):
        read(path, columns="statement=nw")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_statements_is_found(tmp_path):
    path = workbook(
        tmp_path / "s.xlsx",
        about=[["Questions"], ["for the board"]],
        hidden=[["sql"], ["SELECT 0"]],
        checks=[[], [None, "Title"], [None, "row", "SQL", "Expected"], [None, 4, "SELECT 1", 0]],
    )
    assert [(s.row, s.sql, s.expected, s.line) for s in read(path)] == [(4, "SELECT 1", 0, 4)]


def test_several_sheets_need_the_option(tmp_path):
    path = workbook(tmp_path / "s.xlsx", a=[["sql"], ["SELECT 1"]], b=[["sql"], ["SELECT 2"]])
    with pytest.raises(LedgerError, match="a, b all hold statements; choose with --sheet"):
        read(path)
    assert read(path, sheet="B")[0].sql == "SELECT 2"
    with pytest.raises(LedgerError, match="has no sheet 'c'"):
        read(path, sheet="c")


def test_an_error_cell_is_not_a_blank(tmp_path):
    path = workbook(tmp_path / "s.xlsx", a=[["sql", "expected"], ["SELECT 1", "#DIV/0!"]])
    with pytest.raises(LedgerError, match="#DIV/0!"):
        read(path)


@pytest.mark.parametrize(
    "damage",
    [{0: 0}, {6: 195}, {9: 0x08, 46: 0x81}],
    ids=["no directory", "unknown zip version", "name that is not text"],
)
def test_a_damaged_workbook(tmp_path, damage):
    path = workbook(tmp_path / "s.xlsx", a=[["sql"], ["SELECT 1"]])
    data = bytearray(path.read_bytes())
    directory = data.index(b"PK\x01\x02")
    for offset, byte in damage.items():
        data[directory + offset] = byte
    path.write_bytes(data)
    with pytest.raises(LedgerError, match="cannot be read as a workbook"):
        read(path)


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [("MAX_UNPACKED", 10_000, "unpacks to"), ("MAX_CELLS", 1, "spans")],
)
def test_limits(tmp_path, monkeypatch, limit, size, message):
    monkeypatch.setattr(workbooks, limit, size)
    with pytest.raises(LedgerError, match=message):
        read(workbook(tmp_path / "s.xlsx", a=[["sql"], ["SELECT 1"]]))
