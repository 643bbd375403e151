"""What kernels refuse, what their messages say, and that the device works afterwards."""

import numpy as np
import pytest
from kernel_oracle import load
from oracle import assert_same, each

import trine as tr


@tr.kernel
def take(i, source, places):
    return source[places[i]]


@tr.kernel
def put(i, target, places):
    target[places[i]] = 1


@tr.kernel
def count(i, target, places):
    target[places[i]] += 1


@tr.kernel
def raise_to_one(i, target, places):
    tr.atomic_max(target, places[i], 1)


@pytest.fixture(autouse=True)
def _device_stays_usable():
    yield
    assert_same(take(2, tr.arange(5), tr.asarray([4, 1])), np.array([4, 1]))


# The large ones are in range if they are cut to 32 bits.
BAD_INDICES = [np.int64(index) for index in (8, -1, -9, 2**31, 2**32 + 1, -(2**32), -(2**63))]
BAD_INDICES += [np.int8(-128), np.int32(-1), np.uint32(2**32 - 1), np.uint64(2**64 - 1)]


@pytest.mark.parametrize("kernel", [take, put, count, raise_to_one], ids=lambda kernel: kernel.__name__)
def test_an_index_out_of_range_is_named_and_not_used(kernel):
    argument, line = "source" if kernel is take else "target", kernel.py_func.__code__.co_firstlineno + 2
    for index in BAD_INDICES:
        for size, place in [(1, 0), (67, 66), (100_003, 54_321)]:
            base, places = tr.zeros(40, dtype=tr.int32), np.full(size, 3, index.dtype)
            places[place] = index
            text = (
                f"{kernel.__name__}: index {index} is out of range for axis 0 of {argument}, which has size 8"
            )
            with pytest.raises(IndexError, match=rf"{text} \(.*test_kernel_errors.py:{line}\)"):
                kernel(size, base[16:24], tr.asarray(places))
            assert set(np.flatnonzero(np.asarray(base))) <= {19}


@each("shape", [(5, 6), (4, 7)])
def test_each_axis_is_checked_by_itself(shape):
    @tr.kernel
    def fill(i, j, out):
        out[i, j] = 1

    base, axis = tr.zeros((8, 10)), int(shape[1] > 6)
    with pytest.raises(IndexError, match=f"index {shape[axis] - 1} is out of range for axis {axis} of out"):
        fill(shape, base[2:6, 2:8])
    base[2:6, 2:8] = 0
    assert_same(base, np.zeros((8, 10)))


@pytest.mark.parametrize(
    ("body", "error", "text"),
    [
        ("return x[i - 1]", IndexError, "index -1 is out of range.*use %"),
        ("return x[-9]", IndexError, "index -9 is out of range"),
        ("return x[n]", IndexError, "index 8 is out of range"),
        ("return x[i * 2**32]", IndexError, "out of range"),
        ("unused = x[i + 1]", IndexError, "index 8 is out of range"),
        ("while x[i] < 99: i += 1", IndexError, "index 8 is out of range"),
        ("return (1, 2, 3)[i]", IndexError, "out of range for a tuple of 3"),
        ("return x[i] + i * 37", OverflowError, "259.*uint8"),
        ("return x[i] + (i - 1)", OverflowError, "-1.*uint8"),
        ("return x[i] + 256", OverflowError, "256.*uint8"),
        ("x[i] = n * 32", OverflowError, "256.*uint8"),
        ("x[0] += n * 32", OverflowError, "256.*uint8"),
        ("return i + 2**64", OverflowError, "64 bits"),
        ("assert x[i] != 5, 'no fives'", ValueError, "no fives"),
        ("assert i < n - 1", ValueError, "i < n - 1"),
        ("for j in range(0, 3, i): pass", ValueError, "step"),
        ("for j in range(0, 3, 0): pass", ValueError, "step"),
        ("if i: y = 1\nreturn y", ValueError, "y is used before it is set"),
        ("for j in range(i): pass\nreturn j", ValueError, "j is used before it is set"),
        ("y += 1", ValueError, "y is used before it is set"),
        ("return x[i] ** (x[i].astype(np.int8) - 1)", ValueError, "negative"),
        ("return x[1:][i]", TypeError, "slice"),
        ("return x + 1", TypeError, "whole arrays"),
        ("return x[i, 0]", IndexError, "2 indices"),
        ("return x[i / 2]", TypeError, "index"),
        ("return [j for j in range(i)]", TypeError, "comprehension.*use a for statement"),
        ("return [j for j in range(3) if j > i]", TypeError, "if must be"),
        ("y = (v for v in x)", TypeError, "generator.*write a list"),
        ("print(f'{i:3}')", TypeError, "leave out the format"),
        ("print(i, file=None)", TypeError, "the options of print"),
        ("y = []\ny.append(i)", TypeError, "append.*tr.local"),
        ("return {i: 1}", TypeError, "dict.*use a tuple"),
        ("return np.random.random()", TypeError, "pass a trine.random.Generator"),
        ("return max(x, key=abs)", TypeError, "no key"),
        ("return min(x[j] for j in range(i))", ValueError, "no items"),
        ("for _ in zip(x, range(i), strict=True): pass", ValueError, "differ in length"),
        ("return i in range(0, 9, i)", ValueError, "step"),
        ("if i == 5: raise KeyError", KeyError, "KeyError"),
        ("raise UnicodeDecodeError('bad')", TypeError, "needs more than a message"),
        ("return np.linspace(0, 1, i)", TypeError, "linspace.*plain function"),
        ("return tr.local(7)[i]", IndexError, "index 7 is out of range for axis 0 of a local array.*size 7"),
        ("tr.local((9, 9))[0, i - 1] = 1", IndexError, "index -1 is out of range for axis 1 of a local"),
        ("y = tr.local(n)", TypeError, "must be a constant"),
        ("y = tr.local(0)", ValueError, "empty"),
        ("y = tr.local(3) + x", ValueError, "broadcast"),
        ("x[:] = tr.local(3)", ValueError, "broadcast"),
        ("x[0] = tr.local(3)", TypeError, "a number is needed"),
        ("if x > 0: pass", TypeError, "any or all"),
        ("y = tr.local(3, tr.int8)\ny *= 0.5", TypeError, "int8.*float64"),
        ("y = 0\nfor j in range(i): y = y + x", TypeError, "tr.local"),
        ("y = x * 2 if i else x\ny[0] = 1", TypeError, "cannot be changed in place"),
        ("y = x * 2 if i else x\nx[0] = 1\nreturn y[0]", TypeError, "copy"),
        ("y = x * 2 if i else x\nfor j in range(i): x[j] = y[0]", TypeError, "copy"),
        ("return 'text'", TypeError, "str"),
        ("return missing", NameError, "missing"),
        ("return f(i, x, n)", TypeError, "recursive"),
        ("a, b = 1, 2, 3", TypeError, "unpacked"),
        ("x[i] += 0.5", TypeError, "uint8.*float"),
        ("x[i] = 1j", TypeError, "complex"),
        ("if i: return 1", TypeError, "every path"),
        ("return i[0]", TypeError, "cannot be indexed"),
        ("return math.fsum((1e308, 1e308, -1e308 + i))", OverflowError, "intermediate"),
        ("return tr.local((3, 3))[[0, 1]]", TypeError, r"a list.*as an index.*x\[a, b\]"),
        ("tr.local((3, 3))[[0, i]] = 1", TypeError, "as an index"),
        ("return tr.local((3, 3))[(0, 1), :]", TypeError, "as an index"),
        ("return tr.local((3, 3))[[k for k in range(2)]]", TypeError, "as an index"),
        ("return tr.local((3, 3))[list((0, 1))]", TypeError, "as an index"),
        ("return tr.local((3, 3))[([0] + [i] * 2)[1:]]", TypeError, "as an index"),
        ("return tr.local((3, 3))[((0, 1), [1, 2])[i % 2]]", TypeError, "as an index"),
        ("return tr.local((3, 3))[(0, 1) if i else [1, 2]]", TypeError, "as an index"),
        ("return tr.local((3, 3))[([[0, 1]] * 9)[i]]", TypeError, "as an index"),
        ("return x[np.array([0, i])][0]", TypeError, "as an index"),
        ("tr.atomic_add(x, [i], 1)", TypeError, "as an index"),
        ("y = [1]\ny += [i]", TypeError, r"list cannot be changed.*a = a \+"),
        ("y = [1] * i", TypeError, "constant number of times.*tr.local"),
        ("y = [i] + (i,)", TypeError, "a list and a tuple.*np.array"),
        ("return (1, 2, 3)[:i][0]", TypeError, "must be constants"),
        ("return min((x[j], j) for j in range(n))", TypeError, "keep the best tuple"),
        ("y = tr.local((7, 2))[i]", IndexError, "index 7 is out of range for axis 0"),
        ("return x[i, :]", IndexError, "2 indices"),
        ("return tr.local((3, 3))[..., 0][0]", TypeError, "slice.*np.array"),
        ("y = zip(x, x)\nfor a in y: pass\nfor a in y: pass", TypeError, "used up"),
        ("y = reversed((1, 2))\nfor a in zip(y, y): pass", TypeError, "used up"),
        ("y = enumerate(x)\nfor j in range(i): n += sum(a for a, b in y)", TypeError, "used up"),
        ("y = reversed(x)\nreturn max(y), i in y", TypeError, "used up"),
        ("y = np.imag(x * 1j)\ny[0] = 1", TypeError, "imag may share.*copy"),
        ("z = x * 1j\ny = z.real\nz[0] = 1\nreturn y[0]", TypeError, "real may be another name"),
        ("np.negative(x, out=x)", TypeError, "no out; assign"),
        ("np.add(x, 1, x)", TypeError, "no out; assign"),
        ("return np.sqrt(x[i], dtype=float)", TypeError, "sqrt cannot be called in this way.*dtype"),
        ("return x.astype(float, copy=False)[0]", TypeError, "leave out its options"),
        ("return np.zeros_like(x[i])", TypeError, "for a number, write"),
        ("return sum(x * j for j in range(i))[0]", ValueError, "no rows.*np.zeros"),
        ("y = sum((x for j in range(i)), x)\ny[0] = 1", TypeError, "total may share"),
        ("y = tr.local(99) if i else tr.local(99)", TypeError, "choose between the elements"),
        ("y = tr.local(3)\nfor j in range(3): y[j - 1] = 1", IndexError, "index -1.*use %"),
        ("y = tr.local(3)\nfor j in range(3): y[j] = (1, 2, 3)[j - 1]", IndexError, "out of range"),
        ("y = tr.local(len(x) + n)", TypeError, "must be a constant"),
        ("return math.factorial(i - 1)", ValueError, "negative"),
        ("return math.factorial(i * 3)", OverflowError, "64 bits"),
    ],
)
def test_a_fault_names_the_kernel_and_the_line(body, error, text, tmp_path):
    lines = body.splitlines()
    function = load(tmp_path, "def f(i, x, n):\n" + "".join(f"    {line}\n" for line in lines))["f"]
    kernel, line = tr.kernel(function), function.__code__.co_firstlineno + len(lines)
    for _ in range(2):  # A failure must leave nothing half made.
        with pytest.raises(error, match=text) as caught:
            kernel(8, tr.arange(8, dtype=tr.uint8), 8)
        assert caught.value.args[0].startswith("f: ")
        assert f"program.py:{line})" in str(caught.value)


@pytest.mark.parametrize(
    ("draw", "error", "text"),
    [
        ("rng.integers(i)", ValueError, "none between"),
        ("rng.integers(0, 299 + i, dtype=np.uint8)", OverflowError, "uint8"),
        ("rng.integers(0.5, 4)", TypeError, "integer"),
        ("rng.normal(0, i - 1)", ValueError, "negative"),
        ("rng.random(dtype=np.int32)", TypeError, "int32"),
        ("rng.random(65)[0]", ValueError, "1 to 64"),
        ("rng.normal((0, 1, 2), 1, size=1)[0]", ValueError, r"size of \(3,\), not \(1,\)"),
        ("rng.poisson(3)", TypeError, "poisson.*exponential"),
        ("rng + 1", TypeError, "generator"),
    ],
)
def test_a_wrong_draw_is_refused(draw, error, text, tmp_path):
    kernel = tr.kernel(load(tmp_path, f"def f(i, rng): return {draw}")["f"])
    with pytest.raises(error, match=rf"f: .*{text}.*program.py:4\)"):
        kernel(4, tr.random.default_rng(0))


def test_a_fault_in_a_helper_gives_the_helper_s_line():
    def after(values, i):
        return values[i + 1]

    with pytest.raises(IndexError, match=rf"of x, .*:{after.__code__.co_firstlineno + 1}\)"):
        tr.kernel(lambda i, x: after(x, i))(4, tr.zeros(4))


def test_a_path_that_no_point_takes_raises_nothing():
    @tr.kernel
    def careful(i, x, empty, big):
        if i >= len(x):
            assert big < 0
            return x[i] + big + empty[0]
        for _ in range(len(empty)):
            x[i] = empty[-1] + big
        return x[i]

    x = np.arange(67, dtype=np.uint8)
    assert_same(careful(67, tr.asarray(x), tr.zeros(0, dtype=tr.uint8), 1000), x)


def test_a_fused_function_raises_when_it_is_read():
    @tr.vectorize
    def root(v):
        assert v >= 0, "negative"
        return v**0.5

    result = root(tr.arange(100.0) - 1) + 1
    for _ in range(2):
        with pytest.raises(ValueError, match="root: an assertion failed: negative"):
            np.asarray(result)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        ("take(4, x)", TypeError, "take.*places"),
        ("take(4, x, k, k)", TypeError, "take.*too many"),
        ("take((2, 2), x, k)", TypeError, "take.*2 for the indices"),
        ("take(4, x, k, other=1)", TypeError, "take.*other"),
        ("take(x, k)", TypeError, "take.*shape"),
        ("take(4.0, x, k)", TypeError, "take.*shape"),
        ("take(-1, x, k)", ValueError, "take.*negative"),
        ("take((), 0, x, k)", ValueError, "take.*one to six"),
        ("take(slice(1, -1), x, k)", ValueError, "take.*no end to count from"),
        ("take(slice(1, None), x, k)", ValueError, "take.*no end to count from"),
        ("take(slice(0, 4, 0), x, k)", ValueError, "take.*step"),
        ("take(range(1, 5), x, k)", IndexError, "take.*index 4"),
        ("take(4, x, np.random.default_rng())", TypeError, "take.*trine.random.default_rng"),
        ("take(4, 'text', k)", TypeError, "take.*source"),
        ("take(4, (1, None), k)", TypeError, "take.*source.*named tuple"),
        ("take(4, x, x)", TypeError, "take.*index"),
        ("take.min(0, x, k)", ValueError, "take"),
        ("put.sum(4, x, k)", TypeError, "put.*return"),
        ("put(4, np.zeros(4), k)", TypeError, "put.*target"),
        ("put(4, tr.broadcast_to(x[:1], (4,)), k)", ValueError, "put"),
        ("raise_to_one(4, x.astype(tr.float16), k)", TypeError, "float16"),
        ("raise_to_one(4, x.astype(tr.complex64), k)", TypeError, "complex64"),
        ("tr.kernel(len)", TypeError, "function"),
        ("tr.kernel(lambda i: i)", TypeError, "source"),
    ],
)
def test_a_wrong_call_is_refused(call, error, text):
    with pytest.raises(error, match=text):
        eval(call, {**globals(), "x": tr.zeros(4), "k": tr.arange(4)})


def test_at_most_four_values_are_reduced():
    with pytest.raises((TypeError, ValueError), match=r"four|4"):
        tr.kernel(lambda i: (i, i * 1j, i * 2j)).sum(3)


def test_shapes_must_broadcast():
    with pytest.raises(ValueError, match="broadcast"):
        tr.vectorize(lambda a, b: a + b)(tr.zeros(3), tr.zeros(4))


def test_an_outer_array_must_be_passed():
    table = tr.arange(4)
    with pytest.raises(TypeError, match="table must be passed as an argument"):
        tr.kernel(lambda i: table[i])(4)


def test_arrays_must_share_a_device():
    if tr.default_device() == tr.Device("serial"):
        pytest.skip("needs a second device")
    with pytest.raises(tr.DeviceError, match=r"take.*serial"):
        take(4, tr.zeros(4), tr.arange(4, device="serial"))
