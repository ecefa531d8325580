"""A dbt project's folder: its `dbt_project.yml`, and where it keeps its files."""

import os
from functools import cache
from pathlib import Path
from typing import Any, Self

from pytest_ledger.errors import LedgerError
from pytest_ledger.text import MEGABYTE, read_text

PROJECT_FILE = "dbt_project.yml"
_PACKAGES = "dbt_packages"  # each has a project file, and is built by the project around it
_JINJA_FOLDERS = ("model", "macro", "snapshot", "test")


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._config = read_dbt_yaml(folder / PROJECT_FILE)
        self.package_folder = cache(self._package_folder)

    @classmethod
    def around(cls, path: Path) -> Self | None:
        """The project that `path` is, or lies in. Its folder is as relative as `path` is."""
        whole = Path(os.path.abspath(path))
        for folder in (whole, *whole.parents):
            if os.path.isfile(folder / PROJECT_FILE) and folder.parent.name != _PACKAGES:
                return cls(folder if path.is_absolute() else Path(os.path.relpath(folder)))
        return None

    def setting(self, name: str, default: Any = None) -> Any:
        return rendered(self._config.get(name) or default, self.folder / PROJECT_FILE, name)

    @property
    def manifest(self) -> Path:
        target = dbt_variable("TARGET_PATH") or self.setting("target-path", "target")
        return self.folder / str(target) / "manifest.json"

    def folders(self, kind: str) -> list[Path]:
        """Where the project keeps each `model`, `macro`, `snapshot` or `test`."""
        given = self.setting(f"{kind}-paths", [f"{kind}s"])
        return [self.folder / str(name) for name in (given if isinstance(given, list) else [given])]

    def holds_jinja(self, path: Path) -> bool:
        """Whether `path` is among the files that only dbt can turn into SQL."""
        folders = [folder for kind in _JINJA_FOLDERS for folder in self.folders(kind)]
        folders.append(self.folder / _PACKAGES)
        return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)

    def _package_folder(self, package: str) -> Path:
        if package == self.setting("name"):
            return self.folder
        folder = self.folder / str(self.setting("packages-install-path", _PACKAGES)) / package
        # A local package is a link to the folder in which it is edited.
        return Path(os.path.relpath(folder.resolve())) if folder.is_symlink() else folder


def dbt_variable(name: str) -> str | None:
    """One of dbt's own environment variables, which have had two prefixes."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def read_dbt_yaml(path: Path) -> dict[str, Any]:
    """As dbt reads it. A message never quotes the file, which may hold a password."""
    import yaml

    from pytest_ledger.yaml_reader import LOADER

    try:
        data = yaml.load(read_text(path, 20 * MEGABYTE), LOADER)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else path
        raise LedgerError(f"{where}: this is not YAML") from None
    return data if isinstance(data, dict) else {}


def rendered(value: Any, file: Path, name: str) -> Any:
    """A setting with its `{{ env_var(...) }}` filled in."""
    if isinstance(value, dict):
        return {key: rendered(each, file, str(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [rendered(each, file, name) for each in value]
    if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
        return value
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def env_var(var: str, default: Any = None) -> Any:
        if var not in os.environ and default is None:
            raise LedgerError(f"{file}: `{name}` needs the environment variable {var}; set it")
        return os.environ.get(var, default)

    jinja = SandboxedEnvironment(undefined=StrictUndefined)

    jinja.filters |= dict.fromkeys(("as_bool", "as_native", "as_number", "as_text"), lambda x: x)
    try:
        return jinja.from_string(value).render(env_var=env_var, var=lambda _, default: default)
    except LedgerError:
        raise
    except Exception:  # a template can raise anything, and the text may quote a secret
        pass
    raise LedgerError(f"{file}: the Jinja in `{name}` cannot be read; only env_var() is known here")
