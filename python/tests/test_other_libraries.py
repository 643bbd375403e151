"""Raw addresses, and sharing a process with other GPU libraries."""

import ctypes
import gc
import importlib.util
import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import trine as tr

ON_GPU = not tr.default_device().uses_host_memory
with_peers = pytest.mark.skipif(
    not ON_GPU or not all(map(importlib.util.find_spec, ["cupy", "torch", "numba"])),
    reason="needs a GPU, CuPy, PyTorch and Numba",
)


def test_a_host_address_is_shared_and_freed_once_after_the_last_view():
    memory, freed = (ctypes.c_double * 6)(*range(6)), []
    address = ctypes.addressof(memory)
    x = tr.from_memory(address, (3, 2), tr.float64, strides=(8, 24), device="serial", deleter=freed.append)
    assert x.tolist() == [[0, 3], [1, 4], [2, 5]]
    doubled, views = x * 2, [x[1]]
    memory[0] = 9
    views[0][1] = -1
    del x
    assert (memory[4], doubled[0, 0], freed) == (-1, 0, [])
    worker = threading.Thread(target=views.clear)
    worker.start()
    worker.join()
    assert freed == [address]


def test_bad_addresses_are_refused_and_stay_the_callers():
    memory, freed = np.zeros(4), []
    address = memory.ctypes.data
    for error, text, arguments, options in [
        (ValueError, "null pointer", (0, 4, tr.float64), {}),
        (ValueError, "not an address", (-8, 4, tr.float64), {}),
        (ValueError, "aligned", (address + 1, 2, tr.float64), {}),
        (ValueError, "whole elements", (address, 2, tr.float64), {"strides": (12,)}),
        (ValueError, "does not match", (address, (2, 2), tr.float64), {"strides": (8,)}),
        (TypeError, "wrong order", (address, 2, ">f8"), {}),
    ]:
        with pytest.raises(error, match=text):
            tr.from_memory(*arguments, device="serial", deleter=freed.append, **options)
    gc.collect()
    assert freed == []
    with pytest.raises(ValueError, match="read-only"):
        tr.from_memory(address, 4, tr.float64, device="serial", writable=False, owner=memory)[0] = 1
    if ON_GPU:
        with pytest.raises(ValueError, match="not an address that a GPU can use"):
            tr.from_memory(address, 4, tr.float64)


def test_only_gpu_arrays_have_the_cuda_interface():
    x = tr.zeros((2, 3), tr.float32).T
    assert hasattr(x, "__cuda_array_interface__") == ON_GPU
    if not ON_GPU:
        return
    interface = x.__cuda_array_interface__
    assert (interface["shape"], interface["strides"], interface["typestr"]) == ((3, 2), (4, 12), "<f4")
    assert tr.broadcast_to(x, (2, 3, 2)).__cuda_array_interface__["data"] == (interface["data"][0], True)
    assert tr.zeros(0).__cuda_array_interface__["data"] == (0, False)
    held = tr.stats()["bytes_in_use"]
    del x
    assert tr.stats()["bytes_in_use"] == held - 24


class Described:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@with_peers
def test_the_producers_own_stream_is_waited_for():
    import cupy

    slow = cupy.ElementwiseKernel(
        "float64 one", "float64 x", "double y = one; for (int k = 0; k < 20000; ++k) y *= y; x = 3 * y"
    )
    stream = cupy.cuda.Stream(non_blocking=True)
    for take in [
        tr.from_dlpack,
        lambda x: tr.asarray(Described(x), copy=False),
        lambda x: tr.asarray(Described(x)),
    ] * 2:
        with stream:
            theirs = cupy.zeros(10**6)
            slow(1.0, theirs)
            ours = take(theirs[::-1])
        assert ours.min() == 3


@with_peers
def test_memory_that_was_lent_is_not_reused_while_the_borrower_works():
    import cupy

    slow = cupy.ElementwiseKernel(
        "float64 one", "float64 x", "double y = one; for (int k = 0; k < 20000; ++k) y *= y; x = 3 * y"
    )
    for _ in range(3):
        slow(1.0, cupy.from_dlpack(tr.zeros(10**6)))
        fresh = tr.zeros(10**6)
        tr.eval(fresh)
        cupy.cuda.Device().synchronize()
        assert fresh.max() == 0


@with_peers
def test_the_interface_is_checked():
    import cupy

    theirs = cupy.arange(4.0)
    assert not tr.asarray(Described(theirs, data=(theirs.data.ptr, True)), copy=False).writable
    assert tr.asarray(Described(theirs[:0])).shape == (0,)
    for error, changes in [
        (TypeError, {"mask": theirs}),
        (ValueError, {"stream": 0}),
        (ValueError, {"data": (4096, False)}),
    ]:
        with pytest.raises(error):
            tr.asarray(Described(theirs, **changes))


@with_peers
def test_relay_in_every_import_order_and_beside_another_context():
    orders = [",".join(order) for order in itertools.permutations(["trine", "cupy", "torch", "numba.cuda"])]
    runs = [[order, *["thread"] * (number % 2)] for number, order in enumerate(orders)] + [
        [orders[0], "context", "thread"]
    ]

    def outcome(arguments):
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name("relay.py"), *arguments], capture_output=True, text=True
        )
        return (
            done.stdout.strip()
            if done.returncode == 0 and "passed" in done.stdout
            else f"{arguments}: {done.stderr}"
        )

    with ThreadPoolExecutor(13) as pool:
        assert list(pool.map(outcome, runs)) == ["passed"] * len(runs)
