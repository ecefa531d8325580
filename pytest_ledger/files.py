"""Replacing outputs so that no reader, and no other run, ever sees half of one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_SUFFIX = ".ledger-draft"


def replace_file(path: Path, data: bytes) -> None:
    """Give `path` these bytes, or leave it as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{DRAFT_SUFFIX}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def remove_drafts(path: Path) -> None:
    """Delete what killed writers of `path` left. The caller holds the lock that they all take."""
    for name in os.listdir(path.parent):
        if name.endswith(DRAFT_SUFFIX) and name.startswith(f".{path.name}."):
            path.with_name(name).unlink(missing_ok=True)


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Wait for other processes to finish with `directory`, then keep them out. Not re-entrant."""
    if sys.platform == "win32":  # Windows cannot lock a directory
        yield
        return
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
