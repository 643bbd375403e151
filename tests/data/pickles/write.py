"""Writes the pickles that later versions must load. With a release: `python write.py VERSION.pickle`."""

import pickle
import sys
from math import sqrt
from pathlib import Path

import numpy as np

import trine as tr

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
WEIGHTS = (0.5, 0.25)
OPTIONS = {"gain": 3}


def weigh(v, by=2, *, plus=1):
    return v * WEIGHTS[1] * by + plus


@tr.vectorize
def root(v):
    return sqrt(v)


def shifted_by(offset):
    @tr.kernel
    def shifted(i, x, out):
        out[i] = np.float32(OPTIONS["gain"]) * weigh(root(x[i]) + offset)

    return shifted


@tr.kernel(checks=False)
def count(i, bins, counts):
    counts[bins[i]] += 1


def arrays():
    block = tr.arange(24).reshape(2, 3, 4)
    return {code: block[0].astype(code) for code in DTYPES} | {
        "by columns": block.T,
        "strided": block[::-1, 1, ::2],
        "empty": block[:, :0],
        "element": block[1, 2, 3],
    }


generator = tr.random.default_rng(7)
generator.random(5)
objects = {
    "arrays": arrays(),
    "kernel": shifted_by(10),
    "unchecked kernel": count,
    "fma": tr.vectorize(lambda v, square: v * v - square, fma=True),
    "raw kernel": tr.RawKernel("__global__ void k() {}", "k", ["-DN=1"]),
    "function": tr.add,
    "device": tr.Device("serial"),
    "generator": generator,
}
stored = {protocol: pickle.dumps(objects, protocol) for protocol in (2, 4, 5)}
Path(sys.argv[1]).write_bytes(pickle.dumps(stored, 4))
