"""ZIP files. Members are read into memory, so no name in one is ever used as a path."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from lzma import LZMAError
from zipfile import BadZipFile, ZipFile

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits
from pytest_ledger.sources.inventory import safe_path

_DAMAGE = (BadZipFile, zlib.error, LZMAError, EOFError, OSError, RuntimeError, ValueError)


def read_member(
    filename: str, data: bytes, member: str | None, suffixes: tuple[str, ...]
) -> tuple[str, bytes]:
    """The named member, or else the only one with a fitting suffix."""
    with _opened(filename, data) as archive:
        names = archive.namelist()
        fitting = [
            name
            for name in names
            if name.lower().endswith(suffixes) and not name.startswith("__MACOSX/")
        ]
        chosen = [name for name in names if name == member] if member else fitting
        if len(chosen) != 1:
            wanted = f"named {member!r}" if member else f"ending in {' or '.join(suffixes)}"
            raise LedgerError(
                f"{filename} has {len(chosen)} members {wanted}: set archive_member to one of"
                f" {(fitting or names)[:20]}"
            )
        info = archive.getinfo(safe_path(chosen[0]))
        limits.check_size(f"{info.filename} in {filename}", info.file_size)
        with archive.open(info) as file:
            return info.filename, file.read(info.file_size + 1)


def check_unpacked_size(filename: str, data: bytes) -> None:
    """Refuse a workbook whose parts unpack to more than the limit."""
    with _opened(filename, data) as archive:
        size = sum(info.file_size for info in archive.infolist())
    limits.check_size(f"{filename}, unpacked,", size)


@contextmanager
def _opened(filename: str, data: bytes) -> Iterator[ZipFile]:
    try:
        with ZipFile(BytesIO(data)) as archive:
            yield archive
    except _DAMAGE as error:
        raise LedgerError(f"{filename} cannot be read as a ZIP file: {error}") from None
