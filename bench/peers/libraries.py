"""How each library holds arrays, waits for its work, and runs each job."""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import cv2
import numpy as np
import scipy.signal
import scipy.spatial
import scipy.special

import trine as tr

from .formulas import ELEMENTWISE, FUSABLE, Function, formulas

# Its arrays cannot be assigned to, and each keeps the copy that it has made for NumPy.
NOT_FOR_JAX = ["diffuse", "download"]


class Library(NamedTuple):
    name: str
    functions: dict[str, Function]  # by job
    put: Callable[[np.ndarray], Any] = np.asarray
    get: Callable[[Any], np.ndarray] = np.asarray
    wait: Callable[[Any], object] | None = None  # for this result
    release: Callable[[], object] = lambda: None  # its pooled memory

    def compiled(self, name: str, compiler: Callable[[Function], Function], jobs: list[str]) -> "Library":
        return self._replace(name=name, functions={job: compiler(self.functions[job]) for job in jobs})


def trine(backend: str) -> Library:
    def wait_for_gpu(result: tr.Array) -> None:
        tr.eval(result)
        tr.synchronize()

    functions = formulas(tr, tr.erf, tr.max) | {
        "sosfilt": tr.signal.sosfilt,
        "pdist": tr.spatial.pdist,
        "halve": lambda photos: tr.image.resize(photos, scale=0.5),
    }
    # On a CPU, work is done when it has been started.
    wait = tr.eval if backend in ("openmp", "serial") else wait_for_gpu
    return Library(
        "Trine", functions, lambda x: tr.asarray(x, device=backend), np.asarray, wait, tr.trim_memory
    )


NUMPY = Library(
    "NumPy",
    formulas(np, scipy.special.erf, np.max)
    | {"sosfilt": scipy.signal.sosfilt, "pdist": scipy.spatial.distance.pdist},
)
OPENCV = Library("OpenCV", {"halve": lambda photos: [cv2.resize(p, None, fx=0.5, fy=0.5) for p in photos]})


def expected(job: str, inputs: list[np.ndarray]) -> np.ndarray:
    return np.asarray((NUMPY.functions | OPENCV.functions)[job](*inputs))


def numba_forms(on_gpu: bool) -> Iterator[Library]:
    if not on_gpu:
        yield Library("Numba", import_module(".loops", __package__).LOOPS)


def cupy_forms(on_gpu: bool) -> Iterator[Library]:
    if not on_gpu:
        return
    cupy, signal, special = map(import_module, ["cupy", "cupyx.scipy.signal", "cupyx.scipy.special"])
    device = cupy.cuda.Device()
    plain = Library(
        "CuPy",
        formulas(cupy, special.erf, cupy.max) | {"sosfilt": signal.sosfilt},
        cupy.asarray,
        cupy.asnumpy,
        lambda _: device.synchronize(),
        cupy.get_default_memory_pool().free_all_blocks,
    )
    yield plain
    yield plain.compiled(
        "cupy.fuse", lambda function: cupy.fuse(kernel_name="job")(function), [*ELEMENTWISE, "motion"]
    )


def torch_forms(on_gpu: bool) -> Iterator[Library]:
    torch = import_module("torch")
    if on_gpu and not torch.cuda.is_available():
        return

    def halve(photos: Any) -> Any:
        planes = photos.permute(0, 3, 1, 2)
        # On a GPU, it interpolates only floats.
        small = torch.nn.functional.interpolate(
            planes.float() if on_gpu else planes, scale_factor=0.5, mode="bilinear"
        )
        return (small.round_().to(torch.uint8) if on_gpu else small).permute(0, 2, 3, 1)

    own = {"sort": lambda x: torch.sort(x).values, "pdist": torch.pdist, "halve": halve}
    plain = Library(
        "torch",
        formulas(torch, torch.erf, torch.amax) | own,
        lambda x: torch.asarray(x, device="cuda" if on_gpu else "cpu"),
        lambda x: x.cpu().numpy(),
        (lambda _: torch.cuda.synchronize()) if on_gpu else None,
        torch.cuda.empty_cache,
    )
    yield plain
    yield plain._replace(name="torch.softmax", functions={"softmax": lambda x: torch.softmax(x, 1)})
    yield plain.compiled("torch.compile", lambda function: torch.compile(function, dynamic=False), FUSABLE)


def jax_forms(on_gpu: bool) -> Iterator[Library]:
    jax, xp, special = map(import_module, ["jax", "jax.numpy", "jax.scipy.special"])
    jax.config.update("jax_enable_x64", True)
    if on_gpu and jax.default_backend() != "gpu":
        return
    device = jax.devices("gpu" if on_gpu else "cpu")[0]
    plain = Library(
        "JAX",
        formulas(xp, special.erf, xp.max),
        lambda x: jax.device_put(x, device),
        wait=lambda result: result.block_until_ready(),
    )
    yield plain.compiled("JAX", jax.jit, [job for job in plain.functions if job not in NOT_FOR_JAX])


# By module: the names of its forms, and what makes them.
OPTIONAL = {
    "numba": (["Numba"], numba_forms),
    "cupy": (["CuPy", "cupy.fuse"], cupy_forms),
    "torch": (["torch", "torch.softmax", "torch.compile"], torch_forms),
    "jax": (["JAX"], jax_forms),
}


def peers(backend: str, wanted: list[str] | None) -> list[Library]:
    """Those for this kind of device that are installed, and are wanted if any are named."""
    on_gpu = backend == "cuda"
    found = [] if on_gpu else [NUMPY, OPENCV]
    for module, (names, forms) in OPTIONAL.items():
        if find_spec(module) and (wanted is None or set(wanted) & set(names)):
            found += forms(on_gpu)
    return [library for library in found if wanted is None or library.name in wanted]


def versions() -> dict[str, str]:
    modules = ["trine", "numpy", "scipy", "cv2", *OPTIONAL]
    return {name: sys.modules[name].__version__ for name in modules if name in sys.modules}
