import os
from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import load_model
from pytest_ledger.semantic.agami.importing import import_agami

TREE = {
    "datasource.yaml": """
subject_areas: [sales, {path: subject_areas/stock}]
storage_connections: [{name: main, storage_type: PostgreSQL}]
key_terminology: {no: A refusal.}
cross_subject_area_relationships:
- {from_table: shops, to_table: stock, from_column: id, to_column: shop, relationship: one_to_many}
""",
    "subject_areas/sales/tables/a.yaml": """
name: retail.shops
default_filters: ["{alias}.state <> ':shut'", "{alias}.id = :tenant", "{alias}.old = 1"]
unique_keys: [[state, id]]
caveats: [Some are franchises.]
columns:
  - {name: id, type: integer, primary_key: true, aggregation: unknown}
  - {name: state, type: string, choice_field: {01: open, NO: shut}}
  - {name: old, type: integer, review_state: stale}
""",
    "subject_areas/sales/tables/b.yaml": "{name: gone, review_state: rejected, columns: []}",
    "subject_areas/stock/tables/a.yaml": """
{name: shops, schema: retail, columns: [{name: state, sensitive: true}, {name: opened, type: date}]}
""",
    "subject_areas/stock/tables/b.yaml": """
name: stock
grain: [shop, day]
columns: [{name: shop}, {name: day, type: date}, {name: units, choice_field: {}}]
""",
    "subject_areas/stock/relationships.yaml": """
- from_table: stock
  to_table: shops
  on: shops.id = stock.shop AND stock.day = shops.opened
- {from_table: stock, to_table: shops, on: "stock.shop = shops.id AND shops.state = 'Y'"}
- {from_table: stock, to_table: gone, from_column: shop, to_column: id}
""",
    "subject_areas/stock/metrics/a.yaml": """
name: held
calculation: Units on the shelf.
bindings: {Snowflake: MAX(units), PostgreSQL: SUM(units) + 0}
source_tables: [stock]
non_additive_dimensions: [time, weather]
""",
    "subject_areas/stock/metrics/b.yaml": """
{name: each, bindings: {PostgreSQL: "{held} / COUNT(shop)"}, source_tables: [stock]}
""",
    "subject_areas/stock/metrics/c.yaml": "{name: loop, bindings: {PostgreSQL: '{loop}'}}",
    "subject_areas/unlisted/tables/a.yaml": "{name: hidden, columns: [{name: id}]}",
    "prompt_examples/sales/examples.yaml": """
[{question: Kept, sql: SELECT 1}, {question: Not kept, sql: SELECT 2, status: rejected}]
""",
}


@pytest.fixture
def root(tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_areas_are_merged_into_one_model(root):
    model, _ = import_agami(root)
    assert model.origin == "agami"
    assert model.model_dump(by_alias=True, exclude_defaults=True) == {
        "tables": {
            "shops": {
                "schema": "retail",
                "key": ["id"],
                "unique": [["state", "id"]],
                "default_filters": ["state <> ':shut'"],
                "columns": {
                    "id": {"type": "integer"},
                    "state": {"type": "string", "values": ["01", "NO"], "sensitive": True},
                    "opened": {"type": "date"},
                },
            },
            "stock": {
                "key": ["shop", "day"],
                "columns": {"shop": {}, "day": {"type": "date"}, "units": {"values": []}},
            },
        },
        "relationships": [
            {"from": ["stock.shop", "stock.day"], "to": ["shops.id", "shops.opened"]},
            {"from": ["stock.shop"], "to": ["shops.id"]},
        ],
        "metrics": {
            "held": {
                "sql": "SUM(stock.units) + 0",
                "description": "Units on the shelf.",
                "non_additive_over": ["stock.day"],
            },
            "each": {"sql": "(SUM(stock.units) + 0) / COUNT(stock.shop)"},
        },
        "glossary": {"no": "A refusal."},
        "examples": [{"question": "Kept", "sql": "SELECT 1"}],
    }


def test_what_is_dropped_is_named(root):
    notices = "\n".join(import_agami(root)[1])
    for part in (
        "column shops.old: it is stale",
        "table gone: it is rejected",
        "it takes a parameter",
        "shops has no column 'old'",
        "is not an equality of two columns",
        "relationship stock-gone",
        "'weather' of held",
        "loop is defined by itself",
        "table caveats",
    ):
        assert part in notices


def test_a_missing_area_is_an_error(root):
    (root / "datasource.yaml").write_text("subject_areas: [absent]")
    with pytest.raises(LedgerError, match="'absent', which has no folder"):
        import_agami(root)


@pytest.mark.skipif(not os.environ.get("LEDGER_CORPUS"), reason="needs LEDGER_CORPUS")
def test_the_conformance_tree_is_the_model_beside_it():
    folder = Path(os.environ["LEDGER_CORPUS"], "conformance")
    ours, (theirs, _) = load_model(folder / "model.yaml"), import_agami(folder / "agami-model")
    for name, table in theirs.tables.items():
        for column, entry in table.columns.items():
            if ours.tables[name].columns[column].type is None:  # agami requires one
                entry.type = None
    assert theirs.model_dump() == ours.model_dump()
