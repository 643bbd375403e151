import numpy as np
import pytest
from numpy.testing import assert_allclose

import trine as tr

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3, 7))
COUNTS, WEIGHTS = RNG.integers(0, 4, 7), RNG.random(7)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize(
    ("m", "options"),
    [
        (X, {}),
        (X[0], {}),
        (X + 1e6, {"bias": True}),
        (X.astype("f4"), {"ddof": 3}),
        ((X * 50).astype("i1"), {}),
        (X + 1j * X[::-1], {"aweights": WEIGHTS}),
        (X.T, {"rowvar": False, "y": X[:2].T}),
        (X[:1], {"rowvar": False}),
        (X[0], {"rowvar": False, "y": X[1]}),
        (X, {"fweights": COUNTS}),
        (X, {"fweights": COUNTS, "aweights": WEIGHTS, "ddof": 2}),
        (X, {"ddof": 9}),
        (X[:0], {}),
        (X[:, :0], {}),
    ],
)
def test_cov_is_numpys(m, options):
    actual = tr.cov(m, **options)
    assert_allclose(np.asarray(actual), np.cov(m, **options), rtol=1e-12, atol=1e-15, strict=True)


def test_cov_in_another_dtype():
    actual = np.cov(tr.asarray(X), dtype="f4")
    assert_allclose(np.asarray(actual), np.cov(X, dtype="f4"), atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("m", "options", "error"),
    [
        (X[None], {}, tr.ShapeError),
        (X, {"y": X[:, 1:]}, tr.ShapeError),
        (X, {"aweights": WEIGHTS[1:]}, tr.ShapeError),
        (X, {"aweights": -WEIGHTS}, ValueError),
        (X, {"fweights": WEIGHTS}, TypeError),
        (X, {"dtype": int}, TypeError),
    ],
)
def test_bad_input(m, options, error):
    with pytest.raises(error):
        tr.cov(m, **options)
