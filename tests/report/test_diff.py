"""Most cases check real SQL twice, so that the parts' ids move as they do for users."""

import shutil

import duckdb
import pytest

from pytest_ledger import update_run
from pytest_ledger.cli import main
from tests.grading.rows import (
    DEFECT,
    GAP,
    PREPARE,
    RUN,
    aggregate,
    claims,
    judge,
    prepare,
    receipt,
    write_run,
)
from tests.report.runs import contents

TABLES = """
CREATE TABLE orders (id INT PRIMARY KEY, total INT, tax INT, status TEXT);
CREATE TABLE items (id INT PRIMARY KEY, order_id INT REFERENCES orders (id), price INT);
INSERT INTO orders VALUES (1, 10, 1, 'paid'), (2, 20, 3, 'paid'), (3, 35, 4, 'open');
INSERT INTO items VALUES (11, 1, 4), (12, 1, 6), (13, 2, 20);
"""
JOIN = "FROM orders o JOIN items i ON i.order_id = o.id"
FAN = f"SELECT SUM(o.total) AS revenue {JOIN}"
FIXED = "SELECT SUM(o.total) AS revenue FROM orders o"
TYPO = "SELECT COUNT(*) FROM orders WHERE status = 'Paid'"
FINE = "SELECT MAX(price) AS dearest FROM items"
CTE = (
    "WITH {0} AS (SELECT id, total AS {1} FROM orders) "
    "SELECT SUM({0}.{1}) AS revenue FROM {0} JOIN items i ON i.order_id = {0}.id"
)
SAME = "0 new, 0 mended, 1 unchanged"
LOST = "0 new, 0 mended, 0 unchanged, 1 no longer shown but not mended"

CASES = {
    "reordered": ({"q": [FAN, FINE]}, {"q": [FINE, FAN]}, SAME),
    "a statement inserted above": ({"q": [FINE, FAN]}, {"q": [FINE, FIXED, FAN]}, SAME),
    "a second statement joins the file": ({"q": [FAN]}, {"q": [FINE, FAN]}, SAME),
    "moved and renamed": ({"a": [FAN]}, {"marts/b": [FAN]}, SAME),
    "changed into the text of a known-bad row": (
        {"a": [FAN], "b": [FINE]},
        {"a": [FIXED], "b": [FAN]},
        "1 new, 1 mended, 0 unchanged",
    ),
    "reformatted, re-aliased and renamed": (
        {"a": [FAN]},
        {
            "b": [
                'select sum( "ord".TOTAL ) as income -- why\nfrom orders as ord\n'
                "inner join items on items.order_id = ord.id"
            ]
        },
        SAME,
    ),
    "a qualifier is added": ({"q": [FAN.replace("o.total", "total")]}, {"q": [FAN]}, SAME),
    "a CTE and its column are renamed": (
        {"a": [CTE.format("base", "amount")]},
        {"b": [CTE.format("sold", "worth")]},
        SAME,
    ),
    "edited while its name shifts": (
        {"q": [FINE, FAN]},
        {"q": ["SELECT MIN(tax) FROM orders", FINE, f"{FAN} WHERE i.price > 0"]},
        SAME,
    ),
    "edited and moved": ({"a": [FAN]}, {"b": [f"{FAN} WHERE i.price > 0"]}, SAME),
    "mended": ({"q": [FAN]}, {"q": [FIXED]}, "0 new, 1 mended, 0 unchanged"),
    "mended while its name shifts": (
        {"q": [FAN, TYPO]},
        {"q": [FINE, FIXED, TYPO.replace("Paid", "paid")]},
        "0 new, 2 mended, 0 unchanged",
    ),
    "deleted, and another takes its name": ({"q": [FAN, FINE]}, {"q": [FINE]}, LOST),
    "deleted, and a stranger is added": (
        {"q": [FAN, FINE]},
        {"q": ["SELECT id FROM items ORDER BY id", FINE]},
        LOST,
    ),
    "a new statement": ({"q": [FAN]}, {"q": [TYPO, FAN]}, "1 new, 0 mended, 1 unchanged"),
    "a copy of a wrong statement": (
        {"a": [FAN]},
        {"a": [FAN], "b": [FAN]},
        "1 new, 0 mended, 1 unchanged",
    ),
    "a right statement goes wrong": ({"q": [FIXED]}, {"q": [FAN]}, "1 new, 0 mended, 0 unchanged"),
    "a second defect in a wrong statement": (
        {"q": [FAN]},
        {"q": [f"SELECT SUM(o.tax) AS taxes, SUM(o.total) AS revenue {JOIN}"]},
        "1 new, 0 mended, 1 unchanged",
    ),
    "another column is multiplied": (
        {"q": [f"SELECT SUM(total) AS total {JOIN}"]},
        {"q": [f"SELECT SUM(tax) AS tax {JOIN}"]},
        LOST.replace("0 new", "1 new"),
    ),
    "another column of a CTE is multiplied": (
        {"q": [CTE.format("base", "amount").replace("id, total", "id, tax AS levy, total")]},
        {"q": [CTE.format("base", "levy").replace("id, total", "id, total AS amount, tax")]},
        LOST.replace("0 new", "1 new"),
    ),
    "another typo": (
        {"q": [TYPO]},
        {"q": [TYPO.replace("Paid", "PAID")]},
        LOST.replace("0 new", "1 new"),
    ),
    "it no longer runs": (
        {"q": [FAN]},
        {"q": [FAN.replace("items", "itemz")]},
        LOST.replace("0 new", "1 new"),
    ),
}


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute(TABLES)

    def check(name, files, *options):
        shutil.rmtree("sql", ignore_errors=True)
        for stem, statements in files.items():
            path = tmp_path / "sql" / f"{stem}.sql"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(";\n".join(statements))
        assert main(["check", "sql", "--db", "shop.duckdb", "--run-dir", name, *options]) != 2
        return name

    return check


@pytest.fixture
def diff(capsys):
    def diff(old, new, *options):
        capsys.readouterr()
        return main(["diff", str(old), str(new), *options]), "".join(capsys.readouterr())

    return diff


@pytest.fixture
def diff_rows(tmp_path, diff):
    """Compares two hand-built rows, each beside one that holds."""
    other = {"statement.sql": FINE}
    return lambda old, new: diff(
        write_run(tmp_path / "old", old, other), write_run(tmp_path / "new", new, other)
    )


@pytest.mark.parametrize(("old", "new", "tally"), CASES.values(), ids=CASES)
def test_defects(check, diff, old, new, tally):
    code, output = diff(check("old", old), check("new", new))
    assert f"Defects: {tally}.\n" in output
    assert code == (0 if tally.startswith("0 new") else 1)


def test_a_new_defect_is_named_with_its_place(check, diff):
    _, output = diff(check("old", {"q": [FINE]}), check("new", {"q": [FINE, FAN]}))
    assert "New defects:\n  fan_out:SUM(o.total) in q-2 (sql/q.sql:2)\n    SUM(o.total)" in output


def test_a_renamed_output_is_the_same_finding(check, diff, tmp_path):
    (tmp_path / "model.yaml").write_text("tables: {orders: {columns: {total: {}}}}")
    model = "--model=model.yaml"  # without one there are no findings
    renamed = FIXED.replace("revenue", "income")
    _, output = diff(check("old", {"q": [FIXED]}, model), check("new", {"q": [renamed]}, model))
    assert f"Findings: {SAME}." in output


@pytest.mark.parametrize(
    ("new", "why"),
    [
        (prepare(aggregate("undetermined", joins=["x"], reason="late")), "it became unresolved"),
        ({PREPARE: None}, "it became unresolved"),
        ({RUN: {"status": "failed", "kind": "timeout"}, **prepare()}, "its statement did not run"),
        (prepare(), "the statement is the same, and this is no longer checked"),
        (
            {
                "statement.sql": f"SELECT SUM(o.total + 0) AS revenue {JOIN}",
                **prepare(aggregate("undetermined", text="SUM(o.total + 0)")),
            },
            "it became unresolved",
        ),
        ({"statement.sql": "SELECT 1", "line": {"question": "One?"}}, "its row went away"),
    ],
)
def test_a_defect_that_is_only_out_of_sight_is_not_mended(diff_rows, new, why):
    code, output = diff_rows(DEFECT, new)
    assert (code, f"Defects: {LOST}." in output) == (0, True)
    assert f"fan_out:SUM(o.total) in row 1: {why}\n" in output


def test_a_repeat_number_may_shift(diff_rows):
    wrong, right = aggregate("multiplied", "fan_trap"), aggregate()
    code, output = diff_rows(prepare(wrong), prepare(right, wrong))
    assert (code, f"Defects: {SAME}." in output) == (0, True)
    assert diff_rows(prepare(wrong, right), prepare(wrong, wrong))[0] == 1


def test_a_value_may_end_like_a_repeat_number(diff_rows):
    old, new = (judge("query_defect", literal=value) for value in ("lot#2", "lot#3"))
    assert diff_rows(old, new)[0] == 1


def test_one_column_name_in_two_tables_is_two_defects(diff_rows):
    old, new = (prepare(aggregate("multiplied", text=f"SUM({t}.total)")) for t in "oi")
    assert diff_rows(old, new)[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "tally"),
    [
        ({}, GAP, "1 new, 0 mended, 0 unchanged"),
        (GAP, GAP, SAME),
        (GAP, {}, "0 new, 1 mended, 0 unchanged"),
        (GAP, receipt(applied="undetermined"), LOST),
        ({"line": {"status": "mismatch"}}, {"line": {"status": "error"}}, LOST),
        (
            {"line": {"status": "mismatch"}},
            {"line": {"status": "match"}},
            "0 new, 1 mended, 0 unchanged",
        ),
    ],
)
def test_findings_never_fail_the_diff(diff_rows, old, new, tally):
    code, output = diff_rows(old, new)
    assert (code, output.splitlines()[-1]) == (0, f"Findings: {tally}.")


def test_only_new_entries_are_always_listed_whole(tmp_path, diff):
    old, new = write_run(tmp_path / "a", *[DEFECT] * 22), write_run(tmp_path / "b", *[DEFECT] * 50)
    _, output = diff(old, new)
    assert (output.count("fan_out:"), "and 2 more (--all" in output) == (48, True)
    assert diff(old, new, "--all")[1].count("fan_out:") == 50


def test_text_cannot_drive_the_terminal(diff_rows):
    _, output = diff_rows({}, {**DEFECT, "line": {"name": "a\x1b[2J\nb"}})
    assert r"a\x1b[2J\nb" in output


def test_neither_run_is_changed(tmp_path, diff):
    old, new = write_run(tmp_path / "old", claims()), write_run(tmp_path / "new", DEFECT)
    update_run(old, with_claims=True)
    before = contents(tmp_path)
    assert (diff(old, new)[0], diff(new, new)[0]) == (1, 0)
    assert contents(tmp_path) == before


def test_runs_that_cannot_be_compared(tmp_path, diff):
    good = write_run(tmp_path / "good", DEFECT)
    down = write_run(tmp_path / "down", {RUN: {"status": "failed", "kind": "network"}})
    for runs in ((good, down), (down, good)):
        code, output = diff(*runs)
        assert (code, f"Nothing in {down} could be checked" in output) == (2, True)
    missing = tmp_path / "missing"
    assert diff(good, missing) == (2, f"ledger: The run directory {missing} does not exist.\n")
