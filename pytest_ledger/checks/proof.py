"""Putting a part's place in the statement, its probes and its fix into its evidence."""

from pytest_ledger.evidence.proof import Proof
from pytest_ledger.ledger import Grade, Part


def with_proof(part: Part, proof: Proof | None, advice: str | None = None) -> Part:
    if advice:
        part.evidence["fix"] = advice
    if proof is None:
        return part
    if proof.spans:
        part.evidence["spans"] = [list(span) for span in proof.spans]
    if proof.probes:
        part.evidence["probes"] = proof.probes
    if proof.fix and part.grade is Grade.QUERY_DEFECT:
        part.evidence["fix"] = proof.fix
    return part
