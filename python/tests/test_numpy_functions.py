"""NumPy's own functions, given Trine arrays."""

import numpy as np
import pytest

import trine as tr

normal = np.random.default_rng(0).normal
HOSTS = {"x": normal(size=(6, 4)), "s": normal(size=(4, 4)), "v": normal(size=4), "i": np.array([3, 0, 3, 1])}

CALLS = """
np.sum(x); np.sum(x, 1, np.float32, None, True); np.sum(a=x, axis=0, keepdims=np._NoValue, where=np._NoValue)
np.mean(x, axis=(0, 1)); np.std(x, 0, None, None, 1); np.var(x, correction=1); np.amax(x, 0); np.argmin(x, 1)
np.median(x, 0, None, True, True); np.quantile(x, 0.3, 1, None, False, "lower"); np.nanmean(x, 0)
np.cumsum(x); np.sort(x, 0, "stable"); np.argsort(v); np.unique(i, False, True, True)
np.searchsorted(np.sort(v), v=x); np.isin(i, test_elements=[0, 1]); np.where(x > 0, x, 0); np.where(v > 0)
np.clip(x, 0, None); np.clip(x, a_min=0, a_max=1); np.clip(x, max=1); np.around(x, 1)
np.nan_to_num(x / (x > 0), True, 1.0, 2.0, 3.0); np.isposinf(x / (x > 0)); np.concatenate([x, s])
np.concatenate((v, np.ones(2)), axis=0, dtype=None); np.stack([v, v], 1); np.vstack(tup=[x, v])
np.reshape(x, (3, 8), "C"); np.ravel(x); np.transpose(x); np.rollaxis(x, 1); np.flip(m=x); np.tile(v, reps=2)
np.broadcast_to(v, (2, 4), subok=True); np.pad(x, 1, constant_values=2); np.take(x, i, 1, None, "raise")
np.diff(x, 2, 0); np.split(x, 3); np.array_split(x, 4); np.hsplit(x, [1]); np.vsplit(x, 2)
np.dsplit(x[None], 2); np.meshgrid(v, v, indexing="ij"); np.zeros_like(x, np.int8, "C", False, (2, 3))
np.full_like(i, 7.5, shape=2); np.copy(x, "F"); np.empty_like(x, shape=0); np.ones(3, like=x)
np.zeros((2, 1), "f4", like=x); np.eye(2, M=3, like=x); np.arange(1, 9, 2, "i4", like=x)
np.asarray([1, 2], like=x); np.array([1, 2], ndmin=3, like=x); np.dot(x, v); np.tensordot(x, s, axes=1)
np.outer(v, b=v); np.linalg.solve(s, b=v); np.linalg.norm(x, 1, 0); np.linalg.svd(x, False, False)
np.linalg.slogdet(s); np.fft.rfft(a=x, n=6); np.histogram(x, 3); np.bincount(i, v)
np.interp(x, np.sort(v), v); np.unravel_index(i, (2, 1, 2)); np.unravel_index(i[0], 4)
np.ravel_multi_index((i, 2), (4, 3)); np.add(i, 2, dtype="f4")
np.multiply(i.astype("i1") * 40, [3], dtype="i2"); np.divide(i, 3, dtype="f4"); np.matmul(x, s, dtype="f4")
np.less(x, 0.5, dtype=bool); np.ones(4) + v
np.ptp(x); np.ptp(x, 0); np.less(i.astype("u1"), 300, dtype=bool)
np.sum(i * 2**61, out=np.zeros_like(x, shape=()))
np.sum(x, where=x > 0); np.max(x, None, None, False, 9); np.reshape(x, 24, "F"); np.ravel(x.T, "K")
np.take(v, [9], mode="clip"); np.concatenate([v, v], dtype="f4"); np.partition(v, 1)[1]
np.pad(x, 1, "maximum")
np.fft.fft(v, out=v * 1j); np.fft.rfft2(s, out=s[:, :3] * 1j); np.outer(v, v, s * 0)
np.vecdot(s, v, out=v * 0)
np.atleast_1d(v[0], v); np.atleast_2d(v, x, i)
np.prod(i + 10**10, out=np.zeros_like(x, shape=()))
np.cumsum(i.astype("f2") * 2e4, out=np.zeros_like(v))
"""


@pytest.fixture
def arrays(monkeypatch):
    given = {name: tr.asarray(host) for name, host in HOSTS.items()}
    monkeypatch.setattr(tr.Array, "__array__", lambda *_, **__: pytest.fail("an array went to the host"))
    return given


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    "call", [part.strip() for line in CALLS.strip().splitlines() for part in line.split(";")]
)
def test_a_call_stays_on_the_device_and_gives_what_numpy_does(call, arrays):
    results, wanted = (eval(call, {"np": np, **names}) for names in (arrays, HOSTS))
    if not isinstance(wanted, tuple | list):
        results, wanted = [results], [wanted]
    for result, expected in zip(results, wanted, strict=True):
        assert (result.device, result.shape, result.dtype) == (
            tr.default_device(),
            expected.shape,
            expected.dtype,
        )
        np.testing.assert_allclose(result.tolist(), expected, rtol=1e-5 if expected.dtype == "f4" else 1e-12)


def test_questions_about_an_array(arrays):
    x = arrays["x"]
    assert (np.ndim(x), np.shape(x), np.size(x), np.size(x, 1)) == (2, (6, 4), 24, 4)
    assert (np.iscomplexobj(x * 1j), np.isrealobj(x), np.result_type(arrays["i"], "f4")) == (True, True, "f8")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("np.einsum_path('ij->i', x)", "numpy.einsum_path"),
        ("np.polydiv(v, v)", "numpy.polydiv"),
        ("np.cross(x[:3, :3], x[:3, :3], 0)", "numpy.cross with this axisa"),
        ("np.add(x, 1, signature='ddd')", "numpy.add with this signature"),
        ("np.empty_like(x, dtype=[('a', 'f8')])", "dtype"),
        ("np.add(x, x, dtype=int)", "cast"),
    ],
)
def test_what_trine_lacks_is_refused(call, named, arrays):
    with pytest.raises(TypeError, match=named):
        eval(call, {"np": np, **arrays})


@pytest.mark.parametrize(
    "call", ["np.unravel_index(i, 3)", "np.unravel_index(-i, 9)", "np.ravel_multi_index((i, i), (4, 3))"]
)
def test_flat_indices_are_checked(call, arrays):
    with pytest.raises(ValueError, match="out of bounds"):
        eval(call, {"np": np, **arrays})


def test_results_follow_the_array_and_not_the_default_device():
    x = tr.ones(2, device="openmp")
    with tr.use_device("serial"):
        assert {made.device for made in (np.ones(2, like=x), np.concatenate([np.ones(1), x]))} == {x.device}


def test_names_in_an_archive_are_not_taken_for_options(tmp_path):
    np.savez(tmp_path / "a.npz", subok=tr.ones(1), order=tr.ones(1))
    with np.load(tmp_path / "a.npz") as archive:
        assert sorted(archive) == ["order", "subok"]


def test_a_reduction_is_not_broadcast_into_the_hosts_out():
    with pytest.raises(ValueError, match="out has shape"):
        np.add.reduce(tr.ones((2, 3)), out=np.zeros((2, 3)))


def test_another_library_gets_its_turn():
    class Other:
        def __array_function__(self, *_):
            return "its function"

        def __array_ufunc__(self, *_, **__):
            return "its ufunc"

    x = tr.ones(2)
    assert (np.concatenate([x, Other()]), np.add(x, Other())) == ("its function", "its ufunc")
