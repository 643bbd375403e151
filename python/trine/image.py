"""Images are (..., height, width, channels), or (height, width) if grey. Colours are in RGB order."""

import io
import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from . import _core
from ._core import Array
from ._errors import FileError, file_error
from ._file_arguments import Path, Readable, Writable, is_pipe, open_for_reading, require_binary_file
from ._typing import ArrayLike, DeviceLike, Number

__all__ = ["difference", "read", "read_many", "resize", "sample", "write"]

# INTER_LINEAR, INTER_AREA and INTER_NEAREST_EXACT.
_OPENCV_NAMES: dict[object, Any] = {"linear": "bilinear", 1: "bilinear", 3: "area", 6: "nearest"}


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


def _contents(file: Readable, operation: str) -> bytes:
    require_binary_file(file, "read", operation)
    return bytes(file.read())


def read(
    path: Path | Readable,
    /,
    *,
    upright: bool = True,
    max_pixels: int = 2**28,
    device: DeviceLike | None = None,
) -> Array:
    """A PNG or JPEG file, as grey, grey and alpha, RGB or RGBA; uint16 for a 16-bit PNG, and otherwise uint8.

    With `upright`, it is turned as its EXIF orientation says. A damaged file raises FileError, as does a
    header that claims more than `max_pixels`. An open file is read from where it stands.
    """
    if not isinstance(path, str | bytes | os.PathLike):
        return _core.decode(_contents(path, "read"), upright, max_pixels, device)
    if is_pipe(path):
        with open_for_reading(path, "read") as opened:
            return _core.decode(opened.read(), upright, max_pixels, device)
    return _core.read(os.fsencode(path), upright, max_pixels, device)


def read_many(
    paths: Iterable[Path | Readable],
    /,
    *,
    upright: bool = True,
    max_pixels: int = 2**28,
    device: DeviceLike | None = None,
) -> list[Array | FileError]:
    """Decodes the files in parallel. One that cannot be read has its error in its place."""
    if isinstance(paths, str | bytes | io.IOBase):
        raise TypeError("read_many: expected several paths, not one")
    names: dict[int, bytes] = {}
    contents: dict[int, bytes] = {}
    for place, file in enumerate(paths):
        if isinstance(file, str | bytes | os.PathLike):
            names[place] = os.fsencode(file)
        else:
            contents[place] = _contents(file, "read_many")
    results: dict[int, Array | FileError] = {}
    for files, decode in (names, _core.read_many), (contents, _core.decode_many):
        for place, found in zip(files, decode([*files.values()], upright, max_pixels, device), strict=True):
            results[place] = file_error(*found, names.get(place, b"")) if isinstance(found, tuple) else found
    return [results[place] for place in range(len(results))]


def write(
    path: Path | Writable,
    image: ArrayLike,
    /,
    *,
    quality: int = 95,
    progressive: bool = False,
    format: str | None = None,
) -> None:
    """Writes one image as "png" or "jpeg": as `format` says, or else the suffix of the file's name.

    An open file whose name has no suffix gets PNG. A failure leaves an older file at a path as it was.
    """
    if isinstance(path, str | bytes | os.PathLike):
        _core.write(os.fsencode(path), image, quality, progressive, _format_word(format))
        return
    require_binary_file(path, "write", "write")
    name = getattr(path, "name", None)
    if format is None and isinstance(name, str | bytes | os.PathLike):
        format = os.path.splitext(os.fsdecode(name))[1][1:] or None
    _core.write_all(path, _core.encode(image, quality, progressive, _format_word(format)))


def _format_word(format: str | None) -> str | None:
    return None if format is None else format.lower().replace("jpg", "jpeg")
