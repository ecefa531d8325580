"""A web page: `table_1`, `table_2`... for its tables, and `document_numbers` for its prose."""

from html.parser import HTMLParser

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits
from pytest_ledger.sources.grid import Grid, Value, number_or_text
from pytest_ledger.sources.parsers import Source
from pytest_ledger.sources.parsers.numbers import SHEET, collapse, numbers_in

_BLOCKS = {"h1", "h2", "h3", "h4", "h5", "h6", "p", "li"}
_BREAKS = _BLOCKS | {"br", "div", "td", "th", "tr"}  # words on either side must not run together
_WIDEST_SPAN = 1000  # as in browsers


def read(source: Source) -> list[Grid]:
    page = _Page(source.name)
    try:
        page.feed(source.data.decode("utf-8-sig", errors="replace"))
        page.close()
    except AssertionError as error:  # how html.parser refuses a broken declaration
        raise LedgerError(f"{source.name} cannot be read as HTML: {error}") from None
    numbers: list[list[Value]] = [
        ["element_index", "element_type", "text", "number_text", "numeric_value"]
    ]
    for index, (tag, text) in enumerate(page.blocks, 1):
        numbers += [[index, tag, text, written, value] for written, value in numbers_in(text)]
    tables = [Grid(f"table_{number}", rows) for number, rows in enumerate(page.tables, 1)]
    return [*tables, Grid(SHEET, numbers)]


class _Page(HTMLParser):
    """A table inside a cell is that cell's text, and a block inside a block is the outer one's."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.tables: list[list[list[Value]]] = []
        self.blocks: list[tuple[str, str]] = []
        self._depth = 0
        self._cell_count = 0
        self._row_is_open = False
        self._cell: tuple[int, list[str]] | None = None  # its span and its text so far
        self._block: tuple[str, list[str]] | None = None  # its tag and its text so far

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BREAKS:
            self.handle_data(" ")
        if tag == "table":
            self._depth += 1
            if self._depth == 1:
                self.tables.append([])
        elif self._depth == 1 and tag in ("tr", "td", "th"):
            self._end_cell()
            if tag == "tr" or not self._row_is_open:
                self.tables[-1].append([])
                self._row_is_open = True
            if tag != "tr":
                self._cell = _span(dict(attrs).get("colspan") or ""), []
        elif not self._depth and not self._block and tag in _BLOCKS:
            self._block = tag, []

    def handle_endtag(self, tag: str) -> None:
        if self._depth == 1 and tag in ("table", "tr", "td", "th"):
            self._end_cell()
            self._row_is_open &= tag in ("td", "th")
        if self._depth:
            self._depth -= tag == "table"
        elif self._block and tag == self._block[0]:
            self._end_block()

    def handle_data(self, data: str) -> None:
        target = self._cell if self._depth else self._block
        if target and self.cdata_elem not in ("script", "style"):
            target[1].append(data)

    def close(self) -> None:
        super().close()
        self._end_cell()
        self._end_block()

    def _end_cell(self) -> None:
        if self._cell:
            span, parts = self._cell
            self._cell_count += span
            if self._cell_count > limits.GRID_CELLS:
                raise LedgerError(f"{self.name} is over the limit of {limits.GRID_CELLS:,} cells")
            self.tables[-1][-1] += [number_or_text(collapse("".join(parts)))] * span
            self._cell = None

    def _end_block(self) -> None:
        if self._block and (text := collapse("".join(self._block[1]))):
            self.blocks.append((self._block[0], text))
        self._block = None


def _span(colspan: str) -> int:
    digits = colspan.strip()[:9]
    return min(max(int(digits), 1), _WIDEST_SPAN) if digits.isdecimal() else 1
