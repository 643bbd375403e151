"""A program is a list of steps. Each is one Python statement, over arrays that are named v0, v1 and so on.

Beside those, a step may use:

    xp, kernels   Trine and the user kernels, or what stands for them in NumPy
    given(...)    a seeded input
    held(x)       x; NumPy gets a copy, since it does not guard against every overlap
    read(x)       notes the values that x has now
    export(x)     shares the memory of x, until the next export
"""

import re
from functools import lru_cache

import numpy as np
from oracle import sample, whole

import trine as tr

from . import reference, user_kernels

NAME = re.compile(r"\bv\d+\b")
DEFINITION = re.compile(r"(v\d+) = ")


def defined(step):
    """The name of the array that the step makes, if it makes one."""
    match = DEFINITION.match(step)
    return match and match[1]


def mentioned(step):
    return set(NAME.findall(step))


def may_write(step):
    return not defined(step) and not step.startswith(("del ", "read(", "export(", "xp.eval("))


def input_step(name, shape, dtype, seed, flavour="ordinary"):
    return f"{name} = given({tuple(shape)}, '{dtype}', {seed}, '{flavour}')"


@lru_cache(maxsize=32)
def _input(shape, dtype, seed, flavour):
    if flavour == "whole":
        return whole(shape, dtype, seed)
    return sample(shape, dtype, seed, {"ordinary": 0, "spiked": 0.02, "special": 0.4}[flavour])


@lru_cache(maxsize=256)
def _compiled(step):
    return compile(step, "<step>", "exec")


class Run:
    """The live arrays of one run of a program, and what it has read."""

    def __init__(self, **vocabulary):
        self.arrays, self.readings = {}, []
        self.vocabulary = vocabulary | {"read": lambda x: self.readings.append(np.array(x))}

    def perform(self, step):
        exec(_compiled(step), self.vocabulary, self.arrays)
        # Later steps may write to any result, which a scalar would refuse.
        if isinstance(result := self.arrays.get(defined(step)), tr.Array):
            self.arrays[defined(step)] = tr.asarray(result)


def trine_run():
    exported = {}
    return Run(
        xp=tr,
        kernels=user_kernels,
        given=lambda *recipe: tr.asarray(_input(*recipe)),
        held=lambda x: x,
        export=lambda x: exported.update(last=np.asarray(x)),
    )


def numpy_run():
    return Run(
        xp=reference.DocumentedNumPy(),
        kernels=user_kernels.InNumPy,
        given=lambda *recipe: np.array(_input(*recipe)),
        held=lambda x: x.copy() if isinstance(x, np.ndarray) else x,
        export=lambda _: None,
    )


def outline(run, step):
    """Performs a step in NumPy, for the shape and dtype of its result alone."""
    run.perform(step)
    if name := defined(step):
        result = run.arrays[name]
        inexact = isinstance(result, reference.Estimate)
        run.arrays[name] = np.zeros(np.shape(result.exact), result.dtype) if inexact else np.asarray(result)
