import pytest

from pytest_ledger.grading.run import grade_run
from tests.grading.rows import (
    DEFECT,
    FIT,
    GAP,
    NOTED,
    OPEN,
    RUN,
    claims,
    judge,
    receipt,
    undeclared,
    write_run,
)

MISMATCH = {"line": {"status": "mismatch", "question": " How  MUCH? "}}


def omitted(expr, **table):
    return receipt(applied="omitted", expr=expr, table=table)


CASES = {
    "relationship": (undeclared("3"), "relationship:items-orders"),
    "metric": (receipt(status="unmatched", column="Net  Revenue"), "metric:net revenue"),
    "scope": ({RUN: {"status": "refused", "rule": "column_scope"}}, "scope:column_scope"),
    "description": (judge("model_gap", column=None, table="Orders"), "description:orders.status"),
    "filter": (GAP, "filter:orders:deleted_at is null"),
    "dots in text and numbers": (
        omitted("o.host != 'a.b' AND o.rate > 1.5"),
        "filter:orders:host != 'a.b' and rate > 1.5",
    ),
    "quoted qualifiers": (omitted('"my.o"."a" = `x y`.b'), 'filter:orders:"a" = b'),
    "a schema the model lacks": (
        omitted("shop.orders.live", ref="shop.Orders", qname="orders"),
        "filter:orders:live",
    ),
    "text that is not SQL": (omitted("o.a = 'x"), "filter:orders:o.a = 'x"),
    "example": (MISMATCH, "example:how much?"),
    "example beside notes and claims": (
        {**MISMATCH, **NOTED, **claims("differs")},
        "example:how much?",
    ),
    "no example from a gap": ({**MISMATCH, **GAP}, "filter:orders:deleted_at is null"),
    "no example from an open part": ({**MISMATCH, **OPEN}, None),
    "no example from a defect": ({**MISMATCH, **DEFECT}, None),
    "no example from a contradiction": ({**MISMATCH, FIT: {"fit": "no_question"}}, None),
    "no example without a question": ({"line": {"status": "mismatch", "question": None}}, None),
    "no example from a match": ({"line": {"status": "match"}}, None),
}


@pytest.mark.parametrize(("files", "key"), CASES.values(), ids=CASES)
def test_keys(tmp_path, files, key):
    findings = grade_run(write_run(tmp_path, files), with_claims=True).findings
    assert [finding.key for finding in findings] == ([key] if key else [])


def test_one_gap_seen_from_several_rows_is_one_finding(tmp_path):
    first = {**GAP, "line": {"expected": 4.5, "words": "On purpose."}}
    write_run(tmp_path, first, {}, omitted("orders.Deleted_At  IS NULL"))
    (finding,) = grade_run(tmp_path).findings
    assert finding.rows == [1, 3]
    assert finding.as_json()["words"] == "On purpose."
    assert finding.evidence[0]["expected"] == 4.5
    assert finding.evidence[0]["question"] == "Question 1?"
