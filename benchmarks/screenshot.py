"""Make the docs' picture of the page, and their terminal output, from a check of the sample shop.

    python benchmarks/screenshot.py                   rewrite them
    python benchmarks/screenshot.py RUN_DIR page.png  render any run's page instead

A `text` block that starts with `defect[` is replaced by what the check now prints for the file that
the block's `-->` line names. The picture opens the statement that the README's block shows.
"""

import argparse
import io
import os
import re
import shutil
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_ledger import cli
from pytest_ledger.grading.outputs import reading_run
from pytest_ledger.report.writing import write_report

ROOT = Path(__file__).parent.parent
SHOP = "sample_runs/shop"
PAGES = ("README.md", "docs/reports.md")
BLOCK = re.compile(r"(?<=```text\n)defect\[.*?--> (?P<file>[^:]+):.*?(?=\n```)", re.DOTALL)
NO_BACKGROUND_TRAFFIC = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch(playwright, program):
    # Chromium cannot start its sandbox as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return playwright.chromium.launch(
        executable_path=program, args=NO_BACKGROUND_TRAFFIC, chromium_sandbox=not is_root
    )


def check_the_shop(run_dir):
    """What `ledger check` prints."""
    options = [f"--db={SHOP}/data", f"--model={SHOP}/model.yaml", f"--run-dir={run_dir}"]
    with chdir(ROOT), redirect_stdout(io.StringIO()) as printed:
        cli.main(["check", f"{SHOP}/queries", *options])
    return printed.getvalue()


def refreshed(page, printed):
    """The text of a page of the docs, with each defect that it shows as it is printed now."""

    def current(old):
        blocks = [each for each in printed.split("\n\n") if f"--> {old['file']}:" in each]
        return blocks[0] if blocks else sys.exit(f"The check shows nothing in {old['file']}.")

    return BLOCK.sub(current, page)


def render(run_dir, png, row, args):
    width, height = map(int, args.size.split("x"))
    program = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        with reading_run(run_dir) as run:
            write_report(run, report)
        page = launch(playwright, program).new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=1.5,
            color_scheme="dark" if args.dark else "light",
        )
        page.goto(report.as_uri())
        page.wait_for_selector("#list > *")
        if row is not None:
            only = "(rows, n) => rows.forEach((row) => (row.open = row.dataset.row === n))"
            page.eval_on_selector_all(".row", only, str(row))
            page.wait_for_selector(".row[open] .body")
        page.screenshot(path=png)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run_dir", type=Path, nargs="?")
    parser.add_argument("png", type=Path, nargs="?", default=Path("page.png"))
    parser.add_argument("--row", type=int, help="open this row")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--size", default="1280x960", help="of the window (default: %(default)s)")
    args = parser.parse_args()
    if args.run_dir:
        render(args.run_dir, args.png, args.row, args)
        return
    os.environ["NO_COLOR"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        printed = check_the_shop(run_dir := Path(folder, "run"))
        for page in (ROOT / name for name in PAGES):
            page.write_text(refreshed(page.read_text("utf-8"), printed), "utf-8")
        shown = re.search(r"--> .* \(row (\d+)", (ROOT / PAGES[0]).read_text("utf-8"))
        render(run_dir, ROOT / "docs/report.png", args.row or (shown and shown[1]), args)


if __name__ == "__main__":
    main()
