"""The page in headless Chromium, opened from a file as a user opens it."""

import pytest
from playwright.sync_api import expect

from tests.grading.rows import (
    DEFECT,
    FIT,
    GAP,
    NOTED,
    OPEN,
    aggregate,
    conformance_run,
    join,
    joins,
    judge,
    prepare,
    receipt,
    write_run,
)
from tests.report.runs import OPEN_EVERYTHING, listed, report

HOSTILE = "</script><!--<script>document.title='x'</script><img src=x onerror=alert(1)>\"'&lt;$data"


@pytest.fixture
def run(tmp_path):
    named = {"line": {"name": "Ferry takings"}}
    return write_run(tmp_path / "run", NOTED, GAP | named, OPEN, DEFECT, judge("query_defect"))


def test_defects_come_first_with_the_fault_marked(visit, run):
    page = visit(run)
    expect(page.locator("h1")).to_have_text("2 of 5 statements have a defect")
    assert listed(page) == [4, 5, 3, 2, 1]
    expect(page.locator("mark.query_defect")).to_have_text("SUM(o.total)")
    expect(page.locator(".edge.multiplies")).to_contain_text("repeats rows")
    expect(page.locator(".advice")).to_contain_text("Aggregate each table before joining it")


def test_filters_and_search_narrow_the_rows(visit, run):
    page = visit(run)
    page.click(".tile.query_defect")
    assert listed(page) == [4, 5]
    page.select_option("#family", "literal")
    assert listed(page) == [5]
    page.select_option("#family", "")
    page.click(".tile.query_defect")
    page.fill("#search", "TAKINGS ferry")
    assert listed(page) == [2]
    page.fill("#search", "(.*")
    expect(page.locator("#count")).to_have_text("0 of 5 statements")


def test_findings_and_noted_facts_lead_to_their_rows(visit, run):
    page = visit(run)
    page.click("button[value=findings]")
    expect(page.locator(".group")).to_contain_text("filter:orders:deleted_at is null")
    page.get_by_role("link", name="Ferry takings").click()
    expect(page.locator(".row[open]")).to_contain_text("Question 2?")
    page.go_back()
    expect(page.locator("#count")).to_have_text("1 gap")
    page.click("button[value=noted]")
    page.get_by_role("link", name="row 1").click()
    page.click(".routine > summary")
    expect(page.locator(".routine")).to_contain_text("too many values")


def test_the_keyboard_is_enough(visit, run):
    page = visit(run)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert listed(page) == [4, 5]
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".row[open]")).to_have_count(2)
    page.keyboard.type("/row 5")
    assert listed(page) == [5]


def test_a_long_run_is_drawn_in_batches_and_searched_whole(visit, tmp_path):
    page = visit(write_run(tmp_path / "run", *[{}] * 119, {"line": {"name": "needle"}}))
    assert len(listed(page)) == 50
    page.click("#more")
    assert listed(page) == list(range(1, 101))
    page.fill("#search", "needle")
    assert listed(page) == [120]


def test_spans_count_characters(visit, tmp_path):
    sql = "-- 😀😀 é\r\nSELECT SUM(x) FROM t"
    span = [sql.index("SUM"), sql.index(" FROM")]
    files = prepare(aggregate("multiplied", fan_out={"spans": [span]}))
    page = visit(write_run(tmp_path / "run", {"statement.sql": sql, **files}))
    assert page.locator("mark").text_content() == "SUM(x)"


def test_an_expected_value_is_cited(visit, tmp_path):
    citation = {"publisher": "Fernway", "file": "f.xlsx", "sha256": "ab" * 32, "sheet": "Q1"}
    line = {"expected": 2**53 + 1, "actual": 12.5, "citation": citation | {"cell": "B7"}}
    text = visit(write_run(tmp_path / "run", {"line": line})).inner_text(".body")
    for value in ("9,007,199,254,740,993", "12.5", "B7", *citation.values()):
        assert value in text


def test_hostile_text_stays_text_in_every_field(visit, tmp_path):
    def field(name):
        fields.append(f"{name}{HOSTILE}")
        return fields[-1]

    fields = []
    line = {name: field(name) for name in ("question", "name", "file", "words")}
    line["citation"] = {key: field(key) for key in ("publisher", "sha256", "sheet", "cell")}
    proof = {"spans": [[3, 40]], "probes": ["p"], "note": field("note"), "fix": field("fix")}
    ends = {"left": field("table"), "aliases": [HOSTILE, "__proto__"], "scope": field("scope")}
    size = {"rows": 1, "changed": 1, "column": field("column"), "before": 2, "after": 1}
    mending = {"size": size, "fixed": True, "alternatives": [field("alternative")]}
    repeats = {"table": "t", "rows": 1, "counted": 2, "through": [], "via": [field("via")]}
    line["match"] = False
    files = {
        "line": line,
        "ai-statement.sql": field("ai"),
        "fix.json": {
            "statement": field("mended"),
            "parts": {f"fan_out:aggregate{HOSTILE}": mending},
        },
        "statement.sql": field("sql") + "\u202e\0",
        "p.sql": field("proof"),
        FIT: {"fit": "doubtful", "reason": field("reason")},
        "mentions.json": {"mentions": [{"about": "orders", "text": field("prose")}]},
        **prepare(aggregate("multiplied", text=field("aggregate"), fan_out=proof, size=repeats)),
        **joins(join("wrong_key", predicate=field("on"), sides=[HOSTILE, "constructor"], **ends)),
        **receipt(applied="omitted", expr=field("filter")),
        **judge("noted", literal=field("literal")),
    }
    run = write_run(tmp_path / "run", files)
    (run / "rows" / "<img src=x onerror=alert(1)>").mkdir()
    page = visit(run)
    page.evaluate(OPEN_EVERYTHING)
    text = page.text_content("main")
    assert [each for each in fields if each not in text] == []
    assert r"\u202e\u0000" in text
    for view in ("rows", "findings", "noted"):
        page.click(f"button[value={view}]")
        assert page.locator("img, main script").count() == 0
        assert HOSTILE in page.text_content("#list")
    assert page.title().startswith("1 of 1 statement has a defect")


def test_the_policy_runs_no_other_script(browser, run, tmp_path):
    out = tmp_path / "report.html"
    planted = "<script>document.title = 'ran'</script></body>"
    out.write_text(report(run, out).replace("</body>", planted), encoding="utf-8")
    with browser.new_page() as page:
        page.goto(out.as_uri())
        assert (page.title() != "ran", len(listed(page))) == (True, 5)


def test_without_scripts_the_summary_shows(visit, run):
    page = visit(run, java_script_enabled=False)
    assert "defect[fan_out]: A join repeats the rows" in page.inner_text("body")


def test_it_follows_the_colour_scheme_and_fits_a_phone(visit, run):
    page = visit(run, viewport={"width": 360, "height": 700})
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_every_row_of_another_writers_run_opens(visit, tmp_path):
    answers = conformance_run(tmp_path / "run")
    page = visit(tmp_path / "run")
    page.click("#more")
    page.evaluate(OPEN_EVERYTHING)
    assert page.locator(".body").count() == len(answers["rows"])
    expect(page.locator("#problems")).to_contain_text("has no directory")
    assert "undefined" not in page.text_content("main")
