"""Putting a part's place in the statement, its probes, its size and its mend into its evidence."""

from collections.abc import Iterable
from typing import Any

from pytest_ledger.evidence.fix import Fix
from pytest_ledger.evidence.proof import Proof, Size
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.text import how_many


def with_proof(part: Part, proof: Proof | None, advice: str | None = None) -> Part:
    if advice:
        part.evidence["fix"] = advice
    if proof is None:
        return part
    is_defect = part.grade is Grade.QUERY_DEFECT
    if proof.spans:
        part.evidence["spans"] = [list(span) for span in proof.spans]
    if proof.view:
        part.evidence["view"] = proof.view
        part.note += f" This is inside the view {proof.view}."
    if proof.probes:
        part.evidence["probes"] = proof.probes
    if proof.declared:
        part.evidence["declared"] = proof.declared
    if proof.fix and is_defect:
        part.evidence["fix"] = proof.fix
    if is_defect or part.grade is Grade.NOTED:
        if proof.size:
            part.evidence["size"] = size_evidence(proof.size, is_defect)
        if proof.alternatives and (not is_defect or len(proof.alternatives) > 1):
            part.evidence["alternatives"] = proof.alternatives
        part.mends, part.mended = proof.mends, proof.mended
    return part


def with_fix(parts: Iterable[Part], fix: Fix) -> str | None:
    """Add what mending showed to the defects. Returns the mended statement, if it mends one."""
    fixed = False
    for part in parts:
        if part.grade is Grade.QUERY_DEFECT and (mending := fix.parts.get(part.id)):
            if mending.size:
                part.evidence["size"] = size_evidence(mending.size, is_defect=True)
            if mending.alternatives:
                part.evidence["alternatives"] = mending.alternatives
            if mending.fixed and fix.statement:
                part.evidence["fixed"] = fixed = True
    return fix.statement if fixed else None


def size_evidence(size: Size, is_defect: bool) -> dict[str, Any]:
    touched = size.changed + size.added + size.removed + size.moved
    weight = touched / max(size.rows + size.added, 1)
    if size.before and size.after and not size.added + size.removed:
        weight *= min(abs(size.before - size.after) / max(abs(size.before), abs(size.after)), 1)
    counts = size.only("rows", "changed", "added", "removed", "column", "before", "after")
    return {"says": _in_words(size, is_defect), **counts, "weight": round(weight, 6)}


def _in_words(size: Size, is_defect: bool) -> str:
    counts = {"change": size.changed, "go": size.removed, "appear": size.added, "move": size.moved}
    least = "at least " if size.at_least else ""
    effects = [f"{least}{how_many(n, 'row')} would {verb}" for verb, n in counts.items() if n]
    listed = " and ".join(filter(None, [", ".join(effects[:-1]), *effects[-1:]]))
    rows = f"{listed}, in an answer of {how_many(size.rows, 'row')}"
    if size.column is None:
        return f"{size.mended[:1].upper()}{size.mended[1:]}, {rows}."
    before, after = _shown(size.before, size.after), _shown(size.after, size.before)
    error = _error(size.before, size.after) if is_defect else ""
    cell = f"{size.column} is {error}{before}, and {after} {size.mended}."
    return cell if size.rows == 1 and len(effects) == 1 else f"{cell} In all, {rows}."


def _error(before: float | None, after: float | None) -> str:
    if not before or not after or before < 0 or after < 0:
        return ""
    if before >= 1.5 * after:
        return f"{before / after:,.1f} times too high: ".replace(".0 ", " ")
    share = abs(before - after) / after
    way = "high" if before > after else "low"
    return f"{share:.0%} too {way}: " if 0.01 <= share < 0.995 else f"too {way}: "


def _shown(number: float | None, beside: float | None) -> str:
    """With as many decimals as it takes to tell the two apart."""
    if number is None:
        return "NULL"
    if isinstance(number, int) and not isinstance(beside, float):
        return f"{number:,}"
    other = beside or 0
    digits = next((n for n in range(2, 10) if round(number, n) != round(other, n)), 10)
    return f"{number:,.{digits}f}"
