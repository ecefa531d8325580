"""Making an output folder so that it is always whole: the old one, or the new one."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import DRAFT_SUFFIX, locked
from pytest_ledger.store.database import as_json

Listing = Callable[[Path], set[str]]


@contextmanager
def new_folder(out: Path, replaces: Listing | None = None, hint: str = "") -> Iterator[Path]:
    """Yield a draft that becomes `out` when the block ends well.

    A folder with files in it is replaced only if `replaces` lists every one of them as ours.
    """
    target = out.resolve()
    if target == Path.cwd() or os.path.ismount(target):  # neither can be swapped for another
        raise LedgerError(f"{out} cannot itself be the output: name a new folder inside it")
    _check_replaceable(out, replaces, hint)
    target.parent.mkdir(parents=True, exist_ok=True)
    workspace = target.with_name(f".{target.name}{DRAFT_SUFFIX}")
    with ExitStack() as stack:
        with locked(target.parent):
            # Waits for another process that is making `out`, or clears what a killed one left.
            with suppress(FileNotFoundError), locked(workspace):
                shutil.rmtree(workspace)
            workspace.mkdir()
            stack.enter_context(locked(workspace))
        stack.callback(shutil.rmtree, workspace, ignore_errors=True)
        draft = workspace / "new"
        draft.mkdir()
        yield draft
        _check_replaceable(out, replaces, hint)
        if not target.exists():
            draft.rename(target)
        elif not _exchange(draft, target):
            target.rename(workspace / "old")
            draft.rename(target)


def files_under(folder: Path) -> set[str]:
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }


def write_json(path: Path, content: Any) -> None:
    path.write_bytes(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")


def write_jsonl(path: Path, rows: Iterable[Any]) -> None:
    write_lines(path, map(as_json, rows))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _check_replaceable(out: Path, replaces: Listing | None, hint: str) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise LedgerError(f"{out} is a file: give --out a folder")
    if not any(out.iterdir()):
        return
    if replaces is None:
        raise LedgerError(f"{out} is not empty: name a new folder{hint}")
    try:
        ours = replaces(out)
    except LedgerError:
        raise LedgerError(
            f"{out} is not an earlier output of this command, so it is kept"
        ) from None
    if others := sorted(files_under(out) - ours):
        raise LedgerError(f"{out} holds {others[0]}, which ledger did not write, so it is kept")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    if sys.platform != "linux":
        return False
    import ctypes

    working_directory, exchange = -100, 2  # AT_FDCWD, RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = working_directory, os.fsencode(first), working_directory, os.fsencode(second)
    return rename is not None and rename(*paths, exchange) == 0
