"""`citation`: where the number that a row expects was published."""

from pytest_ledger.evidence.run import RowLine
from pytest_ledger.ledger import Grade, Part


def grade_citation(line: RowLine) -> list[Part]:
    cited = line.citation
    if cited is None:
        return []
    note = (
        f"The expected {line.expected} was published by {cited.publisher} in {cited.file} "
        f"(SHA-256 {cited.sha256}), sheet {cited.sheet}, cell {cited.cell}."
    )
    return [Part("citation", Grade.NOTED, note, {"expected": line.expected, **cited.model_dump()})]
