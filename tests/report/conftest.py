import pytest
from playwright.sync_api import sync_playwright

from benchmarks.screenshot import launch
from tests.report.runs import report
from tests.servers import find_program


@pytest.fixture(scope="module")
def browser():
    program = find_program("chromium")
    with sync_playwright() as playwright:
        yield launch(playwright, program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's page. A script error, a broken policy or a request fails the test."""
    faults, pages = [], []

    def visit(run, address="", **options):
        out = tmp_path / "report.html"
        report(run, out)
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(out.as_uri() + address)
        page.on("request", lambda request: faults.append(request.url))
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []
