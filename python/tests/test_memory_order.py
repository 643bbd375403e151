"""A write through `ravel`, or to a result, reaches what it reaches in NumPy."""

import copy
import pickle

import numpy as np
import pytest
import scipy.signal
import scipy.spatial.distance
from oracle import assert_same, each, quietly

import trine as tr

# Each gives the same view of a NumPy and of a Trine array, which is twice as long along every axis.
LAYOUTS = {
    "rows": lambda x: x.copy(),
    "columns": lambda x: x.T.copy().T,
    "swapped": lambda x: x.swapaxes(-1, -2).copy().swapaxes(-1, -2),
    "stepped": lambda x: x.repeat(2, -1)[..., ::2],
    "stepped columns": lambda x: x.T.repeat(2, -1)[..., ::2].T,
    "reversed": lambda x: x[::-1].copy()[::-1],
    "repeated rows": lambda x: x.__array_namespace__().broadcast_to(x[:1], x.shape),
    "repeated columns": lambda x: x.__array_namespace__().broadcast_to(x[..., :1].copy(), x.shape),
}

# Here a result lies exactly as NumPy's does, so a write through `r.T.ravel()` reaches it too.
IN_NUMPYS_ORDER = """
-x; x + 1; x + c; c * x; x + x[0]; x + c[0]; x - x.max(-1, keepdims=True); x > 0; xp.where(x > 0, x, 0); +x
xp.where(c > 0, x, 0); xp.clip(x, 0, 1); xp.round(x, 1); xp.isclose(x, x); x**2; (x + 0j) ** 3; abs(x + 0j)
x.astype('f4'); xp.array(x); x.copy(); x.copy('F'); x.copy('A'); x.copy('K'); copy.copy(x); copy.deepcopy(x)
xp.copy(x); np.copy(x); np.copy(x, order='F')
xp.zeros_like(x); xp.ones_like(x); xp.empty_like(x); xp.full_like(x, 2)
xp.nan_to_num(x); np.zeros_like(x, order='C'); np.ones_like(x, order='F'); np.empty_like(x, order='A')
xp.full_like(x, c[0]); xp.zeros_like(x, shape=(2,) * x.ndim); xp.zeros_like(x, shape=(2, 3, 4, 5))
xp.zeros(x.shape, order='F'); xp.empty(x.shape, order='F'); xp.full(x.shape, x)
xp.full(x.shape, 1, order='F'); xp.eye(3, 4, order='F'); xp.ascontiguousarray(x); x.flatten(); x.sum(0)
x.sum(-1); x.mean(1, keepdims=True); x.max(0); x.any(0); x.std(0); xp.nansum(x, 0)
xp.count_nonzero(x, axis=0); x.argmax(0); x.argmin(-1); xp.nanargmax(x, 0); x.cumsum(0); x.cumprod(-1)
xp.maximum.accumulate(x, 1); xp.nancumsum(x, 0); xp.sort(x, 0); xp.sort(x); xp.sort(x + 0j, 0); xp.sort(i, 0)
xp.argsort(x, 0); xp.argsort(x); xp.searchsorted(v, x); xp.interp(x, v, v); xp.isin(x, v); xp.concat([x, x])
xp.concat([x, x], axis=-1); xp.concat([x, c]); xp.stack([x, x]); xp.stack([x, x], -1); xp.hstack([x, x])
xp.vstack([x, x]); xp.roll(x, 1); xp.roll(x, 1, 0); xp.roll(x, (1, 2), (0, -1)); xp.tril(x); xp.triu(x, 1)
xp.pad(x, 1); xp.pad(x, 1, 'edge'); xp.pad(x, 0, 'wrap'); xp.tile(x, 2); xp.repeat(x, 2, 0)
xp.repeat(x, k, -1); xp.diff(x); xp.diff(x, 2, 0); xp.take(x, k, 0); xp.take(x, k, -1); xp.take(v, i); v[i]
xp.fft.fft(x); xp.fft.fft(x, axis=0); xp.fft.ifft(x, 7, 0); xp.fft.rfft(x, axis=0); xp.fft.irfft(x, axis=0)
xp.fft.fft2(x); xp.fft.fftn(x); xp.fft.rfftn(x); xp.fft.irfftn(x); xp.fft.fftn(x, axes=(1, 0))
xp.fft.fftshift(x); xp.outer(x, v); xp.meshgrid(v, k); xp.diag(v); xp.cross(x[..., :3], x[..., 1:])
xp.tensordot(x, x, (0, 0)); xp.linalg.inv(x); xp.linalg.solve(x, x); xp.linalg.cholesky(x)
xp.linalg.cholesky(x, upper=True); xp.linalg.qr(x); xp.linalg.qr(x[..., :3], 'complete'); xp.linalg.qr(x, 'r')
xp.linalg.eigh(x); xp.linalg.eig(x + 0j); x @ x; xp.linalg.svd(x); xp.linalg.svd(x[..., :3, :], False)
xp.linalg.svdvals(x); xp.linalg.pinv(x); i @ i; x[..., :2, :] @ x[..., :2]; x @ v; xp.dot(m, m)
xp.linalg.matrix_power(x, -1); xp.linalg.matrix_power(x, 3); xp.linalg.inv(x + 0j); xp.linalg.norm(x, axis=0)
xp.vecdot(x, x); xp.linalg.eigvalsh(x); xp.linalg.eigvals(x)
"""
# Here it is row-major wherever NumPy's is.
ROW_MAJOR_AS_OFTEN = """
xp.tile(x, 1); x[k]; x[:, k]; x[..., k, 0]; x[i]; x[i, i]; x[x > 0]; x[k > 1]; x[:, k > 1]
xp.take_along_axis(x, i, 0); xp.take_along_axis(x, i, -1); xp.argwhere(x); xp.unique_inverse(x)
xp.median(x, 0); xp.nanmedian(x, 0); xp.quantile(x, [0.2, 0.7], 0); xp.percentile(x, 30, -1)
xp.stack([x, x], 1); xp.fft.hfft(x, axis=0); xp.fft.ihfft(x, axis=0); xp.linalg.lstsq(m, m)
xp.column_stack([m, v]); xp.add.outer(m, v); xp.diff(x, axis=0, prepend=0); xp.trace(x)
xp.cumulative_sum(x, axis=0, include_initial=True); xp.nanvar(x, 0); pickle.loads(pickle.dumps(x, 4))
pickle.loads(pickle.dumps(x, 5)); reloaded(x); xp.asarray([x, x]); x.reshape(2, -1); rng.permutation(x)
rng.permutation(x, 1); rng.choice(x, 3, axis=1); rng.choice(x, (2, 2)); rng.normal(x); rng.uniform(x, 99)
rng.exponential(abs(x)); rng.random(x.shape); signal.lfilter([1, 2], [1, 0.5], x, 0)
signal.lfilter([1, 2], [1], x, 0); signal.lfilter([1], [1, 0.5], x)
signal.lfilter([1, 2], [1, 0.5], x, 0, x[:1]); signal.sosfilt(SOS, x); signal.sosfilt(SOS, x, 0)
signal.sosfiltfilt(SOS, x, padlen=0); signal.convolve(x, x); signal.correlate(x, x, 'same', 'direct')
signal.convolve(x, x, method='direct'); spatial.cdist(m, m); spatial.squareform(spatial.pdist(m))
"""
# These may be views of their input.
VIEWS = """
x.T; x.mT; x.ravel(); x.reshape(-1); x.reshape(x.shape); x[None].squeeze(); x[1:]; x[0]; x[...]; x[()]; x.real
(x + 0j).imag; x.imag; x.conj(); xp.conj(x); xp.flip(x); xp.moveaxis(x, 0, -1); xp.expand_dims(x, 0)
xp.unstack(x); xp.asarray(x); xp.asarray(x, 'f8'); x.astype('f8'); x.astype('f8', copy=False)
xp.atleast_2d(v); xp.diff(x, 0); xp.linalg.matrix_power(x, 1); xp.broadcast_arrays(x, x); x.diagonal()
xp.diag(m); np.split(x, 2); x.sum(()); x[xp.asarray(1)]; x[np.array(1)]; x[np.int8(1)]; x[k[1]]; x[True]
xp.roll(x, 0, 0); xp.roll(x, 0); xp.repeat(x, 1, 0); xp.concat([x]); xp.stack([x]); xp.sort(x[:1], 0)
x[:1].cumsum(0); x[:1].max(0); xp.clip(x, None, None); x**1; x * 1; xp.round(i); xp.floor(i); xp.meshgrid(v)
xp.fft.fftshift(x[:1], 0); xp.reshape(x, x.shape, copy=True); xp.unique(v[:1]); xp.take(x, xp.arange(4), 0)
xp.median(x[:1], 0); xp.nan_to_num(i); xp.fft.fft(x[..., :1] + 0j); xp.dot(x, 1)
"""
SOS = scipy.signal.butter(2, 0.3, output="sos")


def listed(text):
    return [expression.strip() for line in text.strip().splitlines() for expression in line.split(";")]


def operands(xp, layout, ndim):
    """`x` has positive definite matrices, `i` indices, `m` a matrix, and `c` is row-major."""
    noise = np.random.default_rng(0).random((4,) * ndim)
    c = xp.asarray(noise + noise.mT + 8 * np.eye(4))
    return {
        "x": LAYOUTS[layout](c),
        "i": LAYOUTS[layout](xp.asarray((4 * noise).astype(int))),
        "m": LAYOUTS[layout](c[0] if ndim == 3 else c),
        "c": c,
        "v": xp.arange(4.0),
        "k": xp.asarray([2, 0, 1, 3]),
    }


def results(expression, xp, given, folder):
    def reloaded(x):
        xp.save(folder / "x.npy", x)
        return xp.load(folder / "x.npy")

    names = {"xp": xp, "np": np, "copy": copy, "pickle": pickle, "SOS": SOS, "reloaded": reloaded}
    names["signal"], names["spatial"] = (
        (tr.signal, tr.spatial) if xp is tr else (scipy.signal, scipy.spatial.distance)
    )
    made = eval(expression, {**names, **given, "rng": xp.random.default_rng(0)})
    return made if isinstance(made, tuple | list) else [made]


def flattens_to_a_view(x):
    try:
        x.reshape(-1, copy=False)
    except ValueError:
        return False
    return True


def is_dense(x):
    return flattens_to_a_view(x) and (x.size < 2 or x.reshape(-1).strides == (x.itemsize,))


def reaches(result, given):
    """Which operands a write to the result changes, or None if it is refused."""
    before = {name: x.tolist() for name, x in given.items()}
    try:
        result[...] = 77
    except (TypeError, ValueError):
        return None
    changed = [name for name, x in given.items() if x.tolist() != before[name]]
    for name in changed:
        given[name][...] = before[name]
    # A scalar that is no element takes the write itself, where NumPy's refuses it.
    return None if not changed and tr._core.is_scalar(result) else changed


def differences(expression, folder, exact):
    for layout in LAYOUTS:
        is_repeated = layout.startswith("repeated")
        for ndim in () if is_repeated and "linalg" in expression else (2, 3):
            hosts, arrays = operands(np, layout, ndim), operands(tr, layout, ndim)
            with quietly():
                wanted = results(expression, np, hosts, folder)
            for want, got in zip(wanted, results(expression, tr, arrays, folder), strict=True):
                case = f"{layout}, {ndim}-d: strides {got.strides} for NumPy's {np.asarray(want).strides}"
                if np.ndim(want) and flattens_to_a_view(want) and not flattens_to_a_view(got):
                    yield f"{case}: reshape copies"
                elif np.ndim(want) and want.flags.c_contiguous and not is_dense(got):
                    yield f"{case}: ravel copies"
                elif exact and not is_repeated and want.flags.f_contiguous and not is_dense(got.T):
                    yield f"{case}: not column-major"
                if (ours := reaches(got, arrays)) != (theirs := reaches(want, hosts)):
                    yield f"{case}: a write reaches {ours}, and not {theirs}"


@each("expression", listed(IN_NUMPYS_ORDER) + listed(ROW_MAJOR_AS_OFTEN) + listed(VIEWS))
def test_results_lie_as_in_numpy(expression, tmp_path):
    assert list(differences(expression, tmp_path, expression in listed(IN_NUMPYS_ORDER))) == []


def test_a_write_through_ravel_reaches_an_inverse():
    m = tr.linalg.inv(tr.asarray([[1.0, 2], [0, 1]]))
    m.ravel()[::3] += 10
    assert_same(m, np.array([[11.0, -2], [0, 11]]))


@each("layout", LAYOUTS)
def test_results_without_a_counterpart_are_row_major(layout):
    x = operands(tr, layout, 3)["x"]
    places = x[..., :2] / 4
    for result in (
        tr.linalg.solve_with_status(x, x).result,
        tr.linalg.cholesky_with_status(x).result,
        tr.image.resize(x, scale=2),
        tr.image.resize(x, scale=1),
        tr.image.sample(x, places),
    ):
        assert is_dense(result)


def test_a_change_of_order_fuses_with_what_follows():
    factors = tr.linalg.svd(operands(tr, "rows", 2)["x"])
    before = tr.stats()["launches"]
    tr.eval(factors.U * factors.S)
    assert tr.stats()["launches"] == before + 1


def test_an_unknown_order_is_refused():
    for attempt in (lambda: tr.zeros((2, 2), order="K"), lambda: tr.ones(2).copy("rows")):
        with pytest.raises(ValueError, match="order cannot be"):
            attempt()


@pytest.mark.parametrize("order", ["C", "F", "A", "K"])
def test_array_takes_an_order(order):
    block = np.arange(24.0).reshape(2, 3, 4)
    for host in (block, block.T, block.transpose(1, 0, 2)):
        x = tr.asarray(host)
        for name in ("array", "asarray"):
            expected = getattr(np, name)(host, order=order)
            for result in (getattr(tr, name)(x, order=order), getattr(np, name)(x, order=order, like=x)):
                assert (result.strides, result.tolist()) == (expected.strides, expected.tolist())
    with pytest.raises(ValueError, match="without a copy"):
        tr.asarray(tr.asarray(block), order="F", copy=False)


def test_a_broadcast_numpy_operand_has_no_say_in_the_order():
    y = tr.ones(3) + np.broadcast_to(np.arange(3), (2, 3))
    y.ravel()[0] = 9
    assert y.tolist() == [[9, 2, 3], [1, 2, 3]]
