"""The Array class as a Python object, and its errors."""

import ast
import asyncio
import inspect
import math
import operator
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import trine as tr

HOST = np.array([[3.0, -1, 2], [0, 5, 4]], np.float32)


@pytest.mark.parametrize(
    "expression",
    [
        "x.T", "x.mT", "x.real", "x.imag", "x.sum()", "x.sum(1, keepdims=True)", "x.prod(0)", "x.mean()",
        "x.var(0, ddof=1)", "x.std(0)", "x.min(1)", "x.max()", "x.argmin()", "x.argmax(0)", "x.any(0)",
        "x.all()", "x.cumsum()", "x.cumprod(1)", "x.astype('i2')", "x.reshape(3, 2)", "x.reshape((-1,))",
        "x.transpose(1, 0)", "x.transpose()", "x.swapaxes(0, 1)", "x.T.ravel()", "x.flatten()",
        "x[None].squeeze()", "x.copy()", "x.clip(0, 3)", "(x / 4).round(1)", "x.conj()", "x.dot(x.T)",
        "x.diagonal(1)", "x.trace()", "x.argsort()", "x.repeat(2, 0)", "x.take([2, 0], 1)", "x.nonzero()[1]",
        "x[0, 1:].searchsorted(0)", "2 ** x[1]", "x @ x.T", "7 // x[0]", "divmod(x, 2)[1]", "x + [1, 2, 3]",
        "HOST - x", "HOST > x[0]", "np.float64(2) * x", "x * np.int8(2)", "x * 2**70", "np.sum(x, axis=0)",
        "np.abs(x)", "np.maximum.accumulate(x, 1)", "HOST @ x.T",
    ],
)  # fmt: skip
def test_methods_and_operators_give_what_numpy_gives(expression):
    result = eval(expression, globals(), {"x": tr.asarray(HOST)})
    assert isinstance(result, tr.Array)
    assert_array_equal(np.asarray(result), eval(expression, globals(), {"x": HOST}), strict=True)


@pytest.mark.parametrize(
    "expression",
    [
        "len(x)", "x.nbytes", "x.T.strides", "x.item(4)", "x.item(0, 2)", "float(x[0, 1])", "int(x[1, 1])",
        "complex(x[0, 0])", "bool(x[1, :1])", "[row.tolist() for row in x]", "5 in x", "9 in x", "str(x)",
        "f'{x[0, 0]:.2f}'", "round(x[0, 0] / 2)", "'abcdef'[x.argmax()]",
    ],
)  # fmt: skip
def test_python_values(expression):
    actual, expected = (eval(expression, {"x": x}) for x in (tr.asarray(HOST), HOST))
    assert (type(actual), actual) == (type(expected), expected)


def test_repr_names_the_dtype_and_device():
    assert repr(tr.arange(3, device="serial")) == "Array([0 1 2], dtype=int64, device='serial')"


def test_a_single_element_is_a_value_and_a_slice_is_a_view():
    x = tr.arange(3)
    view = x[1:]
    x[0], x[1] = x[1], x[0]
    assert (x.tolist(), view.tolist()) == ([1, 0, 2], [0, 2])


@pytest.mark.parametrize(
    "name",
    [
        "iadd",
        "isub",
        "imul",
        "ifloordiv",
        "imod",
        "ipow",
        "iand",
        "ior",
        "ixor",
        "ilshift",
        "irshift",
        "imatmul",
    ],
)
def test_operators_in_place_write_through(name):
    host = np.array([[1, 2], [3, 4]])
    x = tr.asarray(host)
    assert getattr(operator, name)(x, x.T) is x
    assert x.tolist() == getattr(operator, name)(host, host.T).tolist()


@pytest.mark.parametrize(
    "statements",
    [
        "s = x.sum(); t = s; t += 1; result = [s, t]",
        "s = x.argmax(); s /= 8; result = s",
        "x[:, x[0].argmin()][...] = 0; result = x",
        "x[0, 0] += 1; result = x",
        "x[:, 0].ravel()[...] = 0; x[1].ravel()[...] = 7; result = x",
        "result = [len(set(x.ravel() > 1)), {3: 1}[x[0, 0]], math.trunc(x.argmax() / 3)]",
        "result = [*reversed(x[0])]",
        "result = [*x.T.tobytes(), *bytes(x.argmax(0))]",
        "result = [np.ptp(x), xp.clip(x, a_min=0, a_max=1).sum()]",
        "result = xp.column_stack([x[0], x.T, xp.atleast_2d(x[1]).T, xp.ascontiguousarray(x.T)])",
    ],
)
def test_elements_stand_for_numpys_scalars(statements):
    results = []
    for xp in (tr, np):
        names = {"xp": xp, "np": np, "math": math, "x": xp.array(HOST)}
        exec(statements, names)
        results.append(np.array(names["result"]).tolist())
    assert results[0] == results[1]


def test_a_ufunc_that_we_lack_says_what_to_do():
    with pytest.raises(TypeError, match=r"isnat.*numpy\.asarray"):
        np.isnat(tr.ones(2))


def test_each_task_has_its_own_default_device():
    async def device_after(name, turns):
        with tr.use_device(name):
            for _ in range(turns):
                await asyncio.sleep(0)
            return tr.ones(1).device

    async def both():
        return await asyncio.gather(device_after("serial", 1), device_after(usual, 2))

    usual = tr.default_device()
    assert asyncio.run(both()) == ["serial", usual]
    assert tr.default_device() == usual


def test_numpy_array_updated_in_place_by_ours():
    host = alias = np.ones(3)
    host += tr.arange(3)
    assert host is alias
    assert host.tolist() == [1, 2, 3]


def test_out():
    x = tr.asarray(np.arange(10_000.0))
    tr.reset_peak_bytes()
    before = tr.stats()
    assert tr.multiply(x, 2, out=x) is x
    tr.eval(x)
    assert tr.stats()["peak_bytes"] == before["bytes_in_use"]
    total = tr.zeros((), tr.float32)
    assert tr.sum(x, out=total) is total
    assert total == 99_990_000
    with pytest.raises(TypeError, match="cannot be stored in int64"):
        tr.sqrt(x, out=tr.arange(10_000))
    with pytest.raises(TypeError, match="must be a Trine array"):
        tr.sqrt(x, out=np.empty(1000))
    with pytest.raises(ValueError, match="shape"):
        tr.sum(x, out=tr.zeros(2))


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        ("xp.linalg.solve(xp.asarray([[1., 2], [2, 4]]), xp.ones(2))", "singular"),
        ("xp.linalg.solve(x, xp.ones(2))", r"\(2, 3\) is not square"),
        ("xp.linalg.cholesky(-xp.eye(2))", "not positive definite"),
        ("xp.linalg.inv(xp.eye(2, dtype='f2'))", "float16"),
        ("x.sum(2)", "axis 2 is out of range"),
        ("xp.sort(x, -3)", "axis -3 is out of range"),
        ("x + xp.ones(2)", "do not broadcast"),
        ("x @ x", "do not align"),
        ("x & x", "not defined for float32"),
        ("x.reshape(4)", "cannot become"),
        ("x[2]", "2 is out of range"),
        ("x[0, 0, 0]", "too many"),
        ("x[0.5]", "integer"),
        ("x['a']", "str"),
        ("x[x]", "float32"),
        ("x[[0, 1], [0, 1, 2]]", "do not broadcast"),
        ("x[[5]].tolist()", "index 5 is out of range"),
        ("x[::0]", "zero"),
        ("bool(x)", "ambiguous"),
        ("float(x)", "0-d"),
        ("len(x.sum())", "0-d"),
        ("iter(x.sum())", "0-d"),
        ("hash(x)", "unhashable"),
        ("x + None", "unsupported operand"),
        ("x.astype('u1') + 300", "300 is out of range for uint8"),
        ("y = x.astype('i4'); y += 0.5", "cannot be stored"),
        ("y = x[0]; y += x[:1]", "does not broadcast"),
        ("xp.broadcast_to(x, (2, 2, 3))[0] = 1", "read-only"),
        ("xp.zeros((0, 3)).max(0)", "empty"),
        ("xp.empty((2**32, 2**32), 'u1')", "overflows"),
        ("xp.empty(2**55, 'u1')", "do not fit"),
        ("xp.zeros(2.5)", "expected an integer, not float"),
        ("xp.searchsorted(x[0], 1, side='middle')", "'middle' is not one of left, right"),
    ],
)
def test_errors_have_numpys_types_and_say_why(statement, text):
    with pytest.raises(Exception) as expected:
        exec(statement, {"xp": np, "x": HOST})
    public = next(kind for kind in expected.type.__mro__ if "._" not in kind.__module__)
    with pytest.raises(public, match=text):
        exec(statement, {"xp": tr, "x": tr.asarray(HOST)})


def test_devices():
    other = tr.Device("serial")
    with tr.use_device("serial") as chosen:
        assert chosen == other == tr.ones(2).device == "serial"
    assert tr.ones(2).device == tr.default_device()
    assert (tr.ones(2, device=other) + np.ones(2)).device == other
    with pytest.raises(tr.BackendError, match="Usable here"):
        tr.ones(2, device="abacus")
    if tr.default_device() != other:
        with pytest.raises(tr.DeviceError, match="to_device"):
            tr.ones(2) + tr.ones(2, device=other)


def test_every_function_has_a_docstring():
    for module in (tr, tr.linalg, tr.fft, tr.random):
        for name, member in vars(module).items():
            if callable(member) and not name.startswith("_") and member.__module__.startswith("trine"):
                assert inspect.getdoc(member), name


def test_the_stub_declares_the_members_that_arrays_have():
    stub = ast.parse((Path(tr.__file__).parent / "_core.pyi").read_text())
    (body,) = (node.body for node in stub.body if getattr(node, "name", "") == "Array")
    declared = {getattr(node, "name", None) or ast.unparse(node).split()[0].rstrip(":") for node in body}
    # The buffer protocol has a method only from Python 3.12 on, but type checkers always look for it.
    assert declared - {"__buffer__"} <= set(dir(tr.Array))
    assert declared >= {name for name in dir(tr.Array) if not name.startswith("_")}


def test_ndarray_makes_an_array_of_a_shape():
    for options in ({}, {"dtype": "int8"}, {"order": "F"}):
        x, expected = tr.ndarray((2, 3), **options), np.ndarray((2, 3), **options)
        assert (x.shape, x.dtype, x.strides) == (expected.shape, expected.dtype, expected.strides)
    x[...] = 7
    assert x.tolist() == [[7] * 3] * 2


def test_assigning_to_shape_reshapes_that_object_alone():
    base = tr.arange(6)
    x = base[...]
    x.shape = (-1, 3)
    x[1] = 0
    assert (x.shape, base.tolist()) == ((2, 3), [0, 1, 2, 0, 0, 0])
    for array, shape in ((x, 5), (x.T, 6)):
        with pytest.raises(ValueError):
            array.shape = shape
    with pytest.raises(AttributeError):
        base.sum().shape = 1
