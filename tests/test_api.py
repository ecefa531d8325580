import pytest

import pytest_ledger
from tests.grading.rows import DEFECT, write_run


def test_every_public_name_loads():
    assert [getattr(pytest_ledger, name).__name__ for name in pytest_ledger.__all__] == (
        pytest_ledger.__all__
    )
    with pytest.raises(AttributeError):
        pytest_ledger.nothing  # noqa: B018


def test_grading_writes_nothing(tmp_path):
    run = pytest_ledger.grade_run(str(write_run(tmp_path, {}, DEFECT)))
    ((row, part),) = run.parts(pytest_ledger.Grade.QUERY_DEFECT)
    assert (row.number, part.id) == (2, "fan_out:SUM(o.total)")
    assert pytest_ledger.grade_row(row.directory) == row
    assert not list(tmp_path.rglob("ledger.json"))
