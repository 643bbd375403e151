"""Arrays over raw addresses, and the CUDA Array Interface."""

import math
import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arguments import row_major_steps, steps_of
from ._core import Array
from ._typing import DeviceLike, DTypeLike, ShapeLike

__all__ = ["from_memory"]

# The owners of the addresses that each array has shown, by its id. The interface has no way to say when
# one is forgotten.
_exports: dict[int, dict[int, object]] = {}


class _Lender:
    def __init__(self, owner: object) -> None:
        self.owner = owner


def _over(
    address: int,
    shape: ShapeLike,
    dtype: DTypeLike,
    strides: Sequence[int] | None,
    writable: bool,
    owner: object,
    device: DeviceLike | None,
) -> Array:
    address = operator.index(address)
    extents = _core.broadcast_shapes((shape,))
    element = np.dtype(dtype)
    if not element.isnative:
        raise TypeError(f"from_memory: the bytes of {element.str} are in the wrong order")
    if not 0 <= address < 2**64:
        raise ValueError(f"from_memory: {address} is not an address")
    steps = row_major_steps(extents) if strides is None else steps_of("from_memory", strides, element)
    # A lender's end calls the user's deleter, and so must wait for the last view.
    only_keeps_alive = not isinstance(owner, _Lender)
    place = _core.checked_device(device)
    return _core.from_memory(address, extents, steps, element, writable, owner, only_keeps_alive, place)


def from_memory(
    address: int,
    shape: ShapeLike,
    dtype: DTypeLike,
    *,
    strides: Sequence[int] | None = None,
    device: DeviceLike | None = None,
    writable: bool = True,
    owner: object = None,
    deleter: Callable[[int], object] | None = None,
) -> Array:
    """An array over memory of the device, with no copy. Strides are in bytes, and row-major by default.

    `owner` is kept alive, and `deleter(address)` is called, until and when the last view has gone. If this
    raises, the memory stays the caller's.
    """
    lender = _Lender(owner)
    array = _over(address, shape, dtype, strides, bool(writable), lender, device)
    if deleter is not None:
        weakref.finalize(lender, deleter, operator.index(address)).atexit = False
    return array


def from_cuda_interface(source: Any) -> Array:
    """Shares the memory that `__cuda_array_interface__` describes."""
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("asarray: a masked array would lose its mask")
    address, read_only = interface["data"]
    device = _core.cuda_device_of(address) if math.prod(interface["shape"]) else _core.Device("cuda")
    stream = interface.get("stream")
    if stream == 0:
        raise ValueError("asarray: __cuda_array_interface__ gives stream 0, which is ambiguous")
    if stream is not None:
        _core.wait_for_cuda_stream(device, stream)
    layout = interface["shape"], interface["typestr"], interface.get("strides")
    return _over(address or 0, *layout, not read_only, source, device)


def cuda_interface(x: Array) -> dict[str, Any]:
    """Version 3 of the CUDA Array Interface. The array's work is finished first, so any stream may use it."""
    if not x.device.name.startswith("cuda"):
        raise AttributeError(f"an array on {x.device} has no __cuda_array_interface__")
    if id(x) not in _exports:
        _exports[id(x)] = {}
        weakref.finalize(x, _exports.pop, id(x), None).atexit = False
    # PyTorch refuses read-only memory, so a scalar shows a copy. Each stays for the consumer that took it.
    shown = _core.copy(x) if _core.is_scalar(x) else x
    address, owner = _core.share(shown)
    _exports[id(x)][address] = owner
    return {
        "version": 3,
        "shape": x.shape,
        "strides": x.strides,
        "typestr": x.dtype.str,
        "data": (address if x.size else 0, not shown.writable),
        "stream": None,
    }
