"""Annotations and SARIF."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import jsonschema
import pytest

from pytest_ledger.evidence.written import Written
from pytest_ledger.report.annotations import annotations
from pytest_ledger.report.sarif import sarif
from pytest_ledger.semantic.dbt.template import Alignment
from pytest_ledger.text import edited
from tests.report.runs import defect, run_with, span
from tests.servers import not_installed

SOURCE = (
    "{{ config() }}\n\nselect {{ cents('total') }}, 'é'\nfrom {{ ref('o') }} o\nwhere s = 'Paid'\n"
)
SQL = "select 100 * sum(total), 'é'\nfrom db.o o\nwhere s = 'Paid'"


def valid(text):
    """The results of a SARIF file that its schema accepts."""
    if not (schema := os.environ.get("LEDGER_SARIF_SCHEMA")):
        not_installed("SARIF's schema (LEDGER_SARIF_SCHEMA)")
    jsonschema.validate(json.loads(text), json.loads(Path(schema).read_text()))
    return json.loads(text)["runs"][0]["results"]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A run of one dbt model, checked from a folder inside its repository."""
    (tmp_path / ".git").mkdir()
    (tmp_path / "dbt").mkdir()
    monkeypatch.chdir(tmp_path / "dbt")
    whole = f"\n\n{SQL}\n"
    written = Written(SOURCE, tuple(Alignment(SOURCE.strip(), whole).kept)).after([(0, 2, "")])

    def run(fault, fix=SQL, file="models/a.sql"):
        line = {"name": "a", "unique_id": "model.p.a", "file": file, "line": 1, "column": 1}
        files = {"statement.sql": SQL, "fix.sql": fix, "line": line | {"written": asdict(written)}}
        part = defect(spans=[span(SQL, fault)], fixed=fix != SQL, weight=0.5)
        return run_with(tmp_path / "run", (files, [part]))

    return run


def test_an_annotation_points_into_the_source_and_escapes_what_github_reads(model):
    (line,) = annotations(model("s = 'Paid'", SQL.replace("Paid", "paid"), "a,b:%.sql"))
    properties, message = line.removeprefix("::error ").split("::")
    assert properties.startswith(
        "file=dbt/a%2Cb%3A%25.sql,line=5,endLine=5,col=7,endColumn=16,title="
    )
    assert message.startswith("The answer is off by 50%25.%0AWrong key.%0A")
    assert message.endswith("%0A-where s = 'Paid'%0A+where s = 'paid'")


def test_a_fault_that_a_macro_wrote_points_at_the_call(model):
    (result,) = valid(sarif(model("sum(total)", file="my models/a.sql")))
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "dbt/my%20models/a.sql"},
        "region": {"startLine": 3, "startColumn": 8, "endLine": 3, "endColumn": 28},
    }


def test_a_fix_edits_the_source(model):
    fix = SQL.replace("Paid", "paid").replace("'é'", "'é' as e")
    (result,) = valid(sarif(model("'Paid'", fix)))
    lines = SOURCE.splitlines(keepends=True)

    def offset(region, end):
        return len("".join(lines[: region[f"{end}Line"] - 1])) + region[f"{end}Column"] - 1

    edits = [
        (
            *(offset(each["deletedRegion"], end) for end in ("start", "end")),
            each["insertedContent"]["text"],
        )
        for each in result["fixes"][0]["artifactChanges"][0]["replacements"]
    ]
    assert edited(SOURCE, edits) == SOURCE.replace("Paid", "paid").replace("'é'", "'é' as e")


def test_a_fix_inside_what_a_macro_wrote_is_left_out(model):
    assert "fixes" not in valid(sarif(model("'Paid'", SQL.replace("sum", "max"))))[0]


def test_a_fix_names_a_table_by_its_ref(model):
    (result,) = valid(sarif(model("'Paid'", f"{SQL} and id in (select id from db.o)")))
    (edit,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert edit["insertedContent"]["text"].endswith("(select id from {{ ref('o') }})")
