"""Where a project keeps its specs, and which of them a name or a manifest belongs to."""

from collections.abc import Iterator
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.inventory import safe_path
from pytest_ledger.sources.manifest import MANIFEST
from pytest_ledger.sources.yaml_files import parse_yaml, read_yaml_text

SPEC = "source_package.yaml"
PACKAGES = Path("packages")

_NAMES = ("package_id", "source_name", "manifest", "resource_package", "resource_directory")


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


def resource_folder(package: str, directory: str) -> Path:
    """Where a spec's `resource_package` and `resource_directory` point."""
    return Path(safe_path(f"{package.replace('.', '/')}/{directory}".rstrip("/")))


def names_in(spec: Path) -> dict[str, str]:
    """A spec's ids and its manifest's place, whatever else it says. Empty if there is no spec."""
    content = parse_yaml(read_yaml_text(spec), spec) if spec.is_file() else {}
    artifact = content.get("artifact")
    names = content | artifact if isinstance(artifact, dict) else content
    return {key: str(names[key]) for key in _NAMES if names.get(key)}


def names_for(manifest: Path) -> dict[str, str]:
    """The names in the spec beside a manifest, or else in the only one that points at it."""
    if beside := names_in(manifest.with_name(SPEC)):
        return beside
    place = manifest.parent.resolve() / manifest.name
    readers = [
        names
        for names in map(names_in, _specs_mentioning(place.parent.name))
        if names.keys() >= {"resource_package", "resource_directory"}
        and resource_folder(names["resource_package"], names["resource_directory"]).resolve()
        == place.parent
        and names.get("manifest", MANIFEST) == place.name
    ]
    return readers[0] if len(readers) == 1 else {}


def _specs_mentioning(text: str) -> Iterator[Path]:
    """Searching a spec costs far less than parsing it."""
    return (spec for spec in sorted(PACKAGES.rglob(SPEC)) if text in read_yaml_text(spec))
