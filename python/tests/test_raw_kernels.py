"""RawKernel, against NumPy."""

import numpy as np
import pytest

import trine as tr
from examples import example

on_gpu = pytest.mark.skipif(tr.default_device().uses_host_memory, reason="needs the CUDA backend")
with_compiler = pytest.mark.skipif(tr.default_device().name in ("serial", "openmp"), reason="needs NVRTC")

SOURCE = r"""
#include <stdint.h>
#include <math.h>
namespace app {
template <class T> __global__ void scale(const T* __restrict__ x, T factor, T* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] * factor;
}
}
extern "C" __global__ void number(int64_t* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block * 1000 + thread;
}
__global__ void mixed(double* out, bool flag, int8_t small, uint64_t large, float2 pair,
                      const double2* z, const void* raw) {
  const double values[] = {double(flag), double(small), double(large), pair.x, pair.y, z->y,
                           double(*(const short*)raw)};
  for (int i = 0; i < 7; ++i) out[i] = values[i];
}
__global__ void __launch_bounds__(64) narrow(float4* out) {
  __shared__ float fixed[1024];
  fixed[threadIdx.x] = M_PI;
  out->x = fixed[0];
}
__global__ void nothing() {}
"""


def kernel(name):
    return tr.RawKernel(SOURCE, name)


@pytest.mark.parametrize("device", ["serial", "openmp"])
def test_other_backends_refuse_it(device):
    with pytest.raises(tr.BackendError, match=f"number: a RawKernel is CUDA C, and cannot run on {device}"):
        kernel("number")(1, 1, (tr.zeros(1, tr.int64, device=device),))


@on_gpu
@pytest.mark.parametrize("length", [1, 2, 64, 4096, 32768])
def test_bitonic_sort_in_shared_memory(length):
    host = np.random.default_rng(length).standard_normal((37, length), np.float32)
    rows = tr.asarray(host)
    before = rows + 0
    example("raw_bitonic_sort").sort_rows(rows)
    np.testing.assert_array_equal(rows, np.sort(host))
    np.testing.assert_array_equal(before, host)


@on_gpu
def test_three_dimensional_grid():
    out = tr.zeros((24, 30), tr.int64)
    kernel("number")((2, 3, 4), (5, 3, 2), (out,))
    np.testing.assert_array_equal(out, np.arange(24)[:, None] * 1000 + np.arange(30))
    kernel("number")((0, 3), 1, (out,))
    kernel("nothing")(1, 1, ())


@on_gpu
def test_arguments_are_converted_and_never_reinterpreted():
    out = tr.zeros(6, tr.float32)
    strided = tr.reshape(tr.arange(6, dtype=tr.float32), (2, 3)).T
    kernel("app::scale<float>")(1, 32, (strided, 2, out, np.int64(6)))
    assert out.tolist() == [0, 6, 2, 8, 4, 10]
    kernel("app::scale<float>")(1, 32, (np.float32([1, 2]), np.float64(2.5), out[1:], 2))
    assert out.tolist() == [0, 2.5, 5, 8, 4, 10]
    seen = tr.zeros(7)
    kernel("mixed")(1, 1, (seen, True, -7, 2**63, 1.5 - 2j, tr.asarray([3 + 4j]), tr.asarray([-9], tr.int16)))
    assert seen.tolist() == [1, -7, 2**63, 1.5, -2, 4, -9]


@on_gpu
def test_bad_launches_are_refused_and_change_nothing():
    scale, x, out = kernel("app::scale<float>"), tr.ones(8, tr.float32), tr.zeros(8, tr.float32)
    for error, text, arguments in [
        (TypeError, "takes 4 argument", (x, 2, out)),
        (
            TypeError,
            "argument 1 is an array of float64, but the parameter points to float32",
            (tr.ones(8), 2, out, 8),
        ),
        (TypeError, "argument 1 must be an array", (1, 2, out, 8)),
        (TypeError, "argument 2 must be a number", (x, x, out, 8)),
        (TypeError, "argument 4 must be an integer", (x, 2, out, 8.5)),
        (OverflowError, "argument 4: 4294967296 is out of range for int32", (x, 2, out, 2**32)),
        (ValueError, "argument 3 is not row-major", (x, 2, out[::2], 4)),
        (ValueError, "argument 3, which is read-only", (x, 2, tr.broadcast_to(out, (2, 8)), 4)),
        (TypeError, "not a Trine array", (x, 2, np.zeros(8, np.float32), 4)),
        (tr.DeviceError, "to_device", (x.to_device("serial"), 2, out, 4)),
    ]:
        with pytest.raises(error, match=text):
            scale(1, 32, arguments)
    for text, grid, block, shared_mem in [
        ("grid's y extent is 65536", (1, 65536), 1, 0),
        ("grid's x extent is -1", -1, 1, 0),
        ("one to three extents", (1, 1, 1, 1), 1, 0),
        ("block's z extent is 65", 1, (1, 1, 65), 0),
        ("block's x extent is 0", 1, 0, 0),
        ("at most 64", 1, (16, 8), 0),
        ("shared_mem is 1000000", 1, 1, 10**6),
    ]:
        with pytest.raises(ValueError, match=text):
            kernel("narrow")(grid, block, (out,), shared_mem=shared_mem)
    with pytest.raises(ValueError, match="not aligned to 16 bytes"):
        kernel("narrow")(1, 1, (out[1:],))
    assert out.tolist() == [0] * 8


@with_compiler
def test_errors_have_the_compilers_log():
    for name in ["app::scale<double>", "number", "mixed", "narrow", "nothing"]:
        kernel(name).compile()
    with pytest.raises(tr.CompileError, match=r'(?s)kernel.cu\(2\).*"missing" is undefined') as raised:
        tr.RawKernel("__global__ void broken(int* x) {\n  *x = missing;\n}", "broken").compile()
    assert "trine_signature" not in str(raised.value)
    with pytest.raises(tr.CompileError, match="no single __global__ function 'scale'"):
        kernel("scale").compile()


@on_gpu
def test_options_and_changed_headers_count(tmp_path):
    source = '#include "value.h"\n__global__ void put(int* x) { *x = VALUE + OFFSET; }'
    out = tr.zeros(1, tr.int32)
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        tr.RawKernel(source, "put", [f"-I{tmp_path}", "-DOFFSET=10"])(1, 1, (out,))
        assert out.tolist() == [10 + value]


@on_gpu
def test_half_precision_from_the_toolkits_header():
    source = "#include <cuda_fp16.h>\n__global__ void add(__half* x, __half y) { *x = __hadd(*x, y); }"
    x = tr.asarray([1.5], tr.float16)
    tr.RawKernel(source, "add")(1, 1, (x, 0.25))
    assert x.tolist() == [1.75]
