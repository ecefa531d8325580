"""Replacing outputs so that no reader, and no other run, ever sees half of one."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_SUFFIX = ".ledger-draft"
_BUFFER_BYTES = 128 * 1024


def replace_file(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Give `path` these bytes, or leave it as it was. A file that is there keeps its mode."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{DRAFT_SUFFIX}")
    try:
        mode = _mode_of(path)
        if mode is not None:  # so that the draft of a private file is never open to others
            draft.touch(mode | stat.S_IWUSR)
        with open(draft, "wb", _BUFFER_BYTES) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        if mode is not None:
            with suppress(PermissionError):  # some mounts have no modes
                draft.chmod(mode)
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno:  # the draft's name means nothing to a user
            error.filename = str(path)
        raise


def _mode_of(path: Path) -> int | None:
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return None
    return mode & 0o777 if stat.S_ISREG(mode) else None


def as_text(name: str | Path) -> str:
    """A file's name or an argument, with escapes for any bytes that are not UTF-8."""
    return str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")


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
