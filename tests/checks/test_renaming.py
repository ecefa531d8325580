"""Names suggest and measurements decide, so a warehouse whose names mean nothing is graded alike.

Every table, column and alias gets a random name, in the data, the model and the statements. A
defect must not pass then, though it may be left open or become a gap, and no other statement may
be accused. Names that mislead on purpose are another matter: two columns of small integers can
only be told apart by their names or by a declaration.
"""

import json
import os

import pytest

from pytest_ledger import Grade
from tests.checking import SUITES, build_duckdb, check
from tests.checks import faults
from tests.checks.renaming import Renaming, breach
from tests.checks.test_faults import EXAMPLES

SEED = int(os.environ.get("LEDGER_SEED", "1"))
CASES = {name: case for name, case in (faults.FAULTS | EXAMPLES).items() if "setup" in case}


def verdicts(statements, db, model, folder):
    """Each statement's verdict, once it is known that renaming does no harm to any."""
    renaming, paths = Renaming(db, SEED), [None, None]
    if model:
        paths = [folder / "model.yaml", folder / "renamed.yaml"]
        paths[0].write_text(model)
        paths[1].write_text(renaming.model(model))
    renamed = renaming.warehouse(folder / f"renamed.{renaming.engine}")

    before = check(statements, db, paths[0], folder / "before", no_fix=True)
    after = check(map(renaming.sql, statements), renamed, paths[1], folder / "after", no_fix=True)

    breaches = [
        f"{kind}:\n{faults.told(old)}\n{faults.told(new)}"
        for old, new in zip(before.rows.values(), after.rows.values(), strict=True)
        if (kind := breach(old.ledger.verdict, new.ledger.verdict))
    ]
    assert not breaches, "\n\n".join(breaches)
    return [row.ledger.verdict for row in before.rows.values()]


@pytest.mark.parametrize("name", CASES)
def test_a_fault_and_its_look_alikes(name, tmp_path):
    case = CASES[name]
    statements = [case[key] for key in ("wrong", "right") if key in case] + case["innocent"]

    found = verdicts(statements, faults.build(case, tmp_path), case.get("model"), tmp_path)

    assert case.get("want") != "defect" or found[0] == Grade.QUERY_DEFECT


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize("suite", sorted(SUITES.glob("*/")), ids=lambda path: path.name)
def test_a_suite(suite, with_model, tmp_path):
    db = build_duckdb(tmp_path / "db.duckdb", (suite / "warehouse.sql").read_text())
    lines = (suite / "rows.jsonl").read_text().splitlines()
    model = (suite / "model.yaml").read_text() if with_model else None

    found = verdicts([json.loads(line)["statement"] for line in lines], db, model, tmp_path)

    assert found.count(Grade.QUERY_DEFECT) > 10
