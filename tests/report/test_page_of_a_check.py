"""The page of a real check, used in a browser as a reader would use it."""

import json
import re

import duckdb
import pytest
import yaml
from playwright.sync_api import expect

from pytest_ledger.statements import Statement
from tests.checking import SUITES, build_duckdb, check
from tests.report.runs import OPEN_EVERYTHING, listed, report

PHONE = {"viewport": {"width": 375, "height": 667}}
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
WAREHOUSE = """
CREATE TABLE regions (id INT, name TEXT);
CREATE TABLE staff (id INT PRIMARY KEY, boss_id INT, region_id INT, pay INT, rate DOUBLE);
CREATE TABLE orders (id INT PRIMARY KEY, staff_id INT, total INT, closed_on DATE);
CREATE TABLE items (id INT PRIMARY KEY, order_id INT, units INT);
INSERT INTO regions VALUES (71, 'north'), (72, 'south');
INSERT INTO staff VALUES (1, NULL, 71, 90, 0.1), (2, 1, 71, 50, 0.2), (3, 1, 72, 40, 0.3);
INSERT INTO orders VALUES (1, 2, 100, NULL), (2, 3, 20, '2025-01-01'), (3, 3, 1, NULL);
INSERT INTO items VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3), (4, 3, 4);
CREATE VIEW lines AS SELECT o.total, i.units FROM orders o JOIN items i ON i.order_id = o.id;
CREATE VIEW sales AS SELECT total, units FROM lines;
"""
MODEL = """
tables:
  regions: {key: [id], columns: [id, name]}
  staff:
    key: [id]
    columns: {id: {}, boss_id: {}, region_id: {}, pay: {}, rate: {aggregation: averageable}}
  orders: {key: [id], columns: [id, staff_id, total, closed_on]}
  items: {key: [id], columns: [id, order_id, units]}
relationships:
  - {from: staff.boss_id, to: staff.id}
  - {from: orders.staff_id, to: staff.id}
  - {from: items.order_id, to: orders.id}
metrics:
  revenue: {sql: SUM(orders.total)}
"""
REVENUE = "SELECT SUM(total) AS revenue FROM orders"
WITH_CTES = """WITH sold AS (SELECT o.id, o.total FROM orders o JOIN staff s ON s.id = o.staff_id),
packed AS (SELECT i.order_id, i.units FROM items i JOIN orders o ON o.id = i.order_id),
summed AS (SELECT order_id, SUM(units) AS units FROM items GROUP BY order_id)
SELECT SUM(sold.total) AS revenue
FROM sold
JOIN summed ON summed.order_id = sold.id
JOIN packed ON packed.order_id = sold.id"""
BY_REGION = "SELECT r.name, MAX(s.pay) AS top_pay FROM staff s JOIN regions r ON r.id = s.region_id GROUP BY 1"
# The first misses one order of 1, and the second all but that one.
SLIGHTLY_OFF = f"{REVENUE}\nWHERE closed_on = NULL OR total > 1"
FAR_OFF = f"{REVENUE}\nWHERE closed_on = NULL OR total = 1"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return build_duckdb(tmp_path_factory.mktemp("page") / "shop.duckdb", WAREHOUSE)


@pytest.fixture
def checked(db, tmp_path):
    def checked(*statements, model=MODEL):
        (tmp_path / "model.yaml").write_text(model)
        run = check(statements, db, tmp_path / "model.yaml" if model else None, tmp_path / "run")
        return run.directory

    return checked


def copied(page, button):
    button.click()
    expect(page.get_by_role("button", name="Copied").first).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def answer(db, sql):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.sql(sql).fetchall()


def test_boxes_are_named_for_ctes_and_only_the_faulty_join_is_marked(visit, checked):
    page = visit(checked(WITH_CTES))
    boxes = page.locator(".diagram").first.locator(".node > text:not(.alias)")
    assert boxes.all_text_contents() == ["sold", "summed", "packed"]
    assert page.locator(".edge").count() == 4
    expect(page.locator(".edge.query_defect > title")).to_have_text(["packed.order_id = sold.id"])
    expect(page.locator("mark.cause")).to_have_text(["packed.order_id = sold.id"])


@pytest.mark.parametrize(
    ("fields", "badge", "said"),
    [
        ({"expected": 900}, "Defect", "The statement returns 121, but 900 was expected."),
        (
            {"ai_statement": f"{REVENUE} WHERE id = 2"},
            "Answer differs",
            "The AI's statement gives 20, but this statement's is 121.",
        ),
    ],
)
def test_an_answer_that_differs_stands_out_in_markdown_too(
    visit, checked, tmp_path, fields, badge, said
):
    run = checked(REVENUE, Statement(2, REVENUE, **fields))
    page = visit(run)
    assert listed(page) == [2, 1]
    expect(page.locator(".row[open] > summary .badge")).to_contain_text(badge)
    expect(page.locator(".attention")).to_contain_text(said)
    expect(page.locator(".tile.confirmed b")).to_have_text("1")
    assert f"### Wrong answers\n\n- **`row 2`**: `{said}`" in report(run, tmp_path / "report.md")


def test_each_number_is_under_its_own_statement(visit, checked):
    page = visit(
        checked(Statement(1, REVENUE, expected=121, ai_statement=f"{REVENUE} WHERE id = 2"))
    )
    expect(page.locator(".own dd")).to_have_text(["121", "121"])
    expect(page.locator(".ai .sql")).to_contain_text("WHERE id = 2")
    expect(page.locator(".ai dd")).to_have_text(["20"])


def test_back_restores_the_filter_and_the_place_and_the_address_can_be_shared(visit, checked):
    metrics = [f"SELECT SUM(units) + {n} AS spare_{n} FROM items" for n in range(60)]
    run = checked(BY_REGION, *metrics)
    page = visit(run)
    page.click("button[value=findings]")
    page.select_option("#family", "metric")
    page.fill("#search", "spare")
    page.click("#more")
    last = page.locator(".group").last.get_by_role("link")
    last.scroll_into_view_if_needed()
    top, address = page.evaluate("scrollY"), page.url
    last.click()
    expect(page.locator("#count")).to_have_text("1 of 61 statements")
    assert "#row-" in page.url

    page.go_back()
    expect(page.locator(".group")).to_have_count(60)
    assert (page.url, page.evaluate("scrollY")) == (address, top)
    assert top > 1000
    for each in (page, visit(run, address[address.index("#") :])):
        assert (each.input_value("#family"), each.input_value("#search")) == ("metric", "spare")
        expect(each.locator("#count")).to_contain_text("60 of")


def test_the_worst_defect_is_first_with_its_size_and_its_fix_as_a_diff(visit, checked):
    page = visit(checked(SLIGHTLY_OFF, FAR_OFF))
    assert listed(page) == [2, 1]
    expect(page.locator(".part .size")).to_contain_text("too low: 1, and 101")
    expect(page.locator(".fix .gone")).to_have_text("WHERE closed_on = NULL OR total = 1")
    expect(page.locator(".fix .come")).to_have_text("WHERE closed_on IS NULL OR total = 1")
    expect(page.locator(".fix .come mark")).to_have_text("IS")


def test_a_finding_says_what_it_is_and_its_lines_fill_the_gap(visit, checked):
    page = visit(checked(BY_REGION), "#findings", **CLIPBOARD)
    expect(page.locator("#about")).to_contain_text("something that your semantic model lacks")
    expect(page.locator(".meaning").last).to_contain_text("which columns join two tables")
    metric, relationship = (
        yaml.safe_load(copied(page, each)) for each in page.locator(".copy").all()
    )
    model = yaml.safe_load(MODEL)
    model["metrics"] |= metric["metrics"]
    model["relationships"] += relationship["relationships"]
    expect(
        visit(checked(BY_REGION, model=json.dumps(model))).locator(".tile.confirmed b")
    ).to_have_text("1")


def test_a_proof_and_a_fix_can_be_copied_and_run(visit, checked, db):
    page = visit(checked(FAR_OFF), **CLIPBOARD)
    fixed = copied(page, page.locator(".fix .copy"))
    page.locator(".prominent").get_by_text("Proof").click()
    proof = copied(page, page.locator(".proof .copy").first)
    counts = page.locator(".proof").first.locator("dd").all_inner_texts()
    assert (answer(db, fixed), answer(db, proof)) == ([(101,)], [tuple(map(int, counts))])


def test_with_no_clipboard_the_text_is_selected(visit, checked):
    page = visit(checked(FAR_OFF))
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {})")
    page.click(".fix .copy")
    expect(page.locator("textarea")).to_be_focused()
    assert "IS NULL" in page.input_value("textarea")


def test_every_defect_of_a_suite_has_a_proof(visit, tmp_path):
    suite = SUITES / "freight"
    lines = (suite / "rows.jsonl").read_text().splitlines()
    statements = [*(json.loads(line)["statement"] for line in lines[:70]), "SELECT nowhere(1)"]
    db = build_duckdb(tmp_path / "freight.duckdb", (suite / "warehouse.sql").read_text())
    run = check(statements, db, suite / "model.yaml", tmp_path / "run")
    page = visit(run.directory, "#rows?verdict=query_defect")
    page.evaluate(OPEN_EVERYTHING)
    assert page.locator(".part.query_defect").count() > 30
    assert page.locator(".part.query_defect:not(:has(.proof .copy)) .name").all_inner_texts() == []


@pytest.mark.parametrize(
    ("sql", "sides"),
    [
        (
            "SELECT SUM(b.pay) AS pay FROM staff b JOIN staff w ON w.boss_id = b.id",
            ("staff (as w)", "staff (as b)"),
        ),
        ("SELECT b.pay, w.pay FROM staff b, staff w", ("w.boss_id = b.id",)),
    ],
)
def test_aliases_tell_the_sides_of_a_self_join_apart(visit, checked, sql, sides):
    said = visit(checked(sql)).inner_text(".prominent .advice")
    assert [side for side in sides if side not in said] == []


def test_on_a_phone_the_defect_comes_first_and_nothing_overflows(visit, checked):
    page = visit(checked(WITH_CTES), **PHONE)
    note, statement = page.locator(".prominent .note"), page.locator(".own .sql")
    expect(note).to_be_in_viewport(ratio=1)
    assert note.bounding_box()["y"] < statement.bounding_box()["y"]
    page.evaluate(OPEN_EVERYTHING)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_path_of_repeated_rows_leads_to_the_model_that_made_them(visit, checked):
    lines = "SELECT o.total, i.units FROM orders o JOIN items i ON i.order_id = o.id"
    revenue = Statement(1, "SELECT SUM(total) AS revenue FROM sales", name="takings")
    page = visit(checked(revenue, Statement(2, lines, name="lines"), model=""))
    expect(page.locator(".path code")).to_have_text(["lines", "sales", "takings"])
    expect(page.locator(".path .origin")).to_contain_text("lines" + "its join repeats the rows")
    page.click(".path a")
    assert listed(page) == [2]


def test_one_bad_join_is_shown_once_and_as_the_cause(visit, checked):
    page = visit(checked("SELECT SUM(o.total) AS revenue FROM orders o, items i"))
    expect(page.locator(".part.query_defect .name code")).to_have_text(
        [re.compile("^join:.*fan_out:")]
    )
    expect(page.locator(".part.query_defect .size")).to_contain_text("revenue is")
