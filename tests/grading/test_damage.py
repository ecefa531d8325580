"""Seeded damage: missing evidence neither confirms nor accuses, and nothing crashes the grader."""

import json
import random

import pytest

from pytest_ledger.evidence.base import render
from pytest_ledger.grading.run import grade_row
from tests.grading.rows import CLEAN, write_row
from tests.grading.test_rules import CASES

OPTIONAL = ("statement.sql", "claims.json")
ODD_VALUES = (None, [], {}, "", "\0/..", -1, 10**30, 1.5, True, [[]], [None], {"a": None})


def grade(directory):
    return grade_row(directory, with_claims=True).ledger


def defects(ledger):
    return {part.id for part in ledger.parts if part.grade == "query_defect"}


@pytest.mark.parametrize("seed", range(3))
def test_losing_an_input_never_confirms_a_row_or_accuses_it(tmp_path, seed):
    chance = random.Random(seed)
    for number, (files, _) in enumerate(CASES.values()):
        row = write_row(tmp_path / str(number), files)
        before = grade(row)
        for path in sorted(row.iterdir()):
            content = path.read_bytes()
            if path.name in OPTIONAL or not content:
                continue
            path.unlink()
            removed = grade(row)
            path.write_bytes(content[: chance.randrange(len(content))])
            for after in (removed, grade(row)):
                assert after.verdict != "confirmed" or before.verdict == "confirmed", path
                assert defects(after) <= defects(before), path
                if path.suffix == ".json":
                    assert after.verdict != "confirmed", path
            path.write_bytes(content)


def scramble(value, chance):
    if chance.random() < 0.08:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {k: scramble(v, chance) for k, v in value.items() if chance.random() > 0.03}
    if isinstance(value, list):
        return [scramble(each, chance) for each in value]
    return value


@pytest.mark.parametrize("seed", range(3))
def test_any_json_gives_a_ledger_that_can_be_written(tmp_path, seed):
    chance = random.Random(seed)
    for number, (files, _) in enumerate(CASES.values()):
        scrambled = {
            name: json.dumps(scramble(content, chance)) if isinstance(content, dict) else content
            for name, content in {**CLEAN, **files}.items()
        }
        ledger = grade(write_row(tmp_path / str(number), scrambled))
        ids = [part["part"] for part in json.loads(render(ledger.as_json()))["rows"]]
        assert ids[0] == "runs"
        assert len(set(ids)) == len(ids)
