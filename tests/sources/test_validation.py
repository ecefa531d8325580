"""What is wrong with a package is said, with its place."""

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.package import load_package
from pytest_ledger.sources.yaml_files import parse_yaml, with_value
from tests.sources.packages import CSV, MEASURE, RECORD_SET, ROW, SAMPLE, SOUTH, write_package

WHOLE_SET = RECORD_SET | {"rows": [ROW], "measures": [MEASURE]}


def ranged(expected):
    guard = {"column": "A", "expected_values": expected}
    return {"row": {"row_end_number": 3, "range_label_guards": [guard]}}


INVALID = {
    "a misspelt key": ({"measure": {"value_scael": 1000}}, "value_scael.*mean 'value_scale'"),
    "a misspelt top key": ({"top": {"lable": "x"}}, "lable is not a key"),
    "a missing key": (
        {"measure": {"unit": None}},
        r"record_sets\[0\].measures\[0\].unit is missing",
    ),
    "another version": ({"top": {"schema_version": "v2"}}, "schema_version.*not 'v2'"),
    "another parser": ({"artifact": {"parser": "json_stat", "x": 1}}, "parser 'json_stat' is not"),
    "a number for a parser": ({"artifact": {"parser": 1}}, "parser 1 is not"),
    "a long delimiter": ({"artifact": {"delimiter": "tab"}}, "^[^\n]*delimiter.*not 'tab'$"),
    "a misspelt template": ({"record_set": {"period": "{yaer}"}}, "only templates"),
    "no column": ({"measure": {"column": None}}, "needs column or"),
    "no period": ({"record_set": {"period": None}}, "needs period or"),
    "a word for a period": ({"record_set": {"period": "banana"}}, "period: 'banana' is not a"),
    "a thirteenth month": ({"record_set": {"period_by_year": {2025: "2025-13"}}}, "not a period"),
    "no sheet": ({"record_set": {"sheet_name": "dat"}}, "no sheet 'dat'; did you mean 'data'"),
    "a scale of 0": ({"measure": {"value_scale": 0}}, "value_scale: 0 must lie"),
    "half an alignment": ({"measure": {"source_concept": "x"}}, "go together"),
    "an instrument with no survey": ({"record_set": {"survey_instrument": "x"}}, "goes with"),
    "a survey with no instrument": (
        {"record_set": {"provenance_class": "survey_aggregate"}},
        "goes with",
    ),
    "a repeated id": ({"record_set": {"rows": [ROW, ROW]}}, "value_id 'north' is used 2"),
    "a repeated ordinal": ({"record_set": {"rows": [ROW, SOUTH | {"ordinal": 0}]}}, "ordinal 0"),
    "a repeated record": ({"top": {"record_sets": [WHOLE_SET] * 2}}, "2 records have the id"),
    "a range that runs up": ({"row": {"row_end_number": 1}}, "is above row_number"),
    "a range without end": ({"row": {"row_end_number": 40_000_000}}, "over the limit"),
    "too few labels": (ranged(["North"]), "lists 1 labels, and the row sums 2"),
    "a misspelt range": (ranged({"integer_range": {"start": 1, "stop": 2}}), "must be a list"),
    "a wrong label": (ranged(["North", "West"]), "A3: range label should be 'West'"),
    "the label is the default guard": ({"row": {"label": "N"}}, "A2: row header should be 'N'"),
    "a cell that should be empty": (
        {"row": {"guard_cells": [{"column": "C", "expected_value": None}]}},
        "C2: guard cell should be None, and is 4",
    ),
    "a header in another column": (
        {"measure": {"expected_column_header": "Orders", "expected_column_header_row": 1}},
        r"B1: column header should be 'Orders', and is 'Sales' \(C1 has that value\)",
    ),
    "text for a value": ({"measure": {"column": "A"}}, "A2: the value should be a number"),
    "a decimal comma": ({"data": b'r,n\nNorth,"12,5"\n'}, "is '12,5'"),
    "a number among decimal commas": (
        {"data": b"r;n\nNorth;1,250\nSouth;12,5\n", "artifact": {"delimiter": ";"}},
        r"B2: the column has decimal commas \(12,5\)",
    ),
    "an unquoted comma": ({"data": b"r,n\nNorth,1,234\n"}, "more fields than the header"),
    "a divisor of 0": (
        {"data": CSV.replace(b"4", b"0"), "measure": {"divisor_column": "C"}},
        "C2: the divisor is 0",
    ),
    "no selected row": ({"artifact": {"selected_rows": [{"Region": "x"}]}}, "matches 0 rows"),
    "two selected rows": (
        {"data": CSV + b"North,1,1\n", "artifact": {"selected_rows": [{"Region": "North"}]}},
        "matches 2 rows",
    ),
    "a manifest elsewhere": ({"artifact": {"manifest": "../manifest.yaml"}}, "plain name"),
    "a file elsewhere": ({"entry": {"filename": "../data.csv"}}, "plain name"),
    "an absolute file": ({"entry": {"filename": "/data.csv"}}, "plain name"),
    "a year that is a path": ({"year": ".."}, "plain name"),
    "other bytes": ({"entry": {"sha256": "a" * 64}}, "not the file the manifest records"),
    "a huge file": ({"entry": {"size_bytes": 2**40}}, "larger than the limit of 256 MB"),
}


@pytest.mark.parametrize("case", INVALID)
def test_invalid(case, tmp_path):
    changes, message = INVALID[case]
    with pytest.raises(LedgerError, match=message):
        load_package(write_package(tmp_path, **changes))


def test_a_link_cannot_lead_out_of_the_package(tmp_path):
    package = write_package(tmp_path / "package")
    (package / "data.csv").rename(tmp_path / "data.csv")
    (package / "data.csv").symlink_to(tmp_path / "data.csv")
    with pytest.raises(LedgerError, match="leaves its folder"):
        load_package(package)


def test_a_manifest_is_found_by_its_resource_directory(tmp_path, monkeypatch):
    where = {"resource_package": "db", "resource_directory": "data/shop", "manifest": "m.yaml"}
    package = write_package(tmp_path / "db/data/shop", artifact=where)
    (package / "manifest.yaml").rename(package / "m.yaml")
    spec = (package / "source_package.yaml").rename(tmp_path / "spec.yaml")
    monkeypatch.chdir(tmp_path)
    assert load_package(spec).facts[0]["value"] == 10


def test_a_package_is_found_by_its_id(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "id of one under packages/" in cli.refuses("validate-package", "sales")
    write_package(tmp_path / "packages/shop/a")
    write_package(tmp_path / "packages/shop/b", top={"package_id": "sales-2"}, year=2024)
    assert cli("build-suite", "sales", "--out", "build")["year"] == "2025"
    assert cli("validate-package", "sales-2")["year"] == 2024
    write_package(tmp_path / "packages/copy")
    assert "both have the id sales" in cli.refuses("validate-package", "sales")


def test_validate_lists_every_failed_guard_with_its_address(cli, tmp_path):
    rows = [
        ROW | {"label": "East"},
        SOUTH | {"guard_cells": [{"column": "C", "expected_value": 6}]},
    ]
    measure = MEASURE | {"expected_column_header": "Takings", "expected_column_header_row": 1}
    package = write_package(tmp_path, record_set={"rows": rows, "measures": [measure]})
    report = cli("validate-package", package, code=1)
    assert not report["valid"]
    assert [(each["sheet"], each["address"]) for each in report["errors"]] == [
        ("data", "A2"),
        ("data", "B1"),
        ("data", "C3"),
    ]
    assert report["errors"][2]["message"] == "data!C3: guard cell should be 6, and is 5"


def test_the_sample_is_valid(cli):
    assert cli("validate-package", SAMPLE)["facts"] == 5


BOUND = {"variable": "income", "operator": ">=", "value": 5}
GATES = {
    "constraints": [
        {"row": {"filters": {"region": "north"}}},
        {"row": {"filters": {"agi_lower_usd": 6}, "constraints": [BOUND]}},
        {"row": {"filters": {"agi_upper_usd": 5}, "constraints": [BOUND]}},
    ],
    "concept_evidence": [{"measure": {"source_concept": "x", "concept_relation": "exact"}}],
    "provenance": [{"artifact": {"extraction_method": " "}}],
    "raw_link": [{"entry": {"source_url": ""}}, {"entry": {"source_url": None}}],
    None: [
        {"record_set": {"provenance_class": None}},
        {"record_set": {"period_type": "fiscal_year", "period": "2025-26"}},
        {"record_set": {"period_type": "tax_year", "period": "{year}/{filing_year}"}},
        {"record_set": {"shared_filters": {"region": "north"}}},
        {"measure": {"filters": {"region": "north"}}},
        {"row": {"filters": {"region": "north"}}, "record_set": {"shared_constraints": [BOUND]}},
        {"row": {"filters": {"region": "all"}}},
        {"row": {"filters": {"region": "north"}, "table_record_kind": "total"}},
        {"row": {"filters": {"agi_lower_usd": 5}, "constraints": [BOUND]}},
    ],
}


@pytest.mark.parametrize(("gate", "changes"), [(g, each) for g in GATES for each in GATES[g]])
def test_gates(cli, tmp_path, gate, changes):
    report = cli("validate-package", write_package(tmp_path, **changes), code=int(bool(gate)))
    assert [error["code"] for error in report["errors"]] == ([gate] if gate else [])


def test_yaml_keeps_codes_and_words_as_text():
    text = "a: [06, NO, 18_24, 12:30, 2025-01-01, .nan, '5']\n2025: [1_000, -1.5, true, ~]"
    assert parse_yaml(text, "f") == {
        "a": ["06", "NO", "18_24", "12:30", "2025-01-01", ".nan", "5"],
        "2025": [1000, -1.5, True, None],
    }


def test_yaml_anchors_and_merge_keys():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}"
    assert parse_yaml(text, "f")["c"] == {"x": 3, "y": 1, "z": 2}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BAD_YAML = {
    "a: 1\na: 2": "f:2: 'a' is given twice",
    "a:\n\tb: 1": "f:2: .*spaces, not tabs",
    "a: &a [*a]": "no anchor &a",
    "a: 1\n---\nb: 2": "second YAML document",
    "a: {[1]: 2}": "a key must be text",
    "<<: 1": "only merge mappings",
    "a: \0": "control character",
    "": "must hold a YAML mapping",
    "a: " + "[" * 70 + "]" * 70: "nests deeper",
    "a: " + "[" * 100_000: "nest",
    BOMB: "aliases repeat more",
}


@pytest.mark.parametrize("text", BAD_YAML, ids=BAD_YAML.values())
def test_bad_yaml(text):
    with pytest.raises(LedgerError, match=BAD_YAML[text]):
        parse_yaml(text, "f")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_editing_keeps_comments(newline):
    before = "# top\nfiles:\n    2024:\n        a: >\n          text\n    # next\n    2025:\n        b: 1 # one\nz: 1\n"
    after = before.replace("    # next", "        s: '06'\n    # next")
    edited = with_value(before.replace("\n", newline), "f", ["files", "2024", "s"], "06")
    assert edited == after.replace("\n", newline)


@pytest.mark.parametrize("text", ["\x85", "a\u2028b", "1.", "true", "", "a: b # c"])
def test_text_is_written_so_that_it_reads_back(text):
    assert parse_yaml(with_value("a: 1", "f", ["b"], text), "f")["b"] == text


def test_editing_flow_style_keeps_the_data():
    edited = with_value("files: {2024: &e {a: 1}, 2025: *e}", "f", ["files", "2024", "b"], 2)
    assert parse_yaml(edited, "f") == {"files": {"2024": {"a": 1, "b": 2}, "2025": {"a": 1}}}
