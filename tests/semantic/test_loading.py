from pathlib import Path

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic import load_model, yaml_file

SHOP = """\
tables:
  Orders:
    schema: sales
    key: [id]
    columns: {id: {}, customer_id: {}, status: {}, total: {}, day: {}, address: {}}
  customers:
    columns: {id: {}, country: {}}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "model.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_model(path, **options)

    return load


def one_table(body):
    return "tables:\n  t:\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def test_names_that_yaml_1_1_would_change_stay_names(load):
    model = load(one_table("key: [on, 2020]\ncolumns:\n  on:\n  no: {}\n  2020:\n  null:"))
    assert list(model.tables["t"].columns) == ["on", "no", "2020", "null"]
    assert model.tables["t"].key == ["on", "2020"]
    assert model.origin == "file"


def test_values_keep_their_spelling_unless_a_number_or_flag_spells_the_same(load):
    given = "[NO, on, 01, 1.10, 2024-01-01, 12:30, 1_000, 1e3, '7', 7, -1.5, true, null]"
    values = load(one_table(f"columns: {{c: {{values: {given}}}}}")).tables["t"].columns["c"].values
    expected = ["NO", "on", "01", "1.10", "2024-01-01", "12:30", "1_000", "1e3", "7", 7, -1.5, True]
    assert [(type(v), v) for v in values] == [(type(v), v) for v in expected]


def test_short_forms(load):
    text = one_table("key: a\nunique: b\ndefault_filters: a > 0\ndescription:\ncolumns: [a, b]")
    table = load(f"{text}relationships:\nmetrics:\n").tables["t"]
    assert (table.key, table.unique, table.default_filters) == (["a"], [["b"]], ["a > 0"])


def test_anchors_merges_and_a_windows_file(load):
    text = one_table("columns:\n  a: &p {sensitive: yes, type: text}\n  b: {<<: *p, type: int}")
    column = load("\ufeff---\n" + text.replace("\n", "\r\n")).tables["t"].columns["b"]
    assert (column.sensitive, column.type) == (True, "int")


def test_references_take_the_spelling_of_their_declaration(load):
    model = load(
        SHOP + "relationships: [{from: sales.orders.CUSTOMER_ID, to: '\"Customers\".id'}]\n"
        "metrics: {m: {sql: SUM(total), non_additive_over: orders.Day}}"
    )
    (link,) = model.relationships
    assert (link.source, link.target) == (["Orders.customer_id"], ["customers.id"])
    assert model.metrics["m"].non_additive_over == ["Orders.day"]
    assert model.metrics["m"].sql == "SUM(Orders.total)"


def test_one_name_in_two_schemas(load):
    tables = "tables: {a.t: {columns: [id]}, b.t: {schema: b, columns: [id]}}\n"
    model = load(tables + "relationships: [{from: a.t.id, to: b.t.id}]")
    assert (model.tables["a.t"].schema_name, model.table_name("a.t")) == ("a", "t")
    with pytest.raises(LedgerError, match=r"'t' could be any of a\.t, b\.t"):
        load(tables + "relationships: [{from: t.id, to: b.t.id}]")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("orders.status <> 'orders.x'", "status <> 'orders.x'"),
        ("address.city IS NOT NULL", None),
        ("day <= CURRENT_DATE", None),
        ("customer_id NOT IN (SELECT account FROM testers)", None),
    ],
)
def test_filters(load, given, kept):
    text = SHOP.replace("    key:", f"    default_filters:\n      - {given}\n    key:")
    assert load(text, dialect="duckdb").tables["Orders"].default_filters == [kept or given]


MISTAKES = [
    (SHOP + "metric: {}", ":8: metric: unknown key 'metric'; did you mean 'metrics'?"),
    (SHOP + "origin: dbt", ":8: origin: unknown key"),
    (
        one_table("columns:\n  a: {sensitve: true}"),
        ":4: tables.t.columns.a.sensitve: unknown key 'sensitve'; did you mean 'sensitive'?",
    ),
    (one_table("columns: {a: {type: decimal(10,2)}}"), "quote text that holds a comma"),
    (one_table("columns: {a: {aggregation: aditive}}"), "did you mean 'additive'?"),
    (one_table("columns: {a: {sensitive: maybe}}"), "sensitive: this must be true or false"),
    (one_table("columns: {a: {values: [[1]]}}"), "a.values[0]: this must be text"),
    (one_table("columns:\n  a: {}\n  a: {}"), ":5: 'a' is given twice"),
    (one_table("key: [a]"), ":2: tables.t: `columns` is missing"),
    (SHOP.replace("[id]", "[idd]"), ":4: tables.Orders.key: Orders has no column 'idd'; did you"),
    (
        SHOP + "relationships:\n- {from: orders.id, to: customers.id}\n- {from: order.id, to: x.y}",
        ":10: relationships[1]: the model has no table 'order'; did you mean 'Orders'?",
    ),
    (SHOP + "relationships: [{from: [orders.id, orders.day], to: customers.id}]", "same number"),
    (
        SHOP + "relationships: [{from: [orders.id, customers.id], to: [orders.id, orders.day]}]",
        "must be of one table",
    ),
    (SHOP + "relationships: [{from: id, to: id}]", "must be written as table.column"),
    (SHOP + "relationships: [{source: orders.id, to: orders.id}]", "unknown key 'source'"),
    (SHOP + "metrics: {m: {sql: SUM(orders.totl)}}", "metrics.m.sql: Orders has no column 'totl'"),
    (SHOP + "metrics: {m: {sql: COUNT(id)}}", "'id' is in Orders, customers"),
    (SHOP + "metrics: {m: {sql: SUM(}}", "cannot be read as one SQL expression"),
    (one_table("default_filters: [b = 1]\ncolumns: [a]"), "default_filters[0]: t has no column"),
    (one_table("default_filters: [a = 1; DROP TABLE t]\ncolumns: [a]"), "one SQL expression"),
    ("", "a model starts with `tables:`"),
    ("tables: {}", "list at least one table"),
    ("version: 2\nmodels: []", "give dbt's target/ folder"),
    ("tables:\n\tt: {}", "indent with spaces, not tabs"),
    (one_table("description:\xa0x\ncolumns: [a]"), "no-break spaces"),
    (SHOP + "---\n" + SHOP, "a second YAML document"),
    (SHOP + "# \x07", ":8: YAML cannot hold the control character"),
    (SHOP.encode() + "# é".encode("cp1252"), ":8: this is not UTF-8"),
    ("tables: &a {t: *a}", "no anchor &a is complete"),
    ("tables: " + "[" * 100_000, "nest"),
    ("tables: " + "[" * 100, "deeper than the limit of 32"),
    (
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99)),
        "aliases repeat more than the limit",
    ),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[m for _, m in MISTAKES])
def test_mistakes_are_named(load, text, message):
    with pytest.raises(LedgerError, match=r"model\.yaml:\d+: ") as raised:
        load(text)
    assert message in str(raised.value)


def test_size_limit(load, monkeypatch):
    monkeypatch.setattr(yaml_file, "MAX_BYTES", 10)
    with pytest.raises(LedgerError, match="larger than the limit"):
        load(SHOP)


def test_the_manuals_example_loads(load):
    page = (Path(__file__).parents[2] / "docs" / "model.md").read_text()
    assert "revenue" in load(page.partition("```yaml")[2].partition("```")[0]).metrics
