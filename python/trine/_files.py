"""NumPy's files, by path or as open binary files. If saving to a path fails, the old file is kept."""

import io
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._core import Array
from ._errors import EndOfFileError
from ._exchange import asarray
from ._file_arguments import Path, Readable, Writable, is_pipe, open_for_reading, require_binary_file
from ._typing import ArrayLike, DeviceLike

__all__ = ["NpzFile", "load", "save", "savez", "savez_compressed"]

_ARCHIVE_START = b"P"  # of a zip file's "PK"


def _seekable(file: Readable, start: bytes) -> Readable:
    """An archive's directory is at its end, so one that comes through a pipe is kept in memory."""
    can_seek = file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek")
    return file if can_seek else io.BytesIO(start + file.read())


class NpzFile(Mapping[str, Array]):
    """An open `.npz` archive. An array is read each time that it is asked for."""

    def __init__(self, file: Path | Readable, /, *, device: DeviceLike | None = None) -> None:
        self._device = _core.checked_device(device)
        if isinstance(file, str | bytes | os.PathLike):
            archive = _core.Archive(os.fsencode(file))
        else:
            require_binary_file(file, "read", "load")
            archive = _core.Archive(_seekable(file, b""))
        self._archive: _core.Archive | None = archive
        self._names = {name.decode(errors="surrogateescape"): name for name in archive.files()}

    @property
    def files(self) -> list[str]:
        return list(self._names)

    def __getitem__(self, name: str) -> Array:
        if self._archive is None:
            raise ValueError("load: the archive is closed")
        return self._archive.load(
            self._names[name if name in self._names else name.removesuffix(".npy")], self._device
        )

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self._names or name.removesuffix(".npy") in self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"NpzFile with {self.files}"

    def close(self) -> None:
        self._archive = None

    def __enter__(self) -> "NpzFile":  # noqa: PYI034, since Python 3.10 has no Self
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def load(file: Path | Readable, /, *, allow_pickle: bool = False, device: DeviceLike | None = None) -> Any:
    """Reads any kind of `.npy` file as an Array, or opens a `.npz` archive as an NpzFile.

    An open file is left just after the array, so several can be read in turn, until EOFError.
    `allow_pickle` is taken as in NumPy, but nothing is ever unpickled.
    """
    chosen = _core.checked_device(device)
    if not isinstance(file, str | bytes | os.PathLike):
        require_binary_file(file, "read", "load")
        return _load_opened(file, chosen)
    path = os.fsencode(file)
    with open_for_reading(path, "load") as opened:
        if is_pipe(path):
            return _load_opened(opened, chosen)
        start = opened.read(1)
    if not start:
        raise EndOfFileError(f"load: {os.fsdecode(path)}: the file is empty")
    return NpzFile(path, device=chosen) if start == _ARCHIVE_START else _core.load(path, b"", chosen)


def _load_opened(file: Readable, device: _core.Device) -> Any:
    start = file.read(1)
    if start == b"":
        raise EndOfFileError("load: no data is left in the file")
    if start == _ARCHIVE_START:
        return NpzFile(_seekable(file, start), device=device)
    return _core.load(file, bytes(start), device)


def _target(file: Path | Writable, suffix: bytes, operation: str) -> bytes | Writable:
    if isinstance(file, str | bytes | os.PathLike):
        return os.fsencode(file).removesuffix(suffix) + suffix
    require_binary_file(file, "write", operation)
    return file


def save(file: Path | Writable, x: ArrayLike, /, *, allow_pickle: bool = False) -> None:
    """Writes a `.npy` file, adding that suffix to a path that lacks it.

    `allow_pickle` is taken as in NumPy, but nothing is ever pickled.
    """
    _core.save(_target(file, b".npy", "save"), x)


def _save_archive(
    file: Path | Writable, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], compress: bool
) -> None:
    names = [*named, *(f"arr_{number}" for number in range(len(unnamed)))]
    # What is not yet an array has no need to visit a GPU.
    arrays = [x if isinstance(x, Array) else asarray(x, device="serial") for x in (*named.values(), *unnamed)]
    _core.savez(_target(file, b".npz", "savez"), names, arrays, compress)


def savez(
    file: Path | Writable, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike
) -> None:
    """Writes a `.npz` archive, adding that suffix to a path that lacks it.

    Unnamed arrays are arr_0 and so on.
    `allow_pickle` is taken as in NumPy, but nothing is ever pickled.
    """
    _save_archive(file, unnamed, named, compress=False)


def savez_compressed(
    file: Path | Writable, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike
) -> None:
    """`savez`, with each array deflated."""
    _save_archive(file, unnamed, named, compress=True)
