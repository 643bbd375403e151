"""Devices, pending work and the process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, ParamSpec, TypeVar

from . import _core
from ._core import Device, eval
from ._typing import DeviceLike

__all__ = [
    "Affinity",
    "BackendInfo",
    "Timer",
    "backends",
    "clear_caches",
    "default_device",
    "eval",
    "finish_compiling",
    "reset_affinity",
    "reset_peak_bytes",
    "stats",
    "synchronize",
    "trim_memory",
    "use_device",
    "warm_up",
]

P = ParamSpec("P")
T = TypeVar("T")


class BackendInfo(NamedTuple):
    name: str
    devices: list[str]
    problem: str


class Affinity(NamedTuple):
    cpus: list[int]
    widened: bool
    reason: str


class Timer:
    """Wall-clock time that includes every device's work: `with Timer() as timer: ...`, then `timer.seconds`.

    The block begins by waiting for earlier work. It ends by running the pending results that were made in it
    and are still held, and by waiting for them.
    """

    seconds: float

    def __enter__(self) -> "Timer":  # noqa: PYI034 (Python 3.10 has no Self)
        self._stopwatch = _core.Stopwatch()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is None:
                self.seconds = self._stopwatch.seconds()
        finally:
            del self._stopwatch


def default_device() -> Device:
    """The device of the innermost `use_device`, or else the one that TRINE_BACKEND names."""
    return _core.checked_device(None)


@contextmanager
def use_device(device: DeviceLike) -> Iterator[Device]:
    """Makes a device the default of this thread, or asyncio task, inside a `with` block."""
    chosen = Device(device)
    token = _core.chosen_device.set(chosen)
    try:
        yield chosen
    finally:
        _core.chosen_device.reset(token)


def backends() -> list[BackendInfo]:
    """Every backend, with its devices or with the reason why it cannot run. It takes no GPU memory."""
    return [BackendInfo(*backend) for backend in _core.backends()]


def warm_up(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls the function, runs its results, and waits until all that it launched has been compiled.

    Later calls with the same dtypes and layouts then run at full speed. It returns what the function does.
    Its results run one by one, so if later code passes several to one `eval`, let the function do that too.
    """
    results: list[T] = []
    _core.warm_up(lambda: results.append(function(*args, **kwargs)))
    return results[0]


def synchronize() -> None:
    """Runs the queued assignments, and waits for the work that has been started, on every device.

    If a check in that work failed, as for an index out of range, and no read has raised its error, this does.
    """
    _core.synchronize()


def finish_compiling() -> None:
    """Waits for the kernels that are being compiled in the background, so that a timing sees their speed."""
    _core.finish_compiling()


def trim_memory() -> None:
    """Gives pooled memory and cached plans back to the system."""
    _core.trim_memory()


def clear_caches() -> None:
    """Drops every recording, unloads every kernel, and trims the memory.

    A kernel that is needed again comes from the disk cache.
    """
    _core.clear_caches()


def stats() -> dict[str, int]:
    """Counts for the whole process.

    They are launches, compiles, bytes_in_use, peak_bytes, bytes_uploaded, bytes_downloaded,
    launches_validated, kernels_loaded, recordings, recording_bytes and replays.
    """
    return _core.stats()


def reset_peak_bytes() -> None:
    """Lowers `peak_bytes` to `bytes_in_use`."""
    _core.reset_peak_bytes()


def reset_affinity() -> Affinity:
    """Undoes an accidental pin of this thread to one CPU, so that the workers it starts get every core.

    Trine does this by itself before its own threaded work.
    """
    return Affinity(*_core.reset_affinity())
