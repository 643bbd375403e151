"""The protocols by which arrays meet other code: subclasses of NumPy's array, buffers and DLPack."""

import ctypes
import hashlib
import io
import operator
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import trine as tr

ON_HOST = tr.default_device().uses_host_memory
HOST = tr.default_device() if ON_HOST else "serial"
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


class Percent(np.ndarray):
    """An array with a unit, which it removes before any ufunc."""

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        plain = (np.asarray(x) / 100 if isinstance(x, Percent) else np.asarray(x) for x in inputs)
        return getattr(ufunc, method)(*plain, **options)


HALF = np.array([50.0, 50.0]).view(Percent)


@pytest.mark.parametrize("operation", [operator.add, operator.mul, operator.lt, operator.matmul, np.subtract])
def test_a_subclass_with_its_own_ufuncs_gets_its_turn(operation):
    x, host = tr.ones(2), np.ones(2)
    assert_array_equal(operation(x, HALF), operation(host, HALF))
    assert_array_equal(operation(HALF, x), operation(HALF, host))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: tr.add(x, HALF),
        lambda x: tr.mean(HALF),
        lambda x: tr.sum(HALF, dtype=float),
        lambda x: tr.concat([x, HALF]),
        lambda x: tr.pad(HALF, 1),
        lambda x: tr.full(2, HALF),
        lambda x: tr.add.outer(x, HALF),
        lambda x: tr.signal.lfilter([1], [1], HALF),
        lambda x: operator.iadd(x, HALF),
        lambda x: operator.setitem(x, ..., HALF),
    ],
)
def test_no_function_ignores_a_subclass_with_its_own_rules(call):
    x = tr.ones(2)
    with pytest.raises(TypeError):
        call(x)
    assert x.tolist() == [1, 1]


def test_asarray_takes_the_bare_elements_of_a_subclass():
    assert tr.asarray(HALF).tolist() == [50, 50]


def test_a_numpy_matrix_never_multiplies_by_element():
    m, host = np.matrix([[1.0, 2], [3, 4]]), np.array([[0.0, 1], [1, 0]])
    x = tr.asarray(host)
    assert_array_equal(np.asarray(x * m), host * m)
    for refused in (lambda: m * x, lambda: m**x, lambda: operator.imul(x, m)):
        with pytest.raises(TypeError):
            refused()
    for operation in (operator.sub, operator.matmul, operator.eq, np.multiply, np.dot):
        assert_array_equal(np.asarray(operation(x, m)), operation(host, m))
        assert_array_equal(np.asarray(operation(m, x)), operation(m, host))


def test_a_masked_array_keeps_its_mask():
    masked = np.ma.array([1.0, 2], mask=[0, 1])
    assert (tr.ones(2) + masked).tolist() == (masked + tr.ones(2)).tolist() == [2, None]


def test_a_subclass_with_no_rules_is_a_plain_array(tmp_path):
    mapped = np.memmap(tmp_path / "data", float, "w+", shape=2)
    x = tr.ones(2)
    x += mapped
    for result in (x + mapped, mapped + x, tr.add(x, mapped)):
        assert isinstance(result, tr.Array)
        assert result.tolist() == [1, 1]


def test_an_update_in_place_never_rebinds_the_name():
    class Other:
        def __radd__(self, other):
            return "rebound"

    x = tr.ones(2)
    with pytest.raises(TypeError):
        x += Other()


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_buffer_is_as_numpys(dtype):
    host = np.arange(12).reshape(3, 4).astype(dtype)
    x = tr.asarray(host, device=HOST)
    for key in (..., np.s_[::-1, ::2], np.s_[1], np.s_[1, 2, ...]):
        ours, theirs = memoryview(x[key]), memoryview(host[key])
        for name in ("format", "shape", "strides", "itemsize", "nbytes", "readonly"):
            assert getattr(ours, name) == getattr(theirs, name), name
        assert ours.tobytes() == theirs.tobytes()
    assert bytearray(x.T) == bytearray(host.T)
    assert bytearray(x[:0]) == b""


def test_a_buffer_is_a_view_on_the_cpu_and_refused_elsewhere():
    x = tr.asarray([1, 2], "int32")
    assert bytes(x) == np.int32([1, 2]).tobytes()
    if not ON_HOST:
        for consumer in (bytearray, memoryview):
            with pytest.raises(BufferError, match="tobytes"):
                consumer(x)
        return
    assert bytearray(x) == np.int32([1, 2]).tobytes()
    earlier, view = x + 1, memoryview(x)
    view[0] = 7
    x[1] = 8
    del x
    assert (earlier.tolist(), view.tolist()) == ([2, 3], [7, 8])


def test_files_and_hashes_take_dense_buffers():
    host = np.arange(6.0).reshape(2, 3)
    x = tr.zeros((2, 3), device=HOST)
    assert io.BytesIO(host.tobytes()).readinto(x) == 48
    assert hashlib.sha256(x).digest() == hashlib.sha256(host).digest()
    with pytest.raises(BufferError, match="contiguous"):
        hashlib.sha256(x.T)
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"12345678").readinto(tr.broadcast_to(x[0], (1, 3)))


class Producer:
    """It can hand its elements over only as a copy on the host."""

    def __init__(self, device):
        self.device = device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if copy is False or (dl_device or self.device) != (1, 0):
            raise BufferError("it must be copied to the host")
        return np.arange(3.0).__dlpack__(max_version=max_version)


@pytest.mark.parametrize("device", [(1, 0), (2, 0), (10, 0)])
def test_dlpack_passes_copy_and_device_on(device):
    for copy in (None, True):
        assert tr.from_dlpack(Producer(device), device=HOST, copy=copy).tolist() == [0, 1, 2]
    with pytest.raises(BufferError):
        tr.from_dlpack(Producer(device), device=HOST, copy=False)


def test_dlpack_lets_the_producer_copy_what_it_cannot_describe():
    field = np.array([(1, 2.5), (3, 4.5)], "u1, f8")["f1"]
    assert tr.from_dlpack(field, copy=True).tolist() == [2.5, 4.5]


class NegatedView:
    """As PyTorch's `t.conj().imag`, whose memory holds the elements without their sign."""

    def __init__(self, memory):
        self.memory = memory
        self.__dlpack__, self.__dlpack_device__ = memory.__dlpack__, memory.__dlpack_device__

    def is_neg(self):
        return True

    def resolve_neg(self):
        return -self.memory


def test_a_pending_sign_is_applied_or_refused():
    view = NegatedView(tr.asarray([2.0, 4]))
    assert tr.from_dlpack(view).tolist() == [-2, -4]
    with pytest.raises(BufferError, match="resolve_neg"):
        tr.from_dlpack(view, copy=False)


def test_pytorchs_pending_sign_and_conjugate():
    torch = pytest.importorskip("torch")
    t = torch.tensor([1 + 2j, 3 + 4j], device="cpu" if ON_HOST else "cuda")
    for convert in (tr.from_dlpack,) if ON_HOST else (tr.from_dlpack, tr.asarray, tr.positive):
        assert convert(t.conj().imag).tolist() == [-2, -4]
        assert convert(t.conj()).tolist() == [1 - 2j, 3 - 4j]


@pytest.mark.skipif(ON_HOST, reason="needs a GPU")
def test_pytorch_takes_a_scalar_and_cannot_change_it():
    torch = pytest.importorskip("torch")
    total = tr.ones(3).sum()
    assert torch.as_tensor(total, device="cuda").add_(1).item() == 4
    assert total.item() == 3


class Wrapper:
    """Another library's array over our memory, which shows only the protocol."""

    def __init__(self, x):
        self.x = x
        if ON_HOST:
            self.__array_interface__ = np.asarray(x).__array_interface__
            self.view = np.asarray(x)
        else:
            self.__cuda_array_interface__ = x.__cuda_array_interface__


@pytest.mark.parametrize("wrap", [np.asarray, np.from_dlpack, Wrapper] if ON_HOST else [Wrapper])
@pytest.mark.parametrize("borrowed", [False, True] if ON_HOST else [False])
def test_round_trips_keep_no_chain_of_owners(wrap, borrowed):
    first = tr.asarray(np.zeros(9), copy=False) if borrowed else tr.zeros(9)
    t, wrappers = first, []
    for _ in range(8):
        theirs = wrap(t[1:])
        wrappers.append(weakref.ref(theirs))
        t = tr.asarray(theirs, copy=False)
    del theirs
    assert [each() for each in wrappers] == [None] * 8
    t += 1
    assert first.tolist() == [0] * 8 + [1]


def test_a_deleter_waits_for_its_views_even_if_the_memory_is_ours():
    x, freed = tr.zeros(2, device=HOST), []
    exported = (ctypes.c_double * 2).from_buffer(x)
    view = tr.from_memory(ctypes.addressof(exported), 2, float, device=HOST, deleter=freed.append)
    assert freed == []
    del view
    assert len(freed) == 1
