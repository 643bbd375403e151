"""Arrays to and from NumPy, lists and other libraries."""

import contextlib
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._core import Array, Device
from ._errors import ShapeError
from ._memory import from_cuda_interface
from ._orders import axes_in, is_column_major, row_major
from ._shortcuts import shortcut
from ._subclasses import has_own_functions
from ._typing import Casting, DeviceLike, DTypeLike, Order, ShapeLike
from ._variables import all_pinned, holds_variable

__all__ = ["array", "asarray", "ascontiguousarray", "astype", "empty_pinned", "from_dlpack"]

_HOST = (1, 0)  # DLPack's name for the CPU
_HOST_TYPES = (1, 3)  # DLPack's plain and pinned memory


def _converted(x: Array, dtype: DTypeLike | None, device: DeviceLike | None, copy: bool | None) -> Array:
    wanted = x.dtype if dtype is None else _core.checked_dtype(dtype)
    place = None if device is None else Device(device)
    stays = place is None or place == x.device
    if wanted == x.dtype and stays:
        return _core.astype(x, wanted) if copy or (copy is None and _core.is_scalar(x)) else x
    if copy is False:
        raise ValueError(
            f"{x.dtype} on {x.device} cannot become {wanted} on {place or x.device} without a copy"
        )
    moved = x if stays else _core.to_device(x, place)
    return moved if wanted == x.dtype else _core.astype(moved, wanted)


def _first_leaf(obj: object) -> object:
    for _ in range(65):  # A list may contain itself.
        if not isinstance(obj, list | tuple) or not obj:
            break
        obj = obj[0]
    return obj


def _upload(host: npt.NDArray[Any], device: Device) -> Array:
    dtype = _core.checked_dtype(host.dtype) if host.dtype.isnative else host.dtype.newbyteorder()
    if host.ndim == 0:
        return _core.full((), host.item(), dtype, device)
    if host.flags.c_contiguous and host.dtype.isnative:
        return _core.from_numpy(host, device)
    # Keeping the order of the axes in memory spares a transposition.
    order = axes_in("K", host.ndim, host)
    packed = _core.from_numpy(np.ascontiguousarray(host.transpose(order), dtype), device)
    return _core.permute_dims(packed, sorted(range(host.ndim), key=order.__getitem__))


def _keeps_variables(obj: Any, dtype: DTypeLike | None) -> bool:
    """Whether it is a variable or lists with one, and our cast of it is NumPy's."""
    if not holds_variable(obj):
        return False
    if dtype is None:
        return True
    if not _core.is_variable(obj):
        return isinstance(_first_leaf(obj), Array) or _core.checked_dtype(dtype).char in "fdFD"
    return _core.checked_dtype(dtype).char in (
        "FD" if isinstance(obj, complex | np.complexfloating) else "fdFD"
    )


def _stacked(items: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    leaf = _first_leaf(items)
    place = leaf.device if device is None and isinstance(leaf, Array) else device
    return row_major(_core.stack([asarray(item, dtype, device=place) for item in items], 0))


def _share(obj: Any, device: Device | None) -> Array:
    try:
        return from_dlpack(obj, device=device, copy=False)
    except BufferError as reason:
        raise ValueError(f"asarray: this memory cannot be shared: {reason}") from None


def _share_host(obj: Any, dtype: DTypeLike | None, device: Device) -> Array:
    if not device.uses_host_memory:
        raise ValueError(f"asarray: host memory cannot go to {device} without a copy")
    return _share(np.asarray(obj, dtype, copy=False), device)


def _ordered(x: Array, order: Order, copy: bool | None) -> Array:
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"asarray: order cannot be {order!r}")
    if order == "K" or (order == "A" and (not copy or is_column_major(x))):
        return x
    ordered = row_major(x.T).T if order == "F" else row_major(x)
    steps = zip(x.shape, x.strides, ordered.strides, strict=True)
    if copy is False and x.size > 0 and any(extent > 1 and old != new for extent, old, new in steps):
        raise ValueError(f"asarray: this array cannot have order {order!r} without a copy")
    return ordered


@shortcut
def asarray(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from a NumPy array, nested lists, a number, or another library's array.

    A Trine array that already has the dtype and device is returned as it is. Anything else is copied, so that
    a program behaves alike on every device, unless `copy` is False: then its memory is shared.
    """
    if order is not None:
        return _ordered(asarray(obj, dtype, device=device, copy=copy), order, copy)
    if isinstance(obj, Array):
        return _converted(obj, dtype, device, copy)
    if isinstance(obj, np.ndarray):
        if type(obj) is not np.ndarray and isinstance(obj, np.ma.MaskedArray):
            raise TypeError(
                "asarray: a masked array would lose its mask; use its filled or compressed method"
            )
    elif _core.is_recording() and copy is not False and _keeps_variables(obj, dtype):
        if not _core.is_variable(obj):
            return _stacked(obj, dtype, device)
        return _core.full((), obj, obj.__class__ if dtype is None else dtype, device)
    else:
        obj = all_pinned(obj) if _core.is_recording_anywhere() else _core.pinned(obj)
        if hasattr(obj, "__dlpack_device__") and obj.__dlpack_device__()[0] not in _HOST_TYPES:
            theirs = _share(obj, None) if copy is False else from_dlpack(obj)
            return _converted(theirs, dtype, device, copy is not False)
        if hasattr(obj, "__cuda_array_interface__"):
            return _converted(from_cuda_interface(obj), dtype, device, copy is not False)
        if copy is not False and isinstance(_first_leaf(obj), Array):
            return _stacked(obj, dtype, device)
    if copy is False:
        return _share_host(obj, dtype, _core.checked_device(device))
    if dtype is None or isinstance(obj, np.ndarray | np.generic):
        host = np.asarray(obj)
        if host.dtype.kind in "biufc" and host.itemsize <= 8 * (1 + (host.dtype.kind == "c")):
            # The cast is ours, so that it saturates as any other does.
            return _converted(_upload(host, _core.checked_device(device)), dtype, None, None)
    wanted = None if dtype is None else _core.checked_dtype(dtype)
    host = np.asarray(obj, wanted)
    if host.dtype.kind not in "biufc" or (wanted is None and host.itemsize > 8):
        raise TypeError(f"asarray: dtype {host.dtype} is not supported")
    return _upload(host, _core.checked_device(device))


def as_operand(obj: Any, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None) -> Array:
    """`asarray` for a function's argument. Only the user's own call may strip a subclass of its meaning."""
    if obj.__class__ is Array and obj.ndim > 0 and (device is None or device == obj.device):
        return obj if dtype is None or dtype is obj.dtype else _converted(obj, dtype, None, None)
    if type(obj) is not np.ndarray and isinstance(obj, np.ndarray) and has_own_functions(type(obj)):
        raise TypeError(
            f"a {type(obj).__name__} has rules of its own, which Trine would ignore; "
            "pass trine.asarray of it to use its bare elements"
        )
    return asarray(obj, dtype, device=device)


@shortcut
def array(
    obj: Any,
    /,
    dtype: DTypeLike | None = None,
    *,
    order: Order = None,
    device: DeviceLike | None = None,
    copy: bool | None = True,
    ndmin: int = 0,
) -> Array:
    """`asarray`, but it copies a Trine array too. It adds leading axes until there are `ndmin`."""
    x = asarray(obj, dtype, order=order, device=device, copy=copy)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def ascontiguousarray(obj: Any, /, dtype: DTypeLike | None = None) -> Array:
    """`asarray`, in row-major order without gaps, and with at least one axis."""
    return _core.ascontiguousarray(asarray(obj) if dtype is None else asarray(obj, dtype))


def require_cast(operation: str, source: DTypeLike, target: DTypeLike, casting: Casting) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(
            f"{operation}: cannot cast {np.dtype(source)} to {np.dtype(target)} by the rule {casting!r}"
        )


def astype(
    x: Any,
    /,
    dtype: DTypeLike,
    order: Order = "K",
    casting: Casting = "unsafe",
    *,
    copy: bool = True,
    device: DeviceLike | None = None,
) -> Array:
    """The elements in another dtype. Floats saturate when cast to integers, and NaN gives 0."""
    given, wanted = as_operand(x), _core.checked_dtype(dtype)
    if casting != "unsafe":
        require_cast("astype", given.dtype, wanted, casting)
    converted = _converted(given, wanted, device, True if copy else None)
    if order != "K":
        converted = _ordered(converted, order, True if copy else None)
    return converted[()] if _core.is_scalar(x) else converted


def _resolved(x: Any, copy: bool | None) -> Any:
    """A PyTorch view may owe a negation or a conjugation, which DLPack cannot describe."""
    for flag, resolve in (("is_conj", "resolve_conj"), ("is_neg", "resolve_neg")):
        if hasattr(x, resolve) and getattr(x, flag)():
            if copy is False:
                raise BufferError(f"from_dlpack: this tensor's memory lacks its sign; call {resolve}")
            x = getattr(x, resolve)()
    return x


def _take(x: Any, source: Device, **requests: Any) -> Array:
    """The producer's memory, which is that of `source`."""
    stream = _core.dlpack_stream(source)
    given = {name: value for name, value in requests.items() if value is not None}
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0), **given)
    except TypeError:
        # Before DLPack 1.0, a producer could neither copy nor move.
        if "dl_device" in given:
            raise BufferError("from_dlpack: this producer cannot move its memory to the host") from None
        capsule = x.__dlpack__(stream=stream)
    return _core.from_capsule(capsule, source)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array that shares another library's memory, unless `device` or `copy` calls for a copy."""
    if isinstance(x, Array):
        return _converted(x, None, device, copy)
    x = _resolved(x, copy)
    kind, number = x.__dlpack_device__()
    if kind in _HOST_TYPES:
        place = _core.checked_device(device)
        source = place if place.uses_host_memory else _core.from_dlpack_device(*_HOST)
        return _converted(_take(x, source, copy=copy), None, device, copy)
    if device is not None and Device(device).uses_host_memory:
        # The producer may have a device that we cannot use. If it will not move the elements, we try.
        with contextlib.suppress(*(() if copy is False else (BufferError, NotImplementedError, ValueError))):
            return _converted(
                _take(x, Device(device), dl_device=_HOST, copy=copy), None, None, copy is not False
            )
    return _converted(_take(x, _core.from_dlpack_device(int(kind), number), copy=copy), None, device, copy)


def dlpack_device(x: Array, /) -> tuple[int, int]:
    """DLPack's type and number of the array's device."""
    kind, number = _core.dlpack_device(x.device)
    return kind, number


def to_dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """A DLPack capsule. The array's work is finished first, so any stream may use it."""
    if stream == 0:
        raise ValueError("__dlpack__: stream 0 is ambiguous; use None, 1 or 2")
    place = x.device
    if dl_device is not None and tuple(dl_device) != dlpack_device(x):
        if copy is False:
            raise BufferError(
                f"__dlpack__: an array on {place} cannot go to device {dl_device} without a copy"
            )
        place = _core.from_dlpack_device(int(dl_device[0]), dl_device[1])
    exported = _converted(x, None, place, copy)
    versioned = max_version is not None and max_version[0] >= 1
    if not versioned and not exported.writable:
        raise BufferError("__dlpack__: a read-only array needs DLPack 1.0, or a copy")
    return _core.to_capsule(exported, versioned, exported is not x)


def to_numpy(x: Array, /, dtype: DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]:
    """The elements as a NumPy array: shared on the CPU, and copied from any other device."""
    copy = True if copy is None and _core.is_scalar(x) else copy
    if x.device.uses_host_memory and not copy and x.size > 0:
        return np.asarray(memoryview(x), dtype, copy=copy)
    if copy is False and x.size > 0:
        raise ValueError(f"an array on {x.device} cannot go to NumPy without a copy")
    host = np.empty(x.shape, x.dtype)
    _core.copy_to_numpy(x, host)
    return np.asarray(host, dtype)


def empty_pinned(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> npt.NDArray[Any]:
    """A NumPy array of unset elements, which the device copies to and from at the full rate of the bus.

    Making one is slow, and the system cannot page it out: keep a few, and use them again.
    """
    return to_numpy(_core.empty_pinned(shape, np.dtype(dtype), device))


def copy_to_host(x: Array, out: npt.NDArray[Any], /) -> None:
    """Copies the elements into a row-major NumPy array of the same shape and dtype."""
    if not isinstance(out, np.ndarray) or out.dtype != x.dtype:
        given = out.dtype if isinstance(out, np.ndarray) else type(out).__name__
        raise TypeError(f"copy_to_host: expected a NumPy array of {x.dtype}, not {given}")
    if out.shape != x.shape:
        raise ShapeError(f"copy_to_host: shape {x.shape} does not match the destination's {out.shape}")
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise ValueError("copy_to_host: the destination must be writable, and row-major without gaps")
    if x.device.uses_host_memory:
        np.copyto(out, to_numpy(x))  # The two may overlap.
    else:
        _core.copy_to_numpy(x, out)
