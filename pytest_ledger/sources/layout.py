"""Where a project keeps its specs, and which of them a name or a manifest belongs to."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import safe_name, safe_path
from pytest_ledger.sources.manifest import MANIFEST
from pytest_ledger.sources.yaml_files import parse_yaml, read_yaml_text

SPEC = "source_package.yaml"
PACKAGES = Path("packages")

_NAMES = (
    *("package_id", "source_name", "artifact_year"),
    *("manifest", "resource_package", "resource_directory"),
)


def find_spec(given: Path) -> Path:
    """The spec that `given` names: itself, the one in that folder, or the one with that id."""
    path = given / SPEC if given.is_dir() else given
    if path.is_file():
        return path
    is_id = str(given) == given.name and not given.exists()
    candidates = _specs_mentioning(given.name) if is_id else ()
    found = [spec for spec in candidates if names_in(spec).get("package_id") == given.name]
    if len(found) > 1:
        raise LedgerError(f"{found[0]} and {found[1]} both have the id {given}: name one of them")
    if not found:
        raise LedgerError(
            f"{path} is missing: name a {SPEC}, its folder, or the id of one under {PACKAGES}/"
        )
    return found[0]


def manifest_path(spec: Path, names: Mapping[str, str | None]) -> Path:
    """Beside the spec, or else where its `resource_package` and `resource_directory` point.

    They start from the working directory, or from a folder above the spec.
    """
    beside = spec.with_name(safe_name(names.get("manifest") or MANIFEST, "manifest"))
    package, directory = names.get("resource_package"), names.get("resource_directory")
    if beside.exists() or not (package and directory):
        return beside
    folder = safe_path(f"{package.replace('.', '/')}/{directory}".rstrip("/"))
    places = (top / folder / beside.name for top in (Path(), *spec.resolve().parents))
    return next(filter(Path.is_file, places), beside)


def names_in(spec: Path) -> dict[str, str]:
    """A spec's ids and its manifest's place, whatever else it says. Empty if there is no spec."""
    content = parse_yaml(read_yaml_text(spec), spec) if spec.is_file() else {}
    artifact = content.get("artifact")
    names = content | artifact if isinstance(artifact, dict) else content
    return {key: str(names[key]) for key in _NAMES if names.get(key)}


def _specs_mentioning(text: str) -> Iterator[Path]:
    """Searching a spec costs far less than parsing it."""
    return (spec for spec in sorted(PACKAGES.rglob(SPEC)) if text in read_yaml_text(spec))
