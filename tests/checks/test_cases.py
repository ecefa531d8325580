"""One file of cases for each family of parts, on the warehouse beside them."""

import pytest

from tests.checking import CASES, all_cases, check

BY_TITLE = all_cases()


@pytest.fixture(scope="module")
def rows(cases_db, tmp_path_factory):
    statements = [case.sql for case in BY_TITLE.values()]
    run = check(statements, cases_db, CASES / "model.yaml", tmp_path_factory.mktemp("run"))
    return dict(zip(BY_TITLE, run.rows.values(), strict=True))


@pytest.mark.parametrize("title", BY_TITLE)
def test_case(title, rows):
    BY_TITLE[title].verify(rows[title])
