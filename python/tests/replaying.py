"""Compares a compiled function with the plain one."""

import contextlib
import logging
import warnings

import numpy as np

import trine as tr


def bits(value):
    """What must be the same in two results."""
    if isinstance(value, tuple | list):
        return type(value), [bits(item) for item in value]
    if isinstance(value, dict):
        return type(value), [(key, bits(item)) for key, item in value.items()]
    if isinstance(value, tr.Array):
        return value.writable, value.dtype, value.shape, value.tobytes()
    return type(value), np.asarray(value).tobytes() if isinstance(value, float | complex) else value


@contextlib.contextmanager
def replays(count):
    """The block must replay this often, and give no warning."""
    before = tr.stats()["replays"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield
    assert tr.stats()["replays"] - before == count


@contextlib.contextmanager
def one_warning(words):
    """The block must warn once, with these words."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
    assert [(each.category, words in str(each.message)) for each in caught] == [(RuntimeWarning, True)], [
        str(each.message) for each in caught
    ]


def keeping_logger(convert=lambda *arguments: arguments):
    """A logger, and the list of what it is given. A compiled function does not look into a logger."""
    logger, handler, kept = logging.Logger("keeping"), logging.Handler(), []
    handler.emit = lambda record: kept.append(convert(*record.args))
    logger.addHandler(handler)
    return logger, kept


def agrees(function, calls):
    """For a function that writes to none of its arguments."""
    compiled = tr.compile(function)
    for arguments in calls:
        assert bits(compiled(*arguments)) == bits(function(*arguments)), arguments


def ramp(start=0, size=6):
    return tr.asarray(np.arange(start, start + size) / 7)
