import hashlib

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.citations import Citation, read_citations
from tests.sources.packages import SAMPLE, write_package


def test_the_sample_is_cited_by_file_checksum_sheet_and_cell(cli, tmp_path):
    cli("build-suite", SAMPLE, "--out", tmp_path)
    citations = read_citations(tmp_path)
    assert [each.value for each in citations.values()] == [61250, 88400, 74150, 56200, 280000]
    file, total = "fernway-finance-2025.xlsx", "fernway.2025.total.revenue"
    sha256 = hashlib.sha256((SAMPLE / file).read_bytes()).hexdigest()
    assert citations[total] == Citation(
        total,
        280000,
        "Fernway Garden Supply",
        file,
        sha256,
        "Revenue",
        "B9",
        "usd",
        "2025",
        "Revenue: Total",
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("facts.jsonl", '{"source_record_id": "x", "value": 1}\n', "has changed since"),
        ("datapackage.json", '{"resources": []}', "not a finished build"),
        ("datapackage.json", '{"ledger": {"format": "ledger.build.v2"}}', "format ledger.build.v2"),
    ],
)
def test_an_edited_build_is_not_cited(cli, tmp_path, name, text, message):
    cli("build-suite", SAMPLE, "--out", tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(LedgerError, match=message):
        read_citations(tmp_path)


def test_only_an_accepted_build_is_cited(cli, tmp_path):
    package = write_package(tmp_path / "package", entry={"source_url": ""})
    with pytest.raises(LedgerError, match="not a finished build"):
        read_citations(package)
    cli("build-suite", package, "--out", tmp_path / "build", code=1)
    with pytest.raises(LedgerError, match="failed its QA"):
        read_citations(tmp_path / "build")
