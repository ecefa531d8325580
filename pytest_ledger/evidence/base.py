"""What every evidence file has in common: a name, a size limit, and a way to be unusable."""

import os
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec import DecodeError, ValidationError, json
from pydantic_core import from_json, to_json

from pytest_ledger.evidence.record import Record, describe
from pytest_ledger.files import replace_file

Files = str | Path | Mapping[str, bytes]  # a directory, or its files in memory
MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 32 * MEGABYTE
ABSENT = "is absent"
WITHHELD = b"withheld from the archive, because it "  # starts the stand-in for an unusable file

_AS_JSON = methodcaller("as_json")  # of a Record
_PATHS = (str, Path)
_MAX_DEPTH = 200  # that pydantic-core reads; it cannot write much more
_ONE_READ = 64 * 1024  # holds nearly every file, which saves asking for its size
# Without O_NONBLOCK, opening a named pipe waits for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True, slots=True)
class Unusable:
    """A file that cannot be graded. `problem` finishes a sentence that starts with its name."""

    file: str
    problem: str

    def __str__(self) -> str:
        return f"{self.file} {self.problem}"


class Document(Record):
    """A JSON file in a row directory."""

    FILE: ClassVar[str]
    KEEPS_UNKNOWN_KEYS: ClassVar[bool] = False  # in a `parse` of its own

    @classmethod
    def read(cls, directory: Files) -> Self | Unusable:
        data = read_bytes(directory, cls.FILE)
        if isinstance(data, Unusable):
            return data
        if not cls.KEEPS_UNKNOWN_KEYS and data.count(b"[") + data.count(b"{") < _MAX_DEPTH:
            try:  # in one step, which takes half the time
                return json.decode(data.decode(), type=cls)
            except (DecodeError, UnicodeDecodeError):
                pass  # the long way takes NaN, and can say what is wrong without quoting it
        try:
            return cls.parse(content := from_json(data))
        except ValidationError:
            return Unusable(cls.FILE, describe(content, cls))
        except ValueError as error:
            return Unusable(cls.FILE, not_json(error))

    def write(self, directory: Path) -> None:
        replace_file(directory / self.FILE, render(self))


def read_bytes(directory: Files, name: str, limit: int = MAX_FILE_BYTES) -> bytes | Unusable:
    """A file's content, less any byte-order mark."""
    if not isinstance(directory, _PATHS):
        absent = ABSENT if name not in directory else "is zero bytes"
        return directory.get(name) or Unusable(name, absent)
    try:
        descriptor = os.open(f"{directory}/{name}", _READ_FLAGS)
        try:
            data = os.read(descriptor, _ONE_READ)
            if len(data) == _ONE_READ:
                size = os.fstat(descriptor).st_size
                if not _ONE_READ <= size <= limit:  # a device has no size, and no end
                    return Unusable(name, f"is over the limit of {limit // MEGABYTE} MB")
                data += os.read(descriptor, size - _ONE_READ)
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return Unusable(name, ABSENT)
    except OSError as error:
        return Unusable(name, f"cannot be read ({error.strerror})")
    if data.startswith(WITHHELD):
        return Unusable(name, data.removeprefix(WITHHELD).decode(errors="replace"))
    return data.removeprefix(BOM_UTF8) or Unusable(name, "is zero bytes")


def render(content: Any) -> bytes:
    return to_json(content, indent=2, inf_nan_mode="null", fallback=_AS_JSON) + b"\n"


def not_json(error: ValueError) -> str:
    return f"is not valid UTF-8 JSON ({error})"
