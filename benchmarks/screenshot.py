"""Render a run's page to a PNG.

python benchmarks/screenshot.py RUN_DIR page.png [--row N] [--dark] [--size 1280x860]
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_ledger.grading.outputs import reading_run
from pytest_ledger.report.writing import write_report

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


def main():
    parser = argparse.ArgumentParser(description="Render a run's page to a PNG.")
    parser.add_argument("run_dir", type=Path)
    parser.add_argument("png", type=Path)
    parser.add_argument("--row", type=int, help="show this row alone")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--size", default="1280x860", help="of the window (default: %(default)s)")
    args = parser.parse_args()
    width, height = map(int, args.size.split("x"))
    program = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        with reading_run(args.run_dir) as run:
            write_report(run, report)
        page = launch(playwright, program).new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=1.5,
            color_scheme="dark" if args.dark else "light",
        )
        page.goto(report.as_uri() + ("" if args.row is None else f"#row-{args.row}"))
        page.wait_for_selector("#list > *")
        page.screenshot(path=args.png)


if __name__ == "__main__":
    main()
