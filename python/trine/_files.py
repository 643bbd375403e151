"""NumPy's files. If saving fails, a file that was there is left as it was."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from . import _core
from ._core import Array
from ._exchange import asarray
from ._typing import ArrayLike, DeviceLike

__all__ = ["NpzFile", "load", "save", "savez", "savez_compressed"]

Path: TypeAlias = str | os.PathLike[str]


class NpzFile(Mapping[str, Array]):
    """An open `.npz` archive. An array is read each time that it is asked for."""

    def __init__(self, file: Path, /, *, device: DeviceLike | None = None) -> None:
        self._device = _core.checked_device(device)
        archive = _core.Archive(os.fsencode(file))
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


def load(file: Path, /, *, allow_pickle: bool = False, device: DeviceLike | None = None) -> Any:
    """Reads any kind of `.npy` file as an Array, or opens a `.npz` archive as an NpzFile.

    `allow_pickle` is taken as in NumPy, but nothing is ever unpickled.
    """
    if not isinstance(file, str | bytes | os.PathLike):
        raise TypeError(f"load: it takes a path, not {type(file).__name__}; use numpy.load for an open file")
    os.stat(file)  # for Python's own error, such as FileNotFoundError
    if os.path.isfile(file):
        with open(file, "rb") as opened:
            if opened.read(2) == b"PK":
                return NpzFile(file, device=device)
    return _core.load(os.fsencode(file), device)


def _with_suffix(file: Path, suffix: bytes) -> bytes:
    return os.fsencode(file).removesuffix(suffix) + suffix


def save(file: Path, x: ArrayLike, /, *, allow_pickle: bool = False) -> None:
    """Writes a `.npy` file, adding that suffix if it is missing.

    `allow_pickle` is taken as in NumPy, but nothing is ever pickled.
    """
    _core.save(_with_suffix(file, b".npy"), x)


def _save_archive(
    file: Path, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], compress: bool
) -> None:
    names = [*named, *(f"arr_{number}" for number in range(len(unnamed)))]
    # What is not yet an array has no need to visit a GPU.
    arrays = [x if isinstance(x, Array) else asarray(x, device="serial") for x in (*named.values(), *unnamed)]
    _core.savez(_with_suffix(file, b".npz"), names, arrays, compress)


def savez(file: Path, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike) -> None:
    """Writes a `.npz` archive, adding that suffix if it is missing. Unnamed arrays are arr_0 and so on.

    `allow_pickle` is taken as in NumPy, but nothing is ever pickled.
    """
    _save_archive(file, unnamed, named, compress=False)


def savez_compressed(
    file: Path, /, *unnamed: ArrayLike, allow_pickle: bool = False, **named: ArrayLike
) -> None:
    """`savez`, with each array deflated."""
    _save_archive(file, unnamed, named, compress=True)
