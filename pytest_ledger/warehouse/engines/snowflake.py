"""Snowflake, through snowflake-sqlalchemy."""

import re
from difflib import get_close_matches
from typing import Any

from pytest_ledger.warehouse.base import Result
from pytest_ledger.warehouse.engines.sqlalchemy import Link, SQLAlchemy
from pytest_ledger.warehouse.failures import Cause, Diagnosis, by_message

# An SQLSTATE says too little: an unknown column and a syntax error both have 42000.
_NUMBERS: dict[int, Diagnosis] = {
    **dict.fromkeys((604, 630), "timeout"),
    904: "column_not_found",
    1003: "syntax",
    3001: "permission",
    251001: "dsn",
    **dict.fromkeys((251005, 251006, 251008, 390100, 390144, 390303, 390318), "auth"),
    **dict.fromkeys(range(394300, 394307), "auth"),  # a key pair's token
    **dict.fromkeys((250002, 250003, *range(390111, 390116)), "network"),
    2140: Cause.UNKNOWN_FUNCTION,
    2028: Cause.AMBIGUOUS_NAME,
    1104: Cause.UNGROUPED_COLUMN,
    **dict.fromkeys((100035, 100037, 100038, 100040), Cause.FAILED_CAST),
    1789: Cause.COLUMN_COUNT,
    **dict.fromkeys((939, 1044), Cause.TYPE_MISMATCH),
    90150: Cause.SEVERAL_ROWS,
    100051: Cause.DIVISION_BY_ZERO,
}
_COMPILATION = r"(?s).*?SQL compilation error:.*"
_MESSAGES: dict[str, Diagnosis] = {
    rf"{_COMPILATION}\] is not a valid group by expression": Cause.UNGROUPED_COLUMN,
    rf"{_COMPILATION}not enough arguments for function \[": Cause.TYPE_MISMATCH,
}
_MISSING_OR_HIDDEN = (2003, 2043)
_NOT_CONNECTED = 250001


class Snowflake(SQLAlchemy):
    def _fetch(self, link: Link, sql: str, max_rows: int) -> Result:
        # SQLAlchemy would change the case of the result's column names, and send a ROLLBACK.
        with link.driver.cursor() as cursor:
            cursor.execute(sql)
            return Result.read((column[0] for column in cursor.description), cursor, max_rows)

    def _interrupt(self, link: Link) -> None:
        with link.driver.cursor() as cursor:
            cursor.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(link.driver.session_id)})")

    def _diagnose(self, error: Any) -> Diagnosis:
        number = getattr(error, "errno", None) or 0
        if number in _MISSING_OR_HIDDEN:
            return "table_not_found" if self._names_a_near_miss(str(error)) else "permission"
        if number == _NOT_CONNECTED:
            return "auth" if re.search("password|JWT|token", str(error)) else "network"
        return _NUMBERS.get(number) or by_message(str(error), _MESSAGES) or "other"

    def _names_a_near_miss(self, message: str) -> bool:
        """Snowflake words a missing table and a missing grant alike. A typo tells them apart."""
        named = re.search(r"(?:Object|Table) '(?:.*\.)?\"?(.*?)\"?' does not exist", message)
        if not named:
            return False
        name, listed = named[1].lower(), {table.name.lower() for table in self._listed or ()}
        alike = [other for other in listed if _digits(other) == _digits(name)]
        return name not in listed and bool(get_close_matches(name, alike, cutoff=0.83))


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name)
