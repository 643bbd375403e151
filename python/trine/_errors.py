"""The errors that say more than Python's own. Each is also what NumPy would raise."""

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
    """A file cannot be read or written, or is malformed."""


LinAlgError = np.linalg.LinAlgError
