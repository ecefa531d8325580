"""library/ is what dbt-core 1.11 built from a small project, less the fields that we never read."""

import copy
import json
import random
from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import load_model
from pytest_ledger.semantic.dbt.importing import import_dbt
from pytest_ledger.semantic.writing import model_yaml

LIBRARY = Path(__file__).with_name("library")


@pytest.fixture(scope="module")
def model():
    return import_dbt(LIBRARY / "manifest.json")[0]


@pytest.fixture
def manifest():
    return json.loads((LIBRARY / "manifest.json").read_text())


@pytest.fixture
def imported(tmp_path):
    def imported(manifest):
        (tmp_path / "catalog.json").write_bytes((LIBRARY / "catalog.json").read_bytes())
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        return import_dbt(tmp_path / "manifest.json")

    return imported


def test_tables_and_their_keys(model):
    assert {name: (table.key, table.unique) for name, table in model.tables.items()} == {
        "days": ([], []),
        "main.loans": (["id"], [["reader_id", "day"]]),
        "main_archive.loans": (["id"], [["reader_id", "day"]]),
        "raw_loans": ([], []),
        "raw_readers": (["id"], []),  # a seed, and a source under another name
        "readers_v1": (["id"], [["email"]]),
        "readers_v2": (["id"], [["email"]]),
        "reader_history": (["id", "since"], []),
        "never_loaded": ([], []),
    }


def test_columns_come_from_the_catalog(model):
    columns = model.tables["main.loans"].columns
    assert list(columns) == ["id", "reader_id", "state", "fine", "day"]
    assert columns["fine"].model_dump(exclude_defaults=True) == {
        "type": "INTEGER",
        "values": [0, 1, 2],
        "aggregation": "additive",
        "caveats": ["Per loan."],
    }


def test_relationships(model):
    assert sorted((*r.source, *r.target, r.cardinality) for r in model.relationships) == [
        ("main.loans.reader_id", "readers_v2.id", "many_to_one"),
        ("main_archive.loans.day", "days.date_day", "many_to_many"),
        ("main_archive.loans.id", "main.loans.id", "many_to_one"),
        ("main_archive.loans.parent_id", "main_archive.loans.id", "many_to_one"),
        ("main_archive.loans.reader_id", "raw_readers.id", "many_to_one"),
        ("raw_readers.id", "readers_v1.id", "many_to_one"),
    ]


def test_metrics(model):
    assert {name: m.sql.replace("main.loans.", "l.") for name, m in model.metrics.items()} == {
        "fines": "SUM(l.fine)",
        "owed": "SUM(l.fine)",
        "open_fines": "SUM(CASE WHEN l.state = 'out' THEN l.fine END)",
        "loan_count": "COUNT(l.id)",
        "per_loan": "SUM(l.fine) / COUNT(l.id)",
        "doubled": "2 * (SUM(l.fine) / COUNT(l.id)) - SUM(l.fine)",
        "p90": "PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY l.fine)",
        "fined": "SUM(CASE WHEN l.fine > 0 THEN 1 ELSE 0 END)",
    }
    assert model.metrics["owed"].non_additive_over == ["main.loans.day"]


def test_what_does_not_map_is_named():
    notices = "\n".join(import_dbt(LIBRARY / "manifest.json")[1])
    for part in (
        "never_loaded",
        "eph is not a table",
        "holds only where",
        "metric far",
        "metric growth",
        "metric running",
    ):
        assert part in notices


def test_a_metric_that_is_its_own_measure(manifest, imported):
    params = {
        "expr": "fine",
        "metric_aggregation_params": {"semantic_model": "loans", "agg": "max"},
    }
    manifest["metrics"] = {"m": {"name": "worst", "type": "simple", "type_params": params}}
    assert imported(manifest)[0].metrics["worst"].sql == "MAX(main.loans.fine)"


def test_metrics_that_loop_or_double_without_end_are_dropped(manifest, imported):
    def derived(name, of):
        params = {"expr": f"{of} + {of}", "metrics": [{"name": of}]}
        return {"name": name, "type": "derived", "type_params": params}

    manifest["metrics"] |= {
        f"m{n}": derived(f"m{n}", f"m{n - 1}" if n else "fines") for n in range(40)
    }
    manifest["metrics"]["loop"] = derived("loop", "loop")
    model, notices = imported(manifest)
    assert "m2" in model.metrics
    assert not {"m39", "loop"} & set(model.metrics)
    assert any("loop is defined by itself" in notice for notice in notices)


def test_the_same_name_in_another_database_is_dropped(manifest, imported):
    manifest["sources"]["source.library.raw.people"]["database"] = "other"
    assert any("in another database" in notice for notice in imported(manifest)[1])


def test_a_damaged_manifest_still_gives_a_model_that_loads(manifest, imported, tmp_path):
    def places(parent):
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            yield parent, key
            if isinstance(parent[key], dict | list):
                yield from places(parent[key])

    choose = random.Random(0)
    for _ in range(30):
        damaged = copy.deepcopy(manifest)
        for parent, key in choose.sample(list(places(damaged)), 20):
            parent[key] = choose.choice([None, 1, "x", [], {}, [None], {"a": {}}])
        model, _ = imported(damaged)
        (tmp_path / "model.yaml").write_text(model_yaml(model))
        assert load_model(tmp_path / "model.yaml").tables.keys() == model.tables.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not JSON"), ("[]", "not a dbt manifest"), ("[" * 100_000, "nests too deeply")],
    ids=["cut short", "another file", "deep"],
)
def test_a_file_that_is_no_manifest(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(LedgerError, match=message):
        import_dbt(tmp_path / "manifest.json")
