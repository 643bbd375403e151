"""Compares a function with SciPy's of the same name."""

import numpy as np
import pytest
import scipy.signal
from oracle import assert_same, assert_within, view

import trine as tr

# Of the largest result, in its dtype, for both sides together. The longest chains here are three FFTs of
# under a million points, and a filter of order 8 that runs both ways.
ROUNDINGS = 200


def assert_like(got, want, note=""):
    __tracebackhide__ = True
    if isinstance(want, dict):
        assert got.keys() == want.keys(), note
        got, want = tuple(got[key] for key in want), tuple(want.values())
    if isinstance(want, tuple):
        for place, (mine, theirs) in enumerate(zip(got, want, strict=True)):
            assert_like(mine, theirs, f"{note}, result {place}")
    elif want.dtype.kind in "iu":
        assert_same(got, want, note)
    else:
        bound = ROUNDINGS * np.finfo(want.dtype).eps * np.abs(want).max(initial=0)
        assert_within(got, want, bound, want.dtype, note)


def check_against(theirs, ours, *arguments, layout="dense", **options):
    __tracebackhide__ = True
    given = [view(each, layout) if isinstance(each, np.ndarray) else each for each in arguments]
    note = f"{theirs.__name__} of {layout} {[getattr(each, 'shape', each) for each in arguments]} {options}"
    assert_like(ours(*given, **options), theirs(*arguments, **options), note)


def check_signal(name, *arguments, **options):
    __tracebackhide__ = True
    check_against(getattr(scipy.signal, name), getattr(tr.signal, name), *arguments, **options)


def assert_refused(module, call, message):
    """`call` may use `x`, which has 100 ones."""
    with pytest.raises(ValueError, match=f"{call.partition('(')[0]}: {message}"):
        eval(call, {**vars(module), "x": np.ones(100)})
