import json
from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements import Statement, read_statements
from tests.semantic.test_dbt import LIBRARY
from tests.statements.reading import read


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text="SELECT 1"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def test_a_folder_is_read_in_order_without_what_is_hidden():
    for name in "q/b.SQL", "q/a/x.sql", "q/c/x.sql", "q/.old/y.sql", "q/._b.sql", "q/notes.csv":
        write(name)
    Path("q/c/loop").symlink_to("..")
    found = read_statements([Path("q"), Path("q/b.SQL").absolute()], dialect="duckdb")
    assert [(s.row, s.name, s.file) for s in found] == [
        (1, "q/a/x", "q/a/x.sql"),
        (2, "b", "q/b.SQL"),
        (3, "q/c/x", "q/c/x.sql"),
    ]


def test_a_jsonl_row():
    row = {"row": 9, "question": "Q", "statement": "S", "expected": "(1,200)", "ai_statement": "A"}
    row |= {"fit": {"fit": "doubtful", "reason": "R"}, "words": "W", "other": [1]}
    assert read(Path("r.jsonl"), "\n" + json.dumps(row)) == [
        Statement(
            9, "S", "Q", -1200, "A", "doubtful", "R", "W", "r", "r.jsonl", 2, expected_within=0
        )
    ]


def test_a_json_list_reads_as_its_rows():
    text = json.dumps([{"SQL": "a\u2028b", "fit": "plausible"}, {"query": "c"}], indent=1)
    found = [(s.sql, s.fit, s.line) for s in read(Path("r.json"), text)]
    assert found == [("a\u2028b", "plausible", 2), ("c", None, 6)]


def test_given_numbers_are_kept_and_the_rest_take_free_ones():
    rows = write("r.jsonl", '{"statement": "a"}\n{"statement": "b", "row": 1}')
    found = read_statements([write("q.sql"), rows], dialect="duckdb")
    assert [statement.row for statement in found] == [2, 3, 1]


REFUSALS = {
    "r.jsonl:2: row 1 is already taken by r.jsonl:1": '{"row": 1, "statement": "a"}\n' * 2,
    "r.jsonl:2: this is not JSON": '{"statement": "a"}\n{"statement": ',
    "a row is an object": '"SELECT 1"',
    "this row has no `statement`": '{"question": "Why?"}',
    "'statement' is given twice": '{"statement": "abc", "statement": "def"}',
    "`statement` must be text": '{"statement": ["a"]}',
    "`row` must be a whole number": '{"statement": "a", "row": -1}',
    "did you mean 'plausible'": '{"statement": "a", "fit": "plausable"}',
    "half of a surrogate pair": '{"statement": "\\ud800"}',
    "nests too deeply": '{"a": ' + "[" * 100_000,
}


@pytest.mark.parametrize("message", REFUSALS)
def test_jsonl_refusals(message):
    with pytest.raises(LedgerError) as raised:
        read(Path("r.jsonl"), REFUSALS[message])
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("q/revenu.sql", "did you mean 'revenue.sql'"),
        ("notes", "holds no .sql files"),
        ("notes/a.pdf", "statements come in"),
        ("wide.sql", "save it as UTF-8"),
        ("project", "run `dbt build`"),
    ],
)
def test_paths_that_hold_no_statements(name, message):
    for other in "q/revenue.sql", "notes/a.pdf", "project/dbt_project.yml":
        write(other)
    Path("wide.sql").write_text("SELECT 1", encoding="utf-16")
    with pytest.raises(LedgerError, match=message):
        read(Path(name))


def test_each_compiled_dbt_model_is_a_row_that_points_at_its_source():
    manifest = (LIBRARY / "manifest.json").read_text()
    write("target/manifest.json", manifest)
    source = "\n" + json.loads(manifest)["nodes"]["model.library.old_loans"]["raw_code"]
    write("models/old_loans.sql", source)
    found = {statement.name: statement for statement in read(Path("target"))}
    assert list(found) == ["days", "eph", "loans", "old_loans", "readers_v1", "readers_v2"]
    assert found["loans"].file == "models/loans.sql"
    assert found["old_loans"].written.span(0, 6)[0] == source.index(found["old_loans"].sql[:6])


def test_a_manifest_that_was_only_parsed_says_what_to_run():
    parsed = (LIBRARY / "manifest.json").read_text().replace('"compiled_code"', '"other"')
    with pytest.raises(LedgerError, match="run `dbt compile`"):
        read(write("manifest.json", parsed))
