"""What the readers and writers take for a file: a path, or an open binary file."""

import io
import os
import stat
from typing import Protocol, TypeAlias

from ._errors import file_error

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def require_binary_file(file: object, method: str, operation: str) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError(f"{operation}: the file must be opened in binary mode")
    if not hasattr(file, method):
        raise TypeError(f"{operation}: expected a path or a binary file, not {type(file).__name__}")


def open_for_reading(path: Path, operation: str) -> io.BufferedReader:
    try:
        return open(path, "rb")
    except OSError as error:
        if not error.errno:
            raise
        name = os.fsencode(path)
        message = b": ".join([operation.encode(), name, os.strerror(error.errno).encode()])
        raise file_error(message, error.errno, name) from None


def is_pipe(path: Path) -> bool:
    """Such a path is read through a Python file, whose waiting Ctrl-C can end."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)
    except (OSError, ValueError):
        return False  # Reading it gives the reason.
