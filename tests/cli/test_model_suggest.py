import json
import os
import subprocess
from pathlib import Path

import duckdb
import pytest

from pytest_ledger.cli import main
from pytest_ledger.grading.run import grade_run
from pytest_ledger.ledger import Grade
from pytest_ledger.semantic import load_model

WAREHOUSE = """
CREATE TABLE buyers AS SELECT * FROM (VALUES
  (1, 'NO', 'MARK-1', 'x'), (2, 'SE', 'MARK-2', 'y')) t(id, country, tier, note);
CREATE TABLE orders AS SELECT * FROM (VALUES
  (1, 1, 'paid', 10, 1, 0.5, true, DATE '2024-01-01'),
  (2, 1, 'lost', 20, 2, 1.5, false, DATE '2024-01-02'),
  (3, 2, 'paid', 40, 3, 1.0, true, DATE '2024-01-02')
) t(id, buyer_id, state, total, stars, "unit weight", gift, day);
CREATE TABLE shops AS SELECT * FROM (VALUES (1, true), (2, false)) t(id, open);
"""
MODEL = """\
# Kept by hand.
tables:
  buyers:
    key: [id]
    columns: {id: {}, country: {}, tier: {sensitive: true}}
  orders:
    key: [id]
    columns:
      id:
      buyer_id:
      state: {values: [paid]}  # from the checkout
      total:
      stars: {values: [1, 2]}
      unit weight: {values: [0.5, 1]}
      gift: {values: [true]}
      day:
        values:
          - 2024-01-01
  shops:
    default_filters: [open]
    columns: [id, open]

metrics:
  revenue: {sql: SUM(orders.total)}
"""
REVENUE = "SELECT SUM(total) AS revenue FROM orders"
WRONG = f"{REVENUE} WHERE state = 'paid'"
MENDED = [
    "SELECT b.id, o.id FROM orders o JOIN buyers b ON b.id = o.buyer_id WHERE b.country = 'NO'",
    "SELECT id FROM orders WHERE state = 'lost' AND stars = 3",
    """SELECT id FROM orders WHERE "unit weight" = 1.5 AND gift = FALSE AND day = '2024-01-02'""",
    'SELECT ROUND(AVG(total), 1) AS mean_total, SUM(total * "unit weight") AS heft FROM orders',
    "WITH o AS (SELECT buyer_id AS b FROM orders) SELECT COUNT(DISTINCT b) AS n FROM o",
]
LEFT = [
    "SELECT MAX(total) AS top_total FROM orders WHERE state = 'Paid'",
    "SELECT note FROM buyers",
    "SELECT id FROM shops",
    "SELECT COUNT(CASE WHEN tier = 'MARK-1' THEN id END) AS firsts FROM buyers",
]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute(WAREHOUSE)
    (path := Path("model.yaml")).write_text(MODEL)
    return path


def check(*rows, options=()):
    lines = [row if isinstance(row, dict) else {"statement": row} for row in rows]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert main(["check", "rows.jsonl", "--db=shop.duckdb", "--model=model.yaml", *options]) < 2
    return grade_run(".ledger/run")


@pytest.fixture
def suggest(capsys):
    def run(*options, model="model.yaml", code=0):
        capsys.readouterr()
        assert main(["model", "suggest", "--model", str(model), *options]) == code
        return capsys.readouterr()

    return run


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_check_suggest_write_check(model, suggest):
    first = check(*MENDED, *LEFT)
    assert {first.rows[n].ledger.verdict for n in range(1, 6)} == {Grade.MODEL_GAP}
    evidence = files_in(".ledger")

    out, err = suggest()
    assert model.read_text() == MODEL
    assert "# Relate orders.buyer_id to buyers.id, measured as many_to_one. (row 1)\n" in out
    assert "+      state: {values: [paid, lost]}  # from the checkout\n" in out
    assert "Expose the column buyers.note? (row 7)" in err
    assert "+    columns: {id: {}, country: {}, tier: {sensitive: true}, note: {}}\n" in err
    assert "The model filters shops by open" in err
    assert "top_total" not in out
    assert "MARK" not in out + err

    subprocess.run(["patch", "-p0", "-o", "patched.yaml"], input=out.encode(), check=True)
    assert suggest("--write").out == out
    assert model.read_text() == Path("patched.yaml").read_text()
    assert suggest("--write").out == ""
    assert files_in(".ledger") == evidence

    second = check(*MENDED, *LEFT)
    assert {second.rows[n].ledger.verdict for n in range(1, 6)} == {Grade.CONFIRMED}
    assert all(second.rows[n].ledger.verdict is first.rows[n].ledger.verdict for n in range(6, 10))
    assert suggest().out == ""


@pytest.mark.parametrize(
    ("given", "is_example"),
    [
        ({"ai_statement": WRONG}, True),
        ({"ai_statement": WRONG, "expected": 70}, True),
        ({"expected": 99}, False),
        ({"ai_statement": WRONG, "expected": 50}, False),
        ({"ai_statement": WRONG, "expected": 99}, False),
    ],
)
def test_an_example_is_a_statement_that_only_the_ai_missed(model, suggest, given, is_example):
    run = check({"question": "Takings: all?", "statement": REVENUE, "fit": "plausible", **given})
    assert [finding.kind for finding in run.findings] == ["example"] * is_example
    without_the_expected_part()
    err = suggest("--write").err
    written = [(each.question, each.sql) for each in load_model(model).examples]
    assert written == [("Takings: all?", REVENUE)] * is_example
    assert ("does not give its expected number" in err) is not is_example


def without_the_expected_part():
    """Make the run one from a writer that records no precision."""
    lines = Path(".ledger/run/rows.jsonl")
    lines.write_text(lines.read_text().replace('"answers"', '"unknown"'))
    return lines


EXAMPLE = {"question": "Takings?", "statement": REVENUE, "fit": "plausible", "ai_statement": WRONG}


@pytest.mark.parametrize(("expected", "tolerance", "examples"), [(72, "0.05", 1), (70.1, "0", 0)])
def test_an_example_is_judged_at_the_run_s_tolerance(model, suggest, expected, tolerance, examples):
    check(EXAMPLE | {"expected": expected}, options=["--tolerance", tolerance])
    suggest("--write")
    assert len(load_model(model).examples) == examples


def test_an_example_is_left_to_a_person_when_the_run_does_not_say_who_missed(model, suggest):
    check(EXAMPLE | {"expected": 70})
    lines = without_the_expected_part()
    lines.write_text(lines.read_text().replace(',"statement_match":true', ""))
    err = suggest("--write").err
    assert "does not say whether" in err
    assert REVENUE in err
    assert not load_model(model).examples


@pytest.mark.parametrize("name", ["tree/datasource.yaml"])
def test_another_tools_model_must_be_imported_first(model, suggest, name):
    check(REVENUE)
    (path := Path(name)).parent.mkdir()
    path.write_text("{}")
    for given in path, path.parent:
        assert f"ledger model import {given}" in suggest("--write", model=given, code=2).err


def test_a_run_or_model_that_is_not_there(model, suggest):
    assert "does not exist" in suggest(code=2).err
    check(REVENUE)
    assert "gone.yaml: No such file" in suggest("--write", model="gone.yaml", code=2).err


@pytest.mark.skipif("LEDGER_CORPUS" not in os.environ, reason="needs the corpus")
def test_a_run_that_another_tool_wrote(tmp_path, suggest):
    corpus = Path(os.environ["LEDGER_CORPUS"], "conformance")
    (path := tmp_path / "model.yaml").write_bytes((corpus / "model.yaml").read_bytes())
    before = load_model(path)
    err = suggest("--run-dir", str(corpus / "run"), "--write", model=path).err
    after = load_model(path)
    assert len(after.relationships) == len(before.relationships) + 2
    assert after.tables["bookings"].columns["state"].values[-1] == "refunded"
    assert after.metrics == before.metrics
    assert "the run did not record them" in err
