"""Sizes past which an input is refused. Each is far above any real package."""

from pytest_ledger.errors import LedgerError

MEGABYTE = 2**20

FILE_BYTES = 256 * MEGABYTE  # a publisher's file, a download, or what an archive unpacks to
YAML_BYTES = 32_000_000
YAML_DEPTH = 64
YAML_VALUES = 5_000_000  # that aliases stand for
GRID_CELLS = 20_000_000  # in a workbook or a page, up to each row's last filled cell
LAST_ROW = 50_000_000
RECORDS = 500_000
CELLS_READ = 10_000_000  # by all records of a package together


def check_size(what: object, size: int) -> None:
    if size > FILE_BYTES:
        raise LedgerError(f"{what} is larger than the limit of {FILE_BYTES // MEGABYTE} MB")
