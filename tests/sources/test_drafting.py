"""`init-package` and `cells`."""

from pathlib import Path

import pytest

from pytest_ledger.sources.package import load_package
from tests.sources.packages import CSV, TABLE, XLS, contents, ods, pdf, xlsx, zipped

SALES = {"2025.north.sales": 10, "2025.north.orders": 4}
SALES |= {"2025.south.sales": 20.5, "2025.south.orders": 5}
HTML = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in TABLE)
DRAFTS = {
    "plain.csv": (CSV, [], SALES),
    "saved by Excel.CSV": (b"\xef\xbb\xbf" + CSV.replace(b"\n", b"\r\n"), [], SALES),
    "tabs.tsv": (CSV.replace(b",", b"\t"), [], SALES),
    "titled.csv": (
        b"Sales\n" + CSV.replace(b",", b";"),
        ["--delimiter", ";", "--header-row", 2],
        SALES,
    ),
    "old.xls": (XLS, [], SALES),
    "open.ods": (ods(TABLE), [], SALES),
    "packed.zip": (zipped({"in/data.csv": CSV, "readme.md": "x"}), [], SALES),
    "page.html": (f"<p>In 3 parts</p><table>{HTML}</table>".encode(), [], SALES),
    "prose.pdf": (pdf(["We sold 12 pots"]), [], {"2025.12_we_sold_12_pots.column_e": 12}),
    "margins.xlsx": (xlsx(data=[["Title"], [], *([None, *row] for row in TABLE)]), [], SALES),
    "years across.xlsx": (
        xlsx(Revenue=[["Region", 2024, "2025-Q1"], ["North", 1, 2], [], ["Total", 3, 4]]),
        [],
        {"2024.north.revenue": 1, "2024.total.revenue": 3}
        | {"2025_q1.north.revenue": 2, "2025_q1.total.revenue": 4},
    ),
    "years down.csv": (
        b"region,year,sales\nNorth,2023,2000\nNorth,2024,2001\n",
        [],
        {"2023.north.sales": 2000, "2024.north.sales": 2001},
    ),
    "ids like years.csv": (b"shop,sales\n2001,5\n", [], {"2025.2001.sales": 5}),
    "gaps and repeats.csv": (
        b"who,a,a\nx,1,n/a\nx,2,3\n",
        [],
        {"2025.x.a": 1, "2025.x-2.a": 2, "2025.x-2.a-2": 3},
    ),
    "sheets.xlsx": (
        xlsx(Notes=[["None"]], A=[["k", "n"], ["06", 1]], B=[["k", "n"], ["a: #b", 2]]),
        [],
        {"a.2025.06.n": 1, "b.2025.a_b.n": 2},
    ),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", DRAFTS)
def test_a_draft_is_valid_as_it_stands(cli, name):
    data, flags, values = DRAFTS[name]
    Path(name).write_bytes(data)
    cli("init-package", name, "--package-id", "p", "--year", 2025, *flags)
    assert cli("validate-package", "p")["valid"]
    facts = load_package(Path("p")).facts
    assert {fact["source_record_id"].removeprefix("p."): fact["value"] for fact in facts} == values


def test_a_draft_guards_its_labels(cli):
    Path("sales-2024.csv").write_bytes(b"region,kind,sales\nNorth,web,10\n")
    assert cli("init-package", "sales-2024.csv")["first_fact"] == "sales_2024.2024.north_web.sales"
    Path("sales-2024.csv").write_bytes(b"region,kind,costs\nSouth,shop,10\n")
    names = ["--source-id", "sales_2024", "--package-id", "sales_2024", "--year", 2024]
    revise = ["--url", "sales-2024.csv", "--out-dir", "packages/sales_2024", "--record-revision"]
    cli("fetch-artifact", *revise, *names)
    errors = cli("validate-package", "sales_2024", code=1)["errors"]
    assert [each["address"] for each in errors] == ["A2", "B2", "C1"]


def test_a_long_table_is_cut_short_and_says_so(cli):
    Path("a.csv").write_text("k,n\n" + "x,1\n" * 1001)
    assert cli("init-package", "a.csv", "--year", 2025)["facts"] == 1000
    assert "only the first 1,000" in cli.stderr


@pytest.mark.parametrize(
    ("name", "data", "flags", "message"),
    [
        ("a.csv", CSV, [], "give --year"),
        ("a.csv", CSV, ["--year", 25], "a year such as"),
        ("a.csv", b"a,b\nx,y\n", [], "no row with a label"),
        ("a.csv", b"a;b\nx;1\n", [], "give --delimiter"),
        ("a.docx", CSV, [], "must end in one of"),
        ("a.xlsx", CSV, [], "cannot be read as a workbook"),
        ("a.xls", XLS, ["--header-row", 2], "for delimited text"),
        ("a.csv", CSV, ["--year", 2025, "--package-id", "../x"], "plain name"),
        (
            "a.csv",
            b"a;b;c\nx;1,5;2\ny;2;3\n",
            ["--year", 2025, "--delimiter", ";"],
            "decimal comma",
        ),
    ],
)
def test_a_refused_draft_writes_nothing(cli, name, data, flags, message):
    Path(name).write_bytes(data)
    assert message in cli.refuses("init-package", name, *flags)
    assert list(contents(Path())) == [name]


def test_a_spec_is_never_overwritten(cli):
    Path("a.csv").write_bytes(CSV)
    cli("init-package", "a.csv", "--year", 2025)
    before = contents(Path())
    assert "is kept" in cli.refuses("init-package", "a.csv", "--year", 2026)
    assert contents(Path()) == before


def test_cells_are_shown_by_address(cli):
    Path("a.xlsx").write_bytes(xlsx(One=TABLE, Two=[[], [None, "12", "a\n\u202eb"]]))

    def lines(*flags):
        return cli.text("cells", "a.xlsx", *flags).splitlines()

    assert lines("--sheet", "Two") == ["Two!B2  '12'", "Two!C2  'a\\n\\u202eb'"]
    south = ["One!A3  'South'", "One!B3  20.5", "One!C3  5"]
    assert lines("--search", "south") == lines("--rows", "3-9") == south
    assert len(cli("cells", "a.xlsx", "--json")["cells"]) == 11
    assert "it has: One, Two" in cli.refuses("cells", "a.xlsx", "--sheet", "Three")
    assert "is not a file" in cli.refuses("cells", "b.xlsx")
