import pytest
from markdown_it import MarkdownIt

from pytest_ledger import Grade, Part
from pytest_ledger.report.markdown import markdown
from tests.grading.rows import DEFECT, FIT, GAP, OPEN, RUN, SQL, judge, receipt, write_run
from tests.report.runs import defect, report, run_with

COMMENT_LIMIT = 65_536  # characters, on GitHub


def summary(tmp_path, *rows):
    return report(write_run(tmp_path / "run", *rows), tmp_path / "summary.md")


def spoiled(text):
    return {
        "line": {"name": text, "file": text},
        FIT: {"fit": "doubtful", "reason": text},
        **judge("query_defect", literal=text, proof={"fix": text}),
        **receipt(applied="omitted", expr=text),
    }


def test_defects_come_first_and_a_common_cause_is_said_once(tmp_path):
    placed = DEFECT | {"line": {"name": "revenue", "file": "q.sql", "line": 3}}
    text = summary(tmp_path, OPEN, GAP, placed, DEFECT, {})
    assert text.startswith("## 2 of 5 statements have a defect\n")
    assert "| 2 | 1 | 1 | 1 |\n\n### Defects\n\n- `revenue (q.sql:" in text
    assert ")` and 1 row more: `A " in text
    assert "`filter:orders:deleted_at is null` in 1 row" in text


@pytest.mark.parametrize(
    ("row", "headline"),
    [
        ({}, "No defect found in 1 statement"),
        (OPEN, "No defect found, but 1 of 1 statement is unresolved"),
        ({RUN: {"status": "failed", "kind": "network"}}, "Nothing in this run could be checked"),
    ],
)
def test_the_headline_claims_no_more_than_was_checked(tmp_path, row, headline):
    assert summary(tmp_path, row).startswith(f"## {headline}\n")


def test_it_fits_a_comment_whatever_the_run(tmp_path):
    text = summary(tmp_path, *(spoiled(f"{n} " + "\x01`" * 1000) for n in range(60)))
    assert len(text) < COMMENT_LIMIT / 4
    assert "and 50 more" in text


@pytest.mark.parametrize(
    "text",
    [
        "@evil #1 [evil](x) ![evil](x) <b>evil</b> :evil:",
        "evil | evil\n\n# evil\r- evil",
        "` evil `` evil ```",
        "evil\\",
        "`" * 100 + "evil",
    ],
)
def test_users_text_is_only_ever_code(tmp_path, text):
    blocks = MarkdownIt().enable("table").parse(summary(tmp_path, spoiled(text)))
    pieces = [piece for block in blocks for piece in block.children or [block]]
    assert {piece.type for piece in pieces if "evil" in piece.content} == {"code_inline"}


def test_wrong_answers_stand_out_and_defects_follow_by_size_with_their_fix(tmp_path):
    fixed = {"fix.sql": SQL.replace("o.id", "o.number -- ```"), "line": {"name": "large"}}
    wrong = Part("expected", Grade.QUERY_DEFECT, "It returns 1, but 2 was expected.")
    run = run_with(
        tmp_path,
        ({"line": {"name": "small"}}, [defect(weight=0.1)]),
        (fixed, [defect(weight=0.5, fixed=True)]),
        ({"line": {"name": "total"}}, [wrong]),
    )
    text = markdown(run)
    assert "### Wrong answers\n\n- **`total`**: `It returns 1" in text
    assert (
        text.index("`total`")
        < text.index("`large`: `The answer is off by 50%.`")
        < text.index("`small`")
    )
    (fence,) = [block for block in MarkdownIt().parse(text) if block.type == "fence"]
    assert "+JOIN items i ON i.order_id = o.number -- ```\n" in fence.content
