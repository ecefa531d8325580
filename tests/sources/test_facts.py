"""Each key of a spec, and the fact that it gives."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.keys import SheetKeys
from pytest_ledger.sources.package import load_package
from tests.sources.packages import CSV, MEASURE, ROW, SOUTH, read_jsonl, write_package

AGES = b"age,n\n0,1\n1,2\n2+,4\nunknown,8\n"
AGE_ROW = {"row_end_number": 5, "expected_row_header": 0}
HEADER = {"expected_column_header": "Sales", "expected_column_header_row": 1}
PLAIN = {"unit": None, "role": "filter", "label": None}


def labels(expected):
    guard = {"column": "A", "label": "ages", "expected_values": expected}
    return {"data": AGES, "row": AGE_ROW | {"range_label_guards": [guard]}}


def constraint(name, value=1, operator="=="):
    return {"variable": name, "operator": operator, "value": value}


AGE_LINEAGE = {"value": 15, "lineage": ["B2", "B3", "B4", "B5", "A2", "A3", "A4", "A5"]}
CASES = {
    "defaults": (
        {},
        {"source_record_id": "shop.2025.north.sales", "value": 10, "period": 2025, "cell": "B2"}
        | {"lineage": ["B2"], "source_lines": [2], "vintage": "v2025", "assertion": "observation"}
        | {"source_column_id": "sales", "table_record_kind": "detail", "constraints": []},
    ),
    "a quarter's subtotal, with labels for its dimensions": (
        {
            "top": {"dimension_labels": {"size": "Size"}}
            | {"dimension_value_labels": {"size": {"s": "Small", 2: 2}}},
            "record_set": {"period_type": "quarter", "period": "{year}-Q2"},
            "row": {"table_record_kind": "subtotal"},
        },
        {"period_type": "quarter", "period": "2025-Q2", "table_record_kind": "subtotal"},
    ),
    "a guard on an empty cell": (
        {"row": {"guard_cells": [{"column": "D", "expected_value": None}]}},
        {"lineage": ["B2", "D2"]},
    ),
    "a summed range": (
        {"row": {"row_end_number": 3}},
        {"value": 30.5, "cell": "B2:B3", "source_lines": [2, 3]},
    ),
    "scales multiply, in decimal": (
        {"data": b"r,n\nNorth,2938.385\n", "measure": {"value_scale": 1000}}
        | {"row": {"value_scale": "1e3"}},
        {"value": 2938385000},
    ),
    "a sum is exact": (
        {"data": b"r,n\nNorth,0.1\nx,0.2\n", "row": {"row_end_number": 3}},
        {"value": 0.3},
    ),
    "a divisor, then rounding": (
        {"measure": {"value_scale": 100, "divisor_column": "C", "round_to": 20} | HEADER},
        {"value": 260, "lineage": ["B2", "C2", "B1"]},
    ),
    "a row's column and header override the measure's": (
        {"measure": HEADER}
        | {"row": {"column": "c", "expected_column_header": "Orders", "source_column_id": "o"}},
        {"value": 4, "lineage": ["C2", "C1"], "source_column_id": "o"},
    ),
    "a header is checked only with its row": (
        {"measure": {"expected_column_header": "Wrong"}},
        {"lineage": ["B2"]},
    ),
    "guards at the start, the end and a fixed row, with repeats dropped": (
        {
            "measure": HEADER,
            "row": {
                "row_end_number": 3,
                "guard_cells": [
                    {"column": "C", "expected_value": "4"},
                    {"column": "A", "expected_value": " South", "row": "end"},
                    {"column": "B", "expected_value": "Sales", "row": 1},
                    {"column": "Z", "expected_value": ""},
                ],
            },
        },
        {"lineage": ["B2", "B3", "B1", "C2", "A3", "Z2"]},
    ),
    "an accent matches however it is composed": (
        {"data": "r,n\nCafe\u0301,\u22125\n".encode(), "row": {"label": "Caf\xe9"}},
        {"value": -5},
    ),
    "range labels as a list": (labels([0, 1, "2+", "unknown"]), AGE_LINEAGE),
    "range labels as a range": (
        labels(
            {
                "integer_range": {
                    "start": 0,
                    "end": 2,
                    "final_value": "2+",
                    "extra_values": ["unknown"],
                }
            }
        ),
        AGE_LINEAGE,
    ),
    "range labels in parts": (
        labels(
            {"parts": [{"integer_range": {"start": 0, "end": 1}}, {"parts": [["2+"]]}, "unknown"]}
        ),
        AGE_LINEAGE,
    ),
    "a selected row is cited where the file has it": (
        {"artifact": {"selected_rows": [{"Region": "South"}, {"Region": "North"}]}}
        | {"row": {"label": "South", "row_end_number": 3}},
        {"cell": "B2:B3", "file_cell": "B3,B2", "source_lines": [3, 2]},
    ),
    "a later header counts in the file's rows": (
        {"data": b"Title\n" + CSV, "artifact": {"header_row": 2}},
        {"cell": "B2", "file_cell": "B3"},
    ),
    "by year": (
        {
            "record_set": {"sheet_name": None, "sheet_name_by_year": {2025: "data"}}
            | {"period": None, "period_by_year": {"2025": "{year}-11"}},
            "measure": {"column": None, "column_by_year": {2024: "B", 2025: "C"}}
            | {"expected_column_header_by_year": {2025: "Orders"}, "expected_column_header_row": 1},
        },
        {"value": 4, "period": "2025-11", "lineage": ["C2", "C1"]},
    ),
    "templates fill values and evidence, and not labels or concepts": (
        {
            "measure": {"label": "In {year}", "concept": "c{year}", "legal_vintage": "ty{year}"}
            | {"concept_evidence_notes": "filed {filing_year} {x}", "source_column_id": "c{year}"}
        },
        {"label": "In {year}: North", "concept": "c{year}", "legal_vintage": "ty2025"}
        | {"concept_evidence_notes": "filed 2026 {x}", "source_column_id": "c2025"},
    ),
    "filters merge, and imply constraints": (
        {
            "record_set": {"shared_filters": {"a": 1, "b": 1, "sex": "all", "age": None}},
            "row": {"filters": {"b": "{year}", "c": 2}},
            "measure": {"filters": {"c": "06"}},
        },
        {
            "filters": {"a": 1, "age": None, "b": 2025, "sex": "all", "c": "06"},
            "constraints": [
                constraint(*pair) | PLAIN for pair in [("a", 1), ("b", 2025), ("c", "06")]
            ],
        },
    ),
    "constraints are concatenated": (
        {
            "record_set": {"shared_constraints": [constraint("a")], "shared_filters": {"z": 1}},
            "row": {"constraints": [constraint("b", ["{year}", "x"], "in")]},
            "measure": {"constraints": [constraint("c")]},
        },
        {
            "constraints": [
                each | PLAIN
                for each in (constraint("a"), constraint("b", [2025, "x"], "in"), constraint("c"))
            ]
        },
    ),
    "a row's geography overrides the set's": (
        {"record_set": {"geography_vintage": 2020}}
        | {"row": {"geography_id": "06", "geography_level": "state", "source_row_id": "r"}},
        {"geography_id": "06", "geography_level": "state", "geography_vintage": "2020"}
        | {"source_row_id": "r"},
    ),
    "a survey's projection": (
        {
            "record_set": {"provenance_class": "survey_aggregate", "survey_instrument": "ACS"}
            | {"assertion": "source_projection", "period_coverage": {"basis": "fiscal"}},
            "top": {"fixture": True, "generated_by": "a script"},
        },
        {"survey_instrument": "ACS", "assertion": "source_projection"}
        | {"period_coverage": {"basis": "fiscal"}},
    ),
    "a manifest entry with a label": (
        {"year": "source_capture", "artifact": {"artifact_year": "source_capture"}}
        | {"record_set": {"period": 2023}},
        {"period": 2023, "source_record_id": "shop.2023.north.sales"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_fact(case, tmp_path):
    changes, expected = CASES[case]
    [fact] = load_package(write_package(tmp_path, **changes)).facts
    assert repr({name: fact[name] for name in expected}) == repr(expected)


def test_records_are_ordered_by_row_then_measure(tmp_path):
    orders = MEASURE | {"measure_id": "orders", "ordinal": 1, "column": "C"}
    axes = {"rows": [SOUTH, ROW], "measures": [orders, MEASURE]}
    facts = load_package(write_package(tmp_path, record_set=axes)).facts
    assert [fact["cell"] for fact in facts] == ["B2", "C2", "B3", "C3"]


def test_a_fact_key_follows_the_value_and_not_the_wording(tmp_path):
    def fact_key(**changes):
        return load_package(write_package(tmp_path, **changes)).facts[0]["fact_key"]

    reworded = {"label": "Takings", "concept_evidence_notes": "See the notes."}
    assert fact_key() == fact_key(measure=reworded) != fact_key(data=CSV.replace(b"10", b"11"))


def test_two_selections_give_different_cells_different_keys(tmp_path):
    def cell_keys(region):
        keys = {"artifact": {"selected_rows": [{"Region": region}]}, "row": {"label": region}}
        return load_package(write_package(tmp_path, **keys)).facts[0]["source_cell_keys"]

    assert cell_keys("North") != cell_keys("South")


def test_a_cell_key_is_the_hash_of_sorted_json():
    fields = {"artifact_sha256": "ab", "sheet_name": 'é"', "row_number": 2, "column_number": 3}
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode())
    assert SheetKeys("ab", 'é"').cell(2, 3) == f"ledger.source_cell.v1:{digest.hexdigest()[:24]}"


ONE_FILE = {"artifact": {"artifact_year": 2025}}
BY_YEAR = {"column": None, "column_by_year": {2023: "B", 2024: "C"}}
FIXED = {"record_set": {"period": 2024, "source_record_id_prefix": "shop"}}
GUARDED = {"data": b"r,2024\nNorth,1\n", "measure": HEADER | {"expected_column_header": "{year}"}}
HELD = {
    "the latest file": ({}, None, 2025),
    "the file's own year": (ONE_FILE, 2025, 2025),
    "the year its entry states": (ONE_FILE | {"entry": {"year": 2024}}, None, 2024),
    "the format's default year": (ONE_FILE | {"measure": BY_YEAR}, None, 2023),
    "a later column": (ONE_FILE | {"measure": BY_YEAR}, 2024, 2024),
    "the latest year that has a column": (
        ONE_FILE | {"measure": BY_YEAR | {"column_by_year": {2021: "B", 2022: "C"}}},
        None,
        2022,
    ),
    "a default year that the spec cannot reach": (
        ONE_FILE | {"entry": {"years": [2023, 2025]}},
        None,
        2025,
    ),
    "a fixed period": (ONE_FILE | FIXED, None, 2024),
    "a year that a guard confirms": (ONE_FILE | GUARDED, 2024, 2024),
}
NOT_HELD = {
    "no file": ({}, r"no file for 2022 \(it has: 2025\)"),
    "the same cells relabelled": (ONE_FILE, "does not hold 2022"),
    "one of several years, at a fixed column": (
        ONE_FILE | {"entry": {"years": [2022, 2025]}},
        "does not hold 2022",
    ),
    "no column": (ONE_FILE | {"measure": BY_YEAR}, "column_by_year has no entry for 2022"),
    "a header that is never checked": (
        ONE_FILE | {"measure": {"expected_column_header": "{year}"}},
        "does not hold 2022",
    ),
    "a delimited grid's name": (
        {"artifact": {"artifact_year": 2025, "sheet_name": "y{year}"}}
        | {"record_set": {"sheet_name": "y{year}"}},
        "does not hold 2022",
    ),
    "another period": (ONE_FILE | FIXED, "does not hold 2022"),
    "a guard that denies it": (ONE_FILE | GUARDED, "column header should be 2022"),
}


@pytest.mark.parametrize("case", HELD)
def test_a_year_that_the_file_holds(case, tmp_path):
    changes, asked, built = HELD[case]
    assert load_package(write_package(tmp_path, **changes), asked).year.number == built


@pytest.mark.parametrize("case", NOT_HELD)
def test_a_year_that_the_file_does_not_hold(case, tmp_path):
    changes, message = NOT_HELD[case]
    with pytest.raises(LedgerError, match=message):
        load_package(write_package(tmp_path, **changes), 2022)


@pytest.mark.skipif("LEDGER_CORPUS" not in os.environ, reason="LEDGER_CORPUS is not set")
def test_real_packages_give_their_expected_facts(cli, tmp_path):
    checked = 0
    for path in Path(os.environ["LEDGER_CORPUS"]).glob("packages/*/expected_facts.jsonl"):
        by_year = {}
        for fact in read_jsonl(path):
            by_year.setdefault(fact.pop("year"), []).append(fact)
        for year, expected in by_year.items():
            cli("build-suite", path.parent, "--year", year, "--out", tmp_path / "b", "--replace")
            built = read_jsonl(tmp_path / "b" / "facts.jsonl")
            assert [{key: fact[key] for key in expected[0]} for fact in built] == expected
            checked += len(expected)
    assert checked >= 530
