import json
from pathlib import Path

import pytest

from pytest_ledger.cli import main
from tests.test_pyproject import SHOP

WRONG = "SELECT COUNT(*) AS n FROM orders WHERE status = 'Paid'"
RIGHT = WRONG.replace("Paid", "paid")
PART = "literal:orders.status=Paid"
FILE = Path("baseline.json")


@pytest.fixture
def check(pytester, capsys):
    """Two wrong statements, both accepted. Gives a check's exit code and what it printed."""
    pytester.makepyprojecttoml(
        f"[tool.ledger]\npaths = 'q'\ndb = '{SHOP / 'data'}'\nbaseline = '{FILE}'"
    )
    write("b", WRONG)
    write("a", WRONG)

    def run(*arguments):
        code = main(["check", *arguments])
        return code, " ".join("".join(capsys.readouterr()).split())

    assert run("--update-baseline")[0] == 0
    return run


def write(name, sql):
    Path("q", name).parent.mkdir(parents=True, exist_ok=True)
    Path("q", f"{name}.sql").write_text(sql)


def entries():
    return json.loads(FILE.read_text())["accepted"]


def amend(**fields):
    first, *rest = entries()
    FILE.write_text(json.dumps({"accepted": [first | fields, *rest]}))


def test_accepted_defects_keep_their_grade_and_fail_nothing(check):
    assert entries() == [{"statement": n, "file": f"q/{n}.sql", "part": PART} for n in "ab"]
    code, printed = check()
    assert code == 0
    assert "2 with only accepted defects" in printed
    assert "'Paid'" not in printed
    assert len(json.loads(Path(".ledger/run/query_defects.json").read_text())) == 2


def test_a_new_defect_fails_and_is_the_only_one_shown(check):
    write("b", f"{WRONG} OR status = 'Cancelled'")
    code, printed = check()
    assert code == 1
    assert "q/b.sql" in printed
    assert "q/a.sql" not in printed


def test_under_pytest_they_are_deselected(check, pytester):
    result = pytester.runpytest("--ledger")
    assert (result.ret, result.parseoutcomes()["deselected"]) == (0, 2)
    write("c", WRONG)
    assert pytester.runpytest("--ledger").parseoutcomes()["failed"] == 1
    assert pytester.runpytest("--ledger", "--ledger-update-baseline").ret == 0
    assert len(entries()) == 3


def test_an_update_keeps_reasons_and_drops_what_is_stale(check):
    amend(reason="Known.", expires="2999-01-01")
    write("b", RIGHT)
    code, printed = check()
    assert code == 0
    assert f"{PART} in b is no longer a defect" in printed

    assert "0 added, 1 removed" in check("--update-baseline")[1]
    assert [(each["reason"], each["expires"]) for each in entries()] == [("Known.", "2999-01-01")]


def test_an_update_keeps_what_was_not_checked(check):
    before = FILE.read_bytes()
    assert "no longer" not in check("q/a.sql")[1]
    check("q/a.sql", "--update-baseline")
    write("b", f"{WRONG} AND id = :id")
    check("--update-baseline")
    assert FILE.read_bytes() == before


def test_an_expired_entry_accepts_nothing(check):
    amend(expires="2020-01-01")
    code, printed = check("--update-baseline")
    assert code == 1
    assert "was accepted until 2020-01-01" in printed


def test_an_entry_follows_a_moved_file_and_no_copy_of_it(check):
    write("other/a", WRONG)
    assert check()[0] == check("q/other/a.sql")[0] == 1
    Path("q/a.sql").unlink()
    assert check()[0] == 0
    Path("q/other/a.sql").unlink()
    assert f"{PART} in a is no longer a defect" in check()[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", "not JSON"),
        ('{"rows": []}', "not a baseline"),
        ('{"accepted": [{"part": "x"}]}', "entry 1 needs a `statement`"),
        ('{"accepted": [{"statement": "a", "part": "x", "expiry": ""}]}', "did you mean 'expires'"),
        ('{"accepted": [{"statement": "a", "part": "x", "expires": "soon"}]}', "must be a date"),
    ],
)
def test_a_damaged_file_is_named_and_never_replaced(check, text, message):
    FILE.write_text(text)
    code, printed = check("--update-baseline")
    assert (code, FILE.read_text()) == (2, text)
    assert message in printed


def test_a_missing_file_says_how_to_write_it(check):
    assert "--update-baseline" in check("--baseline", "gone.json")[1]


def test_the_summary_shows_the_new_defect_among_many_old_ones(check):
    for number in range(12):
        write(f"old{number}x", WRONG.replace("Paid", " " * number + "PAID"))
    check("--update-baseline")
    write("z", WRONG.replace("Paid", "Cancelled"))
    check()
    assert main(["report", "--out", "summary.md"]) == 0
    text = Path("summary.md").read_text()
    assert text.startswith("## 1 of 15 statements has a new defect")
    assert "### New defects\n\n- `z (q/z.sql:1:" in text
    assert "It accepts 14 defects" in text
    assert "PAID" not in text
