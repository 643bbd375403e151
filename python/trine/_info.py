"""The Array API standard's inspection namespace."""

from typing import Any

import numpy as np

from ._core import Device
from ._runtime import backends, default_device
from ._typing import DeviceLike

_STANDARD_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)


class NamespaceInfo:
    """What Trine can do. It is the same on every device."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(Device(name) for backend in backends() for name in backend.devices)

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, np.dtype[Any]]:
        return {
            "real floating": np.dtype(np.float64),
            "complex floating": np.dtype(np.complex128),
            "integral": np.dtype(np.int64),
            "indexing": np.dtype(np.int64),
        }

    def dtypes(self, *, device: DeviceLike | None = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        known = {name: np.dtype(name) for name in _STANDARD_DTYPES.split()}
        return {name: dtype for name, dtype in known.items() if kind is None or np.isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The capabilities, devices and dtypes."""
    return NamespaceInfo()
