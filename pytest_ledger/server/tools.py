"""The server's three tools. None writes to the warehouse, and none returns a result's rows."""

from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Literal

from pydantic import Field

from pytest_ledger.checker import Checker
from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.manual import manual_of, manuals
from pytest_ledger.errors import LedgerError
from pytest_ledger.extras import needs_extra
from pytest_ledger.report.replies import Reply
from pytest_ledger.server.describing import one_table, overview

with needs_extra("mcp", "ledger mcp"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

_INSTRUCTIONS = (
    "Checks SQL ({dialect}) against the warehouse's data. SQL can run, return a plausible number "
    "and be wrong. Call describe before you write a query, and check_sql before you trust it or "
    "show its answer. If check_sql returns a fix, use that statement."
)
_READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


def make_server(checker: Checker, run_dir: Path | None) -> MCPServer:
    instructions = _INSTRUCTIONS.format(dialect=checker.warehouse.dialect)
    server = MCPServer("pytest-ledger", instructions=instructions, log_level="WARNING")
    turn = Lock()  # the SDK runs calls in threads, and a checker makes one check at a time

    @server.tool(annotations=_READ_ONLY)
    def check_sql(
        sql: Annotated[str, Field(description="One query, in the warehouse's dialect.")],
        question: Annotated[str | None, Field(description="The question it is to answer.")] = None,
        fit: Annotated[
            Literal["plausible", "doubtful"] | None,
            Field(description="Your own reading of whether it answers the question."),
        ] = None,
    ) -> Reply:
        """Check one query against the data, and get a verdict but none of its rows.

        query_defect: the data proves it wrong. Use `fix` if there is one, which has been run and
        checked; else follow each part's what_to_do. unresolved: something could not be checked,
        which is no pass. model_gap: it is sound, but uses something that the model does not
        declare. confirmed: no fault was found. A `noted` part may be meant: you decide.
        """
        with turn:
            return checker.check_sql(sql, question, fit, run_dir=run_dir)

    @server.tool(annotations=_READ_ONLY)
    def describe(
        table: Annotated[str | None, Field(description="Leave it out to list them all.")] = None,
    ) -> dict[str, Any]:
        """The tables, keys, joins and metrics; or one table's columns, values and filters."""
        try:
            with turn, checker.up_to_date(f"SELECT * FROM {table}" if table else ""):
                return one_table(checker.model, table) if table else overview(checker.model)
        except LedgerError as error:
            raise ToolError(str(error)) from None

    @server.tool(annotations=_READ_ONLY, structured_output=False)
    def explain(family: Annotated[str, Field(description="A part's id, or its start.")]) -> str:
        """The manual of one family of parts, such as fan_out, with wrong and right SQL."""
        try:
            return manual_of(family, manuals(all_checks(checker.hooks)))
        except LedgerError as error:
            raise ToolError(str(error)) from None

    return server
