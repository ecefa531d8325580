"""The docs name every command, option and part, and their examples do what they say."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from pytest_ledger import cli
from tests.checking import all_cases

ROOT = Path(__file__).parent.parent
SHOP = ROOT / "sample_runs" / "shop"
README = (ROOT / "README.md").read_text()
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL = "\n".join(PAGES.values())
PARTS = PAGES[ROOT / "docs" / "parts.md"]


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_reference_is_what_explain_prints(capsys):
    assert cli.main(["explain", "--all"]) == 0

    assert capsys.readouterr().out == PARTS, "run: ledger explain --all > docs/parts.md"


def test_every_family_of_parts_is_in_the_reference():
    families = {id.partition(":")[0] for case in all_cases().values() for id in case.expected}
    listed = {name for title in re.findall(r"(?m)^## (.+)", PARTS) for name in title.split(", ")}

    assert families - listed == set()


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_every_command_and_option_is_documented(command):
    source = Path(
        import_module(f"pytest_ledger.cli.{command.replace('-', '_')}").__file__
    ).read_text()

    assert re.search(f"(`|ledger ){command}", MANUAL)
    assert [option for option in re.findall(r'"(--[a-z-]+)"', source) if option not in MANUAL] == []


def test_every_pytest_option_is_documented(pytester):
    options = set(re.findall(r"--ledger-[a-z-]+[a-z]", pytester.runpytest("--help").stdout.str()))

    assert len(options) > 10
    assert [option for option in options if option not in PAGES[ROOT / "docs" / "pytest.md"]] == []


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), f"{page.name}: {file}"
            headings = re.findall(r"^#+ (.+)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {file}#{anchor}"


def test_the_readme_shows_what_its_check_prints(tmp_path, monkeypatch, capsys):
    shutil.copytree(SHOP, tmp_path / "sample_runs" / "shop")
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall(r"^\.venv/bin/ledger (check .*)", README, re.MULTILINE)

    assert cli.main(shlex.split(command)) == 1

    assert blocks("text", README)[0] in capsys.readouterr().out


def test_ci_runs_the_readme_s_test_command():
    (command,) = [line for line in README.splitlines() if "'.[dev]'" in line]

    assert command in (ROOT / ".ci" / "run").read_text()
