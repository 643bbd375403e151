"""From 16 MiB on, openmp writes results past the cache, in whole lines that rows seldom start on."""

import numpy as np
import pytest

import trine as tr

LEAST_BYTES = 17 << 20


def values(shape, dtype):
    parts = np.random.default_rng(1).integers(1, 100, (2, *shape), dtype=np.uint8)
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def rows_for(columns, dtype):
    return LEAST_BYTES // np.dtype(dtype).itemsize // columns + 1


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_a_transpose_with_ragged_rows(dtype):
    # Twice the rows, as the edges beside the tiles are launched by themselves.
    rows, columns = 2 * rows_for(1031, dtype), 1031
    a, b = values((rows, columns), dtype), values((columns, rows), dtype)
    np.testing.assert_array_equal(np.asarray(tr.asarray(a) + tr.asarray(b).T), a + b.T)


@pytest.mark.parametrize(
    ("dtype", "columns"),
    [
        ("uint8", 301),
        ("int16", 131),
        ("float32", 67),
        ("float64", 5003),
        ("complex64", 33),
        ("complex128", 17),
    ],
)
def test_rows_of_a_view_leave_the_gaps_between_them_alone(dtype, columns):
    rows = rows_for(columns, dtype)
    source, row = values((rows, columns + 2), dtype), values((columns,), dtype)
    expected = np.full((rows, columns + 4), 255, dtype)
    actual = tr.asarray(expected, copy=True)
    actual[:, 1:-3] = tr.asarray(source)[:, 2:] + tr.asarray(row)
    expected[:, 1:-3] = source[:, 2:] + row
    np.testing.assert_array_equal(np.asarray(actual), expected)


def test_a_transpose_added_in_place_leaves_the_gaps_between_rows_alone():
    rows, columns = 2 * rows_for(1024, "float32"), 1024
    expected, b = values((rows, columns + 3), "float32"), values((columns, rows), "float32")
    actual = tr.asarray(expected, copy=True)
    actual[:, 1:-2] += tr.asarray(b).T
    expected[:, 1:-2] += b.T
    np.testing.assert_array_equal(np.asarray(actual), expected)


def test_two_results_of_one_transpose_keep_their_own_rows():
    rows, columns = 2 * rows_for(1031, "float32"), 1031
    a, b = values((rows, columns), "float32"), values((columns, rows), "float32")
    x, y = tr.asarray(a), tr.asarray(b).T
    total, product = x + y, tr.astype(x * y, tr.float64)
    tr.eval(total, product)
    np.testing.assert_array_equal(np.asarray(total), a + b.T)
    np.testing.assert_array_equal(np.asarray(product), a * b.T)


def test_a_stack_of_transposes_written_from_its_last_row_up():
    rows, columns = rows_for(517, "float64"), 517
    expected, b = values((2, rows, columns + 1), "float64"), values((2, columns, rows), "float64")
    actual = tr.asarray(expected, copy=True)
    actual[:, ::-1, 1:] += tr.asarray(b).mT
    expected[:, ::-1, 1:] += b.transpose(0, 2, 1)
    np.testing.assert_array_equal(np.asarray(actual), expected)
