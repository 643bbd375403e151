"""NumPy's less common elementwise functions: parts of floats, divisors, angles and special functions."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.special
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    ORDERED,
    assert_same,
    assert_within,
    check,
    each,
    evaluate,
    pairs,
    precise,
    quietly,
    roundings,
    sample,
    special_values,
    ulps,
    whole,
)

import trine as tr

pytestmark = [
    pytest.mark.filterwarnings("ignore:numpy.fix is deprecated"),
    pytest.mark.filterwarnings("error:.*is not replayed"),
]

# NumPy takes the narrowest integers to float16, and Trine to float32.
WIDE = [dtype for dtype in ORDERED if np.dtype(dtype).itemsize > 1]
EXACT_UNARY = {
    **dict.fromkeys(["deg2rad", "degrees", "fabs", "frexp", "modf", "rad2deg", "radians", "spacing"], WIDE),
    **dict.fromkeys(["fix", "isneginf", "isposinf"], ORDERED),
    **dict.fromkeys(["iscomplex", "isreal"], DTYPES),
    "bitwise_count": ["bool", *INTEGERS],
    "rint": [*WIDE, *COMPLEX],
}
EXACT_BINARY = {
    **dict.fromkeys(["fmax", "fmin", "fmod"], ORDERED),
    **dict.fromkeys(["gcd", "lcm"], INTEGERS),
    "heaviside": WIDE,
}


def spread(dtype):
    """Special and ordinary values, and floats of every exponent."""
    values = [special_values(dtype), sample(200, dtype)]
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        powers = np.ldexp(np.ones((), dtype), np.arange(info.minexp - info.nmant, info.maxexp))
        values += [powers, -np.nextafter(powers, 0)]
    return np.concatenate(values)


@each("name", EXACT_UNARY)
def test_exact_functions_of_one_array(name):
    for dtype in EXACT_UNARY[name]:
        check(name, spread(dtype))
        for shape in [(), (3, 0), (5, 7)]:
            check(name, sample(shape, dtype))


@each("name", EXACT_BINARY)
def test_exact_functions_of_two_arrays(name):
    for dtype in EXACT_BINARY[name]:
        values = np.concatenate([special_values(dtype), sample(30, dtype), whole(10, dtype, limit=60)])
        check(name, values[:, None], values, signed_zeros=name not in ("fmax", "fmin"))
        check(name, sample((0, 3), dtype), sample(3, dtype))
        evaluate(f"xp.{name}(x, 6), xp.{name}(6, x)", x=values)
    check(name, sample(9, "int16"), sample(9, "uint32"))


def test_divisors_fuse_with_other_work():
    x, y = whole(70_001, "int64", limit=10**6), whole(70_001, "int64", 1, limit=10**6)
    evaluate(
        "(xp.gcd(x + 1, y) * xp.lcm(x, 12)).sum(), xp.gcd(x[x > 0], 30), xp.gcd(x, y)[::2] + 1", x=x, y=y
    )


@each("dtype", ORDERED)
def test_divmod(dtype):
    check("divmod", sample((9, 1), dtype), whole(7, dtype))
    evaluate("xp.divmod(x, 3), xp.divmod(3, x)", x=sample(9, dtype))


@each("dtype", FLOATS)
def test_ldexp_rounds_once(dtype):
    values = np.concatenate([special_values(dtype), spread(dtype)[20::97], sample(9, dtype)])
    check("ldexp", values[:, None], np.arange(-2200, 2200, dtype="int32"))
    for exponents in INTEGERS[:-1]:
        check("ldexp", values[:, None], special_values(exponents))
    evaluate("xp.ldexp(x, 3), xp.ldexp(x, xp.int8(3)), xp.ldexp(*xp.frexp(x))", x=values)
    evaluate(f"xp.ldexp(xp.{dtype}(3), n), xp.ldexp(3.0, n)", n=np.arange(-4, 4))


@each("dtype", [*WIDE, "bool", *COMPLEX])
def test_angle(dtype):
    for host, x, note in pairs(spread(dtype)):
        exact, result = np.angle(precise(host)), np.angle(host).dtype
        assert_within(tr.angle(x), exact, ulps(exact, result, 4), result, note)
        exact = np.degrees(exact)
        # A subnormal angle has been rounded before it is scaled.
        bound = roundings(exact, result, 6) + 58 * roundings(0, result, 4)
        assert_within(tr.angle(x, deg=True), exact, bound, result, note)


@each("dtype", FLOATS)
def test_logaddexp2(dtype):
    values = np.concatenate([special_values(dtype), 20 * sample(30, dtype)])
    with quietly():
        exact = np.logaddexp2(precise(values[:, None]), precise(values))
        bound = roundings(abs(exact) + 1, dtype, 4)
    assert_within(tr.logaddexp2(tr.asarray(values)[:, None], tr.asarray(values)), exact, bound, dtype)


@each("dtype", DTYPES)
def test_float_power(dtype):
    host = whole(40, dtype) + np.ones((), dtype) * 4
    result = np.result_type(host, np.float64)
    for power in (-2, 0.1, 2, np.arange(-20, 20, dtype="int8")):
        exact = precise(host) ** power
        count = 16 * (1 + abs(power * np.log(precise(host)))) if dtype in COMPLEX else 4
        assert_within(tr.float_power(tr.asarray(host), power), exact, roundings(exact, result, count), result)


@each("dtype", DTYPES)
def test_sinc(dtype):
    host = np.concatenate([whole(20, dtype), sample(200, dtype)])
    result = np.sinc(host).dtype
    for values, x, note in pairs(host):
        # The rounding of pi * x moves the sine by as much as its cosine allows.
        turned = np.pi * precise(values)
        bound = roundings(np.cosh(turned.imag), result, 16 if dtype in COMPLEX else 4)
        assert_within(tr.sinc(x), np.sinc(precise(values)), bound, result, note)


@each("dtype", ORDERED)
def test_i0(dtype):
    host = whole(50, dtype, limit=100)
    if dtype in FLOATS:
        host = np.concatenate([np.linspace(-30, 30, 2001), np.linspace(30, 720, 500), [np.nan]]).astype(dtype)
    result = np.i0(host[:0]).dtype
    exact = scipy.special.i0e(host.astype("float64")) * np.exp(abs(precise(host)))
    assert_within(tr.i0(tr.asarray(host)), exact, roundings(exact, result, 16), result)
    assert tr.i0(tr.asarray([-np.inf, 0])).tolist() == [np.inf, 1]


@each(
    "call",
    [
        *("gcd(x, n)", "lcm(n > 0, n > 1)", "gcd(n, n.astype('uint64'))", "bitwise_count(x)", "ldexp(x, x)"),
        *("ldexp(x, 2.0)", "ldexp(x, n.astype('uint64'))", "fmod(z, x)", "divmod(z, x)", "heaviside(z, x)"),
        *(f"{name}(z)" for name in ["fabs", "fix", "frexp", "modf", "i0", "isposinf", "radians", "spacing"]),
    ],
)
def test_dtypes_that_numpy_refuses(call):
    for xp in (np, tr):
        with pytest.raises(TypeError):
            eval(f"xp.{call}", {"xp": xp, "x": xp.ones(2), "n": xp.arange(2), "z": xp.ones(2) * 1j})


def test_destinations_of_two_results():
    host = 9 * sample(7, "float64")
    want = np.divmod(host, 2)
    for divide in (tr.divmod, np.divmod):
        x, rest = tr.asarray(host), tr.empty(7)
        first, second = divide(x, 2, out=(x, rest))
        assert first is x
        assert second is rest
        assert_same((x, rest), want)
        assert_same(divide(tr.asarray(host), 2, None, rest), want)
    on_host = np.empty(7, "int32")
    assert np.frexp(tr.asarray(host), out=(None, on_host))[1] is on_host
    assert on_host.tolist() == np.frexp(host)[1].tolist()
    assert_same(np.modf(tr.asarray(host), dtype="float32"), np.modf(host, dtype="float32"))
    with pytest.raises(TypeError, match="tuple"):
        tr.modf(x, out=x)
    with pytest.raises(ValueError, match="2 entries"):
        tr.modf(x, out=(x,))
    assert pickle.loads(pickle.dumps(tr.modf)) is tr.modf


def cases():
    x, y, n = 9 * sample(50, "float32"), abs(sample(50, "float32", 1)), whole(50, "int32", limit=40)
    for name in [*EXACT_UNARY, "angle", "around", "i0", "sinc"]:
        yield name, (n if name == "bitwise_count" else x,)
    for name in [*EXACT_BINARY, "divmod", "float_power", "logaddexp2"]:
        yield name, (n, n[::-1]) if name in ("gcd", "lcm") else (y, x)
    yield "ldexp", (x, n)


def on_host(result):
    return tuple(map(np.asarray, result)) if isinstance(result, tuple) else np.asarray(result)


@each("name", dict(cases()))
def test_numpys_function_kernels_and_replays_give_the_same(name):
    arrays = [tr.asarray(host) for host in dict(cases())[name]]
    want = on_host(getattr(tr, name)(*arrays))
    assert_same(getattr(np, name)(*arrays), want)
    for function in (getattr(np, name), getattr(tr, name)):
        body = (lambda a: function(a)) if len(arrays) == 1 else (lambda a, b: function(a, b))  # noqa: B023
        assert_same(tr.vectorize(body)(*arrays), want)
    compiled = tr.compile(body)
    for _ in range(3):
        assert_same(compiled(*arrays), want)


def test_pythons_numbers_in_a_kernel_keep_their_value():
    def body(x, power, n):
        return (
            np.float_power(x, power),
            np.ldexp(x, n),
            np.bitwise_count(n),
            np.frexp(power)[1],
            np.angle(-x, True),
        )

    x = tr.asarray(abs(sample(9, "float32")))
    for power, n in itertools.product([0.1, 7.3], [3, -5]):
        want = [np.broadcast_to(np.asarray(result), x.shape) for result in body(x, power, n)]
        assert_same(tr.vectorize(body)(x, power, n), want)
