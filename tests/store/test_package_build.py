import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pytest_ledger.store import folders
from tests.sources.packages import CSV, SAMPLE, contents, pdf, read_jsonl, write_package


def query(build, sql):
    with closing(sqlite3.connect(build / "ledger.db")) as connection:
        return connection.execute(sql).fetchall()


def test_a_fact_traces_to_its_cells_and_rows(cli, tmp_path):
    keys = {
        "artifact": {"selected_rows": [{"Region": "South"}]},
        "row": {"label": "South", "constraints": [{"variable": "n", "operator": "<", "value": 5}]},
        "measure": {"expected_column_header": "Sales", "expected_column_header_row": 1}
        | {"source_concept": "takings", "concept_relation": "approximate"},
    }
    build = tmp_path / "build"
    cli("build-suite", write_package(tmp_path / "package", **keys), "--out", build)
    assert query(
        build,
        "SELECT value, role, address, file_row_number, value_text FROM aggregate_facts"
        " JOIN fact_source_cells USING (fact_key) JOIN source_cells USING (source_cell_key)"
        " ORDER BY ordinal",
    ) == [(20.5, "value", "B2", 3, "20.5"), (20.5, "header", "B1", 1, "Sales")]
    rows = "SELECT values_json FROM fact_source_rows JOIN source_rows USING (source_row_key)"
    assert query(build, rows) == [('["South",20.5,5]',)]
    assert query(build, "SELECT operator, value_number FROM aggregate_constraints") == [("<", 5)]
    assert query(build, "SELECT source_concept FROM concept_alignments") == [("takings",)]
    [fact] = read_jsonl(build / "facts.jsonl")
    stored = {cell["source_cell_key"] for cell in read_jsonl(build / "source_cells.jsonl")}
    assert set(fact["source_cell_keys"]) < stored
    assert read_jsonl(build / "source_rows.jsonl")[1] == {
        "row_number": 3,
        "values": ["South", 20.5, 5],
    }
    assert read_jsonl(build / "source_regions.jsonl")[0]["left_column"] == 2


def test_each_stage_has_a_report(build):
    reports = {path.stem: json.loads(path.read_text()) for path in build.glob("reports/*")}
    assert reports["source_regions"] == {"region_count": 1}
    assert reports["source_records"] == {"record_count": 1, "by_record_set_id": {"shop.2025": 1}}
    assert reports["selectors"] == {"selector_count": 1, "cells_by_role": {"value": 1}}


def test_row_values_are_found_by_raw_or_normalised_name(build):
    values = "SELECT row_number, value_number FROM source_row_values WHERE "
    assert query(build, values + "raw_name = 'Sales'") == [(2, 10), (3, 20.5)]
    assert query(build, values + "normalized_name = 'region'") == [(2, None), (3, None)]


def test_a_value_is_stored_once_in_the_database_and_once_as_json(cli, tmp_path):
    package = write_package(tmp_path / "package", CSV + b"West,123456789,1\n")
    cli("build-suite", package, "--out", "build")
    assert b"".join(contents(tmp_path / "build").values()).count(b"123456789") == 2


def test_awkward_values_are_stored(cli, tmp_path):
    data = 'r,n,n,\nNorth,{0},"a""\\\u2028b",{0}\n\nshort\n'.format("9" * 25).encode()
    twice = {"selected_rows": [{"r": "North"}] * 2}
    package = write_package(tmp_path / "package", data, artifact=twice, row={"row_end_number": 3})
    cli("build-suite", package, "--out", "build")
    assert read_jsonl(tmp_path / "build/facts.jsonl")[0]["value"] == 2 * int("9" * 25)
    text = "SELECT value_text FROM source_row_values WHERE column_number = 3"
    assert query(tmp_path / "build", text) == [('a"\\\u2028b',)]


def test_the_same_inputs_give_the_same_bytes_anywhere(cli, tmp_path, monkeypatch):
    for seed in "12":
        package = shutil.copytree(SAMPLE, tmp_path / f"package{seed}")
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        command = [sys.executable, "-m", "pytest_ledger", "build-suite", package, "--out", seed]
        subprocess.run(command, check=True, capture_output=True)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_publishing_raw_bytes_keeps_the_build_id_and_a_revision_changes_it(cli, package, build):
    before = contents(build)
    cli("publish-raw", "--root", package)
    first = cli("build-suite", package, "--out", build, "--replace")
    assert contents(build) == before
    write_package(package, CSV.replace(b"20.5", b"21"))
    assert cli("build-suite", package, "--out", build, "--replace")["build_id"] != first["build_id"]


def test_frictionless_accepts_the_data_package_and_notices_an_edit(build):
    frictionless = pytest.importorskip("frictionless")
    assert frictionless.validate("build/datapackage.json").valid
    (build / "facts.jsonl").write_text("{}\n")
    assert not frictionless.validate("build/datapackage.json").valid


def test_the_crate_describes_every_file(build):
    descriptor, root, *files = json.loads((build / "ro-crate-metadata.json").read_text())["@graph"]
    assert descriptor["about"] == {"@id": root["@id"]}
    assert root["datePublished"] == "2026-01-15"
    assert {"name", "description", "license"} < root.keys()
    assert root["hasPart"] == [{"@id": file["@id"]} for file in files]
    assert {file["@id"]: file["sha256"] for file in files} == {
        name: hashlib.sha256(data).hexdigest()
        for name, data in contents(build).items()
        if name not in ("datapackage.json", "ro-crate-metadata.json")
    }


def test_a_failed_build_leaves_nothing_and_keeps_the_old_one(cli, package, build, tmp_path):
    write_package(package, row={"label": "East", "row_end_number": 4})
    before = contents(tmp_path)
    assert "data!A2" in cli.refuses("build-suite", package, "--out", "new")
    assert "1 more" in cli.refuses("build-suite", package, "--out", build, "--replace")
    assert contents(tmp_path) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["build", "package"]


def test_replace_deletes_only_a_build_of_ours(cli, package, build, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/datapackage.json").write_text('{"resources": []}')
    assert "--replace" in cli.refuses("build-suite", package, "--out", build)
    (build / "reports/notes.txt").write_text("mine")
    before = contents(tmp_path)
    for out in (build, package, tmp_path, "other", package / "data.csv"):
        cli.refuses("build-suite", package, "--out", out, "--replace")
    assert contents(tmp_path) == before


def test_the_working_directory_is_not_swapped_away(cli):
    assert "a new folder inside it" in cli.refuses("build-suite", SAMPLE, "--out", ".")


@pytest.mark.parametrize("can_exchange", [True, False])
def test_replace_takes_the_builds_own_mirror_too(cli, package, build, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(folders, "_exchange", lambda first, second: False)
    before = contents(build)
    cli("export-db-tables", "--db", build / "ledger.db", "--out", build / "mirror")
    cli("build-suite", package, "--out", build, "--replace")
    assert contents(build) == before


PLAIN_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["obstore", "psycopg", "pypdf"]))
from pytest_ledger.cli import main
sys.exit(main())
"""


def test_a_plain_install_builds_and_names_the_extra_for_the_rest(cli, tmp_path):
    def plain(*arguments):
        command = [sys.executable, "-c", PLAIN_INSTALL, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert plain("build-suite", SAMPLE, "--out", "build").returncode == 0
    write_package(tmp_path / "pdf", pdf(["1"]), "a.pdf", artifact={"parser": "pdf_text_numbers"})
    for command in ("validate-package pdf", "publish-derived --dir build", "migrate-registry"):
        done = plain(*command.split())
        assert done.returncode == 2
        assert done.stderr.endswith("pip install 'pytest-ledger[store]'\n")
