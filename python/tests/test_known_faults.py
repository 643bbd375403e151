"""Faults that other array libraries have shipped, at the sizes and in the settings that other suites omit."""

import ctypes
import hashlib
import os
import shlex
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from oracle import assert_same, assert_within, each, fft_error, view
from test_filters import assert_filtered
from test_random import fractions

import trine as tr

# Past the sizes at which threads and blocks start, and a multiple of no tile or vector.
MANY = 150_001
DEVICE = tr.default_device()
ON_GPU = not DEVICE.uses_host_memory
COMPILES = DEVICE != "serial"
on_gpu = pytest.mark.skipif(not ON_GPU, reason="needs the CUDA backend")


def tiled(values, dtype=None):
    return np.resize(np.asarray(values, dtype), MANY)


def stored(x):
    tr.eval(x)
    return x


def output_of(command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.fixture
def python(tmp_path):
    """The command that runs a source. It is put in a file, where the translator of kernels looks for it."""

    def command(source):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        return [sys.executable, "-B", str(tmp_path / "script.py")]

    return command


# Layout and size


@each("method", ["direct", "fft"])
@each("length", [4, MANY])
def test_a_convolution_follows_a_negative_stride(length, method):
    host = np.resize([1.0, 2, 4, 8], length)
    want = np.convolve(host[::-1], [1, 3])
    # Three transforms, of the product of the inputs' norms.
    bound = 3 * fft_error(length + 1, "float64") * np.linalg.norm(host) * 10**0.5 if method == "fft" else 0
    assert_within(tr.signal.convolve(tr.asarray(host)[::-1], [1, 3], method=method), want, bound, "float64")


@each("dtype", ["int32", "float32", "float64"])
@each("shapes", [((401, 0), (0, 403)), ((MANY, 0), (0,)), ((MANY, 2, 0), (MANY, 0, 2))])
def test_an_empty_inner_dimension_gives_zeros(shapes, dtype):
    want = np.ones(shapes[0], dtype) @ np.ones(shapes[1], dtype)
    # Fresh memory is zero already, so leave a used block in the pool.
    stored(tr.full(want.shape, 7, dtype))
    assert_same(tr.ones(shapes[0], dtype) @ tr.ones(shapes[1], dtype), want)


@each("long_axis", [0, 1])
def test_only_the_reduced_axis_must_have_elements(long_axis):
    x = tr.zeros((0, MANY) if long_axis else (MANY, 0))
    assert_same(x.max(axis=long_axis), np.zeros(0))
    with pytest.raises(ValueError, match="empty axis"):
        x.max(axis=1 - long_axis)


def test_many_dimensions():
    shape = (2,) * 18 + (1,) * 12
    host = np.arange(2**18)
    assert_same(tr.asarray(host).reshape(shape).T.ravel(), host.reshape(shape).T.ravel())


def test_a_broadcast_view_is_not_written():
    one = tr.ones(1)
    repeated = tr.broadcast_to(one, (MANY,))
    with pytest.raises(ValueError, match="read-only"):
        repeated += 1
    assert_same((one, repeated), (np.ones(1), np.ones(MANY)))


# Lazy evaluation, fusion and compiling


class Lender:
    """Hides that an array is Trine's, so that it is shared as another library's would be."""

    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


@each("length", [4096, MANY])
def test_shared_memory_is_read_at_the_call(length):
    # NumPy cannot write to a GPU's memory.
    source = tr.ones(length) if ON_GPU else np.ones(length)
    shared = tr.from_dlpack(Lender(source))
    doubled, total = shared * 2, shared.sum()
    source[:] = 9
    assert shared.device == DEVICE
    assert_same((doubled, total, shared), (np.full(length, 2.0), float(length), np.full(length, 9.0)))


def test_more_operands_than_a_kernel_has_parameters():
    x = tr.asarray(np.arange(2 * MANY + 600))
    total = sum(x[start : start + 2 * MANY : 2] for start in range(600))
    assert_same(total, 179_700 + 1200 * np.arange(MANY))


def test_a_deep_graph_is_evaluated_or_dropped():
    # Deep enough to be cut several times. The C++ suite goes far deeper, on one element.
    def chain():
        x = tr.zeros(MANY)
        for _ in range(300):
            x = x + 1
        return x

    before = tr.stats()["bytes_in_use"]
    chain()
    assert tr.stats()["bytes_in_use"] <= before
    assert_same(chain(), np.full(MANY, 300.0))


def test_an_expression_outlives_its_operands():
    def square_of_quarter(v):
        quarter = v / 4
        return quarter * quarter

    result = square_of_quarter(tr.asarray(tiled([0, 1, 2])))
    # This would take the operand's block, if that had been freed.
    later = tr.asarray(tiled([9]))
    assert_same((result, later), (tiled([0, 0.0625, 0.25]), tiled([9])))


@each("jit", ["never", "always"])
def test_constants_that_are_not_finite(jit, python, tmp_path):
    # In an expression they are arguments. Only a kernel's literals reach the generated source.
    source = f"""
        import numpy as np
        import trine as tr
        @tr.vectorize
        def literals(x):
            return x - np.inf if x > 0 else x + np.inf if x < 0 else x * np.nan
        results = []
        for length in (3, {MANY}):
            x = tr.asarray(np.resize([1.0, 0, -1], length))
            results += [tr.where(x > 0, -np.inf, np.nan), literals(x), literals(x.astype("float32"))]
        np.savez({str(tmp_path / "results.npz")!r}, *results)
        print(tr.stats()["compiles"] > 0)
    """
    printed = output_of(python(source), TRINE_JIT=jit, TRINE_CACHE_DIR=str(tmp_path / "cache"))
    assert printed == [str(COMPILES and jit == "always")]
    chosen, all_three = np.array([-np.inf, np.nan, np.nan]), np.array([-np.inf, np.nan, np.inf])
    wanted = [np.resize(x, n) for n in (3, MANY) for x in (chosen, all_three, all_three.astype("float32"))]
    with np.load(tmp_path / "results.npz") as results:
        for got, want in zip(results.values(), wanted, strict=True):
            np.testing.assert_array_equal(got, want, strict=True)


def test_processes_race_for_a_cold_cache(python, tmp_path):
    # Importing starts no device, so each child may open its own.
    source = f"""
        import os, warnings
        import trine as tr
        warnings.simplefilter("ignore", DeprecationWarning)
        def work():
            os.write(1, b"%d\\n" % int((tr.arange({MANY}) * 3 + 1).sum()))
        for _ in range(16):
            if os.fork() == 0:
                work()
                raise SystemExit
        assert [os.wait()[1] for _ in range(16)] == [0] * 16
        work()
        print(tr.stats()["compiles"])
    """
    printed = output_of(python(source), TRINE_JIT="always", TRINE_CACHE_DIR=str(tmp_path / "cache"))
    assert printed == [str((np.arange(MANY) * 3 + 1).sum())] * 17 + ["0"]


def test_one_compile_serves_every_scalar_and_the_next_process(python, tmp_path):
    source = f"""
        import trine as tr
        print(sum(float((tr.ones({MANY}) * k).sum()) for k in range(100)), tr.stats()["compiles"])
    """
    for compiles in (int(COMPILES), 0):
        printed = output_of(python(source), TRINE_JIT="always", TRINE_CACHE_DIR=str(tmp_path / "cache"))
        assert printed == [str(4950.0 * MANY), str(compiles)]


def test_a_kernel_converts_its_arguments():
    # One kernel takes them all, so that code for one type could be reused for the next.
    scale = tr.kernel(lambda i, x, factor: x[i] * factor)
    for dtype in ["float32", "int32"]:
        host = tiled([1, 2], dtype)
        for factor in [2.5, 2, np.float64(2.5), np.float32(2.5), np.int32(2)]:
            assert_same(scale(MANY, tr.asarray(host), factor), host * factor, f"{dtype} * {factor!r}")
    assert_same(tr.asarray(tiled([1, 2], "float32")) * 2.5, tiled([2.5, 5], "float32"))


@each("layout", ["transposed", "reversed", "stepped"])
def test_a_kernel_follows_strides(layout):
    host = np.arange(3 * MANY).reshape(3, MANY).T
    x = view(host, layout)
    assert_same(tr.kernel(lambda i, j, x: x[i, j] * 2)(x.shape, x), host * 2)
    assert_same(tr.vectorize(lambda v: v * 2)(x).ravel(), host.ravel() * 2)


@on_gpu
def test_a_raw_kernel_of_many_blocks_gets_converted_arguments_in_order():
    scale = tr.RawKernel(
        """__global__ void scale(const float* x, float factor, float* out, int n) {
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) out[i] = x[i] * factor;
        }""",
        "scale",
    )
    host = np.arange(2 * MANY, dtype="float32").reshape(2, MANY).T
    for factor in [2, np.float64(2.5)]:
        out = tr.zeros(host.size, tr.float32)
        scale(host.size // 256 + 1, 256, (view(host, "transposed"), factor, out, host.size))
        assert_same(out, host.ravel() * np.float32(factor))


# Numbers


@each("dtype", ["float32", "float64"])
def test_the_two_zeros_are_equal_keys(dtype):
    host = tiled([0, -0.0, 7, 0, -1, 7], dtype)
    assert_same(tr.argsort(tr.asarray(host), stable=True), np.argsort(host, kind="stable"))


@each("threads", ["1", "2", "7"])
def test_sums_and_draws_do_not_depend_on_the_threads(threads, python):
    source = """
        import hashlib
        import trine as tr
        x = (tr.arange(2**20) - 2**19 + 0.5).astype("float32")
        print(float(x.sum()), float(x.sum(dtype="float64")))
        print(hashlib.sha256(tr.random.default_rng(7).random(2**22).tobytes()).hexdigest())
    """
    if threads != "1" and DEVICE != "openmp":
        pytest.skip("only openmp has a thread count")
    draws = hashlib.sha256(fractions(7, 0, 2**22).tobytes()).hexdigest()
    assert output_of(python(source), TRINE_NUM_THREADS=threads) == ["0.0", "0.0", draws]


def test_python_scalars_are_weak():
    octets = tr.asarray(tiled([250], "uint8"))
    assert_same(octets + 10, tiled([4], "uint8"))
    assert_same(tr.ones(MANY, "float32") * 2.0, tiled([2], "float32"))
    assert_same(tr.ones(MANY, "uint64") * tr.ones(MANY, "int64"), tiled([1], "float64"))
    with pytest.raises(OverflowError, match="300"):
        octets + 300


@each("dtype", ["float32", "complex64"])
@each("shape", [(512, 512), (40, 64, 64)])
def test_large_products_do_not_use_tf32(shape, dtype):
    # TF32 would round this to 1. The small whole numbers of other large products would survive it.
    host = np.full(shape, 1 + 2**-15, dtype)
    identity = np.broadcast_to(np.eye(shape[-1], dtype=dtype), shape).copy()
    assert_same(tr.asarray(host) @ tr.asarray(identity), host, signed_zeros=False)


# Routines


@each("shape", [(MANY,), (31, 5000)])
def test_a_narrow_filter_of_float32_stays_stable(shape):
    sos, host = scipy.signal.cheby1(8, 0.05, 0.05, output="sos"), np.ones(shape, "float32")
    got = tr.signal.sosfilt(sos, tr.asarray(host))
    assert_filtered(got, scipy.signal.sosfilt(sos, host), "float64")
    # An even order settles at the bottom of its ripple.
    assert_within(got[..., -1], np.full(shape[:-1], 10 ** (-0.05 / 20)), 1e-9, "float64")


def test_the_shape_of_a_filter_is_checked_for_long_lines():
    with pytest.raises(ValueError, match="sos must have shape"):
        tr.signal.sosfilt(tr.ones(4), tr.ones(MANY))


@each("side", [400, 770])  # On both sides of where OpenBLAS takes over.
def test_a_large_singular_system(side):
    host = np.eye(side)
    host[-2:, -2:] = [[1, 2], [2, 4]]
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        tr.linalg.solve(tr.asarray(host), tr.ones(side))


def test_singular_systems_in_a_large_batch():
    fine = ~np.isin(np.arange(MANY), [70_000, MANY - 1])
    batch = tr.asarray(np.where(fine[:, None, None], 2 * np.eye(2), [[1, 2], [2, 4]]))
    with pytest.raises(np.linalg.LinAlgError, match=rf"\((70000|{MANY - 1}),\) of the batch is singular"):
        tr.linalg.solve(batch, tr.ones(2))
    solutions = np.where(fine[:, None], [0.5, 0.5], np.nan)
    assert_same(tr.linalg.solve_with_status(batch, tr.ones(2)), (solutions, fine))


# Files and exchange


@each("order", "CF")
@each("code", ["<f8", "<i8", ">i4", ">c16"])
def test_large_files_in_any_order_of_axes_and_bytes(code, order, tmp_path):
    host = np.arange(3 * MANY).reshape(3, MANY) * 1.5
    host = (host - 2j * host if "c" in code else host).astype(code, order)
    np.save(tmp_path / "x.npy", host)
    assert_same(tr.load(tmp_path / "x.npy") + 1, host + 1)


def test_a_large_file_of_another_dtype_is_refused_by_name(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(MANY, "<M8[s]"))
    with pytest.raises(tr.FileError, match=r"dtype '<M8\[s\]'.* is not supported"):
        tr.load(tmp_path / "x.npy")


@tr.kernel(checks=False)  # With checks, the call itself would wait.
def write_late(i, x, one, turns):
    for _ in range(turns):
        one = one * one
    x[i] = 3 * one


def lend_late(take):
    """Hands over an array that another stream is still writing."""
    stream, x = tr.Stream(), stored(tr.zeros(10**6))
    with stream:
        write_late(x.size, x, 1.0, 20_000 if ON_GPU else 1)
    return take(x)


def test_numpy_gets_what_another_stream_was_writing():
    lent = lend_late(lambda x: np.from_dlpack(x, device="cpu"))
    np.testing.assert_array_equal(lent, np.full(10**6, 3.0), strict=True)


@on_gpu
def test_a_consumer_on_its_own_stream_gets_what_another_was_writing():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        # In the later rounds, no compiler hides a race.
        assert [lend_late(lambda x: float(cupy.from_dlpack(x).min())) for _ in range(3)] == [3, 3, 3]


# The life of a process


@on_gpu
def test_large_work_leaves_a_foreign_context_current():
    driver, foreign, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuInit(0) == driver.cuCtxCreate_v2(ctypes.byref(foreign), 0, 0) == 0
    try:
        for factor in (2, 3, 4):
            assert_same(tr.arange(MANY) * factor, np.arange(MANY) * factor)
            assert_same((tr.arange(MANY) * factor).sum(), (np.arange(MANY) * factor).sum())
            tr.finish_compiling()
            assert driver.cuCtxGetCurrent(ctypes.byref(current)) == driver.cuCtxSynchronize() == 0
            assert current.value == foreign.value
    finally:
        driver.cuCtxDestroy_v2(foreign)


def test_exit_with_large_products_in_globals(python):
    # The last is large enough for threads, and on a GPU is still running at exit.
    source = """
        import trine as tr
        small, large = tr.eye(2) @ tr.ones(2), tr.eye(400) @ tr.ones(400)
        print(small.tolist() == [1] * 2, large.tolist() == [1] * 400)
        unread = tr.eye(1030, dtype="float32") @ tr.ones((1030, 1030), "float32")
    """
    assert output_of(python(source)) == ["True", "True"]


def test_an_array_outlives_a_switch_of_backend():
    others = [name for backend in tr.backends() for name in backend.devices[:1] if name != DEVICE]
    if not others:
        pytest.skip("needs a second backend")
    for other in others:
        before = tr.stats()["bytes_in_use"]
        x = stored(tr.arange(MANY))
        pending = x + 1
        with tr.use_device(other):
            there = stored(tr.arange(MANY)) + 1
            assert (pending.device, (x + 1).device) == (DEVICE, DEVICE)
            assert_same(pending, np.arange(MANY) + 1)
            del x, pending
        assert there.device == other
        assert_same(there, np.arange(MANY) + 1)
        del there
        assert tr.stats()["bytes_in_use"] <= before


@pytest.mark.skipif(ON_GPU, reason="filling a GPU would starve the suites that run beside this one")
def test_a_full_pool_is_trimmed_and_running_out_does_no_harm():
    def transform_impulses():
        for length in (5, MANY):
            got = tr.fft.fft(tr.asarray(np.eye(1, length)[0]))
            assert_within(got, np.ones(length), fft_error(length, "float64"), "complex128")

    # Nothing touches these blocks, so they take no memory from other processes.
    def blocks(count, share):
        return [tr.empty(DEVICE.info()["total_bytes"] // share, "uint8") for _ in range(count)]

    tr.trim_memory()
    blocks(18, 20)
    transform_impulses()
    # The pool has blocks of the wrong size, and more of them than fit beside these.
    assert DEVICE.info()["reserved_bytes"] > DEVICE.info()["total_bytes"] // 10
    held = blocks(36, 40)
    with pytest.raises(MemoryError, match="do not fit"):
        blocks(5, 40)
    transform_impulses()
    del held
    tr.trim_memory()


def test_more_long_transforms_than_there_are_plans():
    length = MANY
    for _ in range(49):
        length = scipy.fft.next_fast_len(length + 1)
        bound = fft_error(length, "float64") * length
        assert_within(tr.fft.fft(tr.ones(length))[0].real, float(length), bound, "float64", length)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one CPU cannot be narrowed")
@each("bound", [False, True])
def test_the_affinity_is_not_narrowed(bound, python, monkeypatch):
    source = """
        import os
        before = os.sched_getaffinity(0)
        import trine as tr
        print(os.sched_getaffinity(0) == before, tr.ones(10**6).sum(), os.sched_getaffinity(0) >= before)
    """
    for name in ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"):
        monkeypatch.delenv(name, raising=False)
    imported, total, worked = output_of(python(source), **({"OMP_PROC_BIND": "true"} if bound else {}))
    assert (imported, total) == ("True", "1000000.0")
    # A user who asks for binding may get it, but only once there is work.
    assert bound or worked == "True"


def test_one_cpu_from_taskset_gives_one_thread(python):
    source = """
        import os
        import trine as tr
        print(tr.ones(10**6).sum(), len(os.sched_getaffinity(0)), tr.default_device().info()["threads"])
    """
    command = shlex.join(["taskset", "-c", str(min(os.sched_getaffinity(0))), *python(source)])
    # With a command after it, bash stays the parent, and has a wider mask that must not be taken.
    total, cpus, threads = output_of(["bash", "-c", command + " && true"], TRINE_AFFINITY="auto")
    assert (total, cpus) == ("1000000.0", "1")
    assert ON_GPU or threads == "1"


@each("missing", ["devices", "driver"])
def test_without_a_gpu_the_cpu_is_used_and_no_toolkit_is_needed(missing, python, tmp_path):
    source = f"""
        import re
        import trine as tr
        print(tr.arange(5).sum(), tr.arange({MANY}).sum(), tr.default_device().uses_host_memory)
        print(*re.findall(r"lib(?:cudart|nvrtc|cublas|cusolver|cufft)", open("/proc/self/maps").read()))
    """
    variables = {"CUDA_VISIBLE_DEVICES": ""}
    if missing == "driver":
        # The loader finds this before any real driver, and gives up.
        (tmp_path / "libcuda.so.1").touch()
        variables = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}
        variables["PYTHONWARNINGS"] = "ignore:trine"  # A machine that has a GPU is told why it goes unused.
    printed = output_of(python(source), TRINE_BACKEND="auto", **variables)
    assert printed == ["10", str(MANY * (MANY - 1) // 2), "True"]


def test_the_environment_may_change_while_kernels_compile(python, tmp_path):
    source = """
        import os
        import trine as tr
        # A program with a loop earns its compile at once, so the later ones must wait for the compiler.
        for dtype in ("int16", "int32", "int64"):
            tr.eval(tr.gcd(tr.arange(10_000, dtype=dtype), 360))
        os.environ["TMPDIR"] = "/nowhere"
        tr.finish_compiling()
        print(tr.stats()["compiles"])
    """
    variables = {"TRINE_BACKEND": "openmp", "TRINE_JIT": "auto", "TRINE_CACHE_DIR": str(tmp_path)}
    assert int(output_of(python(source), **variables)[0]) >= 3
