import os
from codecs import BOM_UTF8

import pytest

from pytest_ledger.evidence.base import MAX_FILE_BYTES, Unusable
from pytest_ledger.evidence.joins import Join, JoinProbes, OverlapProbe, Probes
from pytest_ledger.evidence.probes import DROPPED_ROWS, read_counts


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "is zero bytes"),
        (b'{"joins": [', "is not valid UTF-8 JSON"),
        ('{"joins": []}'.encode("utf-16"), "is not valid UTF-8 JSON"),
        (b'{"joins": [], "unreadable": "\\ud800"}', "is not valid UTF-8 JSON"),
        (b'{"x": ' + b"[" * 100_000, "is not valid UTF-8 JSON"),
        (b'{"joins": [], "x": "\xff"}', "is not valid UTF-8 JSON"),
        (b'{"joins": [], "dialect": %b%b}' % (b"[" * 300, b"]" * 300), "is not valid UTF-8 JSON"),
        (b'{"error": "no_model", "detail": "x"}', "holds an error"),
        (b"[]", "is JSON of another shape (not an object)"),
        (b"{}", "is JSON of another shape (joins is missing)"),
        (b'{"joins": null}', "is JSON of another shape (joins has"),
        (b'{"joins": [], "joins_written": false}', "is JSON of another shape (joins_written"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_file_says_why(tmp_path, content, problem):
    (tmp_path / JoinProbes.FILE).write_bytes(content)
    assert JoinProbes.read(tmp_path).problem.startswith(problem)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to(path)])
def test_what_is_not_a_file_is_unusable(tmp_path, make):
    make(tmp_path / JoinProbes.FILE)
    assert isinstance(JoinProbes.read(tmp_path), Unusable)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / JoinProbes.FILE).open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert JoinProbes.read(tmp_path).problem == "is over the limit of 32 MB"


def test_a_long_file_with_a_mark_crlf_and_unknown_keys_is_read(tmp_path):
    content = b'{\r\n"novel": "%b",\r\n"joins": []}\r\n\r\n' % (b"x" * 200_000)
    (tmp_path / JoinProbes.FILE).write_bytes(BOM_UTF8 + content)
    assert JoinProbes.read(tmp_path).joins == []


def test_nan_as_python_writes_it_is_read(tmp_path):
    (tmp_path / JoinProbes.FILE).write_text('{"joins": [], "x": NaN}')
    assert JoinProbes.read(tmp_path).joins == []


def test_what_is_written_reads_back(tmp_path):
    probes = Probes(overlap=[OverlapProbe(from_="a.x")])
    plan = JoinProbes(joins=[Join(id="j", status="declared", endpoints=("a", "b"), probes=probes)])
    plan.write(tmp_path)
    assert JoinProbes.read(tmp_path) == plan
    assert '"from": "a.x"' in (tmp_path / JoinProbes.FILE).read_text()


@pytest.mark.parametrize(
    "text",
    [
        "total,dropped\n60,20",
        "\ufeffTOTAL, DROPPED\r\n\r\n60.0, 20\r\n,\r\n",
        'dropped,extra,total\r"20",x,"60"\r',
    ],
)
def test_counts_as_engines_and_editors_save_them(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    assert read_counts(tmp_path, "p.csv", DROPPED_ROWS) == (60, 20)


@pytest.mark.parametrize("line", [b"", b"60", b"60,", b"60,-1", b"60,2.5", b"1,1\n2,2", b"\xff,1"])
def test_what_is_not_a_count_is_never_taken_for_one(tmp_path, line):
    (tmp_path / "p.csv").write_bytes(b"total,dropped\n" + line)
    assert isinstance(read_counts(tmp_path, "p.csv", DROPPED_ROWS), Unusable)


@pytest.mark.parametrize("name", ["../p.csv", "p\0.csv"])
def test_a_probe_is_only_read_from_its_own_row(tmp_path, name):
    (tmp_path / "row").mkdir()
    (tmp_path / "p.csv").write_text("total,dropped\n60,20")
    assert read_counts(tmp_path / "row", name, DROPPED_ROWS).problem == "is not a file name"
