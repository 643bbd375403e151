"""The named distributions. The seeds are fixed, so a test of fit that has passed never fails by chance."""

import numpy as np
import pytest
from oracle import each, fetch
from scipy import special, stats

import trine as tr
from trine.random import default_rng

LEAST_P = 1e-4
DRAWS = 20_000
NAN = float("nan")

# For each: SciPy's distribution, good parameters, and bad ones.
REALS = {
    "beta": (stats.beta, [(2, 3), (0.5, 0.5), (0.02, 4), (1, 1), (1e6, 3e6), (3, 1e12)], [(0, 1), (1, -1)]),
    "chisquare": (stats.chi2, [(3,), (0.1,), (1e5,)], [(0,)]),
    "f": (stats.f, [(3, 7), (0.2, 0.5), (1e6, 2)], [(0, 1), (1, 0)]),
    "gamma": (lambda k, s: stats.gamma(k, scale=s), [(2.5, 3), (0.3, 1e-9)], [(-1, 1), (1, -1)]),
    "gumbel": (stats.gumbel_r, [(1, 2)], [(0, -1)]),
    "laplace": (stats.laplace, [(1, 2)], [(0, -1)]),
    "logistic": (stats.logistic, [(1, 2)], [(0, -1)]),
    "lognormal": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), [(1, 2), (-300, 50)], [(0, -1)]),
    "pareto": (stats.lomax, [(3,), (0.05,), (1e20,)], [(0,)]),
    "power": (stats.powerlaw, [(3,), (0.02,), (1e9,)], [(0,)]),
    "rayleigh": (lambda s: stats.rayleigh(scale=s), [(2,)], [(-1,)]),
    "standard_cauchy": (stats.cauchy, [()], []),
    "standard_exponential": (stats.expon, [()], []),
    "standard_gamma": (stats.gamma, [(3,), (0.02,), (0.999,), (1,), (1e5,), (1e20,)], [(-1,)]),
    "standard_t": (stats.t, [(3,), (0.1,), (1e15,)], [(0,)]),
    "triangular": (
        lambda a, b, c: stats.triang((b - a) / (c - a), a, c - a),
        [(-1, 0, 3), (0, 0, 1), (0, 1e300, 1e300)],
        [(1, 0, 2), (0, 3, 2), (1, 1, 1)],
    ),
    "vonmises": (lambda _, k: stats.vonmises(k), [(0, 2), (0, 1e-12), (0, 500), (0, 1e18)], [(0, -1)]),
    "wald": (lambda m, s: stats.invgauss(m / s, scale=s), [(2, 3), (1e12, 1), (1, 1e4)], [(0, 1), (1, 0)]),
    "weibull": (stats.weibull_min, [(2,), (0.05,), (1e6,)], [(-1,)]),
}
COUNTS = {
    "binomial": (
        stats.binom,
        [(10, 0.3), (1, 0.5), (19, 0.5), (20, 0.5), (100, 0.97), (1000, 0.8), (10**12, 3e-12), (10**6, 0.4)],
        [(-1, 0.5), (1, 1.5), (1, -0.5), (1, NAN)],
    ),
    "geometric": (stats.geom, [(0.3,), (0.99,), (1e-12,)], [(0,), (1.5,), (NAN,)]),
    "negative_binomial": (
        stats.nbinom,
        [(3, 0.4), (0.1, 0.01), (1e6, 0.5)],
        [(0, 0.5), (1, 0), (1, 1.5), (NAN, 0.5), (1e18, 1e-3)],
    ),
    "poisson": (stats.poisson, [(3,), (0.01,), (9.99,), (10,), (47.5,), (1e5,)], [(-1,), (NAN,), (1e19,)]),
}
ALL = REALS | COUNTS


def cases(table, column):
    return [(name, parameters) for name, row in table.items() for parameters in row[column]]


def draw(name, *parameters, seed=1, **options):
    return getattr(default_rng(seed), name)(*parameters, **options)


def assert_follows(values, cdf):
    assert stats.kstest(np.asarray(values), cdf).pvalue > LEAST_P


def assert_counts_follow(counts, law):
    """A count is spread evenly over its step of the distribution function, which makes it uniform."""
    values, places = np.unique(np.asarray(counts), return_inverse=True)
    low, high = law.cdf(values - 1)[places], law.cdf(values)[places]
    assert np.all(law.pmf(values) > 0)
    assert_follows(low + (high - low) * np.random.default_rng(0).random(low.shape), "uniform")


@each("case", cases(REALS, 1))
def test_reals_fit(case):
    name, parameters = case
    law = REALS[name][0](*map(float, parameters))
    assert_follows(fetch(draw(name, *parameters, size=DRAWS), (DRAWS,), "float64"), law.cdf)


@each("case", cases(COUNTS, 1))
def test_counts_fit(case):
    name, parameters = case
    counts = fetch(draw(name, *parameters, size=DRAWS), (DRAWS,), "int64")
    assert_counts_follow(counts, COUNTS[name][0](*parameters))


@each("case", [("poisson", (9e18,), 9e18, 9e18), ("binomial", (2**62, 0.25), 2**60, 3 * 2**58)])
def test_huge_counts_are_normal_and_keep_their_last_digits(case):
    name, parameters, mean, variance = case
    counts = np.asarray(draw(name, *parameters, size=DRAWS))
    assert_follows((counts - int(mean)) / variance**0.5, "norm")
    assert stats.chisquare(np.bincount(counts % 16)).pvalue > LEAST_P


@each("tiny", [1e-5, 1e-310])
def test_tiny_shapes_give_corners_in_the_right_proportion(tiny):
    for shares in draw("beta", tiny, 3 * tiny, DRAWS), draw("dirichlet", [tiny, 3 * tiny], DRAWS)[:, 0]:
        assert tr.all((shares >= 0) & (shares <= 1))
        assert stats.binomtest(int(tr.sum(shares > 0.5)), DRAWS, 0.25).pvalue > LEAST_P


@each(
    "case",
    [
        *[(name, 0) for name in ("standard_gamma", "poisson", "weibull", "rayleigh")],
        *[("binomial", *pair) for pair in [(0, 0.5), (7, 0), (7, 1), (7.5, 1), (2**63 - 1, 1)]],
        *[("geometric", 1), ("geometric", 1e-300), ("negative_binomial", 3, 1), ("laplace", 2, 0)],
        *[(name, NAN) for name in ("standard_gamma", "standard_t", "chisquare", "pareto", "weibull")],
        *[("beta", NAN, 1), ("f", 1, NAN), ("vonmises", 0, NAN), ("wald", NAN, 1), ("gamma", np.inf, 1)],
    ],
)
def test_degenerate_parameters_give_what_numpy_gives(case):
    name, *parameters = case
    expected = getattr(np.random.default_rng(0), name)(*parameters, size=50)
    np.testing.assert_array_equal(np.asarray(draw(name, *parameters, size=50)), expected, strict=True)


@each("case", cases(ALL, 2))
def test_bad_parameters_are_refused_as_numbers_and_in_arrays(case):
    name, parameters = case
    for given in parameters, [[ALL[name][1][0][k], value] for k, value in enumerate(parameters)]:
        generator = default_rng(0)
        for source in np.random.default_rng(0), generator:
            with pytest.raises(ValueError):
                getattr(source, name)(*given)
        assert generator.counter == 0


@each("name", [name for name, row in ALL.items() if row[1][0]])
def test_parameters_broadcast_and_the_backend_does_not_matter(name):
    first, *others = ALL[name][1][0]
    dtype = "int64" if name in COUNTS else "float64"
    expected = np.asarray(draw(name, first, *others, size=(4, 300), device="serial"))
    strided = tr.full((300, 8), first)[:, ::2].T
    for given, size in (first, (4, 300)), ([[first]] * 4, (4, 300)), (strided, None):
        got = fetch(draw(name, given, *others, size=size), (4, 300), dtype)
        np.testing.assert_allclose(got, expected, rtol=1e-11, atol=1e-13)
    assert draw(name, first, *others).shape == ()
    assert draw(name, first, *others, size=(0, 2)).shape == (0, 2)
    assert draw(name, tr.full(0, first), *others).shape == (0,)
    with pytest.raises(ValueError, match="broadcast"):
        draw(name, [first] * 3, *others, size=2)
    with pytest.raises(TypeError):
        draw(name, tr.asarray([1j]), *others)


def test_each_element_follows_its_own_parameter():
    means = [0.5, 30, 4, 2000]
    for mean, counts in zip(means, draw("poisson", means, (DRAWS, 4)).T, strict=True):
        assert_counts_follow(counts, stats.poisson(mean))


def test_angles_are_wrapped():
    angles = np.asarray(draw("vonmises", 3 + 4 * np.pi, 2, DRAWS))
    assert np.all(abs(angles) <= np.pi)
    assert_follows((angles - 3 + np.pi) % (2 * np.pi) - np.pi, stats.vonmises(2).cdf)


@each("name", ["random", "standard_normal", "standard_exponential", "standard_gamma"])
def test_out_is_filled(name):
    parameters, out = [2] * (name == "standard_gamma"), tr.empty((2, 3), tr.float32)
    assert draw(name, *parameters, dtype="float32", out=out) is out
    assert tr.array_equal(out, draw(name, *parameters, size=(2, 3), dtype="float32"))
    with pytest.raises(TypeError, match="float64"):
        draw(name, *parameters, out=out)
    with pytest.raises(ValueError, match="size"):
        draw(name, *parameters, size=6, dtype="float32", out=out)


def test_dirichlet():
    alpha = [0.2, 0, 1, 5]
    shares = fetch(draw("dirichlet", alpha, DRAWS), (DRAWS, 4), "float64")
    np.testing.assert_allclose(shares.sum(1), 1, rtol=1e-15)
    assert not shares[:, 1].any()
    for k in 0, 2, 3:
        assert_follows(shares[:, k], stats.beta(alpha[k], sum(alpha) - alpha[k]).cdf)
    assert draw("dirichlet", [], 2).shape == (2, 0)
    for bad in [1, -1], [[1, 2]]:
        with pytest.raises(ValueError, match="alpha"):
            draw("dirichlet", bad)


@each("n", [7, 10**6])
def test_multinomial(n):
    p = [0.1, 0, 0.45, 0.05, 0.4]
    counts = fetch(draw("multinomial", n, [*p[:-1], 0], DRAWS), (DRAWS, 5), "int64")
    assert np.all(counts.sum(1) == n)
    for columns in [0], [1], [2], [3], [4], [0, 2], [3, 4]:
        assert_counts_follow(counts[:, columns].sum(1), stats.binom(n, sum(p[k] for k in columns)))


def test_multinomial_broadcasts_and_checks():
    assert draw("multinomial", [[3], [4]], [[1, 0], [0, 1]]).tolist() == [[[3, 0], [0, 3]], [[4, 0], [0, 4]]]
    assert draw("multinomial", 5, [1.0]).tolist() == [5]
    assert draw("multinomial", 5, special.softmax(np.arange(3)), 0).shape == (0, 3)
    for bad in (-1, [1.0]), (1, []), (1, [0.7, 0.7, 0]), (1, [-0.1, 1]), (1, [NAN, 1]):
        with pytest.raises(ValueError, match="multinomial"):
            draw("multinomial", *bad)


@each("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = np.array([1, -2, 3]), np.array([[4, 1, -1], [1, 2, 0.5], [-1, 0.5, 3]])
    points = fetch(draw("multivariate_normal", mean, cov, DRAWS, method=method), (DRAWS, 3), "float64")
    for way in *np.eye(3), np.array([1, 1, 0]), np.array([1, -2, 3]):
        assert_follows(points @ way, stats.norm(mean @ way, np.sqrt(way @ cov @ way)).cdf)
    assert draw("multivariate_normal", mean, cov, method=method).shape == (3,)


def test_a_covariance_is_checked():
    bad = [0, 0], [[1, 2], [2, 1]]
    with pytest.warns(RuntimeWarning, match="semidefinite"):
        warned = draw("multivariate_normal", *bad)
    assert tr.array_equal(warned, draw("multivariate_normal", *bad, check_valid="ignore"))
    with pytest.raises(ValueError, match="semidefinite"):
        draw("multivariate_normal", *bad, check_valid="raise")
    with pytest.raises(ValueError, match="shapes"):
        draw("multivariate_normal", [0], bad[1])
    assert draw("multivariate_normal", [0, 0], [[1, 1], [1, 1]], 3, "raise").shape == (3, 2)


def test_integers_take_arrays_as_bounds():
    got = draw("integers", [-5, 0], [[3], [100]], (50, 2, 2), "int8")
    assert got.dtype == tr.int8
    assert tr.array_equal(got[:, 1, 0], draw("integers", -5, 100, (50, 2, 2), "int8")[:, 1, 0])
    assert draw("integers", [1, 255], [1, 255], dtype="uint8", endpoint=True).tolist() == [1, 255]
    for low, high in ([1], 1), ([-1], 5), (0, [257]):
        with pytest.raises(ValueError, match="bounds"):
            draw("integers", low, high, dtype="uint8")


def test_permuted_shuffles_each_line_on_its_own():
    rows = tr.tile(tr.arange(3), (6000, 1))
    for got in draw("permuted", rows, axis=1), draw("permuted", rows.T, axis=0).T:
        assert tr.array_equal(tr.sort(got), rows)
        orders = np.unique(np.asarray(got), axis=0, return_counts=True)[1]
        assert len(orders) == 6
        assert stats.chisquare(orders).pvalue > LEAST_P
    expected = draw("permutation", rows.ravel()).reshape(rows.shape)
    assert draw("permuted", rows, out=rows) is rows
    assert tr.array_equal(rows, expected)


def test_children_have_the_next_words_as_seeds():
    parent = default_rng(3)
    seeds = [child.seed for child in parent.spawn(2) + parent.spawn(0) + parent.spawn(3)]
    assert seeds == default_rng(3).integers(0, 2**64, 5, "uint64").tolist()


def test_seed_sequences_are_numpys():
    assert tr.random.SeedSequence is np.random.SeedSequence
    assert len({default_rng(child).seed for child in tr.random.SeedSequence(5).spawn(4)}) == 4
    assert default_rng([1, 2]).seed == default_rng(tr.random.SeedSequence([1, 2])).seed


def test_small_variances_beside_large_ones():
    deviations = np.array([1e-6, 1, 1e6])
    cov = (0.5 + 0.5 * np.eye(3)) * np.outer(deviations, deviations)
    points = np.asarray(draw("multivariate_normal", np.zeros(3), cov, DRAWS, "raise")) / deviations
    assert_follows(points[:, 0], stats.norm.cdf)
    assert_follows(points.sum(1), stats.norm(0, np.sqrt(6)).cdf)


def test_extreme_and_computed_parameters():
    assert draw("f", 1e-310, 1, 5).tolist() == [0] * 5
    assert draw("binomial", tr.ones(3).sum(), 1) == 3
    assert tr.random.randint(tr.ones(1).sum()) == 0
