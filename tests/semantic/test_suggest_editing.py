import subprocess
from codecs import BOM_UTF8

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import load_model
from pytest_ledger.semantic.suggesting import ModelFile
from pytest_ledger.semantic.suggesting.suggestion import to_column

VALUE = to_column("t", "a", {"values": ["new"]})
JOIN = {"relationships": [{"from": "t.a", "to": "t.b"}]}
METRIC = {"metrics": {"m": {"sql": "SUM(t.a)"}}}
EXAMPLE = {"examples": [{"question": "Why?", "sql": "SELECT a\nFROM t"}]}
COLUMNS = "tables:\n  t:\n    columns:"
TABLE = "tables:\n  t: {columns: [a, b]}\n"
LONG = (
    "# above\n" * 20 + COLUMNS + "\n      a:\n        type: x\n" + "# below\n" * 20 + "glossary:\n"
)

# In each text, «old¦new» marks a replacement and «new» an insertion.
CASES = {
    "flow list": (VALUE, COLUMNS + "\n      a: {values: [x, y«, new»]}  # é😀 kept\n"),
    "trailing comma": (VALUE, COLUMNS + "\n      a: {values: [ x«, new», ]}\n"),
    "single quotes": (VALUE, COLUMNS + "\n      a: {values: ['x'«, 'new'»]}\n"),
    "double quotes": (VALUE, COLUMNS + '\n      a: {values: ["x"«, "new"»]}\n'),
    "one a line": (
        VALUE,
        COLUMNS
        + "\n      a:\n        values: [\n          x«,»  # of x\n«          new\n»        ]\n",
    ),
    "one a line, with commas": (
        VALUE,
        COLUMNS
        + "\n      a:\n        values: [\n          x,  # of x\n«          new,\n»        ]\n",
    ),
    "block list": (
        VALUE,
        COLUMNS + "\n      a:\n        values:\n        - x  # of x\n«        - new\n»      b:\n",
    ),
    "empty list": (VALUE, COLUMNS + "\n      a: {values: [«new»]}\n"),
    "one value": (VALUE, COLUMNS + "\n      a:\n        values: «x¦[x, new]»  # one\n"),
    "null list": (VALUE, COLUMNS + "\n      a:\n        values:« [new]»  # later\n"),
    "empty column": (VALUE, COLUMNS + "\n      a: {«values: [new]»}\n"),
    "null column": (VALUE, COLUMNS + "\n      a: «~¦{values: [new]}»\n"),
    "bare column": (VALUE, COLUMNS + " {a«: {values: [new]}», b}\n"),
    "flow column": (VALUE, COLUMNS + "\n      a: {type: text«, values: [new]»}\n"),
    "block column": (
        VALUE,
        COLUMNS + "\n      a:\n        description: >\n          Text.\n«        values: [new]\n»\n"
        "      # of b\n      b:\n",
    ),
    "names in brackets": (VALUE, COLUMNS + " «[a, b]¦{a: {values: [new]}, b: {}}»  # both\n"),
    "names with dashes": (
        VALUE,
        COLUMNS + "\n«    - a¦      a: {values: [new]}»  # one\n«    - b¦      b: {}»\n",
    ),
    "another name": (to_column("t", "c", {}), COLUMNS + " [a, b«, c»]\n"),
    "an anchor that nothing uses": (VALUE, COLUMNS + "\n      a: &x {values: &y [x«, new»]}\n"),
    "an alias": (
        VALUE,
        COLUMNS + "\n      b: &text {type: text}\n      a: «*text¦{<<: *text, values: [new]}»\n",
    ),
    "a merge": (
        VALUE,
        COLUMNS + "\n      b: &x {type: text}\n      a:\n        <<: *x\n«        values: [new]\n»",
    ),
    "flow items": (
        JOIN,
        TABLE + "relationships:\n- {from: t.b, to: t.b}\n«- {from: t.a, to: t.b}\n»",
    ),
    "block items": (
        JOIN,
        TABLE + "relationships:\n  -   from: t.b\n      to: t.b\n      # of it\n"
        "«  -   from: t.a\n      to: t.b\n»# the end\n",
    ),
    "an empty section": (
        JOIN,
        TABLE + "relationships:« []¦»  # none yet\n«  - {from: t.a, to: t.b}\n»glossary: {}\n",
    ),
    "a section of comments": (
        EXAMPLE,
        TABLE + "examples:\n        # none\n"
        "«  - question: Why?\n    sql: |-\n      SELECT a\n      FROM t\n»",
    ),
    "a null section": (METRIC, "metrics:\n«  m:\n    sql: SUM(t.a)\n»" + TABLE),
    "new sections, four spaces": (
        JOIN | METRIC,
        "---\ntables:\n    t: {columns: [a, b]}\n«\nrelationships:\n    - {from: t.a, to: t.b}\n"
        "\nmetrics:\n    m:\n        sql: SUM(t.a)\n»...\n",
    ),
    "flow metrics": (METRIC, TABLE + "metrics:\n  k: {sql: MAX(t.a)}\n«  m: {sql: SUM(t.a)}\n»"),
    "spaced metrics": (
        METRIC,
        TABLE + "metrics:\n\n  k:\n    sql: MAX(t.a)\n«\n  m:\n    sql: SUM(t.a)\n»",
    ),
    "no final newline": (
        VALUE,
        COLUMNS + "\n      a:\n        type: text«\n        values: [new]»",
    ),
    "a text ends the file": (
        EXAMPLE,
        TABLE + "examples:\n  - question: q\n    sql: |«-»\n      SELECT 1"
        "«\n  - question: Why?\n    sql: |-\n      SELECT a\n      FROM t»",
    ),
    "a text keeps its blank lines": (
        VALUE,
        COLUMNS + "\n      a:\n        description: |+\n          x\n\n«        values: [new]\n»",
    ),
    "json": (
        VALUE | METRIC,
        '{\n "tables": {"t": {"columns": {"a": {«"values": ["new"]»}}}}'
        '«,\n "metrics": {"m": {"sql": "SUM(t.a)"}}»\n}\n',
    ),
}


def both_sides(marked):
    before, *changes = marked.split("«")
    after = before
    for change in changes:
        inside, _, rest = change.partition("»")
        old, _, new = inside.rpartition("¦")
        before, after = before + old + rest, after + new + rest
    return before, after


def model_file(folder, data, name="model.yaml"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return ModelFile(path)


@pytest.mark.parametrize("as_windows", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_only_what_must_change_changes(tmp_path, case, as_windows):
    addition, marked = CASES[case]
    before, after = (
        BOM_UTF8 + text.replace("\n", "\r\n").encode() if as_windows else text.encode()
        for text in both_sides(marked)
    )
    assert model_file(tmp_path, before).mended([addition]).decode() == after.decode()


TEXTS = ["no", "null", "01", "1", "true", "", " x ", "a, b", "a: b", "#c", "*d", "it's", '"', "]"]
TEXTS += ["x\nmetrics: {}", "é\u2028\x1b[0m", "!!python/name:os.getcwd", "- x", "a\\b", " a\n b"]


@pytest.mark.parametrize("values", ["[x]", "['x']", '["x"]', "\n          - x", "x"])
def test_text_stays_text(tmp_path, values):
    file = model_file(tmp_path, f"{COLUMNS}\n      a:\n        values: {values}\n")
    examples = [{"question": text, "sql": text} for text in TEXTS]
    file.replace(
        file.mended([to_column("t", "a", {"values": [*TEXTS, 2]}), {"examples": examples}])
    )
    model = load_model(file.path)
    assert model.tables["t"].columns["a"].values == ["x", *TEXTS, 2]
    assert [example.model_dump() for example in model.examples] == examples


@pytest.mark.parametrize(
    "columns",
    [
        "{a: {values: &x [p]}, b: {values: *x}}",
        "{b: {values: &x [p]}, a: {values: *x}}",
        "{a: &x {}, b: *x}",
        "{b: &x {values: [p]}, a: *x}",
        "{b: &x {values: [p]}, a: {<<: [*x], type: text}}",
    ],
)
def test_a_shared_entry_is_not_edited(tmp_path, columns):
    assert model_file(tmp_path, f"{COLUMNS} {columns}\n").anchor_in_the_way(VALUE) == "x"


def test_an_edit_that_would_mean_something_else_is_refused(tmp_path):
    file = model_file(tmp_path, "tables:\n  t:\n    columns:\n      a:\n        ? type\n")
    with pytest.raises(LedgerError, match="cannot be edited safely"):
        file.mended([VALUE])


@pytest.mark.parametrize("command", [["patch", "-p0"], ["git", "apply"]])
@pytest.mark.parametrize("name", ["model.yaml", "our models/é.yaml"])
@pytest.mark.parametrize(
    "data",
    [LONG.encode(), TABLE.encode().strip(), BOM_UTF8 + TABLE.replace("\n", "\r\n").encode()],
    ids=["long", "unended", "windows"],
)
def test_the_patch_applies(tmp_path, monkeypatch, command, name, data):
    monkeypatch.chdir(tmp_path)
    file = model_file(tmp_path, data, name)
    mended = file.mended([VALUE, EXAMPLE])
    subprocess.run(command, input=b"# why\n" + file.patch([VALUE, EXAMPLE]), check=True)
    assert file.path.read_bytes() == mended != data


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_replacing_keeps_the_mode_and_the_link(tmp_path, mode):
    real = model_file(tmp_path, TABLE, "kept/real.yaml").path
    real.chmod(mode)
    (link := tmp_path / "link.yaml").symlink_to(real)
    file = ModelFile(link)
    file.replace(mended := file.mended([VALUE]))
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (mended, mode)
    assert list(real.parent.iterdir()) == [real]


def test_a_file_that_is_read_only_or_was_just_saved_is_left(tmp_path):
    file = model_file(tmp_path, TABLE)
    mended = file.mended([VALUE])
    file.path.write_text(saved := TABLE + "# mine\n")
    with pytest.raises(LedgerError, match="changed while this ran"):
        file.replace(mended)
    file.path.chmod(0o444)
    with pytest.raises(LedgerError, match="read-only"):
        file.replace(mended)
    assert file.path.read_text() == saved
