"""Operations that choose their way by their input's values, which a replay must not take for granted."""

import warnings

import numpy as np
import pytest
from replaying import bits, replays

import trine as tr

SIDE = 12
SOS = tr.signal.butter(4, 0.2, output="sos")
EDGES = np.linspace(-3, 3, 9)

OPERATIONS = {
    "sort": lambda x: tr.sort(x.ravel()),
    "argsort": lambda x: tr.argsort(x, axis=0),
    "median": lambda x: tr.median(x, axis=1),
    "cumsum": lambda x: tr.cumsum(x, axis=0),
    "searchsorted": lambda x: tr.searchsorted(tr.sort(x[0]), x[1]),
    "histogram": lambda x: tr.histogram(x, tr.asarray(EDGES))[0],
    "masked maximum": lambda x: x[x > 0].max(),
    "matmul": lambda x: x @ x.T,
    "solve": lambda x: tr.linalg.solve(x, x[0]),
    "cholesky": lambda x: tr.linalg.cholesky(x @ x.T),
    "eigh": lambda x: tuple(tr.linalg.eigh(x + x.T)),
    "svdvals": tr.linalg.svdvals,
    "weighted cov": lambda x: tr.cov(x, aweights=x[0] + 5),
    "fft": tr.fft.rfft2,
    "convolve": lambda x: tr.signal.convolve(x.ravel(), x[0], method="direct"),
    "convolve by FFT": lambda x: tr.signal.convolve(x, x[:3, :3], method="fft"),
    "sosfilt": lambda x: tr.signal.sosfilt(SOS, x),
    "pdist": tr.spatial.pdist,
}


def ordinary(seed):
    return np.random.default_rng(seed).normal(size=(SIDE, SIDE))


def with_corner(value):
    x = ordinary(9)
    x[0, 0] = value
    return x


AWKWARD = [
    *map(with_corner, [np.nan, np.inf, -0.0, -100.0]),
    ordinary(9) * 1e300,
    ordinary(9) * 1e-300,
    -abs(ordinary(9)),
    np.zeros((SIDE, SIDE)),
]


def with_one_nan(result):
    """The signs of NaNs are not specified, and those from an FFT depend on how its products are fused."""
    is_real = isinstance(result, tr.Array) and result.dtype.kind == "f"
    return tr.where(tr.isnan(result), np.nan, result) if is_real else result


def outcome(function, x):
    """The writes before the operation must be made once, and those after it only if it succeeds."""
    tally = tr.arange(3.0)
    try:
        result = bits(with_one_nan(function(tr.asarray(x), tally)))
    except (ValueError, tr.linalg.LinAlgError) as error:
        result = type(error), str(error)
    return result, tally.tolist()


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_replay_takes_the_way_that_each_input_needs(name):
    operation = OPERATIONS[name]

    def function(x, tally):
        tally += 1
        result = operation(x)
        tally *= 2
        return result

    compiled = tr.compile(function)
    with replays(2):
        for seed in range(3):
            assert outcome(compiled, ordinary(seed)) == outcome(function, ordinary(seed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        for awkward in AWKWARD:
            for x in awkward, ordinary(3), ordinary(4):
                assert outcome(compiled, x) == outcome(function, x)
