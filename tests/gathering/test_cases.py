"""One file of cases for each family of parts, on the warehouse beside them."""

from pathlib import Path

import pytest

from tests.checking import build_duckdb, check, read_cases

FOLDER = Path(__file__).parent / "cases"
CASES = {
    f"{path.stem}: {case.title}": case
    for path in sorted(FOLDER.glob("*.sql"))
    if path.stem != "warehouse"
    for case in read_cases(path)
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    db = build_duckdb(folder / "cases.duckdb", (FOLDER / "warehouse.sql").read_text())
    run = check([case.sql for case in CASES.values()], db, FOLDER / "model.yaml", folder / "run")
    return dict(zip(CASES, run.rows.values(), strict=True))


@pytest.mark.parametrize("title", CASES)
def test_case(title, rows):
    CASES[title].verify(rows[title])
