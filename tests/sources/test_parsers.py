from datetime import datetime, time

import pytest

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits, parsers
from pytest_ledger.sources.package import load_package
from pytest_ledger.sources.parsers.delimited import normalised_name, parse_field
from pytest_ledger.sources.parsers.numbers import numbers_in
from pytest_ledger.sources.spec import Artifact
from pytest_ledger.sources.years import Year
from tests.sources.packages import ARTIFACT, CSV, TABLE, XLS, ods, pdf, write_package, xlsx, zipped

HTML = "<table>" + "".join("<tr>" + "".join(f"<td>{x}" for x in row) for row in TABLE) + "</table>"


def grids(parser, data, **keys):
    artifact = Artifact(**ARTIFACT | {"parser": parser} | keys)
    _, found = parsers.parse("data.csv", data, artifact, Year(2025))
    return {grid.name: [grid.values(n + 1) for n in range(grid.height)] for grid in found}


def delimited(data, **keys):
    return grids("delimited_text_full_rows", data, **keys)["data"]


FILES = {
    "delimited_text_full_rows": CSV,
    "zip_delimited_text_full_rows": zipped({"in/a.CSV": CSV, "__MACOSX/a.csv": "", "b.pdf": ""}),
    "xls_used_range": XLS,
    "xlsx_used_range": xlsx(data=TABLE),
    "ods_used_range": ods(TABLE),
    "zip_xls_used_range": zipped({"a.xls": XLS, "a.xlsx": ""}),
    "zip_xlsx_used_range": zipped({"a.xlsx": xlsx(data=TABLE)}),
    "html_tables_and_text": HTML.encode(),
}


@pytest.mark.parametrize("parser", FILES)
def test_every_kind_of_table_gives_the_same_grid(parser):
    assert next(iter(grids(parser, FILES[parser]).values())) == TABLE


def test_the_default_parser_reads_xls(tmp_path):
    package = write_package(tmp_path, XLS, "data.xls", artifact={"parser": None})
    assert load_package(package).facts[0]["value"] == 10


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[
            (" 12 ", 12),
            ("01", 1),
            ("-3", -3),
            ("+3", 3),
            ("$1,234", 1234),
            ("-$1,234.50", -1234.5),
        ],
        *[
            ("1,23,456", 123456),
            (".5", 0.5),
            ("1e3", 1000.0),
            ("3.0", 3.0),
            ("", None),
            (" ", None),
        ],
        *[(text, text) for text in ("1_000", "12,5", "1.234,5", "nan", "inf", "1e999", "5%", "$")],
        *[(text, text) for text in ("١٢", "²", "--1", "9" * 5000)],
    ],
    ids=lambda value: repr(value)[:12],
)
def test_delimited_values(field, value):
    assert repr(parse_field(field)) == repr(value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_delimited_encodings_and_line_ends(encoding, newline):
    text = "%Code, 2024 \nCafé,1\n".replace("\n", newline)
    assert delimited(text.encode(encoding)) == [["Code", "2024"], ["Café", 1]]


def test_header_row_and_delimiter():
    data = b'Title\n\nA;B\n"x\ny";2\n'
    assert delimited(data, header_row=3, delimiter=";") == [["A", "B"], ["x\ny", 2]]


def test_selected_rows_come_in_the_order_listed():
    data = b"state,year,n\n01,2024,1\n01,2025,2\n06,2025,3\n"
    chosen = [{"state": "06"}, {"year": "{year}", "state": 1}]
    assert delimited(data, selected_rows=chosen)[1:] == [[6, 2025, 3], [1, 2025, 2]]


def test_a_delimited_grid_is_named_by_the_spec_the_member_or_the_file():
    parser, data = "zip_delimited_text_full_rows", zipped({"a.csv": CSV})
    assert list(grids(parser, data, sheet_name="s{year}", archive_member="a.csv")) == ["s2025"]
    assert list(grids(parser, data, archive_member="a.csv")) == ["a.csv"]
    assert list(grids(parser, data)) == ["data"]


@pytest.mark.parametrize(
    ("name", "normalised"),
    [("APTC_Cnsmr", "aptc_cnsmr"), ("TotalUSD (net)", "total_usd_net"), ("XMLRow2", "xml_row2")],
)
def test_normalised_names(name, normalised):
    assert normalised_name(name) == normalised


def test_a_workbook_is_addressed_from_a1_and_its_values_are_typed():
    row = [None, 2.0, 2.5, True, datetime(2025, 3, 1), datetime(2025, 3, 1, 9), time(9), "#N/A"]
    artifact = Artifact(**ARTIFACT | {"parser": "xlsx_used_range"})
    _, [grid] = parsers.parse("a.xlsx", xlsx(data=[[], row]), artifact, Year(2025))
    assert [(cell.address, cell.type, repr(cell.value)) for cell in grid.filled_cells()] == [
        ("B2", "number", "2"),
        ("C2", "number", "2.5"),
        ("D2", "boolean", "True"),
        ("E2", "date", "'2025-03-01T00:00:00'"),
        ("F2", "date", "'2025-03-01T09:00:00'"),
        ("G2", "date", "'09:00:00'"),
        ("H2", "error", "'#N/A'"),
    ]


def test_sheets_limits_what_is_parsed():
    data = xlsx(y2025=TABLE, other=TABLE, empty=[])
    assert list(grids("xlsx_used_range", data)) == ["y2025", "other", "empty"]
    assert list(grids("xlsx_used_range", data, sheets=["y{year}"])) == ["y2025"]


def test_ods_repeats_and_spacing(tmp_path):
    blank = b'<table:table-cell table:number-columns-repeated="%d"/>'
    blank_rows = b'<table:table-row table:number-rows-repeated="%d">%s</table:table-row>'
    label = (
        b'<table:table-cell office:value-type="string"><text:p>Far<text:s/>North</text:p>'
        b"<text:p>[note 1] </text:p></table:table-cell>"
    )
    day = b'<table:table-cell office:value-type="date" office:date-value="2025-04-01"/>'
    rows = [
        blank_rows % (2, blank % 16384),
        [label, blank % 2, 7, day, blank % 16379],
        blank_rows % (1048573, blank % 16384),
    ]
    row = {"row_number": 3, "expected_row_header": "FarNorth [note 1]"}
    row["guard_cells"] = [{"column": "E", "expected_value": "2025-04-01"}]
    keys = {"artifact": {"parser": "ods_used_range"}, "row": row, "measure": {"column": "D"}}
    [fact] = load_package(write_package(tmp_path, ods(rows), "a.ods", **keys)).facts
    assert (fact["value"], fact["lineage"]) == (7, ["D3", "E3"])


def test_ods_merged_and_repeated_cells_keep_their_addresses():
    cell = b'<table:table-cell office:value-type="%s" office:value="%s" table:number-columns-%s/>'
    merged = cell % (b"currency", b"1.5", b'spanned="3"')
    covered = b'<table:covered-table-cell table:number-columns-repeated="2"/>'
    shares = cell % (b"percentage", b"0.125", b'repeated="2"')
    assert grids("ods_used_range", ods([[merged, covered, shares]])) == {
        "data": [[1.5, None, None, 0.125, 0.125]]
    }


def test_a_stray_cell_far_out_does_not_count_against_every_row(monkeypatch):
    monkeypatch.setattr(limits, "GRID_CELLS", 200)
    stray = [None] * 99 + ["."]
    rows = [[], stray, [None, 0, None, False], [], *[[None, 1]] * 10]
    assert grids("xlsx_used_range", xlsx(data=rows)) == {"data": rows}


def test_html_tables_and_prose():
    page = """
        <h1>Sales&nbsp;in  2025 </h1><p> </p><div>99 is in no block</div>
        <table><thead><tr><th colspan="2">Both<br>years</th><th rowspan=2>x</th></tr></thead>
          <tr><td><p>1,200</p></td><td>$5</td><td><table><tr><td>a<td>b</table></td></tr></table>
        <ul><li><p>&pound;1.5 million<script>var n = 7</script></p></li></ul>
        <table><td>-2.5</table><p>3<p>4
    """
    assert grids("html_tables_and_text", page.encode()) == {
        "table_1": [["Both years", "Both years", "x"], [1200, "$5", "a b"]],
        "table_2": [[-2.5]],
        "document_numbers": [
            ["element_index", "element_type", "text", "number_text", "numeric_value"],
            [1, "h1", "Sales in 2025", "2025", 2025],
            [2, "li", "£1.5 million", "£1.5 million", 1500000],
            [3, "p", "3 4", "3", 3],
            [3, "p", "3 4", "4", 4],
        ],
    }


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$1,234.5 and €-3", [1234.5, -3]),
        ("2 Thousand, 8.2 million; 1BILLION (£4.1bn)", [2000, 8200000, 10**9, 4100000000]),
        ("FY2024 3rd v1.2.3 a_1 ends in 7.", []),
        ("£5 bn, 2 bnx", [5 * 10**9, 2]),
        ("2023-24", [2023, 24]),
    ],
)
def test_numbers_in_text(text, values):
    assert repr([value for _, value in numbers_in(text)]) == repr(values)


def test_pdf_numbers_have_their_page_line_and_context():
    data = pdf(["Cover"], ["a", "b", "c", "Served 5,876  of 6 million", "d", "e", "f"])
    line = "Served 5,876 of 6 million"
    assert grids("pdf_text_numbers", data)["document_numbers"] == [
        ["page_number", "line_number", "text", "number_text", "numeric_value", "context_text"],
        [2, 4, line, "5,876", 5876, f"b c {line} d e"],
        [2, 4, line, "6 million", 6000000, f"b c {line} d e"],
    ]


def test_a_failed_pdf_guard_names_the_reader_that_laid_it_out(tmp_path):
    keys = {"artifact": {"parser": "pdf_text_numbers"}}
    keys["record_set"] = {"sheet_name": "document_numbers"}
    with pytest.raises(LedgerError, match=r"A2: row header should be 'North'.*pypdf \d"):
        load_package(write_package(tmp_path, pdf(["7 up"]), "a.pdf", **keys))


ZIP_CSV = "zip_delimited_text_full_rows"
REFUSED = {
    "UTF-16": ("delimited_text_full_rows", CSV.decode().encode("utf-16"), {}, "NUL bytes"),
    "empty": ("delimited_text_full_rows", b"", {}, "no header at record 1"),
    "semicolons": ("delimited_text_full_rows", b"a;b\n1;2\n", {}, 'delimiter to ";"'),
    "open quote": ("delimited_text_full_rows", b'a,b\n"' + b"x" * 200_000, {}, "line 2"),
    "column": (ZIP_CSV, FILES[ZIP_CSV], {"selected_rows": [{"region": 1}]}, "mean 'Region'"),
    "not a zip": (ZIP_CSV, CSV, {}, "cannot be read as a ZIP"),
    "two members": (ZIP_CSV, zipped({"a.csv": "", "b.csv": ""}), {}, "set archive_member"),
    "no member": (ZIP_CSV, FILES[ZIP_CSV], {"archive_member": "x"}, "0 members named 'x'"),
    "climbing member": (ZIP_CSV, zipped({"../a.csv": CSV}), {}, "stay inside"),
    "absolute member": (ZIP_CSV, zipped({"/a.csv": CSV}), {}, "stay inside"),
    "not a workbook": ("xlsx_used_range", CSV, {}, "cannot be read as a workbook"),
    "cut short": ("xls_used_range", XLS[:900], {}, "cannot be read as a workbook"),
    "no sheet": ("xls_used_range", XLS, {"sheets": ["x"]}, r"no sheet 'x' \(it has"),
    "not a PDF": ("pdf_text_numbers", CSV, {}, "cannot be read as a PDF"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_cannot_be_parsed_is_refused(case):
    parser, data, keys, message = REFUSED[case]
    with pytest.raises(LedgerError, match=message):
        grids(parser, data, **keys)


@pytest.mark.parametrize("parser", [ZIP_CSV, "xlsx_used_range"])
def test_an_archive_that_unpacks_past_the_limit_is_refused(parser, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    with pytest.raises(LedgerError, match="larger than the limit"):
        grids(parser, zipped({"a.csv": "0" * 10_001}))


@pytest.mark.parametrize("parser", ["xlsx_used_range", "html_tables_and_text"])
def test_too_many_cells_are_refused(parser, monkeypatch):
    monkeypatch.setattr(limits, "GRID_CELLS", 8)
    with pytest.raises(LedgerError, match="limit of 8 cells"):
        grids(parser, FILES[parser])
