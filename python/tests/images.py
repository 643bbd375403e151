"""Compares `trine.ndimage` with SciPy's."""

import numpy as np
import scipy.ndimage

import trine as tr

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]


def picture(shape, dtype="float64", seed=0):
    values = np.random.default_rng(seed).uniform(0, 200, (2, *shape))
    if np.dtype(dtype).kind == "c":
        return (values[0] + 1j * values[1]).astype(dtype)
    return np.asarray(values[0] > 100 if np.dtype(dtype).kind == "b" else values[0].astype(dtype))


def specks(shape, share, seed=0):
    return np.random.default_rng(seed).random(shape) < share


def assert_matches(actual, expected):
    """Floats may differ by the rounding of a few dozen terms of the largest one's size."""
    assert isinstance(actual, tr.Array)
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected)
        return
    largest = np.abs(expected).max(initial=1, where=np.isfinite(expected))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=100 * np.finfo(expected.dtype).eps * largest)


def check(name, *arguments, **options):
    actual = getattr(tr.ndimage, name)(*arguments, **options)
    expected = getattr(scipy.ndimage, name)(*arguments, **options)
    for pair in zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]:
        assert_matches(*pair)
