"""A PDF: `document_numbers`, a row for each number in its text."""

import logging
from io import BytesIO

from pytest_ledger.errors import LedgerError
from pytest_ledger.extras import needs_extra
from pytest_ledger.sources.grid import Grid, Value
from pytest_ledger.sources.parsers import Source
from pytest_ledger.sources.parsers.numbers import SHEET, collapse, numbers_in

with needs_extra("store", "reading a PDF"):
    import pypdf

CONTEXT_LINES = 2


def read(source: Source) -> list[Grid]:
    rows: list[list[Value]] = [
        ["page_number", "line_number", "text", "number_text", "numeric_value", "context_text"]
    ]
    for page, text in enumerate(_pages(source), 1):
        numbered = enumerate(map(collapse, text.splitlines()), 1)
        lines = [(number, line) for number, line in numbered if line]
        for index, (number, line) in enumerate(lines):
            nearby = lines[max(index - CONTEXT_LINES, 0) : index + CONTEXT_LINES + 1]
            context = " ".join(line for _, line in nearby)
            rows += [[page, number, line, *found, context] for found in numbers_in(line)]
    return [Grid(SHEET, rows, reader=f"pypdf {pypdf.__version__}")]


def _pages(source: Source) -> list[str]:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each flaw that it repairs
    try:
        texts = [page.extract_text() for page in pypdf.PdfReader(BytesIO(source.data)).pages]
    except Exception as error:  # a damaged file raises any built-in error
        raise LedgerError(f"{source.name} cannot be read as a PDF: {error}") from None
    return [text.encode(errors="replace").decode() for text in texts]
