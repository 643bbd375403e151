"""The errors that say more than Python's own. Each is also what NumPy would raise."""

import functools
import os
from typing import Any

import numpy as np

__all__ = [
    "AxisError",
    "BackendError",
    "CompileError",
    "DeviceError",
    "FileError",
    "LinAlgError",
    "ShapeError",
    "ValidationError",
]


class ShapeError(ValueError):
    """Shapes do not fit together, or a size overflows."""


class AxisError(np.exceptions.AxisError):
    """An axis is out of range or repeated."""


class DeviceError(ValueError):
    """The operands are on different devices."""


class BackendError(RuntimeError):
    """A backend is unknown, cannot run here, or failed."""


class CompileError(BackendError):
    """A RawKernel did not compile. The message has the compiler's log."""


class ValidationError(BackendError):
    """Under TRINE_VALIDATE, a backend disagrees with the reference."""


class FileError(OSError, ValueError):
    """A file cannot be read or written, or is malformed.

    If the system gave the reason, it is also the usual kind of OSError, such as FileNotFoundError.
    """

    _origin: tuple[bytes, int, bytes] | None = None  # the arguments of `file_error`

    def __str__(self) -> str:
        return self._origin[0].decode(errors="replace") if self._origin else super().__str__()

    def __reduce__(self) -> str | tuple[Any, ...]:
        return (file_error, self._origin, self.__dict__) if self._origin else super().__reduce__()


class EndOfFileError(FileError, EOFError):
    """A file has no array left in it."""


@functools.cache
def _class_for(number: int) -> type[FileError]:
    kind = type(OSError(number, ""))
    return FileError if kind is OSError else type(kind.__name__, (FileError, kind), {})


def file_error(message: bytes, number: int, path: bytes) -> FileError:
    """From the library's message, its `errno` or 0, and its path, which is empty for a file object."""
    if number:
        error = _class_for(number)(number, os.strerror(number))
    else:
        error = FileError(message.decode(errors="replace"))
    error.filename = os.fsdecode(path) or None
    error._origin = (message, number, path)
    return error


LinAlgError = np.linalg.LinAlgError
