"""A whole run in a terminal."""

import os
import re
import subprocess
import sys

import pytest

from pytest_ledger import Grade, grade_run
from pytest_ledger.report.answers import answers
from pytest_ledger.report.styled import plain
from pytest_ledger.report.summary import summary, summary_lines
from tests.grading.rows import DEFECT, GAP, OPEN, RUN, SQL, judge, write_run
from tests.report.runs import defect, run_with


def told(run, **options):
    return plain(summary_lines(run, **options))


def test_a_clean_run_is_one_line(tmp_path):
    assert summary(grade_run(write_run(tmp_path, {}))) == "1 statement: 1 confirmed."


def test_defects_worst_first_then_notes_that_change_an_answer_then_counts(tmp_path):
    def note(part_id, text, weight=None):
        return defect(part_id, weight, text, Grade.NOTED)

    run = run_with(
        tmp_path,
        ({}, [note("dropped_rows:a-b", "Routine."), note("new_kind", "Plain.")]),
        ({}, [note("other_kind", "Sized.", 0.9), defect("small", 0.1, "Small.")]),
        ({}, [defect("join:a-b", 0.8, "Large."), defect("join_key:a-b", None, "Again.")]),
    )
    assert [line for line in summary(run).splitlines() if re.match(r"\w\w|\d s|  row", line)] == [
        "defect[join]: Large.",
        "defect[small]: Small.",
        "note[other_kind]: Sized.",
        "Notes:",
        "  row 1: Plain.",
        "To learn what a check looks for, run `ledger explain join`.",
        "3 statements: 2 with a defect, 1 confirmed. Add --verbose for the rest.",
    ]
    assert "row 1: Routine." in told(run, verbose=True)


def test_a_statement_s_fix_is_printed_once(tmp_path):
    parts = [defect("a", fixed=True), defect("b", fixed=True)]
    text = summary(
        run_with(
            tmp_path, ({"fix.sql": SQL + " LIMIT 1", "line": {"file": "a.sql", "line": 1}}, parts)
        )
    )
    assert (text.count("LIMIT 1"), text.count("mends this too")) == (1, 1)
    assert "2 defects have a fix. For a patch, run `ledger fix`" in text


def test_gaps_and_open_parts_wait_for_verbose_unless_they_fail_the_run(tmp_path):
    run = grade_run(write_run(tmp_path, GAP, *[OPEN] * 10))
    gap, unchecked = "  row 1: The model filters", "  row 2 and 9 more: Nothing has judged"
    options = [{}, {"fail_on": Grade.UNRESOLVED}, {"fail_on": Grade.MODEL_GAP}, {"verbose": True}]
    shown = [(gap in (text := told(run, **each)), unchecked in text) for each in options]
    assert shown == [(False, False), (False, True), (True, True), (True, True)]


def test_a_statement_that_did_not_run_is_always_told(tmp_path):
    run = grade_run(write_run(tmp_path, {}, {RUN: {"status": "failed", "kind": "timeout"}}))
    assert summary(run).startswith("Could not be checked:\n  row 2: ")


def test_a_long_list_is_cut_unless_asked_for(tmp_path):
    run = grade_run(write_run(tmp_path, *[judge("query_defect")] * 53))
    assert "... and 3 more defects." in summary(run)
    assert told(run, verbose=True).count("defect[literal]") == 53


def test_a_selection_narrows_the_lists_and_not_the_counts(tmp_path):
    run = grade_run(write_run(tmp_path, DEFECT, GAP))
    text = told(run, only={(1, "fan_out:SUM(o.total)")}, verbose=True)
    assert text.endswith("2 statements: 1 with a defect, 1 with a gap in the model.")
    assert ("defect[fan_out]" in text, "Gaps" in text) == (True, False)


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_a_pipe_has_no_colour_and_pays_for_none(tmp_path, variables, coloured):
    run = write_run(tmp_path, DEFECT)
    others = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "pytest_ledger",
        "findings",
        "--run-dir",
        run,
    ]
    result = subprocess.run(
        command, env=others | {"TERM": "xterm"} | variables, capture_output=True, text=True
    )
    assert "defect[fan_out]" in result.stdout
    assert ("\x1b[1;31m" in result.stdout, "rich.console" in result.stderr) == (coloured, coloured)


@pytest.mark.parametrize("ai_file", [{}, {"ai-statement.sql": "SELECT 1"}])
@pytest.mark.parametrize(
    ("own", "ai", "recorded", "said"),
    [
        (40, 50, True, "The statement returns 40, but 50 was expected."),
        (40, 50, False, "The statement does not give the expected answer."),
        (50, 40, True, "The AI's statement gives 40, but the expected answer is 50."),
        (50, 40, False, "The AI's statement gives 40, but the expected answer is 50."),
    ],
)
def test_an_ai_s_number_is_never_told_as_the_statement_s(
    tmp_path, ai_file, own, ai, recorded, said
):
    line = {"expected": 50, "actual": ai, "match": False, "statement_match": own == 50}
    if recorded:
        line["answers"] = {"statement": own, "ai_statement": ai, "within": 0.0}
    run = grade_run(write_run(tmp_path, {"line": line, **ai_file}))
    assert said in summary(run)
    assert answers(run.rows[1]).own != str(ai)
