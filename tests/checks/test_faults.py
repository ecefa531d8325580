"""Each check finds its faults and leaves their look-alikes alone, on every engine."""

import pytest
import yaml

from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.manual import EXAMPLE, manuals
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.sql.relations import BoundQuery
from pytest_ledger.sql.tables import SIZEABLE_TABLE
from pytest_ledger.warehouse import open_warehouse
from tests.checking import SHOP, grades, tables_of, translated
from tests.checks import faults
from tests.checks.faults import DEFAULTS, FAULTS
from tests.engines import ENGINES

MANUALS = manuals(all_checks(installed_hooks()))
EXAMPLES = {
    f"{family}-{number}": DEFAULTS | {"family": family} | example
    for text, family in {text: family for family, text in reversed(MANUALS.items())}.items()
    for number, example in enumerate(map(yaml.safe_load, EXAMPLE.findall(text)), start=1)
}
PORTABLE = {name: case for name, case in FAULTS.items() if case["engine"] == "duckdb"}


@pytest.mark.parametrize("size", ["small", "sizeable"])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_and_its_look_alikes_are_not(name, size, tmp_path, monkeypatch):
    if size == "sizeable":  # the probes that spare a large join must come to the same grades
        monkeypatch.setattr(BoundQuery, "most_rows", SIZEABLE_TABLE)
    case = FAULTS[name]
    db = faults.build(case, tmp_path)

    wrong, sound = faults.check_case(case, db, tmp_path)

    for row in sound:
        faults.assert_sound(case, row)
    if wrong:
        faults.assert_caught(case, wrong)
    if case.get("fixable") is False:
        assert wrong.fix is None
    if case.get("fixable"):
        assert faults.found(case, wrong)[0].evidence.get("fixed"), faults.told(wrong)
        mended = (wrong.directory / "fix.sql").read_text()
        assert faults.answer(case, db, mended) == faults.answer(case, db, case["right"]), mended


@pytest.mark.parametrize("name", PORTABLE)
@pytest.mark.parametrize("engine", ENGINES[1:], indirect=True)
def test_the_same_on_other_engines(name, engine, load_tables, tmp_path):
    case = FAULTS[name]
    if (engine, case["family"]) == ("clickhouse", "not_in"):
        pytest.skip("its NOT IN passes over NULLs")
    if engine in case.get("skip_on", ()):
        pytest.skip("the translation means something else")
    db = load_tables(dict(tables_of(case["setup"])))
    with open_warehouse(db) as warehouse:
        dialect = warehouse.dialect

    wrong, sound = faults.check_case(case, db, tmp_path, lambda sql: translated(sql, dialect))

    for row in sound:
        if grades(row)["runs"] == "confirmed":  # not every statement can be translated
            faults.assert_sound(case, row)
    if wrong and engine not in case["not_on"]:
        if grades(wrong)["runs"] != "confirmed":
            pytest.skip("the engine rejects the wrong statement, or its translation")
        faults.assert_caught(case, wrong)
        assert wrong.fix or not case.get("fixable"), faults.told(wrong)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_manual_s_example(name, tmp_path):
    case = EXAMPLES[name]
    db = faults.build(case, tmp_path) if "setup" in case else SHOP / "data"
    if "setup" not in case:
        case = {"model": (SHOP / "model.yaml").read_text()} | case

    wrong, (right,) = faults.check_case(case, db, tmp_path)

    assert any(
        part.family == case["family"] and part.grade != "confirmed" for part in wrong.ledger.parts
    ), faults.told(wrong)
    faults.assert_sound(case, right)


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
def test_a_function_that_returns_a_set_repeats_rows(engine, load_tables, tmp_path):
    setup = """
        CREATE TABLE kits (kit_id INTEGER, weight INTEGER, tools TEXT);
        INSERT INTO kits VALUES (1, 5, 'saw,awl'), (2, 7, 'saw');
        CREATE TABLE tools (tool TEXT, shelf TEXT);
        INSERT INTO tools VALUES ('saw', 'top'), ('awl', 'low');
    """
    split = "(SELECT weight, REGEXP_SPLIT_TO_TABLE(tools, ',') AS tool FROM kits) k"
    case = DEFAULTS | {
        "family": "fan_out",
        "want": "defect",
        "wrong": f"SELECT SUM(weight) FROM {split}",
        "right": f"SELECT t.shelf, k.weight FROM {split} JOIN tools t ON t.tool = k.tool",
    }
    wrong, (right,) = faults.check_case(case, load_tables(dict(tables_of(setup))), tmp_path)

    faults.assert_caught(case, wrong)
    faults.assert_sound(case, right)
