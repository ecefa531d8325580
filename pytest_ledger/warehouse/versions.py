"""Telling that files have changed, without opening them."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path


def version_of(*files: Path | str) -> Hashable:
    found = []
    for file in map(Path, files):
        with suppress(OSError):
            facts = file.stat()
            found.append((file, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
    return tuple(found)
