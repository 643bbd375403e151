"""Images are (..., height, width, channels), or (height, width) if grey. Colours are in RGB order."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from . import _core
from ._core import Array
from ._errors import FileError
from ._typing import ArrayLike, DeviceLike, Number

__all__ = ["difference", "read", "read_many", "resize", "sample", "write"]

Path: TypeAlias = str | bytes | os.PathLike[str]

# INTER_LINEAR, INTER_AREA and INTER_NEAREST_EXACT.
_OPENCV_NAMES: dict[object, str] = {"linear": "bilinear", 1: "bilinear", 3: "area", 6: "nearest"}


def resize(
    images: ArrayLike,
    /,
    dsize: Sequence[int] | None = None,
    *,
    scale: float | None = None,
    fx: float | None = None,
    fy: float | None = None,
    interpolation: Literal["nearest", "bilinear", "linear", "area"] | int = "bilinear",
) -> Array:
    """Resizes as OpenCV does: to `dsize`, which is (width, height), by `scale`, or by `fx` and `fy`."""
    return _core.resize(images, dsize, scale, fx, fy, _OPENCV_NAMES.get(interpolation, interpolation))


def sample(
    data: ArrayLike,
    coordinates: ArrayLike,
    /,
    *,
    interpolation: Literal["nearest", "linear"] = "linear",
    mode: Literal["clamp", "wrap", "border"] = "clamp",
    border: Number = 0,
) -> Array:
    """The data at `coordinates` (..., n), which are real indices of its first n axes, for n from 1 to 3.

    One more axis of the data holds channels, and comes last in the result. `mode` says what lies outside the
    data: its edge, its other side, or the `border` value. Linear sampling of integers gives floats.
    """
    return _core.sample(data, coordinates, interpolation, mode, border)


def difference(a: ArrayLike, b: ArrayLike, /, *, threshold: float = 0) -> Array:
    """For each image, the sum of its absolute differences from its partner that are `threshold` or more."""
    return _core.difference(a, b, threshold)


def read(
    path: Path, /, *, upright: bool = True, max_pixels: int = 2**28, device: DeviceLike | None = None
) -> Array:
    """A PNG or JPEG file, as grey, grey and alpha, RGB or RGBA; uint16 for a 16-bit PNG, and otherwise uint8.

    With `upright`, it is turned as its EXIF orientation says. A damaged file raises FileError, as does a
    header that claims more than `max_pixels`.
    """
    os.stat(path)  # for Python's own error, such as FileNotFoundError
    return _core.read(os.fsencode(path), upright, max_pixels, device)


def read_many(
    paths: Iterable[Path],
    /,
    *,
    upright: bool = True,
    max_pixels: int = 2**28,
    device: DeviceLike | None = None,
) -> list[Array | FileError]:
    """Decodes the files in parallel. One that cannot be read has its error in its place."""
    if isinstance(paths, str | bytes):
        raise TypeError("read_many: expected several paths, not one")
    results = _core.read_many([os.fsencode(path) for path in paths], upright, max_pixels, device)
    return [
        FileError(found.decode(errors="replace")) if isinstance(found, bytes) else found for found in results
    ]


def write(path: Path, image: ArrayLike, /, *, quality: int = 95, progressive: bool = False) -> None:
    """Writes one image as PNG or JPEG, as the suffix says. A failure leaves an older file as it was."""
    _core.write(os.fsencode(path), image, quality, progressive)
