import itertools

import numpy as np
import pytest
from oracle import INTEGERS, LAYOUTS, assert_same, double, each, fetch, sample, view
from scipy import stats

import trine as tr

# The seeds are fixed, so a test of fit never fails by chance once it has passed.
LEAST_P = 1e-4
DRAWS = 100_000
PRECISIONS = ["float32", "float64"]


def threefry(key, counters):
    """Threefry-2x32-20, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"."""
    keys = [key & 0xFFFF_FFFF, key >> 32]
    keys.append(keys[0] ^ keys[1] ^ 0x1BD11BDA)
    first, second = counters.astype("uint32") + keys[0], (counters >> 32).astype("uint32") + keys[1]
    for done in range(1, 21):
        rotation = [13, 15, 26, 6, 17, 29, 16, 24][(done - 1) % 8]
        first += second
        second = (second << rotation | second >> 32 - rotation) ^ first
        if done % 4 == 0:
            injection = done // 4
            first += keys[injection % 3]
            second += (keys[(injection + 1) % 3] + injection) % 2**32
    return second.astype("uint64") << 32 | first


def words(seed, start, count):
    return threefry(seed, np.arange(count, dtype="uint64") + start)


def fractions(seed, start, shape, dtype="float64"):
    bits = np.finfo(dtype).nmant + 1
    return ((words(seed, start, int(np.prod(shape))) >> 64 - bits) / 2**bits).astype(dtype).reshape(shape)


def assert_fits(observed, shares=None):
    expected = None if shares is None else np.multiply(shares, np.sum(observed))
    assert stats.chisquare(observed, expected).pvalue > LEAST_P


# Random123's known answers, each pair of words with the first in the low half.
@each(
    "vector",
    [
        (0, 0, 0x99BA4EFE_6B200159),
        (2**64 - 1, 2**64 - 1, 0xBB002BE7_1CB996FC),
        (0x03707344_13198A2E, 0x85A308D3_243F6A88, 0x483DF7A0_C4923A9C),
    ],
)
def test_known_answers(vector):
    key, counter, word = vector
    assert words(key, counter, 1).tolist() == [word]
    assert_same(tr.random.Generator(key, counter).integers(2**64, dtype="uint64"), np.uint64(word))


@each("dtype", PRECISIONS)
@each("seed", [0, 42, 2**32, 2**64 - 1])
def test_the_stream(seed, dtype):
    # The counter carries into its high half, and wraps.
    for start in (0, 2**32 - 100, 2**64 - 100):
        rng, place = tr.random.Generator(seed, start), start
        for shape in [(), (0,), (7,), (3, 4, 5), (5001,)]:
            assert_same(rng.random(shape, dtype), fractions(seed, place, shape, dtype), f"{shape} at {place}")
            place = (place + int(np.prod(shape))) % 2**64
            assert rng.counter == place


def test_a_long_stream():
    assert_same(tr.random.default_rng(7).random(2**22), fractions(7, 0, 2**22))


def test_draws_do_not_depend_on_when_or_how_they_are_read():
    rng = tr.random.default_rng(3)
    first, second = rng.random((40, 50)), rng.random((40, 50))
    x, y = fractions(3, 0, (2, 40, 50))
    assert_same(second.T[::-2, 3:], y.T[::-2, 3:])
    assert_same((first - second).max(0), (x - y).max(0))
    assert_same(first, x)


@each("dtype", PRECISIONS)
def test_uniform_scales_the_stream(dtype):
    low, high = sample((5, 1), dtype), 9 + sample(7, dtype)
    got = tr.random.default_rng(1).uniform(tr.asarray(low), tr.asarray(high), dtype=dtype)
    assert_same(got, low + (high - low) * fractions(1, 0, (5, 7), dtype))


@each("dtype", ["bool", *INTEGERS])
def test_integers_scale_two_words(dtype):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    leading, trailing = words(5, 0, 1000).reshape(2, -1).astype(object)
    for low, high in [(least, most), (least, most - 1), (least // 3, most // 3 * 2), (most, most), (0, 1)]:
        want = (low + ((leading << 64 | trailing) * (high - low + 1) >> 128)).astype(dtype)
        assert_same(
            tr.random.default_rng(5).integers(low, high, 500, dtype, endpoint=True), want, (low, high)
        )
        assert_same(tr.random.default_rng(5).integers(low, high + 1, 500, dtype), want, (low, high))


@each("dtype", PRECISIONS)
@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-2, 5), stats.uniform(-2, 7)),
        ("standard_normal", (), stats.norm()),
        ("normal", (3, 0.5), stats.norm(3, 0.5)),
        ("exponential", (2.5,), stats.expon(0, 2.5)),
    ],
)
def test_distributions(name, parameters, law, dtype):
    draw = getattr(tr.random.default_rng(11), name)
    x, y = (fetch(draw(*parameters, size=DRAWS, dtype=dtype), (DRAWS,), dtype) for _ in range(2))
    x, y = law.cdf(double(x)), law.cdf(double(y))
    assert stats.kstest(x, "uniform").pvalue > LEAST_P
    # That test hardly sees the tails.
    edges = [0, 0.0002, 0.002, 0.02, 0.98, 0.998, 0.9998, 1]
    assert_fits(np.histogram(x, edges)[0], np.diff(edges))
    # Neighbours are independent, and so are successive draws.
    for first, second in [(x[::2], x[1::2]), (x, y)]:
        assert_fits(np.histogram2d(first, second, 10, [(0, 1)] * 2)[0].ravel())


def test_parameters_broadcast():
    rng = tr.random.default_rng(12)
    mean, scale = np.array([[-5.0], [40.0]]), np.array([0.1, 1, 30])
    normal = fetch(rng.normal(tr.asarray(mean), tr.asarray(scale), (3000, 2, 3)), (3000, 2, 3), "float64")
    assert stats.kstest(((normal - mean) / scale).ravel(), "norm").pvalue > LEAST_P
    waits = fetch(rng.exponential(tr.asarray(scale), (3000, 3)), (3000, 3), "float64")
    assert stats.kstest((waits / scale).ravel(), "expon").pvalue > LEAST_P


def test_integers_are_even():
    rng = tr.random.default_rng(13)
    assert_fits(np.bincount(np.asarray(rng.integers(-3, 10, DRAWS)) + 3, minlength=13))
    # Taking a word's remainder would make the first third twice as likely.
    thirds = np.asarray(rng.integers(3 * 2**62, size=DRAWS, dtype="uint64")) >> 62
    assert_fits(np.bincount(thirds.astype(int), minlength=3))


# The high halves of the words tie in pairs in the first of the long ones, and in threes too in the second.
@each("count", [0, 1, 25, 2049, 100_001, 1_100_000, pytest.param(9_000_000, marks=pytest.mark.slow)])
def test_a_permutation_sorts_the_stream(count):
    assert_same(tr.random.default_rng(14).permutation(count), np.argsort(words(14, 0, count), kind="stable"))


@each("axis", [0, 1, -1])
def test_shuffles_move_whole_slices(axis):
    x = sample((9, 10, 11), "int16")
    want = x.take(np.argsort(words(15, 0, x.shape[axis])), axis)
    for layout in LAYOUTS[:-1]:
        a = view(x, layout)
        assert_same((tr.random.default_rng(15).permutation(a, axis), a), (want, x), layout)
        tr.random.default_rng(15).shuffle(a, axis)
        assert_same(a, want, layout)


@each("p", [None, [0.5, 0, 0.125, 0.37, 0.005, 0]])
def test_choice_with_replacement(p):
    picks = fetch(
        tr.random.default_rng(16).choice(tr.arange(6) * 10, (DRAWS // 4, 4), p=p), (DRAWS // 4, 4), "int64"
    )
    shares = np.array(p or [1 / 6] * 6)
    counts = np.array([np.count_nonzero(picks == 10 * value) for value in range(6)])
    assert counts[shares > 0].sum() == DRAWS
    assert_fits(counts[shares > 0], shares[shares > 0])


@each("p", [None, [0.5, 0.3, 0, 0.2]])
def test_choice_without_replacement(p):
    rng, shares = tr.random.default_rng(17), p or [0.25] * 4
    drawn = [tuple(rng.choice(4, 2, replace=False, p=p).tolist()) for _ in range(1000)]
    chances = {
        (i, j): shares[i] * shares[j] / (1 - shares[i])
        for i, j in itertools.permutations(np.flatnonzero(shares).tolist(), 2)
    }
    assert set(drawn) == set(chances)
    assert_fits([drawn.count(both) for both in chances], list(chances.values()))


@each("replace", [False, True])
def test_choice_along_an_axis(replace):
    x = np.arange(3 * 5000).reshape(3, 5000)
    got = fetch(
        tr.random.default_rng(18).choice(tr.asarray(x), (40, 50), replace, axis=1), (3, 40, 50), "int64"
    )
    assert np.array_equal(got, x[:, got[0]])
    assert (np.unique(got[0]).size < 2000) == replace


def test_refusals():
    for attempt in (
        lambda rng: rng.integers(3, 3),
        lambda rng: rng.integers(257, dtype="uint8"),
        lambda rng: rng.normal(0, -1),
        lambda rng: rng.exponential(-1),
        lambda rng: rng.choice(0, 1),
        lambda rng: rng.choice(3, 4, replace=False),
        lambda rng: rng.choice(3, 2, replace=False, p=[1, 0, 0]),
        lambda rng: rng.choice(2, p=[0.5, 0.6]),
        lambda rng: rng.choice(2, p=[1.5, -0.5]),
    ):
        for xp in (np, tr):
            with pytest.raises(ValueError):
                attempt(xp.random.default_rng(0))
