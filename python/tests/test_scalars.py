"""Scalars, which never change, and 0-d arrays, which are written in place."""

import copy
import pickle

import numpy as np
import pytest
from oracle import assert_same, each

import trine as tr

RESULTS = """
x[1]; x[1, ...]; m[1, 1]; m[1, ..., 1]; z; z[()]; z[...]; s; s[()]; s[...]; x[z.astype(int)]
x[x.argmax(), ...]; next(iter(x)); next(reversed(x)); xp.unstack(x)[0]; xp.zeros(()); xp.ones(())
xp.empty(()); xp.full((), s); xp.zeros_like(s); xp.full_like(z, 2); xp.asarray(1.0); xp.asarray(np.float32(1))
xp.asarray(s); xp.array(s); xp.asarray(z); xp.asarray(s, 'f4'); x[:1].reshape(()); x[:1].squeeze()
s.reshape(()); s.reshape(1).reshape(()); s[None][0, ...]; z.T; s.T; z.real; s.real; s.imag; (z + 1j).imag
z.copy(); s.copy(); xp.copy(s); copy.copy(s); copy.deepcopy(z); z.astype('f4'); s.astype('f4'); s.conj()
z.conj(); xp.flip(z); xp.roll(z, 1); xp.tile(z, ()); -z; z + z; z * 2; 2 * z; z > 0; x @ x; xp.sin(z)
xp.sin(1.0); xp.add(1, 2); xp.add(z, 1, out=z); xp.clip(z, 0, 1); xp.round(z); xp.where(z > 0, z, s)
xp.nan_to_num(z); xp.isclose(z, s); xp.isin(z, x); xp.searchsorted(x, z); xp.interp(z, x, x); xp.take(x, 1)
xp.dot(x, x); xp.vecdot(x, x); xp.tensordot(x, x, 1); xp.trace(m); x.sum(); z.sum(); x.sum(out=z); x.mean()
x.std(); x.max(); x.argmax(); x.any(); xp.median(x); xp.quantile(x, 0.5); xp.nansum(x); xp.count_nonzero(x)
xp.linalg.norm(x); xp.linalg.det(m); xp.linalg.slogdet(m)[1]; xp.linalg.matrix_rank(m)
xp.linalg.lstsq(m, m)[2]; rng.random(()); rng.integers(3, size=()); rng.normal(size=()); rng.choice(x)
rng.choice(x, ()); pickle.loads(pickle.dumps(s)); pickle.loads(pickle.dumps(z))
pickle.loads(pickle.dumps(z, 2)); xp.broadcast_to(z, ())
"""


def names_for(xp):
    x = xp.asarray([1.0, 2, 3])
    made = {"x": x, "m": xp.eye(2), "z": xp.asarray(1.0), "s": x.sum(), "rng": xp.random.default_rng(0)}
    return {"xp": xp, "np": np, "copy": copy, "pickle": pickle, **made}


def outcome(statements, names):
    try:
        exec(statements, names)
    except (TypeError, ValueError) as error:
        return TypeError if isinstance(error, TypeError) else ValueError
    result = names["result"]
    return type(result) if isinstance(result, list | tuple | str) else None, np.array(result).tolist()


@each("expression", [each.strip() for line in RESULTS.strip().splitlines() for each in line.split(";")])
def test_what_is_a_scalar(expression):
    for statements in (
        "t = r; t += 1; result = [t is r, *x, *m.ravel(), z, s]",
        "xp.equal(z, 0, out=r); result = [r, *x, *m.ravel(), z, s]",
        "result = hash(r) == hash(r.item())",
        "r.reshape(1)[0] = 0; result = [*x, *m.ravel(), z, s]",
    ):
        got, want = (outcome(f"r = {expression}; {statements}", names_for(xp)) for xp in (tr, np))
        assert got == want, statements


@each(
    "statements",
    [
        "x = xp.zeros(3); v = x[1, ...]; v += 1; result = x",
        "result = [0] * xp.asarray([1, 2]).sum()",
        "result = x.argmax() * (0, 1)",
        "result = 'ab' * x.argmax()",
        "result = [0]; same = result; same *= x.argmax()",
        "result = x.argmax(); result *= [1]",
        "result = [0] * s",
        "result = [0] * x.any()",
        "result = [1] * xp.asarray(2)",
        "result = range(2) * x.argmax()",
        "result = [1, 2] + s",
        "result = s + (1, 2)",
        "result = [*s]",
        "result = [*z]",
        "t = x[0]; x[0] = 9; result = [t, {1: 5}[t]]",
        "t = z[()]; u = z.sum(); v = xp.flip(z); z += 1; result = [t, u, v]",
        "t = xp.unstack(x); x[:] = 0; result = [*t]",
        "t = s[None]; t += 1; u = xp.atleast_1d(s); u[0] = 0; result = [s, *t, *u]",
        "t = s.ravel(); t[0] = 1; result = [s, *t]",
        "t = np.asarray(s); t += 1; result = [s, t]",
        "z += 0.5j",
        "z += x",
        "xp.add(z, 1, out=s)",
        "x.sum(out=s)",
        "xp.copyto(s, 1)",
        "x[0][...] = 5",
        "xp.add(z, 1, out=x[1, ...]); result = x",
        "total = xp.zeros(()); [total.__iadd__(each) for each in x]; result = total",
    ],
)
def test_statements_do_as_in_numpy(statements):
    assert outcome(statements, names_for(tr)) == outcome(statements, names_for(np))


def test_single_draws_and_a_kernels_total_are_scalars():
    rng = tr.random.default_rng(0)

    @tr.vectorize
    def doubled(value):
        return 2 * value

    for draw in (
        rng.random(),
        rng.integers(9),
        rng.normal(),
        rng.uniform(),
        rng.choice(9),
        doubled(tr.ones(())),
    ):
        assert hash(draw) == hash(draw.item())


@each("shape", [(), (1,)])
def test_a_loaded_array_can_be_written(shape, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(shape))
    np.savez(tmp_path / "x.npz", x=np.ones(shape))
    for x in (tr.load(tmp_path / "x.npy"), tr.load(tmp_path / "x.npz")["x"]):
        x[...] = 2
        assert_same(x, np.full(shape, 2.0))


def test_a_pickle_that_does_not_tell_holds_a_scalar():
    header = {"descr": "<i8", "fortran_order": False, "shape": ()}
    restore = tr.zeros(()).__reduce_ex__(4)[0]
    assert {restore(1, header, np.int64(7).tobytes()): "found"}[7] == "found"


def test_numpy_shuffles_a_vector():
    x, host = tr.arange(9), np.arange(9)
    with pytest.warns(UserWarning, match="shuffling"):
        np.random.RandomState(0).shuffle(x)
    np.random.RandomState(0).shuffle(host)
    assert_same(x, host)


def test_a_result_takes_an_assignment_as_in_the_standard_and_stays_a_scalar():
    x = tr.asarray([1.0, 2])
    total = x.sum()
    doubled, as_array = total * 2, tr.asarray(total)
    total[total > 0] = 7
    total[...] += 1
    alias = total
    alias += 1
    assert [each.item() for each in (total, alias, doubled, as_array)] == [8, 9, 6, 3]
    with pytest.raises(TypeError, match="scalar"):
        next(iter(x))[...] = 0
