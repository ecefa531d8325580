import pytest

from tests.checking import CASES, check


@pytest.fixture
def check_cases(cases_db, tmp_path):
    """Checks statements against the warehouse of the cases, into `tmp_path / "run"`."""

    def run(*statements, model=CASES / "model.yaml", **settings):
        return check(statements, cases_db, model, tmp_path / "run", **settings)

    return run
