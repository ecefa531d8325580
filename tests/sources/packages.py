"""Small source packages for tests. The default reads North's sales, 10, from `TABLE`."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import yaml

from pytest_ledger.cli import main

TABLE = [["Region", "Sales", "Orders"], ["North", 10, 4], ["South", 20.5, 5]]
CSV = b"Region,Sales,Orders\nNorth,10,4\nSouth,20.5,5\n"
XLS = Path(__file__).with_name("sales.xls").read_bytes()  # TABLE, on the sheet `data`
SAMPLE = Path(__file__).parents[2] / "sample_runs" / "published"

ROW = {"value_id": "north", "label": "North", "ordinal": 0, "row_number": 2}
SOUTH = {"value_id": "south", "label": "South", "ordinal": 1, "row_number": 3}
MEASURE = {"measure_id": "sales", "label": "Sales", "ordinal": 0, "column": "B"}
MEASURE |= {"concept": "shop.sales", "unit": "usd", "aggregation": "sum"}
ARTIFACT = {"source_name": "shop", "source_table": "Sales", "vintage": "v{year}"}
ARTIFACT |= {"extracted_at": "2026-01-15", "extraction_method": "cells"}
ARTIFACT |= {"parser": "delimited_text_full_rows"}
RECORD_SET = {
    "record_set_id": "shop.{year}",
    "record_set_spec_id": "shop.v1",
    "source_record_id_prefix": "shop.{year}",
    "sheet_name": "data",
    "period_type": "calendar_year",
    "period": "{year}",
    "geography_id": "US",
    "geography_level": "country",
    "entity": "order",
    "domain": "sales",
    "groupby_dimension": "region",
    "provenance_class": "administrative",
}


def write_package(folder, data=CSV, filename="data.csv", *, year=2025, **changes):
    """`changes` holds keys for the `row`, `measure`, `record_set`, `artifact`, `top` or `entry`."""

    def changed(base, name):
        merged = base | changes.pop(name, {})
        return {key: value for key, value in merged.items() if value is not None}

    axes = {"rows": [changed(ROW, "row")], "measures": [changed(MEASURE, "measure")]}
    spec = {
        "schema_version": "ledger.source_package.v1",
        "package_id": "sales",
        "artifact": changed(ARTIFACT, "artifact"),
        "record_sets": [changed(RECORD_SET | axes, "record_set")],
    }
    entry = {"filename": filename, "source_url": "https://shop.example/data"}
    entry |= {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
    manifest = {"source_id": "shop", "package_id": "sales"}
    manifest["files"] = {year: changed(entry, "entry")}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / filename).write_bytes(data)
    (folder / "manifest.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False))
    (folder / "source_package.yaml").write_text(yaml.safe_dump(changed(spec, "top")))
    assert not changes
    return folder


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def xlsx(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def ods(rows):
    """One sheet, `data`. A cell or a row that is bytes is XML as it stands."""

    def cell(value):
        if isinstance(value, bytes):
            return value.decode()
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def row(cells):
        if isinstance(cells, bytes):
            return cells.decode()
        return f"<table:table-row>{''.join(map(cell, cells))}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="data">{"".join(map(row, rows))}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": mimetype, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def pdf(*pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for lines in pages:
        text = "BT /F1 12 Tf 72 720 Td " + " 0 -20 Td ".join(f"({x}) Tj" for x in lines) + " ET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792]"
            f" /Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(text)} >>\nstream\n{text}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()


class Commands:
    """Runs `ledger` in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments, code=0):
        """The JSON report of a command that exits with `code`."""
        return json.loads(self.text(*arguments, code=code))

    def text(self, *arguments, code=0):
        exited = main([str(argument) for argument in arguments])
        out, self.stderr = self.capsys.readouterr()
        assert exited == code, out + self.stderr
        return out

    def refuses(self, *arguments):
        """The one line that a command prints when it cannot do its job."""
        assert self.text(*arguments, code=2) == ""
        assert self.stderr.count("\n") == 1
        return self.stderr


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
