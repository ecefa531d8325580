"""From the gaps that a run found to changes in the model file."""

from pytest_ledger.semantic.suggesting.model_file import ModelFile
from pytest_ledger.semantic.suggesting.rules import suggest
from pytest_ledger.semantic.suggesting.suggestion import RunRow, Standing, Suggestion

__all__ = ["ModelFile", "RunRow", "Standing", "Suggestion", "suggest"]
