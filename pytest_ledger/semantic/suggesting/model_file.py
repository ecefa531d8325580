"""A model file: its bytes, the bytes it would have after some additions, and replacing it."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_ledger.errors import LedgerError
from pytest_ledger.patching import EditedFile
from pytest_ledger.semantic.agami.tree import find_tree
from pytest_ledger.semantic.loading import load_model
from pytest_ledger.semantic.model import Model
from pytest_ledger.semantic.suggesting.editing import Editor, SharedEntry
from pytest_ledger.semantic.suggesting.suggestion import Addition, combined, extend


class ModelFile(EditedFile):
    def __init__(self, path: Path, dialect: str | None = None) -> None:
        if path.is_dir() or find_tree(path):
            raise LedgerError(
                f"{path} is not a model file in our format. Import an agami model first: "
                f"ledger model import {path} > model.yaml"
            )
        self.dialect = dialect
        self.model = load_model(path, dialect)
        super().__init__(path)

    @cached_property
    def _editor(self) -> Editor:
        return Editor(self.text)

    def anchor_in_the_way(self, addition: Addition) -> str | None:
        try:
            if self._editor.has_aliases:
                self._editor.edits(addition)
        except SharedEntry as shared:
            return str(shared)
        return None

    def preview(self, addition: Addition) -> list[str]:
        """The lines that the addition would remove and add, after `-` and `+`."""
        lines = self.hunks(self._editor.edits(addition), context=0)
        return [line.rstrip("\r\n") for line in lines if not line.startswith("@@")]

    def mended(self, additions: Iterable[Addition]) -> bytes:
        """The file with the additions, once it is known to load as the model that was meant."""
        whole = combined(additions)
        data = self.with_edits(self._editor.edits(whole))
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
        return self.diff(self._editor.edits(combined(additions)))
