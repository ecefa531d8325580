"""What every report shares: the order of faults, their places and their fixes."""

import pytest

from pytest_ledger.report.edits import diff_text, fix_diff
from pytest_ledger.report.faults import ranked, weight
from pytest_ledger.report.places import place
from tests.grading.rows import SQL
from tests.report.runs import defect, run_with


def test_the_heaviest_comes_first_and_one_bad_join_is_one_fault(tmp_path):
    run = run_with(
        tmp_path,
        ({}, [defect("join:a-b"), defect("join_key:a-b"), defect("join:a-b#2"), defect("x", 0)]),
        ({}, [defect("join:a-b"), defect("join_key:a-b", 0.2), defect("y", 0.9)]),
    )
    assert [(f.row.number, [part.id for part in f.parts]) for f in ranked(run)] == [
        (2, ["y"]),
        (2, ["join_key:a-b", "join:a-b"]),
        (1, ["x"]),
        (1, ["join:a-b", "join_key:a-b"]),
        (1, ["join:a-b#2"]),
    ]


def test_a_fan_out_that_a_wrong_join_alone_causes_is_the_same_fault(tmp_path):
    parts = [
        defect("join:a-b", spans=[[5, 9]]),
        defect("fan_out:x", 0.5, repeated_at=[[5, 9]]),
        defect("fan_out:y", repeated_at=[[5, 9], [20, 30]]),
    ]
    found = ranked(run_with(tmp_path, ({}, parts)))
    assert weight(found[0].part) == 0.5
    assert [[part.id for part in f.parts] for f in found] == [
        ["join:a-b", "fan_out:x"],
        ["fan_out:y"],
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"file": "a.sql", "line": 10}, "a.sql:12:6"),
        ({"file": "a.csv", "line": 10}, "a.csv:10"),
        ({"file": "a.sql"}, "a.sql"),
        ({}, "None"),
    ],
)
@pytest.mark.parametrize("sql", [SQL, SQL.replace("\n", "\r\n")])
def test_the_place(tmp_path, line, expected, sql):
    part = defect(spans=[[sql.index("items"), len(sql)]])
    run = run_with(tmp_path, ({"line": line, "statement.sql": sql}, [part]))
    assert str(place(run.rows[1], part)) == expected


def test_a_fix_is_shown_only_for_the_parts_it_mends(tmp_path):
    row = run_with(tmp_path, ({"fix.sql": SQL.replace("JOIN", "LEFT JOIN")}, [])).rows[1]
    assert fix_diff(row, defect()) == []
    assert diff_text(fix_diff(row, defect(fixed=True))).splitlines() == [
        " FROM orders o",
        "-JOIN items i ON i.order_id = o.id",
        "+LEFT JOIN items i ON i.order_id = o.id",
    ]
