import numpy as np
import pytest
from oracle import (
    FLOATS,
    assert_same,
    assert_small,
    assert_within,
    double,
    each,
    evaluate,
    fetch,
    fft_error,
    pairs,
    roundings,
    sample,
)

import trine as tr

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
NORMS = ["backward", "ortho", "forward"]
PRECISIONS = ["float32", "float64"]
# Every small radix, each remainder by 4 of a real length, and primes on both sides of Bluestein's method.
LENGTHS = [
    *range(1, 19),
    30,
    31,
    37,
    62,
    64,
    74,
    97,
    127,
    131,
    148,
    210,
    243,
    625,
    961,
    1000,
    1009,
    1024,
    37 * 41,
    4096,
]
# Matrices of smooth sides, and with a large prime in one side; and primes, or multiples that are no matrix.
LONG = [65_536, 2**17, 3**11, 2 * 3 * 5 * 7 * 11 * 31, 4 * 37 * 1009, 65_537, 2 * 40_009]


def signal(name, shape, precision):
    """The input of an inverse real transform is not Hermitian: what is not must be ignored."""
    is_real = name.startswith(("rfft", "ihfft"))
    return sample(shape, precision if is_real else np.result_type(precision, "complex64"))


def check_transform(name, x, a, note="", **options):
    want = getattr(np.fft, name)(double(x), **options)
    precision = np.result_type(x.real, "float32") if x.dtype.kind in "fc" else "float64"
    dtype = np.result_type(precision, "complex64") if want.dtype.kind == "c" else precision
    note = f"{name} {options} of {note or x.shape}"
    got = fetch(getattr(tr.fft, name)(a, **options), want.shape, dtype, note)
    bound = fft_error(max(want.size, 1), dtype) * np.linalg.norm(want)
    assert_small(np.linalg.norm(got - want), bound, note)
    # Libraries like to use their input as scratch space.
    assert_same(a, x, f"the input after {note}")


def check_length(name, batch, length, precision):
    halved = name in ("irfft", "hfft")
    x = signal(name, (*batch, length // 2 + 1 if halved else length), precision)
    check_transform(name, x, tr.asarray(x), n=length)


@each("precision", PRECISIONS)
@each("name", ONE_AXIS)
def test_lengths(name, precision):
    for length in LENGTHS:
        check_length(name, (3,), length, precision)


@each("length", LONG)
@each("precision", PRECISIONS)
def test_long_transforms(precision, length):
    for name in ONE_AXIS[:4]:
        check_length(name, (), length, precision)


@each("name", ONE_AXIS[:4])
def test_batches(name):
    for batch, length in [
        ((0,), 8),
        ((2, 0), 5),
        ((66_000,), 3),
        ((300,), 256),
        ((20, 20), 37),
        ((2,), 70_000),
    ]:
        check_length(name, batch, length, "float32")


@each("precision", PRECISIONS)
@each("name", ONE_AXIS)
def test_axes_lengths_and_norms(name, precision):
    for x, a, note in pairs(signal(name, (6, 7, 10), precision)):
        for turn, n in enumerate([None, 1, 4, 5, 16, 37]):
            for axis in range(-1, 2):
                check_transform(name, x, a, note, n=n, axis=axis, norm=NORMS[(turn + axis) % 3])


@each("precision", PRECISIONS)
@each("name", MANY_AXES)
def test_many_axes(name, precision):
    for turn, (shape, lengths, axes) in enumerate(
        [
            ((12,), None, None),
            ((8, 9), None, None),
            ((37, 6), None, (1, 0)),
            ((1, 5, 2), None, None),
            ((5, 6, 7), None, (0, 2)),
            ((5, 6, 7), (8, 3), (2, 0)),
            ((5, 6, 7), (4, 41, 9), (0, 1, 2)),
            ((5, 6, 7), (3, 1), (0, 1)),
            ((3, 4, 5, 6), None, None),
            ((3, 4, 5, 6), (5, 2, 4, 7), (3, 1, 0, 2)),
            ((2, 3, 4, 3, 5), None, None),
            ((2, 3, 4, 3, 5), None, (4, 0, 2, 1)),
            ((0, 4, 5), None, (1, 2)),
        ]
    ):
        for x, a, note in pairs(signal(name, shape, precision)):
            check_transform(name, x, a, note, s=lengths, axes=axes, norm=NORMS[turn % 3])
    x = signal(name, (3, 8, 10), precision)
    check_transform(name.replace("fftn", "fft2"), x, tr.asarray(x))


@each("shape", [(300, 270), (40, 37, 45), (3, 101, 128), (66_000, 2)])
@each("name", MANY_AXES)
def test_threaded_axes(name, shape):
    x = signal(name, shape, "float32")
    check_transform(name, x, tr.asarray(x))


@each("dtype", ["bool", "int8", "uint32", "int64", *FLOATS])
def test_real_input_of_any_dtype(dtype):
    x = sample((4, 15), dtype)
    for name in ONE_AXIS + MANY_AXES:
        check_transform(name, x, tr.asarray(x))


def test_shifts():
    for shape, axes in [((1,), None), ((8,), None), ((5, 6), None), ((5, 6, 7), (0, 2)), ((5, 0), 0)]:
        evaluate(f"xp.fft.fftshift(x, {axes}), xp.fft.ifftshift(x, {axes})", x=sample(shape, "complex64"))


@each("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name):
    for n in (1, 2, 7, 8, 1001):
        want = getattr(np.fft, name)(n, 0.3)
        for dtype in PRECISIONS:
            assert_within(
                getattr(tr.fft, name)(n, 0.3, dtype=dtype), want, roundings(want, dtype, 2), dtype, n
            )


@each("name", ONE_AXIS)
def test_a_length_of_zero_is_refused(name):
    with pytest.raises(ValueError):
        getattr(tr.fft, name)(tr.ones(4), n=0)
    with pytest.raises(ValueError):
        getattr(tr.fft, name)(tr.ones((3, 0)))
