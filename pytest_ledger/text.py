"""Text: reading a user's file, editing it, and the wording that messages share."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pytest_ledger.errors import LedgerError

Json = dict[str, Any]
Span = tuple[int, int]  # from a start up to an end

MEGABYTE = 1_000_000
LINE_END = re.compile(r"\r\n?|\n")
SURROGATE = re.compile("[\ud800-\udfff]")
# Control characters, and those that reorder the text around them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise LedgerError(f"{path} is larger than the limit of {limit // MEGABYTE:,} MB")


def read_text(path: Path, limit: int, *, newline: str | None = None) -> str:
    """The file's text, with every line ending as `\\n` unless `newline` is empty."""
    try:
        check_size(path, limit)
        return decoded(path.read_bytes(), path, newline=newline)
    except OSError as error:
        raise LedgerError(f"{path}: {error.strerror}") from None


def decoded(data: bytes, path: Path | str, *, newline: str | None = None) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline=newline).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LedgerError(f"{path}:{line}: this is not UTF-8 text; save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise LedgerError(f"{path}:{line}: text holds no NUL bytes; save this as UTF-8")
    return text


@contextmanager
def json_errors(path: Path, line: int = 1) -> Iterator[None]:
    """Around the parsing of a value that starts on `line`."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise LedgerError(
            f"{path}:{line}: this is not JSON: {error.msg.removesuffix(' at')} at line "
            f"{error.lineno}, column {error.colno}"
        ) from None
    except (RecursionError, ValueError):
        raise LedgerError(
            f"{path}:{line}: this JSON nests too deeply or holds too long a number"
        ) from None


class Edit(NamedTuple):
    """The characters from `start` up to `end` become `text`."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Edits at one place go in the order given. Raises ValueError if two overlap."""
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            raise ValueError("two edits overlap")
        pieces += (text[done:start], new)
        done = end
    return "".join([*pieces, text[done:]])


def how_many(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shown_number(number: float) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{number:,.15g}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message that names the nearest choice, or nothing when none is near."""
    from difflib import get_close_matches

    spellings = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word[:200].casefold(), spellings, n=1)
    return f"; did you mean {spellings[near[0]]!r}?" if near else ""


def some_of(names: Collection[str], shown: int = 12) -> str:
    listed = ", ".join(list(names)[:shown])
    return listed if len(names) <= shown else f"{listed} and {len(names) - shown:,} more"


def excerpt(value: object, length: int = 60) -> str:
    text = " ".join(str(value).split("\n"))
    return repr(text if len(text) <= length else f"{text[:length]}...")


def printable(text: str) -> str:
    """`text` on one line, with escapes for what a terminal would act on."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} ..."
