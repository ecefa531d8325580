import random

import yaml

from pytest_ledger.semantic import Model, load_model
from pytest_ledger.semantic.model import Column, Example, Table
from pytest_ledger.semantic.writing import model_yaml

TIDY = """\
tables:
  orders:
    schema: sales
    key: [id]  # observed
    default_filters:
      - status <> 'cancelled'
    columns:
      id: {}
      status: {values: [paid, "NO", "01", 7]}  # observed
      total: {type: "decimal(10,2)", aggregation: additive}

  lines:
    columns:
      order_id: {values: []}

relationships:
  - {from: lines.order_id, to: orders.id}

examples:
  - question: How many orders?
    sql: |-
      SELECT COUNT(*)
      FROM orders
"""


def test_a_tidy_file_is_written_as_it_was_read(tmp_path):
    (tmp_path / "model.yaml").write_text(TIDY)
    places = [("tables", "orders", "key"), ("tables", "orders", "columns", "status", "values")]
    assert (
        model_yaml(load_model(tmp_path / "model.yaml"), dict.fromkeys(places, "observed")) == TIDY
    )


def test_any_text_survives_for_us_and_for_other_readers(tmp_path):
    pieces = [
        *"\"'#:,-?[]{}&*!|>%@`\\ \n\t~é\x85\u2028\x7f\0😀",
        "no",
        "null",
        "1",
        "a",
        "<<",
        ": ",
    ]
    choose = random.Random(0)
    texts = ["".join(choose.choices(pieces, k=choose.randint(1, 4))) for _ in range(600)]
    columns = {t: Column(description=t, values=[t], caveats=[t, t * 40]) for t in texts}
    model = Model(
        tables={"t": Table(columns=columns | {"short": Column(values=texts)})},
        glossary={text: text for text in texts},
        examples=[Example(question=text, sql=f"a\n{text}\nb") for text in texts],
    )
    (tmp_path / "model.yaml").write_text(model_yaml(model), encoding="utf-8")
    assert load_model(tmp_path / "model.yaml") == model
    assert Model.model_validate(yaml.load(model_yaml(model), yaml.CSafeLoader)) == model
