"""A run as one HTML file that needs no network.

The file holds the run as JSON, and a script that draws only the rows in view. Users' text reaches
the document as text nodes, and the policy lets nothing run or load but that script and its style.
"""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template

from pytest_ledger.grading.run import GradedRun
from pytest_ledger.report.page.content import run_content
from pytest_ledger.report.page.packing import packed
from pytest_ledger.report.summary import summary
from pytest_ledger.report.wording import headline

_SCRIPTS = (
    "elements.js",
    "sql.js",
    "diagram.js",
    "part.js",
    "row.js",
    "lists.js",
    "address.js",
    "page.js",
)


def page(run: GradedRun) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    data = json.dumps(packed(run_content(run)), ensure_ascii=False, separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        headline=escape(headline(run)),
        summary=escape(summary(run)),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),  # so that no text can end the element that holds it
    )


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
