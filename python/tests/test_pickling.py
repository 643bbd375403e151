import io
import linecache
import pickle
import subprocess
import sys

import numpy as np
import pytest

import trine as tr

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
VIEWS = [
    lambda x: x,
    lambda x: x.T,
    lambda x: x.transpose(1, 0, 2),
    lambda x: x[::-1, 1, ::2],
    lambda x: x[:, :0],
    lambda x: x[1, 2, 3],
]


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_come_back(dtype, protocol):
    host = (np.arange(24).reshape(2, 3, 4) % 5).astype(dtype)
    for view in VIEWS:
        back = pickle.loads(pickle.dumps(view(tr.asarray(host)), protocol))
        assert isinstance(back, tr.Array)
        assert back.writable == (back.ndim > 0)  # An element is a scalar.
        np.testing.assert_array_equal(np.asarray(back), view(host), strict=True)


def test_data_out_of_band_is_that_of_an_npy_file_and_is_not_shared():
    host = np.asfortranarray(np.arange(60_000.0).reshape(200, 300))
    x, buffers = tr.asarray(host), []
    stream = pickle.dumps(x, 5, buffer_callback=buffers.append)
    x += 1
    file = io.BytesIO()
    np.save(file, host)
    assert len(stream) < 200
    assert [bytes(buffer) for buffer in buffers] == [file.getvalue()[-host.nbytes :]]
    received = bytearray(buffers[0])
    back = pickle.loads(stream, buffers=[received])
    received[:] = bytes(len(received))
    np.testing.assert_array_equal(np.asarray(back), host)
    assert back.strides == host.strides


def test_arrays_arrive_on_the_default_device():
    stream = pickle.dumps(tr.arange(3) * 2)
    with tr.use_device("serial"):
        back = pickle.loads(stream)
        stream = pickle.dumps(back)
    assert (back.device, back.tolist()) == ("serial", [0, 2, 4])
    assert pickle.loads(stream).device == tr.default_device()


def test_format_1_opens_and_a_later_one_is_refused():
    # Spelled out in opcodes, as a big-endian machine would give it.
    stored = (
        b"ctrine._pickling\nrestore_array\n(I%d\n(Vdescr\nV>i2\nVfortran_order\nI01\nVshape\n(I2\nI2\ntd"
        b"C\x08\0\1\0\2\0\3\1\0tR."
    )
    assert pickle.loads(stored % 1).tolist() == [[1, 3], [2, 256]]
    with pytest.raises(pickle.UnpicklingError, match="format 2, which needs a newer Trine"):
        pickle.loads(stored % 2)


@tr.vectorize
def doubled(v):
    return 2 * v


def test_a_kernel_of_an_importable_module_travels_by_name():
    assert pickle.loads(pickle.dumps(doubled)) is doubled


SENDER = """
import pickle, sys
from math import sqrt
import numpy as np
import trine as tr

x = open(__file__)  # It cannot be pickled, and a parameter hides it.
WEIGHTS = (0.5, 0.25)

def weigh(v, by=2, *, plus=1):
    return v * WEIGHTS[1] * by + plus

@tr.vectorize
def root(v):
    return sqrt(v)

def make(offset):
    twice = lambda v: np.float32(2) * v

    @tr.kernel(fma=True)
    def main(i: int, x: "undefined", out, scale=len(sys.argv) + 1) -> None:
        def inner(v):
            return root(v) + offset
        out[i] = twice(weigh(inner(x[i]))) * scale
    return main

made = make(10)
made(1, tr.ones(1), tr.ones(1))
open(__file__, "w").write("# What travels is the kernel that runs, and not what the file says now.")
sys.stdout.buffer.write(pickle.dumps(made))
"""


def test_a_kernel_of_a_script_runs_where_the_script_is_not(tmp_path):
    script = tmp_path / "sender.py"
    script.write_text(SENDER)
    stream = subprocess.run([sys.executable, script], capture_output=True, check=True).stdout
    script.unlink()
    received = pickle.loads(stream)
    linecache.clearcache()
    x = np.array([0.0, 4.0, 9.0])
    for kernel in received, pickle.loads(pickle.dumps(received)):
        out = tr.zeros(3)
        kernel(3, tr.asarray(x), out)
        assert out.tolist() == (2 * ((np.sqrt(x) + 10) * 0.5 + 1) * 2).tolist()
    assert received.__name__ == "main"
    with pytest.raises(IndexError):
        received(4, tr.asarray(x), out)


@pytest.mark.parametrize("fma", [False, True])
def test_a_kernel_keeps_its_options(fma):
    error_of_square = pickle.loads(pickle.dumps(tr.vectorize(lambda v, square: v * v - square, fma=fma)))
    assert float(error_of_square(tr.asarray(1 + 2**-30), 1 + 2**-29)) == (2**-60 if fma else 0)


def test_a_kernel_without_checks_stays_so():
    shifted = [tr.kernel(lambda i, x: x[i + 1], checks=checks) for checks in (True, False)]
    checked, unchecked = (kernel.source(3, tr.ones(3)) for kernel in shifted)
    assert pickle.loads(pickle.dumps(shifted[1])).source(3, tr.ones(3)) == unchecked != checked


def test_a_recursive_kernel_is_refused():
    def endless(v):
        return endless(v)

    with pytest.raises(pickle.PicklingError, match="recursive"):
        pickle.dumps(tr.vectorize(endless))


def test_a_raw_kernel_comes_back():
    back = pickle.loads(pickle.dumps(tr.RawKernel("__global__ void k() {}", "k", ["-DN=1"])))
    assert (back.code, back.name, back.options) == ("__global__ void k() {}", "k", ("-DN=1",))
