from pytest_ledger import grade_run
from pytest_ledger.report.summary import summary
from tests.grading.rows import DEFECT, GAP, OPEN, judge, write_run


def test_a_clean_run_is_one_line(tmp_path):
    assert summary(grade_run(write_run(tmp_path, {}))) == "1 row: 1 confirmed"


def test_a_common_cause_is_said_once(tmp_path):
    assert summary(grade_run(write_run(tmp_path, *[OPEN] * 10))).splitlines()[2:] == [
        "Open parts:",
        "  question_fit (rows 1, 2, 3, 4, 5, 6, 7, 8 and 2 more): question_fit.json is absent, "
        "so the fit to the question was not checked (see `ledger fit`).",
    ]


def test_a_long_list_is_cut_unless_asked_for(tmp_path):
    rows = [judge("query_defect", literal=str(n)) for n in range(23)]
    run = grade_run(write_run(tmp_path, *rows))
    assert summary(run).endswith("... and 3 more")
    assert summary(run, complete=True).count("literal:") == 23


def test_a_selection_narrows_the_lists_and_not_the_verdicts(tmp_path):
    text = summary(grade_run(write_run(tmp_path, DEFECT, GAP)), only={(1, "fan_out:SUM(o.total)")})
    assert text.startswith("2 rows: 1 model_gap, 1 query_defect\n\nDefects:")
    assert "Findings" not in text
