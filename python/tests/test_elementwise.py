import itertools
import math
import operator

import numpy as np
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    ORDERED,
    agree,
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
    view,
    whole,
)

import trine as tr

# Around a vector, a tile, a GPU block, and the sizes where threads and prefetching start.
SHAPES = [(), (0,), (3, 0, 2), (1,), (63,), (513,), (4097,), (5, 1, 7), (2, 3, 4, 5, 3), (33, 65)]
LARGE = [(2**18 + 3,), (70_000, 3), (3, 70_001), (2, 66_000, 2), (515, 517)]
REALS = [*INTEGERS, *FLOATS]
BITS = ["bool", *INTEGERS]

EXACT_UNARY = {
    "abs floor ceil trunc signbit": ORDERED,
    "negative positive": [*REALS, *COMPLEX],
    "sign square": REALS,
    "sqrt reciprocal": FLOATS,
    "conj real imag isnan isinf isfinite logical_not nan_to_num": DTYPES,
    "round": [*REALS, *COMPLEX],
    "bitwise_invert": BITS,
}
EXACT_BINARY = {
    "add equal not_equal logical_and logical_or logical_xor": DTYPES,
    "subtract": [*REALS, *COMPLEX],
    "multiply divide remainder less less_equal greater greater_equal": ORDERED,
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift": BITS,
    "copysign": FLOATS,
    "nextafter": ["float32", "float64"],
}
ANALYTIC = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"


def by_name(table):
    return {name: dtypes for names, dtypes in table.items() for name in names.split()}


def unary_input(dtype):
    return np.concatenate([special_values(dtype), sample(600, dtype)])


def binary_inputs(first, second):
    """Every pair of special values, and ordinary ones."""
    grids = np.meshgrid(*(x[:: 1 + x.size // 60] for x in map(special_values, (first, second))))
    return [np.concatenate([x.ravel(), sample(300, x.dtype, seed)]) for seed, x in enumerate(grids)]


@each("name", by_name(EXACT_UNARY))
def test_exact_unary(name):
    for dtype in by_name(EXACT_UNARY)[name]:
        check(name, unary_input(dtype))


@each("name", by_name(EXACT_BINARY))
def test_exact_binary(name):
    for dtype in by_name(EXACT_BINARY)[name]:
        x, y = binary_inputs(dtype, dtype)
        # Of two equal zeros, NumPy's nextafter returns either, depending on the platform.
        check(name, x, y, signed_zeros=name != "nextafter")


@each("dtype", ORDERED)
def test_floor_divide(dtype):
    def quotient(xp, x, y):
        if xp is np and dtype in FLOATS:
            # With an infinity, the Array API standard has the plain quotient, and NumPy has NaN or -1.
            return np.where(np.isinf(x) | np.isinf(y), x / y, x // y)
        return xp.floor_divide(x, y)

    agree(quotient, *binary_inputs(dtype, dtype))


@each("dtype", ORDERED)
def test_minimum_maximum_and_clip(dtype):
    x, y = binary_inputs(dtype, dtype)
    # NumPy leaves the order of the zeros open.
    check("minimum", x, y, signed_zeros=False)
    check("maximum", x, y, signed_zeros=False)
    check("clip", x, y, sample(x.shape, dtype, 2), signed_zeros=False)


@each("dtype", FLOATS)
def test_negative_zero_is_the_lesser(dtype):
    x = tr.asarray(np.tile([0.0, -0.0], 300).astype(dtype))
    assert_same(tr.minimum(x, -x), np.full(600, -0.0, dtype))
    assert_same(tr.maximum(x, -x), np.full(600, 0.0, dtype))


@each("dtype", INTEGERS)
def test_integer_powers_wrap(dtype):
    x = unary_input(dtype)
    check("pow", x, np.abs(whole(x.shape, dtype, limit=70)))
    for exponent in (0, 1, 2, 3, 65):
        evaluate(f"x ** {exponent}", x=x)


@each("first", DTYPES)
def test_promotion_between_arrays(first):
    for second in DTYPES:
        x, y = binary_inputs(first, second)
        a, b = tr.asarray(x), tr.asarray(y)
        names = ["add", "equal"] + (["less", "multiply", "divide"] if {first, second} <= {*ORDERED} else [])
        with quietly():
            for name in names:
                assert_same(getattr(tr, name)(a, b), getattr(np, name)(x, y), f"{name} {first} {second}")
        assert_same(tr.where(a != 0, a, b), np.where(x != 0, x, y), f"where {first} {second}")


@each("dtype", DTYPES)
def test_python_scalars_are_weak(dtype):
    x = sample(70, dtype)
    for scalar in ("True", "3", "0.1", "2j"):
        for expression in ("x + {}", "{} + x", "x == {}", "xp.where(x == x[0], {}, x)"):
            evaluate(expression.format(scalar), x=x)
    if dtype in ORDERED:
        for expression in ("x * 0.1", "7 / x", "x / 7", "x // 7", "x % 7", "7 - x", "x < -1", "x >= 300"):
            evaluate(expression, x=x)


@each("name", ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lshift", "rshift"])
def test_operators(name):
    x, y = binary_inputs("int32", "int8")
    agree(lambda _, a, b: getattr(operator, name)(a, b), x, y)
    agree(lambda _, a: getattr(operator, name)(100, a), y)
    for layout in LAYOUTS[:-1]:
        target = view(x, layout)
        getattr(operator, "i" + name.rstrip("_"))(target, tr.asarray(y))
        with quietly():
            assert_same(target, getattr(operator, name)(x, y), layout)


@each("dtype", ["uint8", "int16", "float16", "float32", "int64", "float64", "complex64"])
def test_shapes_and_strides(dtype):
    for shape in SHAPES:
        x, y, z = (whole(shape, dtype, seed) for seed in range(3))
        evaluate("xp.where(x == y, x + z, y - z)", x=x, y=y, z=z)


@each("shape", LARGE)
def test_threaded_sizes(shape):
    evaluate("x * y + x", x=sample(shape, "float32"), y=sample(shape, "int8", 1))


def test_a_result_large_enough_to_bypass_the_cache():
    x = sample(2**21 + 5, "float64")
    assert_same(tr.asarray(x)[1:] * 3, x[1:] * 3)


def test_broadcasting():
    shapes = [(), (1,), (37,), (5, 1), (5, 37), (3, 1, 1), (3, 1, 37), (0, 1, 1), (2, 1, 5, 1)]
    for first, second in itertools.product(shapes, shapes):
        if {first[:1], second[:1]} != {(0,), (3,)}:
            check("subtract", sample(first, "float32"), sample(second, "int16", 1))
    check("subtract", sample((600, 1), "float64"), sample(500, "float64"))


@each("dtype", FLOATS)
def test_fused_operations_are_each_rounded(dtype):
    x, y = (sample(3000, dtype, seed) for seed in range(2))
    evaluate("(x * x - y * y) / (x * y + 1) + xp.sqrt(abs(x))", x=x, y=y)


@each("side", [2, 600])
def test_overlapping_operands(side):
    x = sample((side, side), "int32")
    a = tr.asarray(x)
    for xp, b in ((np, x), (tr, a)):
        b += b.T
        b[1:] -= b[:-1]
        xp.multiply(b[:, ::-1], 3, out=b)
    assert_same(a, x)


def wide_ranging(dtype, seed=0):
    """Special values, values near 1, and values of every size."""
    info = np.finfo(dtype)
    exponents = np.random.default_rng(seed).integers(info.minexp, info.maxexp - 3, 600)
    ordinary = sample(600, dtype, seed)
    return np.concatenate([special_values(dtype), ordinary, 20 * ordinary, np.ldexp(ordinary, exponents)])


@each("name", [*ANALYTIC.split(), "cbrt"])
def test_real_functions(name):
    for dtype in FLOATS:
        for x, a, note in pairs(wide_ranging(dtype)):
            with quietly():
                exact = getattr(np, name)(precise(x))
            assert_within(getattr(tr, name)(a), exact, ulps(exact, dtype, 4), dtype, note)
    for dtype in BITS:
        x, result = whole(50, dtype), np.result_type(dtype, "float32")
        with quietly():
            exact = getattr(np, name)(precise(x))
        assert_within(getattr(tr, name)(tr.asarray(x)), exact, ulps(exact, result, 4), result, dtype)


@each("dtype", FLOATS)
def test_error_functions(dtype):
    x = wide_ranging(dtype)
    for name, count in (("erf", 4), ("erfc", 5)):
        want = np.array([getattr(math, name)(value) for value in x.tolist()])
        # In double precision, the reference has the same bound as the result.
        bound = ulps(want, dtype, count) + ulps(want, "float64", count)
        assert_within(getattr(tr, name)(tr.asarray(x)), want, bound, dtype, name)


@each("dtype", FLOATS)
@each("name", ["pow", "hypot", "atan2", "logaddexp"])
def test_real_functions_of_two(name, dtype):
    for x, y in (binary_inputs(dtype, dtype), (wide_ranging(dtype), wide_ranging(dtype, 1)[::-1])):
        with quietly():
            exact = getattr(np, name)(precise(x), precise(y))
            # logaddexp adds a logarithm, of up to log(2), to the larger operand, and the two may cancel.
            bound = roundings(abs(exact) + 1, dtype, 4) if name == "logaddexp" else ulps(exact, dtype, 4)
        assert_within(getattr(tr, name)(tr.asarray(x), view(y, "stepped")), exact, bound, dtype)


@each("dtype", COMPLEX)
@each("name", [*ANALYTIC.split(), "sqrt", "sign", "square", "reciprocal", "abs"])
def test_complex_functions(name, dtype):
    # Both sides of each branch cut.
    cuts = np.array([complex(far, zero) for far in (-2.5, -0.5, 0.5, 2.5) for zero in (0.0, -0.0)], dtype)
    swapped = np.array([complex(z.imag, z.real) for z in cuts], dtype)
    for z, a, note in pairs(np.concatenate([cuts, swapped, sample(500, dtype), 5 * sample(200, dtype)])):
        exact = getattr(np, name)(precise(z))
        count = 16 * (1 + abs(z)) if name == "exp2" else 16
        result = z.real.dtype if name == "abs" else dtype
        assert_within(getattr(tr, name)(a), exact, roundings(exact, dtype, count), result, note)


@each("dtype", COMPLEX)
def test_complex_arithmetic(dtype):
    w = sample(700, dtype, 1)
    for z, a, note in pairs(sample(700, dtype)):
        for name, count in (("multiply", 4), ("divide", 4), ("pow", 16 * (1 + abs(w * np.log(z))))):
            exact = getattr(np, name)(precise(z), precise(w))
            got = getattr(tr, name)(a, tr.asarray(w))
            assert_within(got, exact, roundings(exact, dtype, count), dtype, f"{name} {note}")


@each("dtype", ["int32", "float32", "float64"])
def test_rounding_to_decimals_and_closeness(dtype):
    x = (sample(900, "float64") * 500).astype(dtype)
    for decimals in (-2, 1, 3):
        check("round", x, decimals=decimals)
    for equal_nan in (False, True):
        check("isclose", *binary_inputs(dtype, dtype), rtol=0.5, atol=0.25, equal_nan=equal_nan)


def saturated(values, dtype):
    info = np.iinfo(dtype)
    return np.array([0 if x != x else int(min(max(x, info.min), info.max)) for x in values.tolist()], dtype)


@each("source", DTYPES)
def test_casts(source):
    x = unary_input(source)
    if source in FLOATS:
        with quietly():
            limits = np.ldexp([[1.0], [-1.0]], [7, 8, 15, 16, 31, 32, 63, 64]).astype(source).ravel()
            x = np.concatenate([x, limits, np.nextafter(limits, 0), wide_ranging(source)])
    for target in ["bool", *COMPLEX] if source in COMPLEX else DTYPES:
        if source in FLOATS and target in INTEGERS:
            assert_same(view(x, "offset").astype(target), saturated(x, target), target)
        else:
            evaluate(f"x.astype('{target}')", x=x)


@each("wide", ["float32", "float64"])
def test_every_float16_converts_both_ways(wide):
    halves = np.arange(2**16, dtype="uint16").view("float16")
    with quietly():
        widened = halves.astype(wide)
    assert_same(tr.asarray(halves).astype(wide), widened)
    assert_same(tr.asarray(widened).astype("float16"), halves)


@each("wide", ["float32", "float64"])
def test_rounding_to_float16_at_every_tie(wide):
    # 65536 would follow the largest, so the last tie is where overflow starts.
    steps = np.append(np.arange(0x7C00, dtype="uint16").view("float16").astype(wide), np.array(65536, wide))
    ties = (steps[:-1] + steps[1:]) / 2
    # Rounding float64 to float32 first would turn the neighbours into ties.
    x = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    with quietly():
        assert_same(tr.asarray(np.stack([x, -x])).astype("float16"), np.stack([x, -x]).astype("float16"))
