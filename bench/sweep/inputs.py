"""The inputs that the cases name. Their shapes and values come from a seed."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
import scipy.sparse

# A case that writes gets these anew, and they are its result.
WRITTEN = ("out", "grid")
# Factorisations grow with the cube of the side.
LONGEST_SQUARE = 600


def arrays_in(value: Any) -> dict[str, np.ndarray]:
    """Those that hold an input, by the endings of their names in C++."""
    if scipy.sparse.issparse(value):
        return {f".{part}": getattr(value, part) for part in ("data", "indices", "indptr")}
    return {"": np.asarray(value)}


def ramp(value: float) -> float:
    return value - 0.5 if value > 0.5 else 0.0


@lru_cache(maxsize=2)
def inputs_of(elements: int, seed: int) -> Callable[[str], Any]:
    """Gives the input of a name, or None. Most have about this many elements."""
    rows, columns = (round(math.sqrt(elements) * f) for f in np.random.default_rng(seed).uniform(0.9, 1.1, 2))
    n, side = rows * columns, min(rows, LONGEST_SQUARE)

    def positive_definite(values: np.ndarray) -> np.ndarray:
        return values @ values.mT + np.eye(values.shape[-1])

    def second_differences(size: int) -> Any:
        return scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(size, size), format="csr")

    def uneven(r: np.random.Generator) -> Any:
        """Its first row has a twelfth of the entries, and most rows have one or none."""
        places = (n * r.random(4 * n) ** 6).astype(np.int32), r.integers(0, n, 4 * n, np.int32)
        return scipy.sparse.csr_array((r.random(4 * n), places), (n, n))

    makers: dict[str, Callable[[np.random.Generator], Any]] = {
        "n": lambda _: n,
        "prime": lambda _: next(
            k for k in range(n, 1, -1) if all(k % d for d in range(2, math.isqrt(k) + 1))
        ),
        "rows": lambda _: rows,
        "columns": lambda _: columns,
        "x": lambda r: r.uniform(0.1, 0.9, n),
        "y": lambda r: r.uniform(0.1, 0.9, n),
        "out": lambda r: r.uniform(0.1, 0.9, n),
        "f32": lambda r: r.uniform(0.1, 0.9, n).astype(np.float32),
        "z": lambda r: r.normal(size=n) + 1j * r.normal(size=n),
        "gaps": lambda r: np.where(
            r.random((rows, columns)) < 0.05, np.nan, r.normal(1, 0.01, (rows, columns))
        ),
        "ordered": lambda r: np.sort(r.random(n)),
        "i": lambda r: r.integers(1, 1000, n),
        "j": lambda r: r.integers(1, 30, n),
        "u8": lambda r: r.integers(0, 256, n, np.uint8),
        "mask": lambda r: r.random(n) < 0.5,
        "index": lambda r: r.integers(0, n, n),
        "permutation": lambda r: r.permutation(n),
        "starts": lambda r: np.unique(r.integers(0, n, n // 10)),
        "m": lambda r: r.uniform(0.1, 0.9, (rows, columns)),
        "grid": lambda r: r.uniform(0.1, 0.9, (rows, columns)),
        "picks": lambda r: r.random((rows, columns)).argsort(),
        "row": lambda r: r.uniform(0.1, 0.9, columns),
        "column": lambda r: r.uniform(0.1, 0.9, rows),
        "tall": lambda r: r.uniform(0.1, 0.9, (n // 3, 3)),
        "wide": lambda r: r.uniform(0.1, 0.9, (3, n // 3)),
        "labels": lambda r: r.integers(0, 9, (n // 30, 3)),
        "cube": lambda r: r.uniform(0.1, 0.9, (rows, columns // 4, 4)),
        "few": lambda r: r.uniform(0.1, 0.9, 7),
        "edges": lambda r: np.sort(r.random(30)),
        "square": lambda r: positive_definite(r.normal(size=(side, side)) / side),
        "batch": lambda r: positive_definite(r.normal(size=(n // 90, 3, 3))),
        "points": lambda r: r.random((rows, 3)),
        "pairs": lambda r: r.random(rows * (rows - 1) // 2),
        "picture": lambda r: r.random((rows // 2 * 2, columns // 2 * 2), np.float32),
        "places": lambda r: (np.indices((rows, columns)) * 0.9 + r.random((2, rows, columns))).reshape(2, n),
        "bands": lambda r: r.uniform(0.1, 0.9, (3, n)) + np.c_[[0, 2, 0]],
        "smooth": lambda r: r.uniform(0.1, 0.9, scipy.fft.next_fast_len(n, True)),
        "frames": lambda _: scipy.signal.stft(input_named("x"))[2],
        "taps": lambda r: r.uniform(0.1, 0.9, (5, 5)),
        "blobs": lambda r: scipy.ndimage.gaussian_filter(r.random((rows, columns)), 3) > 0.5,
        "regions": lambda _: scipy.ndimage.label(input_named("blobs"))[0],
        "region_numbers": lambda _: np.arange(1, input_named("regions").max() + 1),
        "laplacian": lambda _: scipy.sparse.kronsum(*map(second_differences, (columns, rows)), "csr"),
        "band": lambda _: second_differences(rows // 3 * 2),
        "spiked": lambda _: (
            input_named("laplacian") + scipy.sparse.diags_array(np.r_[40.0, 30, 20, np.zeros(n - 3)])
        ),
        "uneven": uneven,
        "block": lambda r: r.random((n, 8)),
        "ramp": lambda _: ramp,
        "sos": lambda _: scipy.signal.butter(4, 0.2, output="sos"),
    }

    @cache
    def input_named(name: str) -> Any:
        return makers[name](np.random.default_rng([seed, *name.encode()])) if name in makers else None

    return input_named
