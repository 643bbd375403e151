import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import assert_same

import trine as tr

SPANS = [
    np.s_[:4],
    np.s_[1:2:0.25],
    np.s_[-1:1:5j],
    np.s_[0:3,],
    np.s_[0:3, 5:1:-2],
    np.s_[0:3, 0:1:3j, 1:2:0.5],
    np.s_[0:0, 0:2],
    np.s_[0:2, 3:4:1j],
]


@pytest.mark.parametrize("spans", SPANS, ids=str)
def test_grids_are_numpys(spans):
    dense = tr.mgrid[spans]
    assert_array_equal(np.asarray(dense), np.mgrid[spans], strict=True)
    assert np.asarray(dense).flags.c_contiguous
    for ours, theirs in zip(tr.ogrid[spans], np.ogrid[spans], strict=True):
        assert_array_equal(np.asarray(ours), theirs, strict=True)


@pytest.mark.parametrize("spans", [3, np.s_[1:], np.s_[0:2, 1]], ids=str)
def test_an_axis_needs_a_stop(spans):
    with pytest.raises(TypeError, match="slice with a stop"):
        tr.mgrid[spans]


@pytest.mark.parametrize("options", [{"sparse": True}, {"copy": False}, {"sparse": True, "indexing": "ij"}])
def test_meshgrids_without_copies(options):
    axes = [1, 2], [3.0, 4, 5], [6]
    assert_same(tr.meshgrid(*axes, **options), np.meshgrid(*axes, **options))


def test_a_count_of_any_complex_type():
    assert_same(tr.r_[0 : 4 : np.complex64(3j)], np.array([0.0, 2, 4]))
