"""`view`, `flat`, `flags` and printing, and the errors for names that Trine lacks."""

import numpy as np
import pytest
from oracle import DTYPES, LAYOUTS, assert_same, each, evaluate, sample, view, whole

import trine as tr


def run(statements, host):
    """Both leave the same in `x` and in `result`."""
    __tracebackhide__ = True
    scopes = [{"xp": xp, "x": xp.array(host), "result": xp.zeros(0)} for xp in (tr, np)]
    for scope in scopes:
        exec(statements, scope)
    for name in ("x", "result"):
        assert_same(scopes[0][name], scopes[1][name], f"{name} of {statements}")


@each("dtype", [dtype for dtype in DTYPES if dtype != "bool"])
def test_views_as_other_dtypes(dtype):
    for source in ("uint8", "float32", "complex128"):
        for expression in ["x", "(x + x)", "x[::-2, :16]", "x[:0]"]:
            run(f"result = {expression}.view('{dtype}').view('uint8')", whole((3, 32), source))


@each("size", [8, 100_000])
@each(
    "statements",
    [
        "v = x.view('i8'); x += 1; result = v + 0", "v = x.view('i8'); v[...] = 1 << 62; result = x * 2",
        "v = x.view('u8'); x[...] = x * 3; v ^= 1 << 63; result = x + 1; v[::2] = 0",
        "v = x.view('f4'); x[...] = 2; result = v * 2; v[1::2] += 1",
        "v = x.view('c16'); x[1:] = x[:-1] + 1; v *= 2; result = v.real.sum() + x[1]",
        "v = x.view('u1'); v[7::8] = 64; result = x.copy(); x[x > 2] = 0",
        "result = (x > 0).view('u1') + 1", "result = xp.where(x.astype('u1').view(bool), 5, 7)",
    ],
)  # fmt: skip
def test_writes_reach_a_view_of_another_dtype(statements, size):
    run(statements, np.abs(whole(size, "float64")))


@each(
    "expression", ["x[0, 0, ...].view('f4')", "x.T.view('f4')", "x.view('c16')", "x.ravel()[1:3].view('c16')"]
)
def test_impossible_views(expression):
    with pytest.raises(ValueError, match="view: "):
        eval(expression, {"x": tr.zeros((2, 3))})


@each("array", ["x", "x.T", "x[::-1, 1:]"])
@each(
    "statement",
    [
        "result = a.flat[4]", "result = a.flat[-1]", "result = a.flat[1::3]; result += 1",
        "result = a.flat[[[5], [0]]]", "result = xp.stack(list(a.flat))", "result = a.flat[a.ravel() > 0]",
        "result = xp.asarray(a.flat)", "result = a.flat == 1", "a.flat[3] = 9", "a.flat[::4] += 10",
        "a.flat[[1, 2, 1]] = [7, 8]", "a.flat = [1, 2]", "a.flat[a.ravel() > 0] = 5",
        "a.flat[::-1] = a.flat[:]", "a.put([0, 4], 9)", "result = a.compress([0, 1], 1)",
        "result = (a > 0).choose([a, 9])", "result = a.flatten('F')", "result = a.ravel('K')",
        "result = a.ravel('A')", "result = a.reshape(-1, 3, order='F')",
        "result = xp.reshape(a, (3, -1), 'A')", "a.ravel('K')[:] = 1",
        "result = xp.frombuffer(a.tobytes('F'), 'u1')", "result = a.take([-20, 3, 20], mode='clip')",
        "result = a.take([-20, 20], 1, mode='wrap')", "xp.copyto(a, 2.5, 'unsafe', a > 0)",
        "xp.copyto(a, a[::-1], where=a[0] > 0)",
        "result = xp.concatenate([a, a / 2], dtype='i1', casting='unsafe')",
        "result = xp.vstack([a, a], dtype='f4')", "result = a.astype('f4', 'F').ravel('K')",
    ],
)  # fmt: skip
def test_flat_positions_and_orders(array, statement):
    run(f"a = {array}; {statement}", whole((3, 4), "int32"))


@each("call", ["x.astype('f4', casting='safe')", "tr.copyto(x, 1j)", "tr.stack([x, x], dtype=int)"])
def test_a_cast_against_the_rule(call):
    with pytest.raises(TypeError):
        eval(call, {"tr": tr, "x": tr.ones(2)})


@each("size", [8, 160_000])
@each("result", ["b.sum()", "~b", "xp.arange(len(b))[b]", "b.astype('i4')", "b == (x > 0)", "b.copy().sum()"])
def test_any_byte_but_zero_is_true(result, size):
    host = np.resize(np.array([0, 2, 1, 255, 4, 0, 128, 3], "uint8"), size)
    run(f"b = x.view(bool); result = {result}", host)
    run(f"b = x > 0; b.view('u1')[...] = x; result = {result}", host)


def test_a_view_in_another_byte_order_is_refused():
    with pytest.raises(TypeError, match="byte order"):
        tr.zeros(4, "uint8").view(np.dtype("uint16").newbyteorder())


def test_nan_to_num_in_place():
    run("result = xp.nan_to_num(x, False, 5.0)", np.array([np.nan, 1, np.inf]))


@each(
    "expression", ["x", "x.T", "x[:1]", "x[:, ::2]", "x[:0]", "x[0, 0, ...]", "xp.broadcast_to(x, (2, 3, 4))"]
)
def test_flags(expression):
    ours, theirs = (eval(expression, {"xp": xp, "x": xp.ones((3, 4))}).flags for xp in (tr, np))
    for name in ("c_contiguous", "f_contiguous", "fnc", "forc", "writeable", "aligned"):
        assert getattr(ours, name) == ours[name.upper()] == getattr(theirs, name), name


def test_tofile(tmp_path):
    host = sample((3, 4), "float32")
    view(host, "transposed").tofile(tmp_path / "x")
    assert (tmp_path / "x").read_bytes() == host.tobytes()


@each("options", [{}, {"precision": 2, "suppress": True}, {"threshold": 5, "edgeitems": 1, "linewidth": 30}])
@each("shape", [(), 0, 20, 2000, (7, 8, 30), (3, 400)])
def test_print_options_hold(shape, options):
    host = sample(shape, "float64")
    with tr.printoptions(**options):
        assert [str(view(host, layout)) for layout in LAYOUTS[:3]] == [str(host)] * 3
        assert tr.get_printoptions().items() >= options.items()


def test_only_the_edges_are_fetched_to_print():
    x = tr.ones((1000, 1000))
    before = tr.stats()["bytes_downloaded"]
    assert "shape=(1000, 1000)" in repr(x)
    assert tr.stats()["bytes_downloaded"] - before < 1000


@each("dtype", ["int8", "float64"])
def test_unique_slices(dtype):
    x = whole((30, 2, 2), dtype, limit=1)
    for arguments in [
        "x, axis=0",
        "x, True, True, True, 0",
        "x.T, True, True, True, -1",
        "x[:, 0, 0], True, axis=0",
        "x[:0], True, True, True, 0",
        "x[:, :0], True, True, True, 0",
    ]:
        evaluate(f"xp.unique({arguments})", x=x)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("matrix", "2-d array"), ("nditer", "kernel"), ("polydiv", r"numpy\.polydiv on"), ("nonesuch", "'$")],
)
def test_a_name_that_we_lack_says_what_to_use(name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(tr, name)


@each("size", [6, 60_000])
def test_the_base_of_a_view_is_the_array_that_it_came_from(size):
    def owners(xp):
        a = xp.arange(size) * 1j
        views = [a[1:], a[::-1], a.reshape(2, -1), a.reshape(2, -1).T[1:], a.real, a[...], a.view("float64")]
        others = [a, a.copy(), a + 1, a[[0, 1]], a[a.imag > 2], a.sum(), xp.zeros((2, 0))]
        return [view.base is a for view in views], [other.base is None for other in others]

    assert owners(tr) == owners(np)


def test_a_view_whose_owner_is_gone_still_has_a_base():
    view = (tr.arange(6.0) * 2)[2:4]
    view.base[2] = -1
    assert (view.base.tolist(), view.tolist()) == ([0, 2, -1, 6, 8, 10], [-1, 6])
    assert tr.asarray(np.ones(3), device="serial", copy=False)[1:].base.base is None


def test_errstate_only_ignores():
    with tr.errstate(divide="ignore", invalid="ignore"):
        assert (1 / tr.zeros(1)).tolist() == (1 / np.zeros(1)).tolist()
    with pytest.raises(ValueError, match="isfinite"):
        tr.errstate(divide="raise")
