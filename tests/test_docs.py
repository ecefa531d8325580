"""The docs name every command, option and part, and their examples do what they say."""

import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from pytest_ledger import cli
from tests.checking import all_cases, check, grades

ROOT = Path(__file__).parent.parent
SHOP = ROOT / "sample_runs" / "shop"
README = (ROOT / "README.md").read_text()
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
MANUAL = "\n".join(PAGES.values())
PARTS = PAGES[ROOT / "docs" / "parts.md"]
EXAMPLES = {
    section.partition("\n")[0].strip("# "): section
    for section in re.split(r"\n(?=#+ )", PARTS)
    if "```sql" in section
}


def blocks(language, text):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("title", EXAMPLES)
def test_an_example_gets_the_grades_it_claims(title, tmp_path):
    model = yaml.safe_load((SHOP / "model.yaml").read_text())
    for change in map(yaml.safe_load, blocks("yaml", EXAMPLES[title])):
        model["relationships"] += change.get("relationships", [])
        for name, table in change.get("tables", {}).items():
            model["tables"][name] |= table
    (tmp_path / "model.yaml").write_text(yaml.safe_dump(model))
    statements = blocks("sql", EXAMPLES[title])[0].split(";\n")[:-1]

    wrong, mended = check(
        statements, SHOP / "data", tmp_path / "model.yaml", tmp_path / "run"
    ).rows.values()

    for sql, row in zip(statements, (wrong, mended), strict=True):
        claims = re.findall(r"^-- (\w+) (.+)", sql, re.MULTILINE)
        assert claims
        assert [(grades(row).get(id, "absent"), id) for _, id in claims] == claims
    assert mended.ledger.verdict in ("confirmed", "model_gap")


def test_every_family_of_parts_is_in_the_reference():
    families = {id.partition(":")[0] for case in all_cases().values() for id in case.expected}

    assert [family for family in families if f"`{family}" not in PARTS] == []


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
