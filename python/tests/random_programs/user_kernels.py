"""The user kernels that programs call, and the same in array notation, which is quick for large arrays."""

import numpy as np

import trine as tr


@tr.vectorize
def blend(a, b):
    if a > b:
        return a * b + a
    return b - a


@tr.vectorize
def count_low_bits(n):
    rest, count = np.int64(n) & 255, 0
    while rest:
        rest, count = rest & (rest - 1), count + 1
    return count


@tr.vectorize
def sum_and_difference(a, b):
    return a + b, a - b


@tr.kernel
def differences(i, x, out):
    out[i] = x[i + 1] - x[i]


@tr.kernel
def add_transpose(i, j, x, out):
    out[i, j] += x[j, i]


@tr.kernel
def tally(i, x, bins):
    bins[np.int64(x[i]) % len(bins)] += 1


@tr.kernel
def alternating_totals(i, x):
    total = x[i, 0]
    for j in range(1, x.shape[1]):
        total = x[i, j] - total
    return total


@tr.kernel
def rises(i, x):
    return 1 if x[i] > x[(i - 1) % len(x)] else 0


def count_rises(x):
    return rises.sum(len(x), x)


class InNumPy:
    @staticmethod
    def blend(a, b):
        return np.where(a > b, a * b + a, b - a)

    @staticmethod
    def count_low_bits(n):
        return np.bitwise_count(n.astype("uint8")).astype("int64")

    @staticmethod
    def sum_and_difference(a, b):
        return a + b, a - b

    @staticmethod
    def differences(count, x, out):
        out[:count] = np.diff(x[: count + 1])

    @staticmethod
    def add_transpose(_, x, out):
        out += x.T.copy()

    @staticmethod
    def tally(_, x, bins):
        bins += np.bincount(x.astype("int64") % len(bins), minlength=len(bins)).astype(bins.dtype)

    @staticmethod
    def alternating_totals(_, x):
        total = x[:, 0].copy()
        for column in x.T[1:]:
            total = column - total
        return total

    @staticmethod
    def count_rises(x):
        return np.sum(x > np.roll(x, 1))
