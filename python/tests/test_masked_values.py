"""`x[mask]` is compacted only when its length is needed, and is a copy of the picked elements either way."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import (
    LAYOUTS,
    WIDTHS,
    accumulated,
    assert_same,
    assert_within,
    each,
    pair,
    precise,
    quietly,
    sample,
    view,
    whole,
)

import trine as tr

MANY = 100_000


def masks(shape):
    return {"some": sample(shape, "bool", 1), "none": np.zeros(shape, bool), "all": np.ones(shape, bool)}


def floats(size=1000):
    return {
        "a": whole(size, "float64", 1, 9),
        "b": whole(size, "float64", 2, 9),
        "k": sample(size, "bool", 3),
        "j": sample(size, "bool", 4),
    }


def run_both(statements, hosts):
    """Runs the statements with NumPy and with Trine, and compares every array that they name."""
    arrays = {name: tr.asarray(x) for name, x in hosts.items()}
    exec(statements, {"xp": tr}, arrays)
    with quietly():
        exec(statements, {"xp": np}, hosts)
    for name, want in hosts.items():
        if isinstance(want, np.ndarray | np.generic):
            assert_same(arrays[name], want, name, signed_zeros=False)


def launches_of(statements, size=MANY):
    arrays = {name: tr.asarray(x) for name, x in floats(size).items()}
    before = tr.stats()["launches"]
    exec(statements, {"xp": tr, "np": np}, arrays)
    tr.eval(*(arrays[name] for name in "abr" if name in arrays))
    return tr.stats()["launches"] - before


@each("dtype", WIDTHS)
def test_updates_and_copies(dtype):
    for turn, layout in enumerate(LAYOUTS[:-1]):
        for kind, mask in masks((7, 37)).items():
            x = whole(mask.shape, dtype, 1)
            a, k = view(x, layout), view(mask, LAYOUTS[(turn + 1) % 5])
            y, b = pair(whole(mask.shape, dtype, 2), LAYOUTS[turn + 1])
            for target, other, picks in ((x, y, mask), (a, b, k)):
                target[picks] = target[picks] * target[picks] + other[picks]
                target[picks] += other[picks]
            assert_same([a, b[k], b[k] * a[k]], [x, y[mask], y[mask] * x[mask]], f"{layout} {kind}", False)


@each("dtype", WIDTHS)
def test_reductions_leave_out_what_is_not_picked(dtype):
    kind = np.dtype(dtype).kind
    names = ["sum", "prod", "any", "all", "count_nonzero", "nansum"]
    for (how, mask), layout in zip(masks((5, 7)).items(), ["transposed", "stepped", "offset"], strict=True):
        # The factors are units, so that products are exact.
        x = np.where(whole(mask.shape, "bool"), 1, 1j if kind == "c" else -1).astype(dtype)
        if kind in "fc":
            x[~mask] = np.resize([np.nan, np.inf, -np.inf], (~mask).sum())
        a, k = view(x, layout), tr.asarray(mask)
        for name in names + (["min", "max", "nanmax", "argmax"] if kind != "c" and how != "none" else []):
            for options in ({}, {"axis": -1, "keepdims": True}):
                want = getattr(np, name)(x[mask], **options)
                assert_same(getattr(tr, name)(a[k], **options), want, f"{name} {how}", signed_zeros=False)
        assert_same(a[k].sum(axis=()), x[mask].sum(axis=()), how, signed_zeros=False)


@each("dtype", ["bool", "int16", "int64", "float16", "float32", "float64", "complex64", "complex128"])
def test_moments_count_the_picks(dtype):
    for how, mask in masks((30, 70)).items():
        x = whole(mask.shape, dtype, limit=50)
        if x.dtype.kind in "fc":
            x[~mask] = np.resize([np.nan, np.inf, -np.inf], (~mask).sum())
        a, k = tr.asarray(x), tr.asarray(mask)
        for name, options in (
            ("mean", {}),
            ("nanmean", {}),
            ("var", {"ddof": 1}),
            ("std", {}),
            ("nanvar", {}),
        ):
            with quietly():
                exact = getattr(np, name)(precise(x[mask]), **options)
                result = getattr(np, name)(x[mask], **options).dtype
            bound = accumulated(exact, np.maximum(np.abs(exact), 50), mask.sum(), result)
            assert_within(getattr(tr, name)(a[k], **options), exact, bound, result, f"{name} {how}")


@each("dtype", ["bool", "uint8", "int64", "float16", "float64"])
def test_an_extreme_of_nothing_raises_at_the_call(dtype):
    """The ends of the range are what the reduction of nothing would give."""
    kind = np.dtype(dtype).kind
    low, high = {"b": (0, 1), "f": (-np.inf, np.inf)}.get(kind) or (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x = np.array([low, high], dtype)
    a = tr.asarray(x)
    assert_same([a[tr.asarray([True, False])].max(), a[tr.asarray([False, True])].min()], list(x))
    for extreme in (tr.min, tr.max):
        with pytest.raises(ValueError, match=r"an empty axis of shape \(0,\)"):
            extreme(a[tr.zeros(2, bool)])


@each(
    "statements",
    [
        # Writes between picking and using.
        "t = a[k]; a[:] = 0; r = t.sum()",
        "t = a[k]; a[7] = 100; k[:] = j; b[k] = 5; r = (t * 2).sum()",
        "t = a[k]; a += 1; a[k] = t",
        "t = a[k]; u = t + 1; t += 5; t[0] = 50; r = u.sum()",
        "s = xp.asarray(2.0); t = a[k] * s; s[...] = 3; b[k] = t",
        "t = a[k]; k[:] = xp.roll(k, 1); b[k] = t",
        "t = a[k]; n = len(t); k[3] = not k[3]; u = a[k]",
        "n = len(a[k]); xp.logical_not(k, k); u = a[k]",
        "t = a[k]; v = t[::2]; t += 1; v *= 2",
        "t = a[k]; u = b[k]; xp.positive(u, out=t); u += 1; t[0] = 7",
        "t = a[k].astype('float32'); t += b[k]; a[k] = t",
        "p, = xp.nonzero(k); n = len(a[k]); p[:] = 0; t = a[k]",
        # Masks that look alike.
        "a[a > 0] = -a[a > 0]",
        "a[(a > 0) & (b > 0)] += b[(a > 0) & (b > 0)]",
        "m = a > 0; a[:] = xp.roll(a, 1); t = b[m]; b[a > 0] = t",
        "m = a > 0; m[:] = xp.roll(m, 1); b[a > 0] = b[m]",
        "m = a > 0; m[:] = xp.roll(m, 1); b[~(a > 0)] = b[~m]",
        "c = xp.arange(1000) - 499.5; a[c > 0] = b[c < 0]; r = (a[c > 100] * b[-c > 100]).sum()",
        "c = xp.arange(1000) % 4; a[c == 1] = b[c == 2]",
        "c = xp.arange(1000); a[c % 2 == 0] = b[(c + 1) % 2 == 0]",
        "m = xp.arange(1000) % 2 == 0; a[:-2][m[1:-1]] = b[:-2][m[2:]]",
        "a[k[::-1]] = b[k]",
        "m = k[:900].reshape(30, 30); a[:900].reshape(30, 30)[m] = b[:900].reshape(30, 30)[m.T]",
        # Overlaps.
        "a[k] = a[::-1][k]",
        "a[1:][k[1:]] = a[:-1][k[1:]] + 1",
        "k[k] = j[k]",
        # Other operands.
        "r = a[k] + b[xp.arange(1000) == 5]",
        "a[k] = b[xp.arange(1000) == 5]",
        "r = a[k] * xp.asarray([[1.0], [2.0]])",
        "a[k] = xp.where(b[k] > 0, xp.sqrt(abs(b[k])), a[k].max())",
        "a[k] += xp.arange(int(k.sum()))",
        "t = a[k]; r = t[t > 0]; t[t < 0] = 0; a[k] = t",
        "i = a.astype('int32'); e = b.astype('int32'); i[e >= 0] = i[e >= 0] ** e[e >= 0]",
        "t = a[k]\nfor n in range(100): t = t + b[k]\nr = t.sum()",
        "t = a[k]; r = xp.stack([x.sum() for x in map(t.__mul__, range(20))])",
    ],
)
def test_statements_agree_with_numpy(statements):
    run_both(statements, floats())


def test_errors_come_at_the_call():
    x, k = tr.arange(4, dtype="uint8"), tr.asarray([True, False, True, True])
    with pytest.raises(OverflowError):
        x[k] + 300
    with pytest.raises(TypeError):
        x[k] += 0.5
    with pytest.raises(ValueError, match="broadcast"):
        x[k] + x[x > 1]
    with pytest.raises(ValueError, match="broadcast"):
        x[k] = x[x > 1]
    with pytest.raises(np.exceptions.AxisError):
        x[k].sum(axis=1)
    assert_same(x, np.arange(4, dtype="uint8"))


def test_a_bad_index_behind_the_mask_is_raised_by_each_read():
    picked = tr.ones(2)[tr.ones(2)[tr.asarray([0, 9])] > 0]
    for read in (lambda: float(picked.sum()), picked.tolist, picked.tolist):
        with pytest.raises(IndexError):
            read()


@pytest.mark.skipif(not tr.default_device().uses_host_memory, reason="NumPy shares only host memory")
def test_numpy_writes_shared_memory():
    hosts = floats()
    x, mask = hosts["a"], hosts["k"]
    a, k, want = tr.asarray(x), tr.asarray(mask), x[mask]
    earlier, compacted = a[k], a[k]
    assert len(compacted) == len(want)
    shared_values, shared_mask = np.asarray(a), np.asarray(k)
    later = a[k]
    shared_values += 1
    shared_mask[:] = ~mask
    assert_same([earlier, compacted, later, a[k]], [want, want, want, x[~mask] + 1])
    np.asarray(exported := tr.asarray(x)[tr.asarray(mask)])[0] = 100
    assert exported[0] == 100


# From this length on, a mask's words are ranked.
LONG = 1 << 22


@each("size", [1, 256, 257, 5000, LONG + 5])
def test_positions_at_every_density(size):
    chances = np.random.default_rng(size).random(size)
    for share in (0, 0.001, 0.01, 0.07, 0.3, 0.9, 1):
        mask = chances < share
        if 0 < share < 1:
            mask[:9] = mask[-9:] = True
        if share == 0.07:
            mask[: size // 2] = False
        assert_same(tr.nonzero(view(mask, "offset")), np.nonzero(mask), f"{share}")


@each(
    "statement",
    [
        "a[k] = b[k]",
        "a[k] = np.sqrt(b[k] ** 2 + 1)",
        "a[k] = np.where(b[k] > 0, b[k], 0)",
        "a[(b > 0) & j] = b[(b > 0) & j] ** -1.5",
        "r = a[k].mean()",
        "r = a[k].sum()",
        "r = a[k].max()",
        "r = a[k].any()",
        "r = (a[k] * b[k]).astype('float32').std()",
    ],
)
def test_one_launch(statement):
    assert launches_of(statement) == 1


def test_a_masked_update_takes_the_launches_of_a_plain_one():
    assert launches_of("a[k] = a[k] ** 2 + b[k]") == launches_of("a[:] = a**2 + b")
    assert launches_of("a[k] += 1") == launches_of("a[:] = a + 1")


def test_nothing_is_read_back_for_an_update_or_a_mean():
    a, k = tr.asarray(sample(MANY, "float64")), tr.asarray(sample(MANY, "bool"))
    before = tr.stats()["bytes_downloaded"]
    a[k] -= a[k].mean()
    tr.eval(a)
    assert tr.stats()["bytes_downloaded"] == before


def test_the_positions_of_a_mask_are_found_once():
    once = launches_of("xp.eval(a[k])")
    assert launches_of("xp.eval(a[k]); xp.eval(xp.exp(b[k])); xp.eval(b[:, None][k])") == once + 2


def peak_bytes_of(action):
    tr.synchronize()
    before = tr.stats()["bytes_in_use"]
    tr.reset_peak_bytes()
    action()
    return tr.stats()["peak_bytes"] - before


def test_a_sparse_mask_takes_a_few_bytes_an_element():
    x = np.zeros(4 << 20, "uint8")
    x[12345] = 7
    a = tr.asarray(x)
    assert peak_bytes_of(lambda: assert_same(a[a > 0], x[x > 0])) < 2.5 * x.size


@each("same_mask", [False, True])
def test_kept_values_do_not_keep_their_sources(same_mask):
    x, kept = np.zeros(1 << 19), []
    x[5] = 4
    k = tr.asarray(x > 3)

    def keep():
        for _ in range(40):
            a = tr.asarray(x)
            kept.append(a[k if same_mask else a > 3])

    assert peak_bytes_of(keep) < 16 * x.nbytes
    assert_same(tr.concat(kept), np.full(40, 4.0))


def test_threads_update_disjoint_masks():
    a, together = tr.zeros(20_000, "int32"), threading.Barrier(2)

    def count(side):
        k = tr.asarray(np.arange(a.size) % 2 == side)
        together.wait(60)
        for _ in range(50):
            a[k] += side + 1

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count, (0, 1)))
    assert_same(a, np.resize(np.array([50, 100], "int32"), a.size))


def test_threads_read_one_value_while_its_source_is_written():
    hosts = floats(20_000)
    want = hosts["a"][hosts["k"]] + 1
    with ThreadPoolExecutor(3) as pool:
        for _ in range(20):
            a, k = tr.asarray(hosts["a"]), tr.asarray(hosts["k"])
            picked = a[k] + 1
            jobs = [pool.submit(picked.tolist), pool.submit(a.fill, 0), pool.submit(picked.tolist)]
            assert [job.result() for job in jobs] == [want.tolist(), None, want.tolist()]
