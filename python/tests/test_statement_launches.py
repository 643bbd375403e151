"""How many launches, kernels and temporaries everyday statements take."""

import itertools
from textwrap import dedent

import numpy as np
import pytest
from oracle import assert_same, each, whole

import trine as tr

SIZE = 100_000
ARRAY_BYTES = 8 * SIZE


def run(statements):
    """Checks every named array against NumPy. It gives what it took to finish the writes, and `result`."""
    # Whole numbers add up alike in any order.
    hosts = {name: whole(SIZE, "float64", seed, limit=50) for seed, name in enumerate("abc")}
    hosts |= {"m": whole((250, 400), "float64", limit=50), "k": whole(SIZE, "bool")}
    arrays = {name: tr.asarray(host) for name, host in hosts.items()}
    inputs = list(arrays)
    tr.synchronize()
    tr.reset_peak_bytes()
    before = tr.stats()
    exec(dedent(statements), {"xp": tr, "product": itertools.product}, arrays)
    tr.eval(*(x for name, x in arrays.items() if name in ("result", *inputs)))
    tr.synchronize()
    after = tr.stats()

    exec(dedent(statements), {"xp": np, "product": itertools.product}, hosts)
    for name, host in hosts.items():
        if isinstance(host, np.ndarray | np.generic):
            assert_same(arrays[name], host, name)
    return {
        "launches": after["launches"] - before["launches"],
        "kernels": after["kernels_loaded"] - before["kernels_loaded"],
        "bytes": after["peak_bytes"] - before["bytes_in_use"],
    }


@each("statement", ["a[1:-1] += b[1:-1]", "a[:] = a * 2 + 1", "m = m.reshape(-1, 20); m[:, 0] = m[:, 1]"])
def test_a_write_is_one_launch_with_no_temporary(statement):
    cost = run(statement)
    assert cost["launches"] == 1
    assert cost["bytes"] < 8 * 250


ONE_PASS = {
    "a difference of slices": "t = b * 2; result = t[1:] - t[:-1]",
    "diff": "result = xp.diff(b * 2)",
    "four rolls": "result = xp.roll(m, 1, 0) + xp.roll(m, -1, 0) + xp.roll(m, 1, 1) + xp.roll(m, -1, 1)",
    "pad": "result = xp.pad(m, 1) + 1",
    "a masked update": "a[k] = a[k] ** 2 + b[k]",
    "a masked mean": "result = a[k].mean()",
    "updates and a sum": "a += b * 2; b -= a * 3; result = (b * b).sum()",
}


@pytest.mark.parametrize("statements", ONE_PASS.values(), ids=list(ONE_PASS))
def test_statements_share_one_launch(statements):
    assert run(statements)["launches"] == 1


def test_a_stencil_of_a_copy_with_its_boundaries():
    cost = run("""
        p = m.copy()
        m[1:-1, 1:-1] = (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2]) / 4
        m[:, -1] = m[:, -2]
        m[0, :] = m[1, :]
        m[:, 0] = m[:, 1]
        m[-1, :] = 0
    """)
    assert cost["launches"] <= 3


def test_a_stack_of_many_expressions():
    cost = run("""
        rows = []
        for n in range(100):
            rows.append(a * n + b)
        result = xp.stack(rows)
        del rows
    """)
    assert cost["launches"] <= 5


def test_a_long_formula_with_named_intermediates():
    """A ratio of two polynomials in three variables, as in an equation of state: over 300 operations."""
    cost = run("""
        t, s, p = a / 40, xp.sqrt(abs(b) / 35), c / 100
        t2, s2, p2 = t * t, s * s, p * p
        t3, s3, p3 = t2 * t, s2 * s, p2 * p
        above, below = 1.0, 2.0
        for n, (x, y, z) in enumerate(product([t, t2, t3, t2 * t2], [s, s2, s3], [p, p2, p3])):
            above = above + 0.5 / (n + 1) * x * y * z
            below = below - 0.25 / (n + 3) * z * x * y
        result = above / below + t3 * s3 - above * p2
    """)
    assert cost["launches"] <= 2


SMALL_WRITES = {
    "an element": "a[7] = a[9] + 1",
    "a pending slice": "result = a[3:900] * 2; a[5:9] += 1",
    "a pending sum": "result = (a * a).sum(); a[5] = 0",
    "an overlap": "a[1:900] = a[:899]",
    "a row from a column": "m[3, :250] = m[:, 3].copy()",
    "a scatter": "a[[3, 90_000, 3]] = b[:3]",
    "a loop": "for i in range(300): a[i * 300 : i * 300 + 600] += a[i * 300 + 1 : i * 300 + 601] / 64",
}


@pytest.mark.parametrize("statements", SMALL_WRITES.values(), ids=list(SMALL_WRITES))
def test_a_small_write_does_not_copy_the_array(statements):
    assert run(statements)["bytes"] < ARRAY_BYTES / 2


CHANGING_SLICES = {
    "growing": "a[: 20 * i] += b[: 20 * i] * 2",
    "shrinking": "a[-20 * i :] = a[-20 * i :] / 2 + b[: 20 * i]",
    "moving": "a[i : i + 5000] += b[3 * i : 3 * i + 5000]; b[i : i + 5000] -= c[i : i + 5000]",
    "columns": "m[:, i % 399 + 1] = m[:, i % 399] / 2 + 1",
    "triangles": "m[i % 250, : i % 400 + 1] += m[0, 0] * b[: i % 400 + 1] * (i % 250 > 0)",
    "dots": "a[i] = b[: 20 * i] @ c[i : 21 * i]",
}


@pytest.mark.parametrize("body", CHANGING_SLICES.values(), ids=list(CHANGING_SLICES))
def test_slices_that_change_load_few_kernels(body):
    tr.clear_caches()
    assert run(f"for i in range(1, 1001): {body}")["kernels"] <= 40
