"""Matrices with chosen properties, and the checks that systems and factorisations share."""

import itertools

import numpy as np
from oracle import (
    LAYOUTS,
    assert_small,
    backward_error,
    double,
    pair,
    sample,
)

import trine as tr


def adjoint(x):
    return x.conj().mT


def norms(x):
    """Of each matrix, in a range wide enough for the badly scaled ones."""
    return np.sqrt((abs(x).astype(np.longdouble) ** 2).sum((-2, -1)))


def real_of(dtype):
    return np.finfo(dtype).dtype


def square(shape, dtype, seed=0):
    return sample((*shape, shape[-1]), dtype, seed)


def with_singular_values(shape, dtype, values):
    left, right = (
        np.linalg.qr(double(sample((*shape[:-2], side, len(values)), dtype, seed))).Q
        for seed, side in enumerate(shape[-2:])
    )
    return ((left * values) @ adjoint(right)).astype(dtype)


def well_conditioned(shape, dtype):
    """With a condition number of at most 2, and a determinant near 1 in size, but in need of pivoting."""
    return with_singular_values(shape, dtype, np.geomspace(2**0.5, 2**-0.5, min(shape[-2:])))


def positive_definite(shape, dtype):
    x = double(square(shape, dtype))
    return (x @ adjoint(x) + shape[-1] * np.eye(shape[-1])).astype(dtype)


def awkward(rows, columns, dtype):
    """What iterations get wrong: zero, low rank, repeated and graded values, and extreme scales."""
    shape, side = (rows, columns), min(rows, columns)
    scale = 1e30 if real_of(dtype) == "float32" else 1e200
    x = sample(shape, dtype)
    spectra = [np.ones(side), np.arange(side) % 2 + 1, np.arange(side) % 2, np.geomspace(1, 1e-12, side)]
    matrices = [np.zeros(shape), np.ones(shape), np.eye(*shape), np.eye(*shape, 1), np.eye(*shape)[::-1]]
    matrices += [with_singular_values(shape, dtype, values) for values in spectra]
    return np.stack([*matrices, x * scale, x / scale]).astype(dtype)


def batch_and_each(matrices):
    """A library may treat a batch and a single matrix differently."""
    for place in [..., *range(len(matrices))]:
        yield matrices[place], tr.asarray(matrices[place]), f"matrix {place}"


def views(shapes, make):
    """Each layout comes in turn, since a factorisation starts with a copy."""
    for shape, layout in zip(shapes, itertools.cycle(LAYOUTS[:-1])):
        yield *pair(make(shape), layout), f"{layout} {shape}"


def assert_near(got, want, size, dtype, note):
    """The difference is a backward error of a matrix whose norm is `size`."""
    __tracebackhide__ = True
    assert_small(norms(got - want), backward_error(max(want.shape[-2:]), dtype) * size, note)


def assert_orthonormal(q, note):
    __tracebackhide__ = True
    error = norms(adjoint(double(q)) @ double(q) - np.eye(q.shape[-1]))
    assert_small(error, backward_error(q.shape[-2], q.dtype), f"orthogonality, {note}")
