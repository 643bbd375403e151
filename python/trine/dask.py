"""Trine arrays as the chunks of Dask arrays. Importing this registers them, and needs `trine[dask]`."""

import fcntl
import functools
import itertools
import os
import tempfile
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NoReturn, cast

import dask.array as da
import dask.config
import distributed
import numpy as np
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.array.dispatch import percentile_lookup, to_numpy_dispatch
from dask.sizeof import sizeof
from dask.tokenize import normalize_token
from tornado.ioloop import PeriodicCallback

from . import _creation, _runtime
from ._core import Array
from ._exchange import asarray

__all__ = ["Backend", "WorkerPlugin"]


def _size_of(x: Array) -> int:
    # A worker asks when a task ends, on the task's thread. A pending result would keep its inputs alive.
    _runtime.eval(x)
    return x.nbytes


def _from_numpy_backend(name: str) -> Callable[..., da.Array]:
    """Dask's own function, which makes chunks like its `meta`."""

    def create(*arguments: Any, meta: Any = None, **options: Any) -> da.Array:
        model = meta if isinstance(meta, Array) else _creation.empty(0)
        with dask.config.set({"array.backend": "numpy"}):
            return cast(da.Array, getattr(da, name)(*arguments, meta=model, **options))

    return create


def _arange_chunk(start: Any, step: Any, block_info: dict[Any, Any]) -> Array:
    (span,) = block_info[None]["array-location"]
    return asarray(_creation.arange(*span) * step + start, block_info[None]["dtype"])


def _arange(start: Any, /, stop: Any = None, step: Any = 1, **options: Any) -> da.Array:
    """Dask's own leaves `like` out of its tasks' names, and would take NumPy's chunks for ours."""
    start, stop = (0, start) if stop is None else (start, stop)
    with dask.config.set({"array.backend": "numpy"}):
        plan = da.arange(start, stop, step, **options)
    meta = _creation.empty(0, plan.dtype)
    return cast(
        da.Array, da.map_blocks(_arange_chunk, start, step, chunks=plan.chunks, dtype=plan.dtype, meta=meta)
    )


class Backend(ArrayBackendEntrypoint):
    """What `dask.config.set({"array.backend": "trine"})` and `x.to_backend("trine")` use."""

    ones = staticmethod(_from_numpy_backend("ones"))
    zeros = staticmethod(_from_numpy_backend("zeros"))
    empty = staticmethod(_from_numpy_backend("empty"))
    full = staticmethod(_from_numpy_backend("full"))
    arange = staticmethod(_arange)

    @property
    def RandomState(self) -> NoReturn:
        raise TypeError("Dask's random arrays need its numpy backend; make one there, and call to_backend")

    default_bit_generator = RandomState

    @classmethod
    def to_backend_dispatch(cls) -> Callable[..., Array]:
        return asarray

    @classmethod
    def to_backend(cls, data: da.Array, **options: Any) -> da.Array:
        if isinstance(data._meta, Array):
            return data
        moved: da.Array = data.map_blocks(
            functools.partial(asarray, **options), meta=asarray(data._meta, **options)
        )
        return moved


# Read now, since the plug-in sets it too.
_THREADS_FROM_USER = int(text) if (text := os.environ.get("TRINE_NUM_THREADS", "").strip()).isdigit() else 0


class WorkerPlugin(distributed.WorkerPlugin):
    """Gives each worker a GPU, in turn on each host, or its share of the cores.

    That share is `threads`, or else TRINE_NUM_THREADS, or else the worker's own number of threads. Register
    the plug-in before any work: `client.register_plugin(WorkerPlugin())`.
    """

    name = "trine"

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"WorkerPlugin: threads must be positive, not {threads}")
        self._threads = threads
        self._cluster = uuid.uuid4().hex

    def setup(self, worker: distributed.Worker) -> None:
        threads = self._threads or _THREADS_FROM_USER or worker.state.nthreads
        os.environ["TRINE_NUM_THREADS"] = str(threads)
        rank, self._claim = _claim_rank(self._cluster)
        os.environ["TRINE_BACKEND"] = wanted = _device_for(rank)
        if (found := _runtime.default_device().name) != wanted:
            raise RuntimeError(
                f"this worker already uses {found}, not {wanted}; register the plug-in before any work"
            )
        has = _runtime.default_device().info()["threads"]
        if wanted == "openmp" and has != min(threads, len(os.sched_getaffinity(0))):
            message = (
                f"this worker's thread count is {has}, not {threads}; register the plug-in before any work"
            )
            warnings.warn(message, stacklevel=1)
        # Spilling frees arrays, but Dask pauses a worker until the process itself has shrunk.
        self._trimmer = PeriodicCallback(functools.partial(_trim_if_short, worker), 100)
        self._trimmer.start()

    def teardown(self, worker: distributed.Worker) -> None:
        if hasattr(self, "_trimmer"):
            self._trimmer.stop()
        Path(self._claim.name).unlink(missing_ok=True)
        self._claim.close()


def _claim_rank(cluster: str) -> tuple[int, IO[bytes]]:
    """The lowest number that no other worker on this host holds. A worker that dies frees its own."""
    for rank in itertools.count():
        claim = Path(tempfile.gettempdir(), f"trine-{cluster}-{rank}").open("ab")  # noqa: SIM115
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            claim.close()
    return rank, claim


def _device_for(rank: int) -> str:
    named = os.environ.get("TRINE_BACKEND", "").strip().lower()
    if named in ("", "auto", "cuda"):
        gpus = next((backend.devices for backend in _runtime.backends() if backend.name == "cuda"), [])
        if gpus:
            return gpus[rank % len(gpus)]
    return _runtime.default_device().name


def _trim_if_short(worker: distributed.Worker) -> None:
    manager = worker.memory_manager
    share = manager.memory_target_fraction or manager.memory_spill_fraction
    if manager.memory_limit and share and worker.monitor.get_process_memory() > share * manager.memory_limit:
        _runtime.trim_memory()


da.register_chunk_type(Array)
array_creation_dispatch.register_backend("trine", Backend())
to_numpy_dispatch.register(Array, np.array)
normalize_token.register(Array, lambda x: ("trine", normalize_token(np.array(x))))
percentile_lookup.register(Array, percentile_lookup.dispatch(np.ndarray))
sizeof.register(Array, _size_of)
