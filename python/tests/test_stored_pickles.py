"""What each release pickled still loads. tests/data/pickles/write.py shows what the files hold."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import trine as tr

FOLDER = Path(__file__).resolve().parents[2] / "tests/data/pickles"
RELEASES = ["0.1.0"]
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(params=[(release, protocol) for release in RELEASES for protocol in (2, 4, 5)], ids=str)
def stored(request):
    release, protocol = request.param
    return pickle.loads(pickle.loads((FOLDER / f"{release}.pickle").read_bytes())[protocol])


def test_arrays(stored):
    block = np.arange(24).reshape(2, 3, 4)
    expected = {code: block[0].astype(code) for code in DTYPES} | {
        "by columns": block.T,
        "strided": block[::-1, 1, ::2],
        "empty": block[:, :0],
        "element": block[1, 2, 3, ...],
    }
    assert stored["arrays"].keys() == expected.keys()
    for name, x in stored["arrays"].items():
        assert x.device == tr.default_device()
        assert_array_equal(np.asarray(x), expected[name], strict=True)


def test_kernels(stored):
    x, out = np.array([0.0, 4, 9]), tr.zeros(3)
    stored["kernel"](3, tr.asarray(x), out)
    assert out.tolist() == (3 * ((np.sqrt(x) + 10) * 0.5 + 1)).tolist()
    with pytest.raises(IndexError):
        stored["kernel"](4, tr.asarray(x), out)
    counts = tr.zeros(2, int)
    stored["unchecked kernel"](3, tr.asarray([1, 0, 1]), counts)
    assert counts.tolist() == [1, 2]
    assert float(stored["fma"](tr.asarray(1 + 2**-30), 1 + 2**-29)) == 2**-60
    raw = stored["raw kernel"]
    assert (raw.code, raw.name, raw.options) == ("__global__ void k() {}", "k", ("-DN=1",))


def test_functions_devices_and_generators(stored):
    assert stored["function"] is tr.add
    assert stored["device"] == "serial"
    assert stored["generator"].random(3).tolist() == tr.random.default_rng(7).random(8)[5:].tolist()
