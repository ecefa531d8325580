"""Asking dbt which models its selectors name."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.manifest import Node
from pytest_ledger.semantic.dbt.project import Project
from pytest_ledger.statements.options import DbtOptions

_CHANGED = "state:modified+"
# `dbt ls` would otherwise replace the manifest with one that holds no compiled SQL.
_LIST = (
    *("ls", "--quiet", "--no-write-json", "--log-level-file=none", "--log-format=text"),
    *("--resource-type=model", "--output=json", "--output-keys=unique_id"),
)


def selected_ids(project: Project, options: DbtOptions, last_arguments: Node) -> set[str]:
    """`last_arguments` are those of the dbt command that compiled the project."""
    terms = [term for each in options.select for term in each.split()]
    if options.state:
        if not Path(options.state, "manifest.json").is_file():
            raise LedgerError(f"{options.state} holds no manifest.json to compare the project with")
        terms = [t if "state:" in t else f"{t},{_CHANGED}" for t in terms] or [_CHANGED]
    given = {
        "select": " ".join(terms),
        "exclude": " ".join(options.exclude),
        "state": options.state and os.path.abspath(options.state),
        "profiles-dir": options.profiles_dir and os.path.abspath(options.profiles_dir),
        "target": options.target or last_arguments.get("target"),
        "vars": last_arguments.get("vars") and json.dumps(last_arguments["vars"]),
    }
    done = subprocess.run(
        [_dbt(), *_LIST, *(f"--{name}={value}" for name, value in given.items() if value)],
        cwd=project.folder,
        env=os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode:  # its own words may quote the profile
        shown = " ".join(f'--{name} "{given[name]}"' for name in list(given)[:3] if given[name])
        raise LedgerError(f"dbt could not list the models; run `dbt ls {shown}` to see why")
    lines = done.stdout.splitlines()
    return {json.loads(line)["unique_id"] for line in lines if line.startswith(b'{"unique_id"')}


def _dbt() -> str:
    if found := shutil.which("dbt") or shutil.which("dbt", path=os.path.dirname(sys.executable)):
        return os.path.abspath(found)
    raise LedgerError("--select, --exclude and --state ask dbt, which is not on the PATH")
