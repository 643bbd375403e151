"""Splitting, editing, windows, index arrays and writes by position, against NumPy."""

import io
import itertools
import warnings

import numpy as np
import pytest
from oracle import DTYPES, INTEGERS, WIDTHS, agree, assert_same, each, evaluate, sample, whole

import trine as tr
from trine.lib.stride_tricks import as_strided, sliding_window_view


def listed(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(";")]


# Each takes a matrix of any shape.
OF_MATRICES = listed("""
xp.array_split(x, 3); xp.array_split(x, 7, -1); xp.split(x, [1, -1, 2, 99], 1); xp.split(x, [])
xp.vsplit(x, 1); xp.hsplit(x, xp.asarray([2])); xp.dsplit(x[None], [1]); xp.hsplit(x.ravel(), 2.0)
xp.atleast_3d(x, x.ravel(), 1); xp.fliplr(x); xp.flipud(x); [xp.rot90(x, k) for k in range(-1, 5)]
xp.rot90(x[None], 3, (-1, 0)); [xp.rollaxis(x[None], a, s) for a in (0, -1) for s in range(-3, 4)]
xp.dstack([x, x]); xp.dstack([x.ravel()]); xp.append(x, 1.5); xp.append(x, [1, 2]); xp.append(x, x, 1)
xp.block(x); xp.block([x, x]); xp.block([[[x]]]); xp.block([[x, x], [xp.hstack([x, x])]])
xp.block([1, x.ravel()]); xp.resize(x, (5, 7)); xp.resize(x, 3); xp.resize(x, (0, 2)); xp.resize(x, ())
xp.insert(x, 0, 1); xp.insert(x, 0, x, 0); xp.insert(x, [0], x, 1); xp.insert(x, [0, 0], 1, 1)
xp.insert(x, [], 1, 0); xp.insert(x, slice(None, None, 2), 1, 1); xp.delete(x, [], 0)
xp.delete(x, slice(1, 3), 1); xp.delete(x, slice(3, 1), 0); xp.delete(x, slice(-2, None)); xp.diagflat(x, -1)
xp.delete(x, slice(None, 0, -2), 1); xp.delete(x, x.ravel() != 0); xp.trim_zeros(x.ravel()); xp.extract(x, x)
xp.trim_zeros(x.ravel(), "B"); xp.compress(x.any(0), x, 1); xp.compress([], x, 0); xp.tril_indices_from(x, 1)
xp.triu_indices_from(x, -1); xp.select([x == 0, x == 1], [x, 1]); xp.select([x == 0], [1.5], x)
xp.choose(x != 0, [x, 1]); xp.choose(xp.arange(x.shape[1]) - 1, [x, x[::-1], 1.0], mode="wrap")
xp.choose(xp.arange(x.shape[1]) - 1, [x], mode="clip"); xp.piecewise(x, [x == 0], [1, lambda v: v * v])
xp.r_[x, x]; xp.c_[x, x]; xp.c_[x.ravel(), x.ravel()]; xp.r_[1, x.ravel(), 2:5, 0:1:3j]; xp.r_[x.ravel(), 1.0]
xp.r_["0,3,1", x, x]; xp.r_["1,2,0", x.ravel()]; xp.r_["-1", x, x]; xp.asfortranarray(x); xp.asanyarray(x)
xp.block([[x.ravel()], [x.reshape(1, x.size)]]); xp.block([[[1, 2]], [[3, x.any()]]])
xp.asarray_chkfinite(x); xp.require(x, None, "FW"); xp.apply_over_axes(xp.any, x, [0, -1])
""")
# Each takes a matrix of shape (4, 6).
OF_FULL_MATRICES = listed("""
xp.split(x, 3, 1); xp.insert(x, -1, [1, 0, 1, 0], 1); xp.insert(x, 4, x[:2], 0); xp.insert(x, 2, x.T[:3], 1)
xp.insert(x, [3, -4, 3, 4], x, 0); xp.insert(x, xp.asarray(1), x[0], 0); xp.insert(x, [24, 1], [1, 0])
xp.delete(x, -1, 0); xp.delete(x, 7); xp.delete(x, [[5, -1], [0, 2]], 1); xp.delete(x, xp.asarray(2), 0)
xp.compress([0, 2, 1], x, 0); xp.compress([1, 0, 0, 1, 0], x, 0); xp.compress([0, 1], x)
x[xp.ix_([3, 0], x[0] != 0)]; xp.choose([3, 0, 1, 1, 2, 0], x); xp.diag_indices_from(x[:, :4])
xp.trim_zeros(xp.pad(x[0], 2), "f"); xp.lib.stride_tricks.sliding_window_view(x, (2, 3))
xp.lib.stride_tricks.sliding_window_view(x, 0, 1)
xp.lib.stride_tricks.sliding_window_view(x * x, (2, 3), (-1, 1)).copy()
xp.lib.stride_tricks.as_strided(x, (3, 2, 6), (x.strides[0], *x.strides)); xp.apply_along_axis(xp.diag, 0, x)
xp.apply_along_axis(lambda v, i: v[i], -1, x, 2); xp.apply_along_axis(xp.flip, 0, x[0])
""")
WRITES = listed("""
xp.put(x, [0, -1, 5, 0], v[:3]); xp.put(x, [[-30, 99]], 1, "wrap"); xp.put(x, [-3, 99], v, "clip")
xp.put(x, [1], []); xp.put(x, [], 1); xp.put(x, xp.asarray([1, 0, -2]), x); xp.put(x[1, 1, ...], 0, 1)
xp.putmask(x, x != 0, v); xp.putmask(x, (x == 0).ravel(), 1); xp.putmask(x, x, x[::-1].copy())
xp.place(x, x != 0, v); xp.place(x, x == 0, [1]); xp.place(x, x != x, []); xp.fill_diagonal(x, 1)
xp.fill_diagonal(x.T, v[:3]); xp.fill_diagonal(x.T[:, :2], v, True); xp.fill_diagonal(x[:0], 1)
xp.fill_diagonal(x[::-1], [[1, 0]], True); xp.put_along_axis(x, xp.asarray([[5], [0], [-1], [2]]), 1, 1)
xp.put_along_axis(x, xp.asarray([[3], [1]]), v[:2, None], 0)
""")


@each("shape", [(4, 6), (1, 2), (0, 3), (2, 0)])
@each("dtype", ["bool", "int16", "float32", "complex128"])
def test_functions_of_any_matrix(shape, dtype):
    for expression in OF_MATRICES:
        evaluate(expression, x=whole(shape, dtype))


@each("dtype", WIDTHS)
def test_functions_that_take_positions(dtype):
    for expression in OF_FULL_MATRICES:
        evaluate(expression, x=whole((4, 6), dtype))


@each("dtype", WIDTHS)
@each("layout", ["x", "x.T.copy().T", "xp.repeat(x, 2, 1)[::-1, ::2]"])
def test_writes(dtype, layout):
    for statement in WRITES:
        results = []
        for xp in (tr, np):
            names = {"xp": xp, "x": xp.array(whole((4, 6), dtype)), "v": xp.array(whole(5, dtype, 1))}
            names["x"] = eval(layout, names)
            # NumPy's `put` reads values that it has already overwritten.
            eval(statement.replace("-2]), x)", "-2]), x.copy())") if xp is np else statement, names)
            results.append(names["x"])
        assert_same(*results, statement)


@each(
    "expression",
    listed("""
xp.indices((2, 3, 1)); xp.indices((3, 0), "f4"); xp.indices(()); xp.indices((2, 3), "i1", True); xp.tri(3)
xp.tri(2, 5, 1, bool); xp.tri(-1); xp.diag_indices(3, 3); xp.tril_indices(4, -1, 6); xp.triu_indices(5, 2)
xp.triu_indices(0); xp.mask_indices(4, xp.triu, 1); xp.ix_([1, 2], [], [True, False])
xp.unravel_index(7, (2, 4)); xp.unravel_index([[0, 23], [5, 9]], (2, 3, 4), "F")
xp.unravel_index(xp.arange(0), (2, 0)); xp.r_[1, 2.5]
xp.ravel_multi_index(([1, 0], [[2], [1]]), (2, 3), order="F"); xp.c_[1:3, [4, 5]]; xp.c_[1, 2]
xp.r_[xp.ones(2), 2**70]; xp.c_[xp.ones(1), 3]; xp.c_[xp.arange(3.0), xp.ones(3)]
xp.ravel_multi_index(xp.asarray([[-1, 9], [-4, 7]]), (4, 3), ("clip", "wrap"))
xp.select([[True, False]], [2], 0.5); xp.fromfunction(lambda i, j, k: i * k + j, (2, 3), k=5)
xp.fromiter(range(4), "f4"); xp.frombuffer(b"abcd", "<u2")
xp.loadtxt(["1,2", "3,4"], delimiter=",", unpack=True); xp.genfromtxt(["1,,2"], delimiter=",")
xp.piecewise(-2.0, [True, False], [abs, 1]); xp.piecewise([1, 2], [True, False], [lambda v, k: v + k], 5)
xp.ones(2, xp.longlong); xp.ones(2, xp.ulonglong); xp.ones(2, xp.half); xp.trim_zeros(xp.zeros(3), "f")
"""),
)
def test_new_arrays(expression):
    assert_same(eval(expression, {"xp": tr}), eval(expression, {"xp": np}))


@each("order", ["big", "little"])
@each("shape", [(), (0,), (21,), (3, 16), (9, 0, 2), (10, 3, 5)])
def test_bits(shape, order):
    for axis in (None, 0, -1):
        for dtype in ("bool", *INTEGERS[::3]):
            evaluate(f"xp.packbits(x, {axis}, bitorder={order!r})", x=whole(shape, dtype, limit=1))
        for count in (None, 0, 5, 200, -3) if 0 not in shape else (None,):
            evaluate(f"xp.unpackbits(x, {axis}, count={count}, bitorder={order!r})", x=sample(shape, "uint8"))


@each("name", ["tril_indices", "triu_indices"])
def test_every_triangle(name):
    for rows, k, columns in itertools.product([0, 1, 4], range(-5, 7), [0, 1, 3, 5]):
        assert_same(*(getattr(xp, name)(rows, k, columns) for xp in (tr, np)), f"{rows}, {k}, {columns}")


def test_a_compiled_function_follows_its_argument():
    def mix(xp, x):
        y = xp.insert(xp.delete(xp.r_[x, 1, x], 2), 1, 7)
        xp.put(y, [0, 3], x)
        xp.putmask(y, y > 1, x)
        bits = xp.unpackbits(xp.packbits(y))[: len(y)]
        return xp.lib.stride_tricks.sliding_window_view(xp.select([y < 0], [bits], y), 2).sum(1)

    compiled = tr.compile(lambda x: mix(tr, x))
    for seed in range(4):
        host = whole(9, "int64", seed)
        assert_same(compiled(tr.asarray(host)), mix(np, host))


def test_zeros_are_trimmed_along_several_axes():
    x = tr.pad(tr.eye(2), ((1, 2), (3, 4)))
    assert_same(tr.trim_zeros(x), np.eye(2))
    assert (tr.trim_zeros(x, "f").shape, tr.trim_zeros(x, axis=-1).shape) == ((4, 6), (5, 2))


@each(
    "expression",
    listed("""
xp.split(x, 3); xp.array_split(x, 0); xp.vsplit(x[0], 1); xp.dsplit(x, 1); xp.fliplr(x[0])
xp.rot90(x, 1, (0, -2)); xp.rollaxis(x, 0, 3); xp.trim_zeros(x[0], "x"); xp.append(x, x[0], 0)
xp.block([x, [x]]); xp.block([[]]); xp.block((x, x)); xp.insert(x, 5, 1, 0); xp.insert(x, [0, 9], 1, 0)
xp.insert(x, [[0]], 1); xp.delete(x, 4, 0); xp.insert(x, 0, [1, 2], 0); xp.delete(x, [0, 4], 0)
xp.delete(x, [True], 0); xp.resize(x, -1); xp.ix_(x); xp.diag_indices_from(x); xp.tril_indices_from(x[0])
xp.unravel_index(x, (2, 3)); xp.unravel_index(1.0, 3); xp.ravel_multi_index((x,), (2, 3))
xp.ravel_multi_index((x,), (0,), "wrap"); xp.put(x, 24, 1); xp.put(x[:0], 0, 1); xp.putmask(x, [True], 1)
xp.putmask(x, x, x / 2); xp.place(x, x, []); xp.fill_diagonal(x[0], 1); xp.put_along_axis(x, x / 2, 1, 0)
xp.put_along_axis(x, x[0], 1, 0); xp.compress(x, x); xp.compress([1] * 5, x, 0); xp.choose(x, [1, 2])
xp.choose(x / 2, [1]); xp.select([x], [x]); xp.select([], []); xp.packbits(x / 2); xp.unpackbits(x)
xp.unpackbits(x.astype("u1"), count=-999); xp.piecewise(x, [x > 0], [1, 2, 3]); xp.r_[x, "1"]
xp.asarray_chkfinite(x * xp.nan); xp.require(x, None, "CF"); xp.apply_along_axis(sum, 1, x[:0])
xp.lib.stride_tricks.sliding_window_view(x, 2); xp.lib.stride_tricks.sliding_window_view(x, 5, 0)
xp.fill_diagonal(xp.broadcast_to(x, (4, 6)), 1); xp.put(xp.broadcast_to(x, (4, 6)), 0, 1)
"""),
)
def test_errors_are_numpys(expression):
    with pytest.raises((ValueError, TypeError, IndexError)) as theirs:
        eval(expression, {"xp": np, "x": np.arange(24).reshape(4, 6)})
    with pytest.raises(
        next(kind for kind in (ValueError, TypeError, IndexError) if theirs.errisinstance(kind))
    ):
        eval(expression, {"xp": tr, "x": tr.arange(24).reshape(4, 6)})


def test_put_writes_nothing_if_an_index_on_the_device_is_out_of_range():
    x = tr.zeros((3, 2)).T
    with pytest.raises(IndexError):
        tr.put(x, tr.asarray([0, 6]), 1)
    assert not x.any()


def test_views_write_through_and_copies_do_not():
    x = tr.arange(6).reshape(2, 3)
    for view in (tr.hsplit(x, 3)[1], tr.rot90(x), tr.rot90(x, 0), tr.atleast_3d(x), tr.trim_zeros(x)):
        assert tr.shares_memory(x, view)
    for copy in (tr.block(x), tr.block([x]), tr.resize(x, 6), tr.delete(x, []), tr.choose(0, [x]), tr.r_[x]):
        assert not tr.may_share_memory(x, copy)
    assert not tr.shares_memory(x[:, 0], x[:, 1])
    assert not tr.shares_memory(x, np.arange(6))
    windows = sliding_window_view(x, 2, 1)
    as_strided(x, (2,), (4 * x.itemsize,))[...] = 9
    assert windows.tolist() == [[[9, 1], [1, 2]], [[3, 9], [9, 5]]]


def test_a_window_is_read_before_its_array_is_written():
    def smooth(xp, x):
        x = x.copy()
        x[1:-1] = xp.lib.stride_tricks.sliding_window_view(x, 3).sum(1)
        x[2:] = xp.lib.stride_tricks.sliding_window_view(x + 1, 3)[:, 0]
        return x

    agree(smooth, whole(20_000, "int64"))


def test_as_strided_stays_in_its_memory():
    x = tr.arange(10, dtype="i4")[4:6]
    assert (as_strided(x, (6,)).tolist(), as_strided(x, (2,), (-16,)).tolist()) == (
        [4, 5, 6, 7, 8, 9],
        [4, 0],
    )
    for shape, strides in [((7,), (4,)), ((2,), (-20,)), ((5,), (2**62,)), ((2, 2), (12, 12))]:
        with pytest.raises(ValueError, match="outside"):
            as_strided(x, shape, strides)
    with pytest.raises(ValueError, match="outside"):
        as_strided(tr.zeros(0), (), ())
    with pytest.raises(ValueError, match="whole elements"):
        as_strided(x, (2,), (3,))
    for repeating in (as_strided(x, (2, 2), (4, 4)), as_strided(x, (2,), (0,)), sliding_window_view(x, 1)):
        with pytest.raises(ValueError, match="read-only"):
            repeating[...] = 0


@each("dtype", DTYPES)
def test_questions_and_text(dtype):
    host = whole((3, 2), dtype)
    for expression in listed("""
xp.shape(x), xp.ndim(x), xp.size(x, 1); xp.isscalar(x), xp.isscalar(x[0, 0]), xp.isscalar(x[0, 0, ...])
xp.iterable(x), xp.iterable(x[0, 0]); xp.iscomplexobj(x), xp.isrealobj(x); xp.isfortran(x), xp.isfortran(x.T)
xp.min_scalar_type(x), xp.min_scalar_type(x[0, 0]); xp.issubdtype(x.dtype, xp.inexact); xp.common_type(x + 1)
xp.array_equiv(x, x[None]), xp.array_equiv(x, x.T), xp.array_equiv(x, 7); xp.array2string(x, separator=",")
xp.array_repr(x), xp.array_str(x); xp.format_float_positional(x[0, 0].real / xp.float32(3))
xp.format_float_scientific(x[0, 0].real / 3, precision=2); xp.isfortran(xp.asfortranarray(x))
"""):
        want = eval(expression, {"xp": np, "x": host})
        is_dispatched = not any(word in expression for word in ("isscalar", "isfortran", "format_float"))
        for xp in (tr, np) if is_dispatched else (tr,):
            assert eval(expression, {"xp": xp, "x": tr.asarray(host)}) == want, expression


def test_files_of_text_and_bytes(tmp_path):
    host = sample((3, 2), "float64")
    text = io.StringIO()
    np.savetxt(text, tr.asarray(host), delimiter=";")
    assert_same(tr.loadtxt(text.getvalue().splitlines(), delimiter=";"), host)
    host.tofile(tmp_path / "raw")
    assert_same(tr.fromfile(tmp_path / "raw", count=2, offset=16), host[1])


@each("name", ["loadtxt", "genfromtxt", "fromfile"])
def test_a_compiled_function_reads_its_file_each_time(name, tmp_path):
    path, read = str(tmp_path / "numbers"), getattr(tr, name)
    options = {"sep": " "} if name == "fromfile" else {}
    add = tr.compile(lambda x: x + read(path, **options))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for value in range(4):
            tr.savetxt(path, [value, 1])
            assert add(tr.zeros(2)).tolist() == [value, 1]


def test_numpys_functions_reach_ours():
    host = whole((4, 6), "float32")
    own = (
        "r_[",
        "c_[",
        "asfortran",
        "asany",
        "chkfinite",
        "require",
        "as_strided",
        "xp.asarray(",
        "xp.arange(",
    )
    for expression in OF_MATRICES + OF_FULL_MATRICES:
        if not any(word in expression for word in own):
            assert_same(*(eval(expression, {"xp": np, "x": x}) for x in (tr.asarray(host), host)), expression)
