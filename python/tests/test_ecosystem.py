"""SciPy and scikit-learn, through the Array API standard."""

import numpy as np
import pytest
import scipy.fft
import scipy.stats
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

import trine as tr

IMAGES, DIGITS = load_digits(return_X_y=True)


@pytest.fixture(autouse=True)
def _dispatch():
    with sklearn.config_context(array_api_dispatch=True):
        yield


def check(actual, expected):
    assert isinstance(actual, tr.Array)
    assert actual.device == tr.default_device()
    assert_allclose(np.asarray(actual), expected, rtol=0, atol=1e-9 * np.abs(expected).max(), strict=True)


def fit_both(make):
    before = tr.stats()["bytes_downloaded"]
    ours = make().fit(tr.asarray(IMAGES), tr.asarray(DIGITS))
    assert tr.stats()["bytes_downloaded"] - before < IMAGES.nbytes / 10
    return ours, make().fit(IMAGES, DIGITS)


@pytest.mark.parametrize("solver", ["full", "covariance_eigh"])
def test_pca(solver):
    ours, theirs = fit_both(lambda: PCA(10, svd_solver=solver))
    check(ours.explained_variance_, theirs.explained_variance_)
    check(ours.transform(tr.asarray(IMAGES)), theirs.transform(IMAGES))


def test_ridge():
    ours, theirs = fit_both(lambda: Ridge(solver="svd"))
    check(ours.coef_, theirs.coef_)
    check(ours.predict(tr.asarray(IMAGES)), theirs.predict(IMAGES))


def test_lda():
    ours, theirs = fit_both(LinearDiscriminantAnalysis)
    check(ours.predict_proba(tr.asarray(IMAGES)), theirs.predict_proba(IMAGES))
    assert_array_equal(np.asarray(ours.predict(tr.asarray(IMAGES))), theirs.predict(IMAGES))


@pytest.mark.parametrize(
    "name", ["fft", "ifft", "rfft", "irfft", "hfft", "fftn", "rfftn", "irfftn", "fftshift"]
)
def test_scipy_fft(name):
    x = tr.asarray(IMAGES)
    before = tr.stats()["bytes_downloaded"]
    result = getattr(scipy.fft, name)(x)
    assert tr.stats()["bytes_downloaded"] == before
    check(result, getattr(scipy.fft, name)(IMAGES))


def test_zscore():
    check(scipy.stats.zscore(tr.asarray(IMAGES), axis=1, ddof=1), scipy.stats.zscore(IMAGES, axis=1, ddof=1))


@pytest.mark.parametrize(
    "statistic",
    [
        lambda x, y: scipy.stats.pearsonr(x, y).statistic,
        lambda x, y: scipy.stats.f_oneway(x, y).statistic,
        lambda x, _: scipy.stats.variation(x),
    ],
)
def test_statistics_that_assign_to_a_reduction(statistic):
    x, y = IMAGES[:2]
    check(statistic(tr.asarray(x), tr.asarray(y)), statistic(x, y))
