"""What every evidence file has in common: a name, a size limit, and a way to be unusable."""

import os
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from pytest_ledger.files import replace_file

Files = str | Path | Mapping[str, bytes]  # a directory, or its files in memory
MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 32 * MEGABYTE
ABSENT = "is absent"
WITHHELD = b"withheld from the archive, because it "  # starts the stand-in for an unusable file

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


class Record(BaseModel):
    """A JSON object. Unknown keys are ignored.

    A status is a plain string, so a value from a later writer opens one part and not the file.
    """

    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


class Document(Record):
    """A JSON file in a row directory."""

    FILE: ClassVar[str]

    @classmethod
    def read(cls, directory: Files) -> Self | Unusable:
        data = read_bytes(directory, cls.FILE)
        if isinstance(data, Unusable):
            return data
        try:
            document: Self = cls.__pydantic_validator__.validate_json(data, strict=True)
        except ValidationError as error:
            return Unusable(cls.FILE, describe(error))
        return document

    def write(self, directory: Path) -> None:
        replace_file(directory / self.FILE, render(self))


def read_bytes(directory: Files, name: str, limit: int = MAX_FILE_BYTES) -> bytes | Unusable:
    """A file's content, less any byte-order mark."""
    if not isinstance(directory, str | Path):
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
    return to_json(content, indent=2, inf_nan_mode="null") + b"\n"


def describe(error: ValidationError) -> str:
    """What is wrong with some JSON, quoting none of its values: they may be an engine's text."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return f"is not valid UTF-8 JSON ({first['ctx']['error']})"
    if not first["loc"]:
        return "is JSON of another shape (not an object)"
    if first["type"] == "missing" and "error" in first["input"]:
        return "holds an error from the program that wrote it"
    # A union adds the name of the type it tried, which is not a field.
    where = ".".join(str(step) for step in first["loc"] if step != "int")
    fault = "is missing" if first["type"] == "missing" else "has a value it cannot take"
    return f"is JSON of another shape ({where} {fault})"
