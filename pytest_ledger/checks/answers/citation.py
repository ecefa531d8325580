"""Where the number that a statement is expected to return was published.

A statement whose expected value is a published fact has this note, with the publisher's file, its
checksum, the sheet and the cell.
"""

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
    return [Part("citation", Grade.NOTED, note, {"expected": line.expected, **cited.as_json()})]
