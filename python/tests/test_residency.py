"""No operation takes its elements through the host."""

import numpy as np
import pytest

import trine as tr

# Sizes, flags and statuses may cross. The smallest operand is over a hundred times this.
MOST_BYTES = 64

EXPRESSIONS = """
tr.sort(x); tr.sort(x, 0, descending=True); tr.sort(z); tr.argsort(long); tr.searchsorted(tr.sort(v), x)
tr.unique_all(i); tr.unique_values(x); tr.isin(i, i[::2]); tr.interp(x, tr.sort(v), v)
tr.cumulative_sum(long); tr.cumprod(z, 0); tr.maximum.accumulate(x); tr.nonzero(x > 0); x[x > 0]; v[i]
v.__setitem__(i, v); tr.add.at(v, i, 1); tr.repeat(v, i % 3); tr.pad(x, 3, "reflect"); tr.roll(x, 5)
tr.diff(x); tr.median(x, 0); tr.quantile(x, [0.1, 0.9]); tr.nanstd(x); tr.nanargmax(x, 1); tr.bincount(i)
tr.histogram(x); tr.allclose(x, x); x @ x; z @ z.T; batch @ batch; tr.tensordot(batch, batch, ([1], [2]))
i @ i; la.solve(x, x); la.solve(batch, batch); la.inv(z); la.det(batch); la.slogdet(x)
la.cholesky(x @ x.T + tr.eye(100)); la.qr(x); la.eigh(z); la.eigvalsh(batch); la.eig(x); la.eigvals(z)
la.svd(x); la.svd(batch); la.pinv(x); la.lstsq(x[:, :50], x); la.matrix_rank(x); la.matrix_power(x, -2)
la.norm(x, 2); la.vector_norm(z); tr.fft.fft(long); tr.fft.rfftn(batch); tr.fft.irfftn(z); tr.fft.hfft(z)
tr.fft.fftshift(x); rng.normal(size=9999); rng.integers(9, size=9999); rng.permutation(v)
rng.choice(v, 9999, p=v**2 / (v**2).sum())
"""


@pytest.mark.parametrize(
    "expression", [part.strip() for line in EXPRESSIONS.strip().splitlines() for part in line.split(";")]
)
def test_only_a_few_bytes_are_copied(expression):
    normal = np.random.default_rng(1).normal
    hosts = {
        "x": normal(size=(100, 100)),
        "z": normal(size=(100, 200)).view(complex),
        "batch": normal(size=(50, 8, 8)),
        "v": normal(size=5000),
        "long": normal(size=200_000),
        "i": np.arange(5000) ** 2 % 4001,
    }
    names = {name: tr.asarray(host) for name, host in hosts.items()}
    before = tr.stats()
    result = eval(expression, {"tr": tr, "la": tr.linalg, "rng": tr.random.default_rng(0), **names})
    arrays = [
        part for part in (result if isinstance(result, tuple) else [result]) if isinstance(part, tr.Array)
    ]
    tr.eval(*arrays)
    after = tr.stats()
    assert after["launches"] > before["launches"]
    assert sum(after[way] - before[way] for way in ("bytes_uploaded", "bytes_downloaded")) <= MOST_BYTES
    assert all(array.device == tr.default_device() for array in arrays)
