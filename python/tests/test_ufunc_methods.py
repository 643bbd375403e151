"""`reduce`, `accumulate`, `reduceat`, `at` and `outer`, and the keywords of a call."""

import numpy as np
import pytest
from oracle import (
    DTYPES,
    WIDTHS,
    agree,
    assert_same,
    assert_within,
    each,
    evaluate,
    precise,
    quietly,
    roundings,
    sample,
    whole,
    with_nans,
)

import trine as tr

# Their results are exact, or rounded once, so any that takes NumPy's order has its bits.
EXACT = [
    "add",
    "subtract",
    "multiply",
    "divide",
    "floor_divide",
    "remainder",
    "fmod",
    "gcd",
    "lcm",
    "minimum",
    "maximum",
    "fmin",
    "fmax",
    "equal",
    "less",
    "logical_and",
    "logical_or",
    "logical_xor",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "copysign",
]
ERRORS = (TypeError, ValueError, IndexError, OverflowError)
FOLDED = ["bool", "int8", "uint32", "int64", "float32", "float64"]


def alike(expression, **hosts):
    """Both give the same, or raise an error of the same kind."""
    __tracebackhide__ = True
    try:
        with quietly():
            eval(expression, {"xp": np, **hosts})
    except ERRORS as error:
        kind = next(each for each in ERRORS if isinstance(error, each))
        with pytest.raises(kind):
            eval(expression, {"xp": tr, **{name: tr.asarray(x) for name, x in hosts.items()}})
    else:
        evaluate(expression, signed_zeros=False, **hosts)


def operands_for(name, dtype, shape=(4, 5)):
    if name == "copysign" and dtype in ("bool", "int8"):
        pytest.skip("NumPy takes these to float16")
    x = whole(shape, dtype)
    # The remainders of infinities and the signs of NaNs are not what is tested here.
    return np.where(x == 0, 2, x).astype(dtype) if "div" in name and dtype != "bool" else x


@each("dtype", FOLDED)
@each("name", EXACT)
def test_reduce(name, dtype):
    x, mask = operands_for(name, dtype), whole(5, "bool")
    for arguments in [
        "x", "x, -1, keepdims=True", "x, None", "x, ()", "x[:1]", "x[:0]", "x[:0], 1", "x, 1, initial=1",
        "x[:0], initial=1", "x, 1, where=m", "x, 1, initial=1, where=m",
    ]:  # fmt: skip
        alike(f"xp.{name}.reduce({arguments})", x=x, m=mask)


@each("dtype", FOLDED)
@each("name", EXACT)
def test_accumulate_and_reduceat(name, dtype):
    x = operands_for(name, dtype, (3, 6, 2))
    for call in [
        "accumulate(x)", "accumulate(x, 1)", "accumulate(x[:0])", "reduceat(x, [0, 2, 2, 5, 1], 1)",
        "reduceat(x[0, :, 0], [3])", "reduceat(x[:0], [1], 1)",
    ]:  # fmt: skip
        alike(f"xp.{name}.{call}", x=x)


@each("dtype", DTYPES)
def test_every_dtype_folds(dtype):
    x = whole((7, 3), dtype)
    for call in ["subtract.reduce(x)", "subtract.accumulate(x)", "add.reduceat(x, [0, 4])"]:
        alike(f"xp.{call}", x=x)


def test_nan_and_dtypes():
    x = with_nans(whole((6, 9), "float64"), 0.4)
    for name in ("fmin", "fmax", "minimum", "maximum"):
        for call in [
            "reduce(x)",
            "accumulate(x, 1)",
            "reduceat(x, [0, 1, 4])",
            "reduce(x, initial=0, where=x < 2)",
        ]:
            alike(f"xp.{name}.{call}", x=x)
    for call in [
        "add.reduce(i, dtype='i1')", "subtract.reduce(i, dtype='f4')", "divide.reduce(i, dtype='i4')",
        "maximum.accumulate(i, dtype='f8')", "add.reduceat(i, [0, 2], dtype='u1')",
        "add.reduce(i, initial=0.5)", "add.reduce(i, where=i)", "add.reduce(i, where=[True, False])",
        "add.reduceat(i, [3])", "add.reduceat(i, [-1])", "add.reduceat(i, [])",
        "maximum.reduce(i, initial=i.sum())", "minimum.reduce(i, initial=i.sum() // 9)",
        "pow.reduce(abs(i) % 3)", "pow.reduce(-abs(i) - 1)",
    ]:  # fmt: skip
        alike(f"xp.{call}", i=sample((3, 4), "int8"))


@each("name", ["bitwise_and", "bitwise_or", "bitwise_xor", "gcd"])
def test_long_reductions_go_in_pieces(name):
    x = (sample((2, 10_007), "uint16") | 0x1010).astype("int64") * 6
    x[1, -1] = 9
    for arguments in ["x, 1", "x, None", "x, 1, where=x > 99_999", "x.T, initial=12"]:
        evaluate(f"xp.{name}.reduce({arguments})", x=x)


@each("name", ["hypot", "logaddexp", "logaddexp2"])
def test_inexact_reductions(name):
    for count in (0, 1, 30, 5000):
        x = sample((count, 2), "float64")
        exact = getattr(np, name).reduce(precise(x))
        bound = roundings(np.abs(np.nan_to_num(exact, neginf=0)) + 1, "float64", 4 * count)
        assert_within(getattr(tr, name).reduce(tr.asarray(x)), exact, bound, "float64")


def test_segments_of_floats_are_added_in_double_precision():
    x = np.full(100_000, 0.1, "float32")
    assert_same(tr.add.reduceat(tr.asarray(x), [0]), x.sum(dtype="float64", keepdims=True).astype("float32"))


@each("dtype", WIDTHS)
@each("name", ["add", "subtract", "multiply", "maximum", "minimum", "fmax", "bitwise_xor", "logical_or"])
def test_at(name, dtype):
    kind = np.dtype(dtype).kind
    if (name, kind) == ("subtract", "b") or (kind == "c" and name[0] in "mf" and name != "multiply"):
        pytest.skip("it is not defined")
    if name == "bitwise_xor" and kind in "fc":
        pytest.skip("it is not defined")
    rows, columns = np.array([3, 0, 3, -1, 3, 1]), np.array([1, 1, 1, 2, 1, 0])
    for key in [
        rows,
        (rows, columns),
        np.s_[:, columns],
        np.s_[rows.reshape(2, 3), :, columns[:3]],
        np.s_[1:],
        2,
        rows[:0],
    ]:

        def update(xp, x, values, key=key):
            x = x.copy()
            getattr(xp, name).at(x, key, values)
            return x

        x = whole((4, 3, 3), dtype)
        agree(update, x, whole(x[key].shape, dtype, 1), note=str(key), signed_zeros=False)


def test_at_takes_values_in_turn_and_casts_each_result():
    for statement in [
        "xp.divide.at(x, [1, 1, 2], 2)", "xp.negative.at(x, [0, 1, 1, 1, 2, 2])",
        "xp.remainder.at(x, [1, 1], [7, 4])", "xp.multiply.at(x, x > 20, 1.5)",
        "xp.subtract.at(x, [2, 0, 2], x)", "xp.maximum.at(x, [0, 0], [12.5, 11.0])",
        "np.square.at(x, [0, 0])",
    ]:  # fmt: skip
        results = []
        for xp in (tr, np):
            exec(statement, {"xp": xp, "np": np, "x": (x := xp.asarray([10, 27, 31]))})
            results.append(x)
        assert_same(*results, statement)


def test_at_propagates_nan():
    x, host = tr.asarray([1.0, np.nan, 3.0]), np.array([1.0, np.nan, 3.0])
    for xp, target in ((tr, x), (np, host)):
        with quietly():
            xp.maximum.at(target, [0, 0, 1, 2], [np.nan, 5, 5, 5])
    assert_same(x, host)


@each(
    "call",
    [
        "subtract.at(x, [0, 3], 1)",
        "maximum.at(x, [0, 3], 9)",
        "pow.at(x, [0, 1], [2, -1])",
        "subtract.at(x, [0], [1, 2])",
    ],
)
def test_a_failed_at_writes_nothing(call):
    x = tr.asarray([2, 3, 4])
    with pytest.raises((IndexError, ValueError)):
        eval(f"tr.{call}")
    assert x.tolist() == [2, 3, 4]


@each("name", ["add", "maximum", "multiply", "power"])
@each("shape", [4, (2, 2)])
def test_a_bad_index_into_wrapped_memory_is_raised_once(name, shape):
    host = np.arange(4.0)
    with pytest.raises(IndexError):
        getattr(tr, name).at(
            tr.asarray(host, device="serial", copy=False).reshape(shape),
            tr.asarray([1, 99], device="serial"),
            2.0,
        )
    tr.synchronize()
    assert host.tolist() == [0, 1, 2, 3]


def test_outer_and_attributes():
    for call in [
        "subtract.outer(x, x[0])",
        "divmod.outer(x[0], x[1] * 0 + 2)",
        "add.outer(x, x, dtype='f4')",
    ]:
        evaluate(f"xp.{call}", x=whole((2, 3), "int16"))
    assert_same(tr.add.outer(tr.ones(2, "int16"), 2), np.full(2, 3, "int16"))
    for name in [*EXACT, "hypot", "logaddexp", "sin", "modf"]:
        ours, theirs = getattr(tr, name), getattr(np, name)
        assert isinstance(ours, tr.ufunc)
        assert [getattr(ours, each) for each in ("nin", "nout", "nargs", "identity")] == [
            getattr(theirs, each) for each in ("nin", "nout", "nargs", "identity")
        ]


@each(
    "call",
    """add(x, i, dtype='f4'); add(i, i, dtype='i1'); add(x, 1, dtype='i8')
add(x, 0.5, dtype='i8', casting='unsafe')
add(i, 0.5, dtype='i2', casting='unsafe'); add(x, i, casting='no'); add(x, x, casting='no')
sqrt(abs(i), dtype='f8')
less(i, 1000, dtype=bool); add(1, 2, dtype='f4'); add(x, 1, out=i.copy())
add(x, 1, out=i.copy(), casting='unsafe')
add(x, 1, out=x.astype('f4'), casting='safe'); add(x, 1, out=(x.copy(),)); add(x, i, out=x * 9, where=i > 0)
negative(x[0], out=x * 9, where=(i > 0)[:, :1]); add(x, 1, out=x * 9, where=False)
add(x, 1, out=x * 9, where=i)
divide(1, x, out=xp.zeros_like(x), where=x != 0); pow(i, i, out=i * 0, where=i >= 0)
add(x, 1, x[0] * 1, where=i > 0)
divmod(i, 2, out=(i * 7, i * 9), where=i > 0); modf(x, dtype='f4'); add(x[0, 0], 1, dtype='f4')
sum(x, where=i > 0); sum(i, 1, initial=5, where=[True, False, True]); prod(x, 0, initial=2)
max(x[:0], 0, initial=-1)
min(i, where=i > 0); min(i, 1, initial=99, where=i > 0, keepdims=True); any(x, 0, where=i > 1)
all(x, where=x != 0)
nansum(n, 0, initial=1, where=i < 2); nanprod(n, where=i < 2); nanmax(n, 1, initial=-9, where=i < 2)
nanmin(n, initial=0)
""".replace("\n", ";")
    .strip(";")
    .split(";"),
)
def test_keywords(call):
    x = whole((4, 3), "float64")
    alike(f"xp.{call.strip()}", x=x, i=whole((4, 3), "int16", 1), n=with_nans(x, 0.4))


@each("dtype", ["int64", "float32", "float64", "complex64", "complex128"])
@each("name", ["mean", "var", "std", "nanmean", "nanvar", "nanstd"])
def test_averages_of_picked_elements(name, dtype):
    x = with_nans(whole((5, 40), dtype), 0.02)
    mask = whole(x.shape, "bool", 1)
    mask[2] = False
    for where, options in [(mask, {}), (mask, {"axis": 1}), (mask[0], {"axis": 0, "keepdims": True})]:
        with quietly():
            want = getattr(np, name)(x, where=where, **options)
        got = getattr(tr, name)(tr.asarray(x), where=tr.asarray(where), **options)
        assert_within(got, want, roundings(20, want.dtype, 40), want.dtype)


def test_a_wider_destination_is_worked_in():
    for call in [
        "subtract.reduce(u, out=xp.zeros((), 'i8'))", "pow.accumulate(u + 4, out=xp.zeros(2, 'i8'))",
        "lcm.reduceat(u + 99, [0], out=xp.zeros(1, 'i8'))", "max(u, initial=2.5, out=xp.zeros(()))",
        "logical_or.reduce(u, out=xp.zeros((), 'i8'))", "subtract.reduce(u[1, ...])",
    ]:  # fmt: skip
        alike(f"xp.{call}", u=np.array([0, 1], "uint8"))


def test_the_initial_value_keeps_a_total_in_range():
    alike("xp.prod(x, 1, initial=0)", x=np.full((2, 2), 1e200))
    alike("xp.prod(x, initial=2.0**-100)", x=np.full(2, 2.0**100, "float32"))
    alike("xp.sum(x, (0, 2), initial=-60000)", x=np.full((2, 3, 1), 60000, "float16"))


def test_the_strictest_rules_take_pythons_numbers():
    for casting in ("no", "equiv"):
        assert_same(tr.add(tr.ones(2), 3.0, casting=casting), np.full(2, 4.0))
        with pytest.raises(TypeError):
            tr.add(tr.ones(2, int), 3.0, casting=casting)


def test_a_mask_is_read_before_either_result_is_written():
    mask, remainders = tr.asarray([True, False, True]), tr.full(3, 9, "int8")
    tr.divmod(tr.asarray([3, 4, 5], "int8"), 8, out=(mask.view("int8"), remainders), where=mask)
    assert remainders.tolist() == [3, 9, 5]


def test_order():
    x = tr.ones((2, 3))
    assert tr.add(x, 1, order="F").flags.fnc
    assert tr.add(x.T, 1, order="C").flags.c_contiguous


def test_numpys_ufuncs_pass_their_keywords_on():
    x, host = tr.arange(4.0), np.full(4, 9.0)
    assert np.add(x, 1, out=host, where=x > 1) is host
    assert host.tolist() == [9, 9, 3, 4]
    assert np.negative(host, out=x, where=host > 5) is x
    assert x.tolist() == [-9, -9, 2, 3]
    assert_same(np.subtract.reduceat(x, [0, 2]), np.array([0.0, -1.0]))
    assert_same(np.max(x, initial=7), np.float64(7))
