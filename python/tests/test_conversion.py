"""Arrays in from NumPy, lists, files and DLPack, and out again."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import trine as tr

HOST = "serial"
BLOCK = np.arange(120).reshape(4, 5, 6)


def check(actual, expected):
    assert isinstance(actual, tr.Array)
    assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.mark.parametrize("code", ["?", "i1", ">i2", "<u4", ">u8", ">f2", "f4", ">f8", "c8", ">c16", "q"])
def test_any_layout_and_byte_order(code):
    block = BLOCK.astype(code)
    unaligned = np.frombuffer(b"\0" + block.tobytes(), code, offset=1)
    for host in (
        block,
        block.T,
        block[::-1, 1::2, ::-3],
        block.transpose(1, 0, 2)[:, :0],
        np.broadcast_to(block[0, :, :1], (3, 5, 2)),
        block[1, 2, 3, ...],
        unaligned,
    ):
        check(tr.asarray(host), host.astype(host.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    "given",
    [
        True,
        3,
        2**63,
        2.5,
        1j,
        np.float32(2),
        [],
        [[]],
        [[1, 2], [3, 4.5]],
        ([True], [False]),
        range(4),
        [np.ones(2, "f4")] * 3,
    ],
)
def test_numbers_and_lists(given):
    check(tr.asarray(given), np.asarray(given))
    assert tr.asarray(given).tolist() == np.asarray(given).tolist()


def test_lists_of_arrays_stay_on_the_device():
    x = tr.arange(3.0)
    before = tr.stats()["bytes_downloaded"]
    joined = tr.asarray([[x[0], x[2]], [x[1], 7]])
    assert tr.stats()["bytes_downloaded"] == before
    check(joined, np.array([[0.0, 2], [1, 7]]))


@pytest.mark.parametrize(
    ("given", "dtype", "error"),
    [
        ([[1], [2, 3]], None, ValueError),
        (["a"], None, TypeError),
        (None, None, TypeError),
        (np.ma.array([1, 2], mask=[0, 1]), None, TypeError),
        (np.ones(2, np.longdouble), None, TypeError),
        (np.ones(2, "M8[s]"), None, TypeError),
        ([1], "U3", TypeError),
        ([300], np.uint8, OverflowError),
        (np.ones(2, complex), float, TypeError),
    ],
)
def test_bad_input(given, dtype, error):
    with pytest.raises(error):
        tr.asarray(given, dtype)


def test_asarray_copies_unless_told_not_to():
    host = np.ones(10**6)
    copied = tr.asarray(host)
    shared = tr.asarray(host, copy=False, device=HOST)
    doubled = shared * 2
    host[:] = 9
    assert (copied.min(), doubled[0], shared[0]) == (1, 2, 9)
    shared[1] = 5
    assert host[1] == 5
    assert tr.asarray(copied) is copied
    for impossible in ([1.0], host.astype(">f8")):
        with pytest.raises(ValueError, match=r"copy|shared"):
            tr.asarray(impossible, copy=False, device=HOST)


def test_shared_memory_lives_as_long_as_its_views():
    host = np.arange(4.0)
    alive = weakref.ref(host)
    view = tr.from_dlpack(host)[::-1]
    del host
    check(view, np.array([3.0, 2, 1, 0]))
    del view
    gc.collect()
    assert alive() is None


def test_numpy_shares_host_arrays_and_copies_others():
    x = tr.arange(6).reshape(2, 3).T
    earlier = x + 1
    host = np.asarray(x)
    host[0, 0] = 9
    assert earlier[0, 0] == 1
    assert x[0, 0] == (9 if x.device.uses_host_memory else 0)
    np.array(x)[0, 1] = -1
    assert x[0, 1] == 3


def test_shared_bools_may_be_any_byte():
    mask = np.array([255, 0, 2, 0], np.uint8).view(bool)
    for expression in (
        "~m",
        "m.sum()",
        "m.cumsum()",
        "m.nonzero()[0]",
        "m[[2, 1]] + 0",
        "m.argsort(stable=True)",
    ):
        check(
            eval(expression, {"m": tr.from_dlpack(mask)}),
            eval(expression, {"m": np.array([True, False] * 2)}),
        )


def test_a_product_of_shared_integers_stores_no_cube():
    host = np.arange(10_000).reshape(100, 100)
    x = tr.from_dlpack(host)
    tr.reset_peak_bytes()
    before = tr.stats()["bytes_in_use"]
    check(x @ x, host @ host)
    assert tr.stats()["peak_bytes"] - before <= 4 * host.nbytes


def test_dlpack():
    x = tr.arange(6, dtype=tr.float32)[::2]
    check(x, np.from_dlpack(x, device="cpu"))
    before = tr.stats()["bytes_in_use"]
    for version in (None, (1, 0)):
        tr.ones(100).__dlpack__(max_version=version)
    assert tr.stats()["bytes_in_use"] == before

    read_only = tr.broadcast_to(tr.ones(1, device=HOST), 3)
    assert not np.from_dlpack(read_only).flags.writeable
    with pytest.raises(BufferError):
        read_only.__dlpack__()
    with pytest.raises(ValueError, match="read-only"):
        tr.from_dlpack(np.broadcast_to(1.0, 3))[0] = 2


def test_a_producer_older_than_dlpack_1():
    x = tr.zeros(3)

    class Old:
        __dlpack_device__ = x.__dlpack_device__

        def __dlpack__(self, stream=None):
            return x.__dlpack__(stream=stream)

    tr.from_dlpack(Old())[1] = 4
    check(x, np.array([0.0, 4, 0]))


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_memory_is_shared_with_other_libraries(library):
    if tr.default_device().uses_host_memory:
        pytest.skip("needs a GPU")
    other = pytest.importorskip(library)
    x = tr.ones((1000, 1000))
    theirs = other.from_dlpack(x.T)
    # Slow work that is still queued on their stream when the memory comes back.
    for _ in range(20):
        theirs[...] = theirs @ theirs / 1000
    theirs[0] += 2
    before = tr.stats()["bytes_in_use"]
    back = tr.from_dlpack(theirs)
    assert tr.stats()["bytes_in_use"] == before
    assert (back.device, back[0].min(), x[:, 0].min(), x.sum()) == (x.device, 3, 3, 1_002_000)


def test_files(tmp_path):
    tr.save(tmp_path / "café", tr.asarray(BLOCK, tr.float16).T)
    assert_array_equal(np.load(tmp_path / "café.npy"), BLOCK.astype("f2").T, strict=True)
    check(tr.load(tmp_path / "café.npy"), BLOCK.astype("f2").T)
    with pytest.raises(FileNotFoundError):
        tr.load(tmp_path / "absent.npy")
    (tmp_path / "text.npy").write_text("1,2,3\n4,5,6\n")
    with pytest.raises(ValueError, match=r"not a \.npy file"):
        tr.load(tmp_path / "text.npy")


def test_copies_and_pickled_functions():
    x = tr.zeros(2)
    copies = copy.copy(x), copy.deepcopy(x)
    x += 1
    assert [c.tolist() for c in copies] == [[0, 0], [0, 0]]
    for function in (tr.sin, tr.add, tr.sum, tr.linalg.solve):
        assert pickle.loads(pickle.dumps(function)) is function
    assert copy.deepcopy(x.device) == x.device
