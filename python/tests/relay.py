"""Passes one GPU array through CuPy, PyTorch and Numba and back, with a slow write at each stop and no wait.

The arguments are the order of the imports, and then any of "thread" and "context".
"""

import ctypes
import importlib
import sys
import threading

import numpy as np

np.row_stack = np.vstack  # numba-cuda still looks for this name, which NumPy 2.5 has removed.
for name in sys.argv[1].split(","):
    importlib.import_module(name)

import cupy  # noqa: E402
import torch  # noqa: E402
from numba import cuda  # noqa: E402

import trine as tr  # noqa: E402

SIZE = 1 << 20
TURNS = 2000


@tr.kernel(checks=False)
def trine_step(i, x, one, turns):
    for _ in range(turns):
        one = one * one
    x[i] = x[i] * 10 + one


cupy_step = cupy.ElementwiseKernel(
    "float64 one, int32 turns",
    "float64 x",
    "double y = one; for (int k = 0; k < turns; ++k) y *= y; x = x * 10 + 2 * y",
)


@cuda.jit
def numba_step(x, one, turns):
    for _ in range(turns):
        one = one * one
    x[cuda.grid(1)] = x[cuda.grid(1)] * 10 + 4 * one


def relay(use_dlpack):
    x = tr.zeros(SIZE)
    copied = tr.stats()["bytes_uploaded"] + tr.stats()["bytes_downloaded"]
    trine_step(SIZE, x, 1.0, TURNS)
    in_cupy = cupy.from_dlpack(x) if use_dlpack else cupy.asarray(x)
    cupy_step(1.0, TURNS, in_cupy)
    in_torch = torch.from_dlpack(in_cupy)
    in_torch.mul_(10).add_(3)
    in_numba = cuda.as_cuda_array(in_torch, sync=False)
    numba_step[SIZE // 256, 256](in_numba, 1.0, TURNS)
    back = tr.asarray(in_numba, copy=False)
    extremes = tr.stack([back.min(), back.max(), x.min()])
    assert copied == tr.stats()["bytes_uploaded"] + tr.stats()["bytes_downloaded"]
    assert extremes.tolist() == [1234] * 3, extremes
    assert (
        len({each.__cuda_array_interface__["data"][0] for each in (x, in_cupy, in_torch, in_numba, back)})
        == 1
    )


def relays(done):
    for use_dlpack in (True, False, True):  # In the later rounds, no compiler hides a race.
        relay(use_dlpack)
    done.append(True)


class OwnContext:
    """As `pycuda.autoinit`, through the driver: a new context that stays current. It has a kernel."""

    PTX = b""".version 7.0
    .target sm_70
    .address_size 64
    .visible .entry count(.param .u64 address) {
      .reg .u64 %a;
      ld.param.u64 %a, [address];
      red.global.add.u32 [%a], 1;
      ret;
    }"""

    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.context, module, self.kernel, self.memory = (ctypes.c_void_p() for _ in range(4))
        self.call("cuInit", 0)
        self.call("cuCtxCreate_v2", ctypes.byref(self.context), 0, 0)
        self.call("cuModuleLoadData", ctypes.byref(module), self.PTX)
        self.call("cuModuleGetFunction", ctypes.byref(self.kernel), module, b"count")
        self.call("cuMemAlloc_v2", ctypes.byref(self.memory), ctypes.c_size_t(4))
        self.call("cuMemsetD32_v2", self.memory, 0, ctypes.c_size_t(1))
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": (1,),
            "typestr": "<u4",
            "data": (self.memory.value, False),
        }

    def call(self, function, *arguments):
        assert getattr(self.driver, function)(*arguments) == 0, function

    def count(self, blocks):
        current = ctypes.c_void_p()
        self.call("cuCtxGetCurrent", ctypes.byref(current))
        assert current.value == self.context.value
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(self.memory))
        self.call("cuLaunchKernel", self.kernel, blocks, 1, 1, 1, 1, 1, 0, None, parameters, None)

    def read(self):
        value = ctypes.c_uint32()
        self.call("cuMemcpyDtoH_v2", ctypes.byref(value), self.memory, ctypes.c_size_t(4))
        return value.value


def beside_own_context():
    own = OwnContext()
    own.count(1)
    assert own.read() == 1
    raw = tr.RawKernel("__global__ void twice(unsigned* x) { *x *= 2; }", "twice")
    shared, expected = tr.asarray(own, copy=False), 1
    for _ in range(3):
        own.count(1_000_000)
        raw(1, 1, (shared,))
        with tr.Stream(), tr.Timer():
            x = tr.zeros(100)
            trine_step(100, x, 1.0, 1)
            assert float(tr.linalg.norm(tr.fft.fft(tr.sort(x)))) == 100
        tr.finish_compiling()
        own.count(1)
        expected = (expected + 1_000_000) * 2 + 1
        assert (own.read(), shared.item()) == (expected, expected)


finished = []
if "context" in sys.argv:
    beside_own_context()
if "thread" in sys.argv:
    worker = threading.Thread(target=relays, args=(finished,))
    worker.start()
    worker.join()
else:
    relays(finished)
print("passed" if finished else "failed")
