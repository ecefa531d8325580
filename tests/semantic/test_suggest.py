import pytest

from pytest_ledger.ledger import Grade, Kind, Ledger, Part
from pytest_ledger.semantic.suggesting import ModelFile, RunRow, Standing, suggest

CHANGE, DECISION, UNSUPPORTED = Standing
MODEL = """
tables:
  Orders:
    key: [id]
    default_filters: [total > 0]
    columns:
      id:
      buyer_id:
      shop_id:
      payer_id:
      payer_type:
      total:
      channel:
      state: {values: [paid]}
      rating: {values: [1, 2.5]}
      origin: {values: &places [north]}
      goal: {values: *places}
  buyers:
    columns: {id: , tier: {sensitive: true}, first_name: , last_name: {sensitive: false}}
  shops:
    columns: [id]
relationships:
  - {from: orders.shop_id, to: shops.id}
metrics:
  revenue: {sql: sum( orders.total )}
examples:
  - {question: How many shops?, sql: SELECT COUNT(*) FROM shops}
"""


def gap(part_id, subject="", **evidence):
    subject = subject or part_id.partition(":")[2]
    return Part(part_id, Grade.MODEL_GAP, "A note.", evidence, Kind.SCOPE, subject)


def metric(name, definition):
    return gap(f"metric:{name}", definition=definition)


def literal(column, value, observed=None):
    return gap(f"literal:{column}={value}", column, literal=value, observed=observed)


def unlisted(column, *observed):
    return gap(f"values_declared:{column}", observed=list(observed))


def join(source, target, cardinality="many_to_one", **evidence):
    measured = {"from": [source], "to": [target], "cardinality": cardinality, "share": 1}
    pairs = [[source.lower().split("."), target.lower().split(".")]]
    return gap("join:x", **{"pairs": pairs, "relationship": measured} | evidence)


def example(question, sql, gives_expected=True):
    return {"example": (question, sql), "gives_expected": gives_expected}


@pytest.fixture
def suggested(tmp_path):
    """Each argument is a row: a part, a list of parts, or an example. Also writes the changes."""
    path = tmp_path / "model.yaml"
    path.write_text(MODEL)

    def row(number, given):
        if isinstance(given, dict):
            return RunRow(number, Ledger(()), **given)
        return RunRow(number, Ledger(tuple(given) if isinstance(given, list) else (given,)))

    def run(*given):
        rows, file = [row(*each) for each in enumerate(given, 1)], ModelFile(path)
        found = suggest(rows, file)
        file.replace(file.mended(each.addition for each in found if each.standing is CHANGE))
        assert CHANGE not in {each.standing for each in suggest(rows, ModelFile(path))}
        return found

    return run


def added_values(suggestion):
    ((table,),) = (suggestion.addition["tables"].values(),)
    (column,) = table["columns"].values()
    return column["values"]


def test_only_the_gaps_of_rows_without_a_defect_count(suggested):
    top = metric("top_total", "MAX(Orders.total)")
    open_part = Part("metric:low", Grade.UNRESOLVED, "", {"definition": "MIN(Orders.total)"})
    change, left = suggested([top, Part("runs", Grade.QUERY_DEFECT, "")], [top, open_part], top)
    assert (change.rows, change.addition) == (
        [2, 3],
        {"metrics": {"top_total": {"sql": "MAX(Orders.total)"}}},
    )
    assert (left.standing, left.rows, left.addition) == (UNSUPPORTED, [1], {})


@pytest.mark.parametrize(
    ("parts", "values"),
    [
        ([literal("orders.state", "lost", ["lost", "new", "paid"])], ["lost", "new"]),
        ([literal("orders.state", "7"), literal("Orders.state", "Paid")], ["7", "Paid"]),
        ([literal("orders.rating", "3", ["1.00", "2.50", "3"])], [3]),
        ([unlisted("orders.channel", "01", "1", "no")], ["01", "1", "no"]),
        ([unlisted("orders.channel", 1, 2)], [1, 2]),
        ([unlisted("buyers.last_name", "Ng")], ["Ng"]),
    ],
)
def test_values(suggested, parts, values):
    (found,) = suggested(*parts)
    assert (found.standing, added_values(found)) == (CHANGE, values)


@pytest.mark.parametrize(
    ("given", "standing"),
    [
        (unlisted("buyers.tier", "MARK"), UNSUPPORTED),
        (literal("buyers.tier", "MARK", ["MARK"]), UNSUPPORTED),
        (unlisted("buyers.first_name", "MARK"), DECISION),
        (unlisted("orders.channel", "MARK@example.org"), DECISION),
        (metric("golden", "COUNT(CASE WHEN buyers.tier = 'MARK' THEN 1 END)"), UNSUPPORTED),
        (metric("SUM(tier = 'MARK')", "SUM(buyers.tier = 'MARK')"), UNSUPPORTED),
        (example("Who is MARK?", "SELECT id FROM buyers b WHERE b.tier > 'MARK'"), UNSUPPORTED),
    ],
)
def test_sensitive_values_are_neither_written_nor_shown(suggested, given, standing):
    (found,) = suggested(given)
    assert found.standing is standing
    assert "MARK" not in repr(found)


def test_a_sensitive_column_may_be_counted(suggested):
    (found,) = suggested(metric("untiered", "SUM(CASE WHEN buyers.tier IS NULL THEN 1 END)"))
    assert found.standing is CHANGE


def test_a_list_that_would_accuse_another_row_is_a_decision(suggested):
    evidence = {"table": "Orders", "column": "channel", "literal": "test", "op": "<>"}
    (found,) = suggested(
        unlisted("Orders.channel", "web"), Part("literal:x", Grade.NOTED, "", evidence)
    )
    assert found.standing is DECISION
    assert "Row 2 also names 'test'" in found.text


@pytest.mark.parametrize(
    ("outputs", "name"),
    [
        ([("peak", "MAX(Orders.total)"), *[("top_total", "max(orders.TOTAL)")] * 2], "top_total"),
        ([("Top Total", "MAX(Orders.total)")], "top_total"),
        ([("n", "COUNT(DISTINCT Orders.buyer_id)")], "count_distinct_orders_buyer_id"),
        ([("MAX(total)", "MAX(Orders.total)")], "max_orders_total"),
        ([("Revenue", "MAX(Orders.total)"), ("peak", "MAX(Orders.total)")], "peak"),
    ],
)
def test_a_metric_gets_one_name(suggested, outputs, name):
    (found,) = suggested(*(metric(*output) for output in outputs))
    assert (found.standing, list(found.addition["metrics"])) == (CHANGE, [name])
    assert len(found.rows) == len(outputs)


def test_one_name_for_two_definitions(suggested):
    high, low = "MAX(Orders.total)", "MIN(Orders.total)"
    found = suggested(metric("edge", high), metric("EDGE", low))
    assert [(each.standing, each.rows) for each in found] == [(DECISION, [1]), (DECISION, [2])]
    found = suggested(metric("edge", high), metric("edge", low), metric("peak", high))
    assert [(each.standing, each.rows) for each in found] == [(CHANGE, [1, 3]), (DECISION, [2])]


def test_a_relationship_from_its_cardinality_part(suggested):
    sides = {"buyers.id": {"unique": True}, "orders.buyer_id": {"unique": False}}
    written = join("buyers.id", "orders.buyer_id", relationship=None)
    (found,) = suggested([written, Part("cardinality:x", Grade.CONFIRMED, "", {"sides": sides})])
    assert found.addition["relationships"] == [
        {"from": "Orders.buyer_id", "to": "buyers.id", "cardinality": "many_to_one"}
    ]


def test_a_column_with_a_type_beside_it_may_have_two_parents(suggested):
    found = suggested(join("Orders.payer_id", "buyers.id"), join("Orders.payer_id", "shops.id"))
    assert [each.standing for each in found] == [CHANGE, CHANGE]


BUYER = ("Orders.buyer_id", "buyers.id")
LISTED = {
    "multiplies rows": (DECISION, join(*BUYER, "many_to_many")),
    "converts a column": (DECISION, join(*BUYER, predicate="CAST(o.buyer_id AS INT) = b.id")),
    "also refers to shops.id": (DECISION, join("Orders.shop_id", "buyers.id")),
    "share no value": (DECISION, join("Orders.shop_id", "shops.id", never_meets=True)),
    "did not measure": (UNSUPPORTED, join(*BUYER, relationship=None)),
    "no table 'gone'": (UNSUPPORTED, join("Orders.buyer_id", "gone.id")),
    "no column 'gone'": (UNSUPPORTED, metric("lost", "SUM(Orders.gone)")),
    "no single aggregate": (UNSUPPORTED, gap("metric:change")),
    "in the model": (DECISION, metric("Revenue", "AVG(Orders.total)")),
    "no telling name": (DECISION, metric("x", "SUM(Orders.total) / COUNT(Orders.id)")),
    "did not record them": (UNSUPPORTED, literal("orders.channel", "web")),
    "through &places": (DECISION, literal("orders.origin", "south")),
    "Mend the key": (DECISION, gap("key:Orders.id")),
    "Apply the filter": (DECISION, gap("default_filter:Orders:total > 0", table="Orders")),
    "the table wages": (DECISION, gap("scope", rule="table_scope", names=["wages"])),
    "looks personal": (DECISION, gap("scope", rule="column_scope", names=["buyers.email"])),
    "does not name it": (DECISION, gap("scope", rule="column_scope")),
    "no change to the model is known": (UNSUPPORTED, gap("house_style:x")),
    "its expected number": (DECISION, example("How many?", "SELECT 1", gives_expected=False)),
    "with other SQL": (DECISION, example("how many  shops?", "SELECT COUNT(id) FROM shops")),
}


@pytest.mark.parametrize("words", LISTED)
def test_listed_and_not_applied(suggested, tmp_path, words):
    standing, given = LISTED[words]
    (found,) = suggested(given, given)
    assert (found.standing, found.rows) == (standing, [1, 2])
    assert words in found.text
    assert (tmp_path / "model.yaml").read_text() == MODEL


def test_two_statements_for_one_question(suggested):
    (found,) = suggested(example("How many?", "SELECT 1"), example("how many?", "SELECT 2"))
    assert (found.standing, found.rows) == (DECISION, [1, 2])


@pytest.mark.parametrize(
    "given",
    [
        join("shops.id", "Orders.shop_id"),
        join(*BUYER, never_meets=True),
        metric("takings", 'SUM("Orders".total)'),
        literal("orders.state", "paid", ["paid", "retired"]),
        unlisted("orders.state", "paid", "retired"),
        gap("scope", rule="column_scope", names=["orders.total"]),
        gap("scope", rule="table_scope", names=["shops"]),
        gap("key:buyers.id"),
        gap("default_filter:shops:id > 0", table="shops"),
        example("How many shops?", "SELECT COUNT(*)\nFROM shops;"),
    ],
)
def test_what_was_mended_since_the_run_is_left_out(suggested, given):
    assert suggested(given) == []
