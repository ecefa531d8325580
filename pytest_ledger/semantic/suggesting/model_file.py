"""A model file: its bytes, the bytes it would have after some additions, and replacing it."""

import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_ledger.errors import LedgerError
from pytest_ledger.files import replace_file
from pytest_ledger.semantic.agami.tree import find_tree
from pytest_ledger.semantic.loading import load_model
from pytest_ledger.semantic.model import Model
from pytest_ledger.semantic.suggesting.editing import Editor, SharedEntry
from pytest_ledger.semantic.suggesting.hunks import Lines
from pytest_ledger.semantic.suggesting.suggestion import Addition, combined, extend
from pytest_ledger.text import edited


class ModelFile:
    def __init__(self, path: Path, dialect: str | None = None) -> None:
        if path.is_dir() or find_tree(path):
            raise LedgerError(
                f"{path} is not a model file in our format. Import an agami model first: "
                f"ledger model import {path} > model.yaml"
            )
        self.path = path
        self.dialect = dialect
        self.model = load_model(path, dialect)
        self._text = path.read_bytes().decode()  # with its line endings and byte-order mark

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self._text)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._text)

    def anchor_in_the_way(self, addition: Addition) -> str | None:
        try:
            if self._editor.has_aliases:
                self._editor.edits(addition)
        except SharedEntry as shared:
            return str(shared)
        return None

    def preview(self, addition: Addition) -> list[str]:
        """The lines that the addition would remove and add, after `-` and `+`."""
        lines = self._lines.hunks(self._editor.edits(addition), context=0)
        return [line.rstrip("\r\n") for line in lines if not line.startswith("@@")]

    def mended(self, additions: Iterable[Addition]) -> bytes:
        """The file with the additions, once it is known to load as the model that was meant."""
        whole = combined(additions)
        data = edited(self._text, self._editor.edits(whole)).encode()
        meant = self.model.model_dump(by_alias=True, exclude_none=True)
        extend(meant, whole)
        if self._loaded(data) != Model.model_validate(meant):
            raise LedgerError(
                f"{self.path} is laid out in a way that cannot be edited safely, so it was left "
                f"as it is; `ledger model import {self.path}` prints it in a plain layout"
            )
        return data

    def _loaded(self, data: bytes) -> Model | None:
        with TemporaryDirectory() as folder:
            copy = Path(folder, "model.yaml")
            copy.write_bytes(data)
            try:
                return load_model(copy, self.dialect)
            except LedgerError:
                return None

    def patch(self, additions: Iterable[Addition]) -> bytes:
        """A unified diff. With `./`, both `patch -p0` and `git apply` find the file."""
        target = self.path.resolve()
        inside = target.is_relative_to(here := Path.cwd())
        name = f"./{target.relative_to(here).as_posix()}" if inside else target.as_posix()
        if any(character.isspace() or character in '"\\' for character in name):
            name = json.dumps(name, ensure_ascii=False)
        lines = self._lines.hunks(self._editor.edits(combined(additions)), context=3)
        unended = "\n\\ No newline at end of file\n"
        hunks = "".join(line if line.endswith("\n") else line + unended for line in lines)
        return os.fsencode(f"--- {name}\n+++ {name}\n") + hunks.encode()

    def replace(self, data: bytes) -> None:
        """Keeps the file's mode, and any link to it."""
        target = self.path.resolve()
        if not target.stat().st_mode & 0o222 or not os.access(target, os.W_OK):
            raise LedgerError(f"{self.path} is read-only, so it was left as it is")
        if target.read_bytes() != self._text.encode():
            raise LedgerError(f"{self.path} changed while this ran; run it again")
        replace_file(target, data)
